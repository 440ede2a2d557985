"""A log's entries as they travel to a collector."""

import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec

from edge.log.kinds import Seq
from edge.log.store import Log, UnusableLog

ROW_FRAMING_BYTES = 70
MARK_TIMEOUT_S = 0.2
COLUMNS = "SELECT seq, person, boot, body, data FROM entries"


class Row(msgspec.Struct, frozen=True, omit_defaults=True):
    seq: Seq
    person: Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9_.-]{0,40}\Z")]
    boot: Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9_-]{1,40}\Z")]
    entry: msgspec.Raw
    data: bytes | None = None


class Page(NamedTuple):
    rows: list[Row]
    through: int


def page(log: Log, after: int, until: int | None = None, max_bytes: int = 64_000) -> Page:
    """Accounts for each number from `after` + 1 to `through`: with its entry or its tombstone."""
    rows: dict[int, Row] = {}
    size, through = 0, after

    def include(seq: int, person: str, boot: str, body: str, data: bytes | None) -> None:
        nonlocal size
        if seq not in rows:
            rows[seq] = Row(seq, person, boot, msgspec.Raw(body), data)
            size += ROW_FRAMING_BYTES + len(body) + len(data or b"") * 4 // 3

    with log.db.atomic():  # one snapshot, whatever is deleted meanwhile
        until = log.last_seq if until is None else min(until, log.last_seq)
        cursor = log.db.execute(f"{COLUMNS} WHERE seq > ? ORDER BY seq", [after])
        following = cursor.fetchone()
        while through < until and size < max_bytes:
            if following[0] == through + 1:
                include(*following)
                through, following = through + 1, cursor.fetchone()
                continue
            gone = log.db.execute(
                "SELECT last, tombstone FROM gone WHERE last > ? AND last < ? ORDER BY last",
                (through, following[0]),
            ).fetchone()
            if gone:
                include(*log.db.execute(f"{COLUMNS} WHERE seq = ?", [gone[1]]).fetchone())
            through = min(gone[0] if gone else following[0] - 1, until)
        cursor.close()
    return Page(sorted(rows.values(), key=lambda row: row.seq), through)


def collected(log: Log) -> int:
    """A collector has said that it holds everything through this number."""
    return log.meta("collected") or 0


def mark_collected(path: Path, log_id: str, seq: int) -> None:
    """Does nothing if the disk is busy or full: the collector will say it again."""
    with suppress(UnusableLog, sqlite3.Error), Log.open(path, True, MARK_TIMEOUT_S) as log:
        if log.id == log_id and seq != collected(log) and seq <= log.last_seq:
            log.set_meta("collected", seq)
