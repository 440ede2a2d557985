"""What a collector knows of one device, and what it should ask for next."""

import logging
import secrets
import time
from collections.abc import Callable
from pathlib import Path

from edge.entries import Mode
from edge.errors import UserError
from edge.log.replica import Replica
from edge.log.store import Log
from edge.mqtt.messages import StatusMessage
from edge.mqtt.pages import MAX_WANTED, EntriesRequest, LogMessage

logger = logging.getLogger(__name__)

ANSWER_S = 3  # after which it asks again; doubled each time, for a slow link
LONGEST_ANSWER_S = 48
RIVAL_S = 15  # a log heard from this lately is still in use
LEFT_AT = "left at"  # in a copy: where the log ended when its device left with more to send


class Follower:
    def __init__(
        self, device: str, folder: Path, client: str, using: Callable[["Follower"], None]
    ) -> None:
        """`using` is called whenever the file is needed, and may close other followers' files."""
        self.device, self._client, self._using = device, client, using
        self.path = folder / f"{device}.db"
        self.online = False
        self.stored = 0
        self._replica: Replica | None = None
        self._log: tuple[str, Mode] | None = None
        self._boot: str | None = None
        self._heard = 0.0
        self._head = self._complete = 0
        self._gap: tuple[int, int] | None = None
        self._to_compare: int | None = None
        self._asked: EntriesRequest | None = None
        self._answer_by = 0.0
        self._patience_s = ANSWER_S
        self._confirmed = 0
        self._unstored: list[LogMessage] = []

    @property
    def behind(self) -> int:
        return max(0, self._head - self._complete)

    @property
    def simulated(self) -> bool | None:
        return self._log[1] != "live" if self._log else None

    def fetching(self, heard_until: float) -> bool:
        """An answer is late only by what has been read: it may be waiting in our own queue."""
        return self._asked is not None and heard_until < self._answer_by

    def close(self) -> None:
        replica, self._replica = self._replica, None
        if replica:
            replica.close()

    def hear_status(self, status: StatusMessage) -> None:
        self.store()
        if status.log:
            self._follow(status.log.id, status.mode)
            if status.boot != self._boot or not self.online:
                # A log put back from a backup keeps its id. The last entry in common tells.
                self._to_compare = min(self._file().last_seq, status.log.seq) or None
                self._boot, self._head, self._gap = status.boot, 0, None
                self._asked, self._patience_s = None, ANSWER_S
            if status.log.seq > self._head:
                self._head = status.log.seq
                self._find_gap()
            self._confirmed = status.log.seq - status.log.backlog
        self.online = status.state == "online"
        if not self.online:
            self._asked, self._patience_s = None, ANSWER_S
            if self.behind:
                with Log.open(self.path, write=True) as log:
                    log.set_meta(LEFT_AT, self._head)

    def hear_page(self, page: LogMessage) -> None:
        """It is kept for `store`."""
        if self._log != (page.log, page.mode):
            self.store()
        self._follow(page.log, page.mode)
        self._unstored.append(page)

    def store(self) -> None:
        """Commits the pages heard, all at once, so that a slow disk makes for fewer commits."""
        pages, self._unstored = self._unstored, []
        if not pages:
            return
        asked = self._asked
        answers = [page for page in pages if asked and page.id == asked.id]
        belong = answers if self._to_compare else pages  # the others may be of another file
        if rows := [row for page in belong for row in page.rows]:
            self.stored += self._file().add(rows)
        self._head = max(self._head, *(page.through for page in pages))
        self._find_gap()
        if asked and asked.want and answers:
            first, last = asked.want
            helped = self._to_compare or not self._gap or self._gap[0] != first  # or it would spin
            if helped and answers[-1].through >= last:
                self._asked, self._patience_s, self._to_compare = None, ANSWER_S, None
            else:
                self._answer_by = time.monotonic() + self._patience_s

    def next_request(self, may_fetch: bool, heard_until: float) -> EntriesRequest | None:
        if not self.online or self._log is None or self.fetching(heard_until):
            return None
        collected = 0 if self._to_compare else min(self._complete, self._head)
        want = self._next_range() if may_fetch else None
        if not want and collected <= self._confirmed:
            return None
        request = EntriesRequest(secrets.token_hex(4), self._client, self._log[0], want, collected)
        if want:
            self._asked, self._answer_by = request, time.monotonic() + self._patience_s
            self._patience_s = min(2 * self._patience_s, LONGEST_ANSWER_S)
        self._confirmed = collected
        return request

    def _next_range(self) -> tuple[int, int] | None:
        if self._to_compare:
            return self._to_compare, self._to_compare
        if self._gap:
            first, last = self._gap
            return first, min(last, first + MAX_WANTED - 1)
        return None

    def _follow(self, log: str, mode: Mode) -> None:
        now = time.monotonic()
        if self._log != (log, mode):
            if self._log and self.online and now - self._heard < RIVAL_S:
                raise UserError(
                    "its log is not the one that it had a moment ago. If this goes on, two devices "
                    "have the same name: set `device` in the settings of one."
                )
            if self._log:
                logger.warning("%s has a new log. The old one is archived.", self.device)
            self.close()
            self._log, self._boot, self._asked = (log, mode), None, None
            self._head = self._complete = self._confirmed = 0
            self._gap = self._to_compare = None
        self._heard = now

    def _file(self) -> Replica:
        assert self._log
        self._using(self)
        if self._replica is None:
            self._replica = Replica(self.path, *self._log)
        return self._replica

    def _find_gap(self) -> None:
        replica = self._file()
        gaps = replica.missing(self._head, limit=1)
        self._gap = gaps[0] if gaps else None
        self._complete = replica.complete
