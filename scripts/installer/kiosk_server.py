"""kiosk_server.py SETTINGS PORT: serves the screens to the kiosk, on loopback.

The kiosk has no keyboard, so it must not meet the password or certificate meant for a tablet.
"""

import asyncio
import sys
from pathlib import Path

from edge.display.server import serve_display
from edge.display.settings import DisplaySettings
from edge.settings import Settings, load_settings


async def serve(settings: Settings, port: int) -> None:
    local = DisplaySettings(port=port, read_only=settings.display.read_only)
    async with serve_display(local, settings.mqtt, settings.device) as url:
        print(f"Display at {url}", flush=True)
        await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(serve(load_settings(Path(sys.argv[1])), int(sys.argv[2])))
