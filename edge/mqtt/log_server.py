"""Serves the log from a thread of its own, so that the daemon's loop never waits for a disk."""

import logging
import math
import shutil
import sqlite3
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from edge.entries import Mode
from edge.log import transfer
from edge.log.kinds import DEVICE, Tombstone
from edge.log.rows import decode
from edge.log.store import Log
from edge.mqtt import topics
from edge.mqtt.connection import Connection, Received
from edge.mqtt.historian import Historian
from edge.mqtt.messages import LogStatus, Reply, encode, stamp
from edge.mqtt.pages import MAX_WANTED, EntriesRequest, LogMessage
from edge.mqtt.requests import BURST, Door, SendReply

logger = logging.getLogger(__name__)

POLL_S = 1
CHECK_EVERY_S = 5
# One page is on the wire at a time, so a live message waits behind no more than this.
PAGE_BYTES = 48_000
IDLE_BYTES = 8_000  # with less than this unsent, the wire is free for a page
RECENT_ENTRIES = 1000  # sent unasked on connecting; a collector asks for older ones
REQUESTS_PER_S = 500
MARK_EVERY_S = 60
GREETING_S = 2  # after connecting, for a collector to make itself known
COLLECTOR_GONE_S = 30  # one that is there confirms each commit
LINGER_S = 10  # on closing, for the next word from a collector that is behind
CLOSE_S = 30


class _Answer(NamedTuple):
    """What is still to be sent of the entries that a collector asked for."""

    request: str
    after: int
    until: int


def _is_erasure(row: transfer.Row) -> bool:
    entry = decode(row.entry) if row.person == DEVICE else None
    return isinstance(entry, Tombstone) and entry.erased is not None


