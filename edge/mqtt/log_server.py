"""Serves the log from a thread of its own, so that the daemon's loop never waits for a disk."""

import logging
import shutil
import threading
import time
from collections import deque
from pathlib import Path
from typing import Any

from edge.entries import Mode
from edge.errors import UserError
from edge.log import history, transfer
from edge.log.kinds import DEVICE, Tombstone, is_named
from edge.log.rows import decode
from edge.log.store import Log
from edge.mqtt import topics
from edge.mqtt.connection import Connection, Received
from edge.mqtt.messages import (
    AskAlarms,
    AskDiary,
    AskPrediction,
    AskStrip,
    AskTrends,
    HistoryReply,
    HistoryRequest,
    LogStatus,
    PredictionMessage,
    Reply,
    encode,
    stamp,
)
from edge.mqtt.pages import EntriesRequest, LogMessage
from edge.mqtt.requests import BURST, Door

logger = logging.getLogger(__name__)

POLL_S = 1
CHECK_EVERY_S = 5
# One page is on the wire at a time, so a live message waits behind no more than this.
PAGE_BYTES = 48_000
IDLE_BYTES = 8_000  # with less than this unsent, the wire is free for a page
RECENT_ENTRIES = 1000  # sent unasked on connecting; a collector asks for older ones
PAGES_PER_S = 500
QUERIES_PER_S = 5
MARK_EVERY_S = 60
LINGER_S = 1  # on closing, for a collector's next request
CLOSE_S = 30


def _is_erasure(row: transfer.Row) -> bool:
    entry = decode(row.entry) if row.person == DEVICE else None
    return isinstance(entry, Tombstone) and entry.erased is not None


