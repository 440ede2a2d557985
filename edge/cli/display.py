"""`cardioedge display`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from edge.cli.options import log_to_stderr, with_settings

if TYPE_CHECKING:
    from edge.settings import Settings

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("display")
@click.option("--broker", metavar="URL", help="mqtt://HOST:PORT or mqtts://HOST:PORT.")
@click.option("--host", help="Address to listen on. Default: 127.0.0.1, this machine only.")
@click.option("--port", type=click.IntRange(0, 65535), help="Default: 8080. 0 picks a free one.")
@click.option("--password-file", type=FILE, help="Holds the password that browsers must give.")
@click.option("--certificate", type=FILE, help="TLS certificate, in PEM.")
@click.option("--private-key", type=FILE, help="The certificate's key, in PEM.")
@click.option("--read-only", is_flag=True, default=None, help="Show everything, change nothing.")
@with_settings
def command(settings: "Settings", broker: str | None, **options: Any) -> None:
    """Serve the bedside and ward screens to a web browser.

    With --device it shows that device alone. Without, it shows the broker's only device, or the
    ward if there are several. An address that other machines can reach needs a password and TLS.

    \b
    Example:
      cardioedge display --broker mqtt://127.0.0.1:1883 --device simulated
    """
    import asyncio
    import signal
    from importlib.util import find_spec

    from msgspec.structs import replace

    if not find_spec("aiohttp"):
        raise click.ClickException("Install the display first: pip install 'cardioedge[display]'")

    from edge.display.server import serve_display

    log_to_stderr()
    given = {name: value for name, value in options.items() if value is not None}
    display = replace(settings.display, **given)
    mqtt = replace(settings.mqtt, broker=broker or settings.mqtt.broker)

    async def serve_until_signalled() -> None:
        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with serve_display(display, mqtt, settings.device) as url:
            click.echo(f"Display at {url}")
            await stop.wait()

    asyncio.run(serve_until_signalled())
