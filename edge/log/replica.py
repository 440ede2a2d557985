"""A collector's copy of one device's log."""

import logging
import sqlite3
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Self

import msgspec

from edge.entries import Mode
from edge.errors import UserError
from edge.log.deleting import (
    delete_person,
    digest,
    erase_from_archives,
    erased_through,
    runs,
    scrub,
)
from edge.log.files import set_aside
from edge.log.kinds import DEVICE, Tombstone, Waveform
from edge.log.rows import Record, decode, kind_of
from edge.log.store import DamagedLog, Log, UnusableLog, explained
from edge.log.transfer import Row
from edge.log.waveforms import unpack

CACHE_KB = 256  # a collector holds hundreds of these open
SCRUB_RETRY_S = 600
LATEST_TIME_S = 2**35

logger = logging.getLogger(__name__)


class _Diverged(Exception):
    """The device has used a number again, so its file was replaced by an older copy."""


class Replica:
    """Takes rows in any order and any number of times, and overwrites nothing."""

    def __init__(self, path: Path, log_id: str, mode: Mode) -> None:
        self._path, self.id, self.mode = path, log_id, mode
        self._next_scrub = 0.0
        try:
            self._open()
        except DamagedLog:
            self._start_anew("damaged")
        except _Diverged:
            self._start_anew("replaced")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._log.close()

    @property
    def last_seq(self) -> int:
        return self._log.last_seq

    @property
    def complete(self) -> int:
        """Everything through this number has arrived or is known to be gone."""
        first = self._log.db.execute(
            "SELECT first, last FROM held ORDER BY last LIMIT 1"
        ).fetchone()
        return first[1] if first and first[0] == 1 else 0

    def missing(self, head: int, limit: int = 16) -> list[tuple[int, int]]:
        """The first ranges through `head` that have neither arrived nor been deleted."""
        held = self._log.db.execute(
            "SELECT first, last FROM held ORDER BY last LIMIT ?", [limit + 1]
        )
        gaps, following = [], 1
        for first, last in [*held, (head + 1, head + 1)]:
            if following < first and following <= head:
                gaps.append((following, min(first - 1, head)))
            following = last + 1
        return gaps[:limit]

    def add(self, rows: Iterable[Row]) -> int:
        """Stores rows, all or none, and returns how many were new."""
        records = {row.seq: _checked(row) for row in rows}
        try:
            return self._add(records)
        except _Diverged:
            self.close()
            self._start_anew("replaced")
        except DamagedLog:
            self.close()
            self._start_anew("damaged")
        return self._add(records)

    def _open(self) -> None:
        self._log = log = Log.open(self._path, write=True)
        try:
            with explained(self._path):
                log.db.execute(f"PRAGMA cache_size = -{CACHE_KB}")
                if not log.is_replica:
                    self._adopt()
                if (log.id, log.mode) != (self.id, self.mode):
                    raise _Diverged
                self._scrub()
        except BaseException:
            log.close()
            raise

    def _adopt(self) -> None:
        with self._log.transaction():
            if self._log.last_seq:
                raise UserError(
                    f"{self._path} is a device's own log. Give the collector another --data-dir."
                )
            for name, value in {"id": self.id, "mode": self.mode, "replica": "yes"}.items():
                self._log.set_meta(name, value)

    def _start_anew(self, why: str) -> None:
        logger.warning("The %s log is now %s", why, set_aside(self._path, why))
        self._open()

    def _add(self, records: dict[int, Record]) -> int:
        ranges = list(runs(sorted(records)))
        with explained(self._path):
            with self._log.transaction():
                new = self._new(records, ranges)
                erasures = {}
                for seq in sorted(new):
                    if new[seq].kind == "tombstone":
                        tombstone = msgspec.json.decode(new[seq].body, type=Tombstone)
                        ranges += tombstone.ranges
                        if tombstone.erased:
                            erasures[tombstone.erased] = seq
                for erased, through in erasures.items():
                    self._erase(erased, through)
                people = {record.person for record in new.values()}
                floor = {p: erased_through(self._log, digest(self.id, p)) for p in people}
                kept = [new[seq] for seq in sorted(new) if seq > floor[new[seq].person]]
                self._log.insert(kept)
                for first, last in ranges:
                    self._hold(first, last)
            self._scrub()
        return len(kept)

    def _erase(self, erased: str, through: int) -> None:
        for path in erase_from_archives(self._path, self.id, erased):
            logger.error("An erased person may remain in the damaged %s: delete it.", path)
        delete_person(self._log, self.id, erased, through)

    def _new(self, records: dict[int, Record], ranges: list[tuple[int, int]]) -> dict[int, Record]:
        new = dict(records)
        for span in ranges:
            for row in self._log.db.execute(
                "SELECT * FROM entries WHERE seq BETWEEN ? AND ?", span
            ):
                if new.pop(row[0]) != row:
                    raise _Diverged
        return new

    def _hold(self, first: int, last: int) -> None:
        """Adds a range to `held`, joined to those that it touches."""
        following = "SELECT first, last FROM held WHERE last >= ? ORDER BY last LIMIT 1"
        while near := self._log.db.execute(following, [first - 1]).fetchone():
            if near[0] > last + 1:
                break
            if near[0] <= first and last <= near[1]:
                return
            self._log.db.execute("DELETE FROM held WHERE last = ?", [near[1]])
            first, last = min(first, near[0]), max(last, near[1])
        self._log.db.execute("INSERT INTO held VALUES (?, ?)", (last, first))

    def _scrub(self) -> None:
        if time.monotonic() < self._next_scrub:
            return
        try:
            scrub(self._log)
        except (UnusableLog, sqlite3.OperationalError) as error:
            logger.warning("An erasure is unfinished, and will be tried again: %s", error)
            self._next_scrub = time.monotonic() + SCRUB_RETRY_S


def _checked(row: Row) -> Record:
    try:
        entry = decode(row.entry)
        if abs(entry.time) > LATEST_TIME_S:
            raise ValueError("its time is out of range")
        if isinstance(entry, Waveform):
            unpack(entry, row.data)
        if isinstance(entry, Tombstone) and not (
            row.person == DEVICE and all(first <= last < row.seq for first, last in entry.ranges)
        ):
            raise ValueError("it is not a tombstone that a device would write")
        body = bytes(row.entry).decode()
    except (ValueError, RecursionError) as error:
        raise UserError(f"Entry {row.seq} is malformed: {str(error)[:200]}") from error
    kind = kind_of(type(entry))
    return Record(row.seq, row.person, row.boot, entry.time, kind, entry.key, body, row.data)