class LogServer:
    def __init__(self, connection: Connection, device: str, mode: Mode, path: Path) -> None:
        self._connection, self._device, self._mode, self._path = connection, device, mode, path
        self.status: LogStatus | None = None
        self.disk: tuple[int, int] | None = None  # free and total bytes
        self.prediction: PredictionMessage | None = None  # the current one, for who asks
        self._entries_door = Door(EntriesRequest, PAGES_PER_S, mode, self._refuse_entries)
        self._history_door = Door(HistoryRequest, QUERIES_PER_S, mode, self._reply_history)
        self._fetches: deque[EntriesRequest] = deque(maxlen=BURST)  # a collector asks again
        self._queries: deque[HistoryRequest] = deque()
        self._log: Log | None = None
        self._log_id = ""
        self._error: str | None = None
        self._sent = self._collected = self._marked = 0
        self._next_check = self._next_mark = self._next_query = 0.0
        self._expect_fetch_until = 0.0
        self._reconnected = False
        self._close_by: float | None = None
        self._wake = threading.Event()
        self._thread = threading.Thread(target=self._run, name="log-server", daemon=True)

    def start(self) -> None:
        self._turn()  # so that the first status names the log
        self._close_log()
        self._thread.start()

    def connected(self) -> None:
        self._reconnected = True
        self._expect_fetch_until = time.monotonic() + 2 * LINGER_S  # a collector may be there
        self._wake.set()

    def ask_entries(self, message: Received) -> None:
        if request := self._entries_door.admit(message):
            self._fetches.append(request)
            self._wake.set()

    def ask_history(self, message: Received) -> None:
        if request := self._history_door.admit(message):
            if len(self._queries) >= BURST:
                self._history_door.refuse(message, "Too many questions are waiting.")
            else:
                self._queries.append(request)
                self._wake.set()

    def close(self) -> None:
        """Sends the rest of the log, and lets a collector that is catching up go on a while."""
        self._close_by = time.monotonic() + CLOSE_S
        self._wake.set()
        self._thread.join(CLOSE_S)

    def _run(self) -> None:
        while self._close_by is None:
            if not self._turn():
                self._wake.wait(POLL_S / 10 if self._queries else POLL_S)
                self._wake.clear()
        while time.monotonic() < self._close_by:
            self._wake.clear()
            if not (self._turn() or (self._collector_is_behind() and self._wake.wait(LINGER_S))):
                break
        self._next_check = self._next_mark = 0
        self._turn()
        self._close_log()

    def _collector_is_behind(self) -> bool:
        listening = self._connection.connected and time.monotonic() < self._expect_fetch_until
        return listening and self.status is not None and self.status.backlog > 0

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
            while self._queries:
                self._refuse_query(self._queries.popleft(), "The device cannot read its log.")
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
                self._log_id, self._reconnected = self._log.id, True
                self._sent = self._collected = self._marked = transfer.collected(self._log)
        return self._log

    def _close_log(self) -> None:
        log, self._log = self._log, None
        if log:
            log.close()

    def _serve(self, log: Log, head: int) -> bool:
        if self._reconnected:
            self._reconnected, self._sent = False, max(self._sent, head - RECENT_ENTRIES)
        if self._queries and time.monotonic() >= self._next_query:
            began = time.monotonic()
            self._answer_query(log, self._queries.popleft())
            self._next_query = 2 * time.monotonic() - began  # rest as long as it took
        if self._sent < head and self._wire_is_free():
            self._sent = self._send_page(log, self._sent, head, (topics.LOG,))
        if self._fetches and self._wire_is_free():
            self._answer_fetch(log, self._fetches.popleft())
        return self._sent < head or bool(self._fetches)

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

    def _answer_fetch(self, log: Log, request: EntriesRequest) -> None:
        head = log.last_seq
        if request.log != log.id:
            error = "This device now has another log."
        elif request.want and not 1 <= request.want[0] <= min(request.want[1], head):
            error = f"The log holds entries 1 to {head}."
        else:
            self._expect_fetch_until = time.monotonic() + CLOSE_S
            if request.collected <= head:
                self._collected = max(self._collected, request.collected)
            if request.want:
                first, last = request.want
                leaf = (topics.ENTRIES, request.client)
                self._send_page(log, first - 1, min(last, head), leaf, request.id)
            return
        refusal = Reply(**stamp(self._mode), id=request.id, ok=False, error=error)
        self._refuse_entries(refusal, request.client)

    def _mark_collected(self) -> None:
        if self._collected > self._marked and time.monotonic() >= self._next_mark:
            transfer.mark_collected(self._path, self._log_id, self._collected)
            self._marked, self._next_mark = self._collected, time.monotonic() + MARK_EVERY_S

    def _answer_query(self, log: Log, request: HistoryRequest) -> None:
        answer: dict[str, Any]
        try:
            match request.query:
                case AskTrends(seconds, points):
                    answer = {"trends": history.trends(log, seconds, points)}
                case AskAlarms(seconds, limit):
                    answer = {"alarms": history.past_alarms(log, seconds, limit)}
                case AskDiary(seconds, limit):
                    answer = {"diary": history.diary(log, seconds, limit)}
                case AskStrip(alarm):
                    answer = {"strip": history.strip(log, alarm)}
                case AskPrediction():
                    answer = {"prediction": self.prediction}
        except UserError as error:
            self._refuse_query(request, str(error))
            return
        person = log.person if is_named(log.person) else None
        reply = HistoryReply(**stamp(self._mode), id=request.id, ok=True, person=person, **answer)
        self._reply_history(reply, request.client)

    def _refuse_query(self, request: HistoryRequest, error: str) -> None:
        refusal = Reply(**stamp(self._mode), id=request.id, ok=False, error=error)
        self._reply_history(refusal, request.client)

    def _reply_history(self, reply: Reply, client: str | None) -> None:
        self._reply(topics.HISTORY, reply, client)

    def _refuse_entries(self, reply: Reply, client: str | None) -> None:
        self._reply(topics.ENTRIES, reply, client)

    def _reply(self, leaf: str, reply: Reply, client: str | None) -> None:
        levels = (leaf, client) if client else (topics.REPLY,)
        self._connection.publish(topics.topic(self._device, *levels), encode(reply))
