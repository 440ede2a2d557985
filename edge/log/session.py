"""A daemon's hold on its log: commits, clock anchors, and news from other processes."""

from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from edge.entries import Admission, Entry, Mode, Setting, Value
from edge.errors import UserError
from edge.log.clock import Clock
from edge.log.deleting import digest
from edge.log.kinds import DATA_OF, DEVICE, Anchor, Tombstone, pseudonym
from edge.log.rows import Record, decode, is_the_devices, record_of
from edge.log.state import Translator, latest_entries
from edge.log.store import Log
from edge.log.timeline import Timeline, read_anchor, simulated_anchor

BUSY_TIMEOUT_S = 0.5
CLOCK_STEP_S = 1.0
ANCHOR_EVERY_S = 3600
CACHE_KB = 512
HANDED_OVER = ("admission", "value", "setting", "note", "tombstone")
SAMPLED = ("vitals", "waveform")


class News(NamedTuple):
    """An entry for the daemon, on its clock."""

    person: str
    entry: Entry


class Session:
    """Used by one thread at a time. `write` False serves to read the state from a bad disk."""

    def __init__(self, path: Path, mode: Mode, boot: str, clock: Clock, write: bool = True) -> None:
        self._mode, self._boot, self._clock = mode, boot, clock
        self._live = mode == "live"
        with ExitStack() as on_failure:
            self.log = log = on_failure.enter_context(Log.open(path, write, BUSY_TIMEOUT_S))
            log.db.execute(f"PRAGMA cache_size = -{CACHE_KB}")
            log.refuse_if_replica()
            if log.mode not in (None, mode):
                raise UserError(
                    f"{path} holds {DATA_OF[log.mode or mode]} data, which is never mixed with "
                    f"{DATA_OF[mode]} data. Choose another --device or --data-dir, or move that "
                    "file away."
                )
            self._has_mode = log.mode is not None
            self._id = log.id
            self._seen = log.last_seq
            self._data_version: int | None = None
            self._previous_end = Timeline(log).end(boot)
            self._start = simulated_anchor(clock, self._previous_end)
            on_failure.pop_all()
        self._anchored: Anchor | None = None
        self._erased: set[str] = set()
        self.time = 0.0  # of the latest entry, which is "now" in a simulation
        self.news: list[News] = []
        self.ages_changed = False  # the clock has synced, so earlier boots' entries can be dated

    def now(self) -> Anchor:
        if self._live:
            return read_anchor(self._clock, self._previous_end)
        return Anchor(self.time, self._start.wall + self.time, True)

    def state(self, person: str) -> list[Entry]:
        return latest_entries(self.log, person, self._translator())

    def arrival(self, person: str) -> list[Entry]:
        """What tells the monitor that it is watching this person."""
        return [
            Admission(self.now().time, pseudonym(person)),
            *self.state(person),
        ]

    def commit(self, records: list[Record]) -> None:
        """Stores rows, and an anchor if one is due. With neither, it only looks for news."""
        self.time = max([self.time, *(record.time for record in records)])
        anchor = self._due_anchor()
        if anchor is None and not records:
            version = self.log.scalar("PRAGMA data_version")
            if version != self._data_version:
                self._read_news()
                self._data_version = version
            return
        with self.log.transaction():
            self._read_news()
            erased = set(self._erased)
            returning = self._earlier_state(records)
            if anchor:
                self.log.insert([record_of(anchor, DEVICE, self._boot)])
            self.log.insert(record for record in records if not self._is_erased(record, erased))
            has_samples = not self._has_mode and any(r.kind in SAMPLED for r in records)
            if has_samples:
                self.log.set_meta("mode", self._mode)
            last = self.log.last_seq
        self._seen, self._erased = last, erased
        self._has_mode |= has_samples
        first_sync = anchor and anchor.synced and self._anchored and not self._anchored.synced
        self._anchored = anchor or self._anchored
        self.news += returning
        self.ages_changed |= bool(first_sync)

    def _due_anchor(self) -> Anchor | None:
        last = self._anchored
        if not self._live:
            return None if last else self._start
        now = self.now()
        if last is None or now.synced != last.synced:
            return now
        elapsed = now.time - last.time
        stepped = abs(now.wall - last.wall - elapsed) > CLOCK_STEP_S
        return now if stepped or elapsed >= ANCHOR_EVERY_S else None

    def _translator(self) -> Translator:
        return Translator(self.log, self._boot, self.now(), self._live)

    def _read_news(self) -> None:
        last = self.log.last_seq
        if last == self._seen:
            return
        rows = self.log.db.execute(
            f"SELECT person, boot, body FROM entries WHERE seq > ? AND seq <= ? "
            f"AND kind IN {HANDED_OVER} ORDER BY seq",
            (self._seen, last),
        ).fetchall()
        translate, news = self._translator(), []
        for person, boot, body in rows:
            entry = decode(body)
            if isinstance(entry, Admission):
                self._erased.discard(digest(self._id, person))
                news += [News(person, state) for state in self.arrival(person)]
            elif not isinstance(entry, Tombstone):
                news.append(News(person, translate(entry, boot)))
            elif entry.erased:
                self._erased.add(entry.erased)
        self._seen = last
        self.news += news

    def _is_erased(self, record: Record, erased: set[str]) -> bool:
        """Rows that were waiting while their person was erased must not bring them back."""
        if not erased:
            return False
        name = digest(self._id, record.person)
        if record.kind == "admission":
            erased.discard(name)
        return name in erased

    def _earlier_state(self, records: list[Record]) -> list[News]:
        """What people whom the daemon admits again bring from their earlier stays."""
        news = []
        for person in {record.person for record in records if record.kind == "admission"}:
            renewed = {record.key for record in records if record.person == person}
            news += [
                News(person, entry)
                for entry in self.state(person)
                if isinstance(entry, Value | Setting)
                and entry.key not in renewed
                and not is_the_devices(entry)
            ]
        return news