class LogServer:
    def __init__(
        self,
        connection: Connection,
        device: str,
        mode: Mode,
        path: Path,
        historian: Historian,
        refuse: SendReply,
    ) -> None:
        self._connection, self._device, self._mode, self._path = connection, device, mode, path
        self._historian, self._refuse = historian, refuse
        self.status: LogStatus | None = None
        self.disk: tuple[int, int] | None = None  # free and total bytes
        self._door = Door(EntriesRequest, REQUESTS_PER_S, mode, refuse)
        self._requests: deque[EntriesRequest] = deque(maxlen=BURST)  # a collector asks again
        self._answers: dict[str, _Answer] = {}  # by client, the next to be served first
        self._log: Log | None = None
        self._log_id = ""
        self._error: str | None = None
        self._sent = self._collected = self._marked = 0
        self._next_check = self._next_mark = 0.0
        self._connected_at = self._asked_at = -math.inf
        self._reconnected = False
        self._close_by: float | None = None
        self._wake = threading.Event()
        self._thread = threading.Thread(target=self._run, name="log-server", daemon=True)

    def start(self) -> None:
        self._turn()  # so that the first status names the log
        self._close_log()
        self._thread.start()

    def connected(self) -> None:
        self._reconnected, self._connected_at = True, time.monotonic()
        self._wake.set()

    def ask_entries(self, message: Received) -> None:
        if request := self._door.admit(message):
            self._requests.append(request)
            self._wake.set()

    def ask_history(self, message: Received) -> None:
        self._historian.receive(message)
        self._wake.set()

    def close(self) -> None:
        """Sends the rest of the log, and lets a collector that is catching up go on a while."""
        self._close_by = time.monotonic() + CLOSE_S
        self._wake.set()
        self._thread.join(CLOSE_S)

    def _run(self) -> None:
        while self._close_by is None:
            if not self._turn():
                self._wake.wait(POLL_S / 10 if self._historian.has_questions else POLL_S)
                self._wake.clear()
        self._finish_sending(self._close_by)
        self._next_check = self._next_mark = 0
        self._turn()
        self._close_log()

    def _finish_sending(self, deadline: float) -> None:
        busy_at = time.monotonic()
        while time.monotonic() < deadline:
            self._wake.clear()
            if self._turn():
                busy_at = time.monotonic()
            elif not self._awaits_collector(busy_at):
                return
            elif not self._wake.wait(POLL_S) and self._log:
                # An empty page says where the log ends, in case the broker dropped the last.
                with suppress(sqlite3.Error):
                    self._send_page(self._log, self._sent, self._sent, (topics.LOG,))

    def _awaits_collector(self, busy_at: float) -> bool:
        if not (self._connection.connected and self.status and self.status.backlog):
            return False
        now = time.monotonic()
        if now < self._asked_at + COLLECTOR_GONE_S:
            return now < max(busy_at, self._asked_at) + LINGER_S
        return now < self._connected_at + GREETING_S

    def _turn(self) -> bool:
        """A little of each job. True if more is waiting."""
        try:
            log = self._current_log()
            head = log.last_seq
            more = self._connection.connected and self._serve(log, head)
            self._mark_collected()
            self.status = LogStatus(self._log_id, head, max(0, head - self._collected))
            self._error = None
            return more
        except Exception as error:  # a bad disk raises many kinds, and may recover
            if str(error) != self._error:
                logger.warning("Cannot read the log for MQTT: %s", error)
            self._error, self.status = str(error), None
            self._close_log()
            self._historian.refuse_all("The device cannot read its log.")
            return False

    def _current_log(self) -> Log:
        if time.monotonic() >= self._next_check:
            self._next_check = time.monotonic() + CHECK_EVERY_S
            usage = shutil.disk_usage(self._path.parent)
            self.disk = (usage.free, usage.total)
            if self._log and self._log.replaced:
                self._close_log()
            elif self._log:  # a collector on the device's other broker may have moved it
                self._marked = transfer.collected(self._log)
                self._collected = max(self._collected, self._marked)
        if self._log is None:
            self._log = Log.open(self._path)
            if self._log.id != self._log_id:
                self._log_id, self._reconnected, self._answers = self._log.id, True, {}
                self._sent = self._collected = self._marked = transfer.collected(self._log)
        return self._log

    def _close_log(self) -> None:
        log, self._log = self._log, None
        if log:
            log.close()

    def _serve(self, log: Log, head: int) -> bool:
        if self._reconnected:
            self._reconnected, self._sent = False, max(self._sent, head - RECENT_ENTRIES)
        self._historian.answer_one(log)
        while self._requests:
            self._take(log, self._requests.popleft())
        if self._sent < head and self._wire_is_free():
            self._sent = self._send_page(log, self._sent, head, (topics.LOG,))
        if self._answers and self._wire_is_free():
            self._send_answer(log, next(iter(self._answers)))
        return self._sent < head or bool(self._answers)

    def _wire_is_free(self) -> bool:
        return self._connection.drain(POLL_S, IDLE_BYTES)

    def _send_page(
        self, log: Log, after: int, until: int, leaf: tuple[str, ...], request: str | None = None
    ) -> int:
        """Returns how far the page reached, or `after` if it could not be sent."""
        rows, through = transfer.page(log, after, until, PAGE_BYTES)
        if any(map(_is_erasure, rows)):
            self._clear_retained()
        message = LogMessage(
            **stamp(self._mode), id=request, log=log.id, after=after, through=through, rows=rows
        )
        topic = topics.topic(self._device, *leaf)
        return through if self._connection.publish(topic, encode(message), confirm=True) else after

    def _clear_retained(self) -> None:
        """We retain no health data, but a bridge or a script on this broker may have."""
        for leaf in (*topics.LIVE, topics.LOG):
            self._connection.publish(topics.topic(self._device, leaf), b"", retain=True)

    def _take(self, log: Log, request: EntriesRequest) -> None:
        head = log.last_seq
        if request.log != log.id:
            error = "This device now has another log."
        elif request.want and not 1 <= request.want[0] <= min(request.want[1], head):
            error = f"The log holds entries 1 to {head}."
        else:
            self._asked_at = time.monotonic()
            if request.collected <= head:
                self._collected = max(self._collected, request.collected)
            if request.want and (request.client in self._answers or len(self._answers) < BURST):
                after = request.want[0] - 1
                until = min(request.want[1], head, after + MAX_WANTED)
                self._answers[request.client] = _Answer(request.id, after, until)
            return
        refusal = Reply(**stamp(self._mode), id=request.id, ok=False, error=error)
        self._refuse(refusal, request.client)

    def _send_answer(self, log: Log, client: str) -> None:
        """Its next page. A request for each would tie catching up to the network's round trip."""
        request, after, until = self._answers.pop(client)
        through = self._send_page(log, after, until, (topics.ENTRIES, client), request)
        if after < through < until:
            self._answers[client] = _Answer(request, through, until)

    def _mark_collected(self) -> None:
        if self._collected > self._marked and time.monotonic() >= self._next_mark:
            transfer.mark_collected(self._path, self._log_id, self._collected)
            self._marked, self._next_mark = self._collected, time.monotonic() + MARK_EVERY_S
