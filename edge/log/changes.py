"""What a command can do to a log, whether or not a daemon is running."""

from collections.abc import Iterable
from pathlib import Path

from edge.entries import Admission, Entry
from edge.errors import UserError
from edge.log.clock import Clock, random_boot
from edge.log.deleting import bury, delete_person, digest, erase_from_archives, scrub
from edge.log.files import archived
from edge.log.kinds import DEVICE, new_stretch
from edge.log.reading import require_person
from edge.log.rows import at, record_of
from edge.log.store import Log, UnusableLog, explained
from edge.log.timeline import Timeline, read_anchor, simulated_anchor


def append(
    log: Log, entries: Iterable[Entry], person: str | None = None, clock: Clock | None = None
) -> None:
    """Adds entries, all or none, as made now. They are the current person's by default."""
    with explained(log.path), log.transaction():
        log.refuse_if_replica()
        person = log.person if person is None else require_person(log, person)
        boot, now = _anchor(log, clock)
        for entry in entries:
            if isinstance(entry, Admission):
                person = entry.person or new_stretch()
            log.insert([record_of(at(entry, now), person, boot)])


def erase(log: Log, person: str, clock: Clock | None = None) -> int:
    """Removes a person's entries from the log and those before it. Returns how many there were."""
    with explained(log.path):
        scrub(log)
        earlier = [_count(path, person) for path in archived(log.path)]
        if person == DEVICE or all(count == 0 for count in earlier):
            require_person(log, person)
        erased = digest(log.id, person)
        damaged = erase_from_archives(log.path, log.id, erased)
        with log.transaction():
            if log.is_replica:
                count = delete_person(log, log.id, erased, log.last_seq)
            else:
                count = _bury_person(log, person, clock)
    try:
        with explained(log.path):
            scrub(log)
    except UnusableLog as error:
        raise UserError(
            f"{person}'s entries are deleted, but traces may remain in the file. {error} "
            "Put that right, then erase again or restart the monitor."
        ) from error
    if damaged:
        raise UserError(
            f"{person} is erased from {log.path}, but may remain in files too damaged to change. "
            f"Delete them to finish: {', '.join(map(str, damaged))}"
        )
    return count + sum(filter(None, earlier))


def _count(path: Path, person: str) -> int | None:
    """None if the log cannot be read."""
    try:
        with Log.open(path) as log:
            if person not in log.distinct("person"):
                return 0
            return log.scalar("SELECT count(*) FROM entries WHERE person = ?", person)
    except UserError:
        return None


def _bury_person(log: Log, person: str, clock: Clock | None) -> int:
    boot, now = _anchor(log, clock)
    if person == log.person:
        log.insert([record_of(Admission(now, None), new_stretch(), boot)])
    log.set_meta("unscrubbed", 1)
    rows = log.db.execute("SELECT seq FROM entries WHERE person = ? ORDER BY seq", [person])
    return bury(log, (seq for (seq,) in rows), boot, now, digest(log.id, person))


def _anchor(log: Log, clock: Clock | None) -> tuple[str, float]:
    """Appends an anchor, and returns the boot and time of what follows it."""
    clock = clock or Clock()
    if log.simulated:
        boot, anchor = random_boot(), simulated_anchor(clock, Timeline(log).end())
    else:
        boot, anchor = clock.boot, read_anchor(clock, Timeline(log).end(clock.boot))
    log.insert([record_of(anchor, DEVICE, boot)])
    return boot, anchor.time
