"""Delivers messages through Apprise, retrying each service until it takes them."""

import logging
import queue
import threading
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from edge.errors import UserError

logger = logging.getLogger(__name__)

RETRY_S = (1, 5, 15, 60)  # the last repeats
MAX_WAITING = 100  # for each service; then the oldest goes
CLOSE_S = 5


class Notice(NamedTuple):
    title: str
    body: str


class Sender:
    """`send` never blocks. A service that is down delays no other."""

    def __init__(self, urls: Sequence[str]) -> None:
        self._services = [_Service(number, url) for number, url in enumerate(urls, 1)]

    @property
    def error(self) -> str | None:
        return " ".join(filter(None, (service.error for service in self._services))) or None

    def send(self, notice: Notice) -> None:
        when = f"{datetime.now().astimezone():%a %H:%M %Z}"  # a retried message may arrive late
        for service in self._services:
            service.put(notice._replace(body=f"{notice.body} ({when})"))

    def try_now(self, notice: Notice) -> dict[str, bool]:
        """Whether each service, by name, took it at the first attempt."""
        return {service.name: service.delivered(notice) for service in self._services}

    def close(self) -> None:
        """Tries once more to send what is waiting."""
        for service in self._services:
            service.close()


class _Service:
    def __init__(self, number: int, url: str) -> None:
        import apprise

        logging.getLogger("apprise").disabled = True  # its messages can quote a URL's token
        self._apprise = apprise.Apprise(asset=apprise.AppriseAsset(async_mode=False))
        if not self._apprise.add(url):
            raise UserError(f"URL {number} in notify.urls is not one that Apprise can use.")
        self.name = f"URL {number} in notify.urls ({self._apprise[0].service_name})"
        self.error: str | None = None
        self._waiting: queue.Queue[Notice | None] = queue.Queue()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="notify", daemon=True)
        self._thread.start()

    def put(self, notice: Notice) -> None:
        if self._waiting.qsize() >= MAX_WAITING:
            with suppress(queue.Empty):
                self._waiting.get_nowait()
        self._waiting.put(notice)

    def close(self) -> None:
        self._closing.set()
        self._waiting.put(None)
        self._thread.join(CLOSE_S)

    def _run(self) -> None:
        while notice := self._waiting.get():
            failures = 0
            while not self.delivered(notice):
                self.error = f"A message to {self.name} failed."
                if self._closing.is_set():
                    logger.error("%s It was not sent: %s", self.error, notice.title)
                    return
                logger.warning("%s Trying again.", self.error)
                self._closing.wait(RETRY_S[min(failures, len(RETRY_S) - 1)])
                failures += 1
            self.error = None
            logger.info("Sent a message to %s.", self.name)

    def delivered(self, notice: Notice) -> bool:
        try:
            return bool(self._apprise.notify(notice.body, notice.title, "warning", "text"))
        except Exception:  # some 150 plugins, and any of them may raise
            return False
