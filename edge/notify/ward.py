"""The collector's watch over its devices: unanswered alarms, and silence."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from edge.entries import Mode
from edge.errors import UserError
from edge.log.store import Log
from edge.mqtt.connection import Received
from edge.mqtt.messages import AlarmsMessage, decode
from edge.notify.sender import Notice, Sender
from edge.notify.settings import NotifySettings
from edge.notify.watch import QuietDevices, UnansweredAlarms

MAX_DEVICES = 2000


class WardWatch:
    """Any thread may call it. It keeps time on its own thread, so a slow disk delays nothing."""

    def __init__(self, settings: NotifySettings) -> None:
        self._settings = settings
        self._sender = Sender(settings.urls)
        self._quiet = QuietDevices(settings, time.monotonic())
        self._alarms: dict[str, UnansweredAlarms] = {}
        self._lock = threading.Lock()

    @property
    def error(self) -> str | None:
        return self._sender.error

    @contextmanager
    def watching(self, connected: Callable[[], bool]) -> Iterator[None]:
        stop = threading.Event()

        def keep_time() -> None:
            while not stop.wait(1):
                with self._lock:
                    self._send(self._quiet.step(time.monotonic(), connected()))

        thread = threading.Thread(target=keep_time, name="ward-watch", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()
            self._sender.close()

    def expect_logs(self, paths: Iterable[Path]) -> None:
        """So that a device which fell silent while the collector was down is missed too."""
        for path in paths if self._settings.urls else ():
            with suppress(UserError), Log.open(path) as log:
                self.expect(path.stem, log.mode or "live")

    def expect(self, device: str, mode: Mode) -> None:
        with self._lock:
            self._quiet.expect(device, mode, time.monotonic())

    def hear(self, device: str, message: Received) -> None:
        """A message from `alarms`, which only a daemon whose loop is turning sends."""
        if message.retained:
            return
        alarms = decode(message.payload, AlarmsMessage)
        with self._lock:
            if device not in self._alarms:
                if len(self._alarms) >= MAX_DEVICES:
                    raise UserError(f"One collector watches {MAX_DEVICES} devices. Start another.")
                self._alarms[device] = UnansweredAlarms(self._settings, device)
            self._send(self._quiet.heard(device, alarms.mode, time.monotonic()))
            self._send(self._alarms[device].step(alarms))

    def _send(self, notices: Iterable[Notice]) -> None:
        for notice in notices:
            self._sender.send(notice)
