"""kiosk_browser.py CHROMIUM ARGUMENT...: runs it, and ends once its page stops answering.

Chromium outlives a page that crashes or freezes, in silence. Ending lets systemd start it again.
It is asked through DevTools' pipes, which unlike its port are closed to other programs.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import count
from typing import Any

START_S, ANSWER_S, PAUSE_S = 60, 10, 1
# Chromium's own error pages answer too, but under another scheme.
IS_SERVED = "location.protocol === 'http:'"


class DevTools:
    def __init__(self, link: socket.socket) -> None:
        self._link, self._numbers, self._messages = link, count(1), self._read()

    def _read(self) -> Iterator[dict[str, Any]]:
        rest = b""
        while received := self._link.recv(1 << 16):
            *whole, rest = (rest + received).split(b"\0")
            yield from map(json.loads, whole)
        raise ConnectionError("Chromium has ended")

    def ask(self, method: str, params: dict[str, object], **session: str) -> dict[str, Any]:
        number = next(self._numbers)
        request = {"id": number, "method": method, "params": params, **session}
        self._link.sendall(json.dumps(request).encode() + b"\0")
        reply = next(message for message in self._messages if message.get("id") == number)
        return dict(reply.get("result", {}))

    def page(self) -> str | None:
        """A session with the page, once there is one."""
        for target in self.ask("Target.getTargets", {})["targetInfos"]:
            if target["type"] == "page":
                wanted = {"targetId": target["targetId"], "flatten": True}
                return self.ask("Target.attachToTarget", wanted).get("sessionId")
        return None

    def is_served(self, page: str) -> bool:
        answer = self.ask("Runtime.evaluate", {"expression": IS_SERVED}, sessionId=page)
        return answer.get("result", {}).get("value") is True


def watch(link: socket.socket) -> None:
    """Ends only by an OSError that says why."""
    tools, page, watching = DevTools(link), None, False
    link.settimeout(START_S)
    deadline = time.monotonic() + START_S
    while time.monotonic() < deadline:
        page = page or tools.page()
        if page and tools.is_served(page):
            if not watching:
                print("The page is showing", flush=True)
            watching, deadline = True, time.monotonic() + ANSWER_S
            link.settimeout(ANSWER_S)
        time.sleep(PAUSE_S)
    raise TimeoutError("it is not showing")


def main() -> None:
    ours, theirs = socket.socketpair()
    with theirs:  # Chromium reads descriptor 3, and writes to 4
        command = ["sh", "-c", 'exec "$@" --remote-debugging-pipe 3<&0 4<&0 </dev/null', "sh"]
        browser = subprocess.Popen(command + sys.argv[1:], stdin=theirs.fileno(), process_group=0)
    try:
        watch(ours)
    except OSError as error:
        sys.exit(f"The kiosk's page has stopped: {error}")
    finally:
        os.killpg(browser.pid, signal.SIGKILL)


if __name__ == "__main__":
    main()
