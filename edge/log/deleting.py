"""Deleting entries: to erase a person, or to free space."""

import hashlib
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from edge.errors import UserError
from edge.log.files import archived
from edge.log.kinds import DEVICE, Loss, Tombstone
from edge.log.rows import record_of
from edge.log.store import Log, UnusableLog, explained

RANGES_PER_TOMBSTONE = 200
# The waveforms that stay, around each step in an alarm's life.
KEPT_BEFORE_S = 60
KEPT_AFTER_S = 30
# The newest entries stay too: an alarm may yet need them. This is about ten minutes.
KEPT_ENTRIES = 700
ENTRIES_PER_ROUND = 2000


def runs(numbers: Iterable[int]) -> Iterator[tuple[int, int]]:
    """Rising numbers as (first, last) ranges."""
    run: tuple[int, int] | None = None
    for number in numbers:
        if run and number != run[1] + 1:
            yield run
            run = None
        run = (run[0] if run else number, number)
    if run:
        yield run


def bury(log: Log, seqs: Iterable[int], boot: str, time: float, erased: str | None = None) -> int:
    """Inside a transaction: replaces these entries, in rising order, with tombstones."""
    ranges, deleted = list(runs(seqs)), 0
    # An erasure always leaves one, since a collector may hold the person from an earlier log.
    for start in range(0, max(len(ranges), bool(erased)), RANGES_PER_TOMBSTONE):
        batch = ranges[start : start + RANGES_PER_TOMBSTONE]
        log.insert([record_of(Tombstone(time, batch, erased), DEVICE, boot)])
        tombstone = log.last_seq
        for first, last in batch:
            log.db.execute("DELETE FROM entries WHERE seq BETWEEN ? AND ?", (first, last))
            log.db.execute("INSERT INTO gone VALUES (?, ?, ?)", (last, first, tombstone))
            deleted += last - first + 1
    return deleted


def digest(log_id: str, person: str) -> str:
    """Lets a holder of the pseudonym recognise it in a tombstone, without the log keeping it."""
    return hashlib.sha256(f"{log_id} {person}".encode()).hexdigest()[:24]


def scrub(log: Log) -> None:
    """Finishes an erasure, if one is unfinished.

    Deleted rows linger in free pages, in the unused part of others and in the WAL. Only rebuilding
    the file is sure to remove them all.
    """
    if not log.meta("unscrubbed"):
        return
    log.db.vacuum()
    if log.scalar("PRAGMA wal_checkpoint(TRUNCATE)"):
        raise UnusableLog(f"Another program is reading {log.path}, and keeps erased data in it.")
    log.set_meta("unscrubbed", None)


def erase_from_archives(path: Path, log_id: str, erased: str) -> list[Path]:
    """Erases a person from a device's earlier logs. Returns those that are too damaged for it."""
    damaged = []
    for earlier in archived(path):
        try:
            with Log.open(earlier, write=True) as log, explained(earlier):
                with log.transaction():
                    delete_person(log, log_id, erased, log.last_seq)
                scrub(log)
        except UserError:
            damaged.append(earlier)
    return damaged


def delete_person(log: Log, log_id: str, erased: str, through: int) -> int:
    """Inside a transaction, in a copy that takes no tombstone of its own. Returns the count."""
    count = 0
    log.set_meta(f"erased {erased}", max(through, erased_through(log, erased)))
    for person in list(log.distinct("person")):
        if digest(log_id, person) == erased:
            deletion = "DELETE FROM entries WHERE person = ? AND seq <= ?"
            count = log.db.execute(deletion, (person, through)).rowcount
    if count:
        log.set_meta("unscrubbed", 1)
    return count


def erased_through(log: Log, erased: str) -> int:
    """The number up to which a copy takes no more of this person's entries."""
    return log.meta(f"erased {erased}") or 0


def freed_bytes(log: Log) -> int:
    """What deleting has freed inside the file, which new entries fill before it grows."""
    return log.scalar("PRAGMA freelist_count") * log.scalar("PRAGMA page_size")


def reclaim(log: Log, boot: str, time: float) -> bool:
    """Deletes the oldest routine waveforms, a few at a time. False once there are no more.

    A collector holds a log up to some number, so the oldest are also the first collected.
    """
    done = log.meta("reclaimed") or 0
    until = min(done + ENTRIES_PER_ROUND, log.last_seq - KEPT_ENTRIES)
    if until < done + ENTRIES_PER_ROUND // 10:
        return False
    with log.transaction():
        routine = log.db.execute(
            """SELECT seq, person, boot, time, json_extract(body, '$.seconds') FROM entries AS wave
            WHERE seq > ? AND seq <= ? AND kind = 'waveform' AND NOT EXISTS (
                SELECT 1 FROM entries WHERE person = wave.person AND kind = 'event'
                AND boot = wave.boot
                AND time BETWEEN wave.time - json_extract(wave.body, '$.seconds') - ?
                AND wave.time + ?)
            ORDER BY seq""",
            (done, until, KEPT_AFTER_S, KEPT_BEFORE_S),
        ).fetchall()
        for (person, its_boot), group in groupby(routine, lambda row: row[1:3]):
            spans = [(end - seconds, end) for *_, end, seconds in group]
            first, last = spans[0][0], spans[-1][1]
            loss = Loss(last, "waveform", last - first, len(spans), deleted=True)
            log.insert([record_of(loss, person, its_boot)])
        bury(log, (row[0] for row in routine), boot, time)
        log.set_meta("reclaimed", until)
    return True
