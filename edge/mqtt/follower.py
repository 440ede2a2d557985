"""What a collector knows of one device, and what it should ask for next."""

import logging
import secrets
import time
from collections.abc import Callable
from pathlib import Path

from edge.entries import Mode
from edge.errors import UserError
from edge.log.replica import Replica
from edge.mqtt.messages import StatusMessage
from edge.mqtt.pages import EntriesRequest, LogMessage

logger = logging.getLogger(__name__)

ANSWER_S = 3  # after which it asks again; doubled each time, for a slow link
LONGEST_ANSWER_S = 48
CONFIRM_EVERY_S = 5
RIVAL_S = 15  # a log heard from this lately is still in use


class Follower:
    def __init__(
        self, device: str, folder: Path, client: str, using: Callable[["Follower"], None]
    ) -> None:
        """`using` is called whenever the file is needed, and may close other followers' files."""
        self.device, self._client, self._using = device, client, using
        self._path = folder / f"{device}.db"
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
        self._answer_by = self._next_confirm = 0.0
        self._patience_s = ANSWER_S
        self._confirmed = 0

    @property
    def behind(self) -> int:
        return max(0, self._head - self._complete)

    @property
    def wants(self) -> tuple[int, int] | None:
        return (self._to_compare, self._to_compare) if self._to_compare else self._gap

    @property
    def fetching(self) -> bool:
        return self._asked is not None and time.monotonic() < self._answer_by

    def close(self) -> None:
        replica, self._replica = self._replica, None
        if replica:
            replica.close()

    def hear_status(self, status: StatusMessage) -> None:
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

    def hear_page(self, page: LogMessage) -> None:
        self._follow(page.log, page.mode)
        answer = self._asked is not None and page.id == self._asked.id
        if answer or not self._to_compare:  # until compared, they may not belong in this file
            self.stored += self._file().add(page.rows)
        self._head = max(self._head, page.through)
        gap_before = self._gap
        self._find_gap()
        if answer and (self._to_compare or self._gap != gap_before):  # or it would spin
            self._asked, self._patience_s, self._to_compare = None, ANSWER_S, None

    def next_request(self, may_fetch: bool) -> EntriesRequest | None:
        if not self.online or self._log is None or self.fetching:
            return None
        now = time.monotonic()
        collected = 0 if self._to_compare else min(self._complete, self._head)
        want = self.wants if may_fetch else None
        if not want and (collected <= self._confirmed or now < self._next_confirm):
            return None
        request = EntriesRequest(secrets.token_hex(4), self._client, self._log[0], want, collected)
        if want:
            self._asked, self._answer_by = request, now + self._patience_s
            self._patience_s = min(2 * self._patience_s, LONGEST_ANSWER_S)
        else:
            self._next_confirm = now + CONFIRM_EVERY_S
        self._confirmed = collected
        return request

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
            self._replica = Replica(self._path, *self._log)
        return self._replica

    def _find_gap(self) -> None:
        replica = self._file()
        gaps = replica.missing(self._head, limit=1)
        self._gap = gaps[0] if gaps else None
        self._complete = replica.complete
