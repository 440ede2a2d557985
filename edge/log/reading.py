"""Reading one person's entries in order of wall time, in flat memory."""

import heapq
import math
from collections.abc import Iterator
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar, cast

from edge.entries import Entry
from edge.errors import UserError
from edge.log.files import find_logs, only_log
from edge.log.kinds import FIRST_STRETCH, is_named
from edge.log.rows import decode, kind_of
from edge.log.store import Log
from edge.log.timeline import BootClock, Timeline

if TYPE_CHECKING:
    from edge.settings import Settings

LARGEST_PAGE = 256
PEOPLE_NAMED_IN_ERRORS = 20

E = TypeVar("E", bound=Entry)


class Selection(NamedTuple):
    """A person's entries from `start` up to and including `end`, in seconds since 1970."""

    person: str
    start: float = -math.inf
    end: float = math.inf


class Stored(NamedTuple, Generic[E]):
    seq: int
    person: str
    boot: str
    wall: float  # of entry.time
    synced: bool  # False if that boot's clock was never set by a time server
    entry: E
    data: bytes | None


def require_person(log: Log, person: str) -> str:
    if person == log.person or person in log.distinct("person"):
        return person
    known = ", ".join(log.people()[-PEOPLE_NAMED_IN_ERRORS:]) or "nobody"
    raise UserError(f"{log.path.name} holds nothing of {person!r}. The latest in it: {known}.")


def log_of(settings: "Settings", person: str | None = None) -> Path:
    """The log of the device that was named, or the only one that holds the person.

    Among several, a machine that is itself a monitor takes its own.
    """
    logs = find_logs(settings)
    if person is not None and len(logs) > 1:
        holding = []
        for path in logs:
            with Log.open(path) as log:
                holding += [path] * (person in log.distinct("person") and has_data(log, person))
        if not holding:
            raise UserError(f"No log in {settings.data_dir} holds anything of {person!r}.")
        logs = holding
    if len(logs) > 1 and settings.log_path() in logs:
        with Log.open(settings.log_path()) as own:
            if own.mode == "live" and not own.is_replica:
                return own.path
    return only_log(logs)


def has_data(log: Log, person: str) -> bool:
    """Whether there is more to them than an admission or a discharge."""
    return any(kind != "admission" for kind in log.distinct("kind", "person = ?", person))


def select(
    log: Log, person: str | None = None, start: float | None = None, end: float | None = None
) -> Selection:
    """By default the current person, or after a discharge the one who left last."""
    if start is not None and end is not None and end <= start:
        raise UserError("The end of the time range must come after its start.")
    if person is not None:
        require_person(log, person)
    else:
        person = _latest_person(log)
    return Selection(
        person, -math.inf if start is None else start, math.inf if end is None else end
    )


def _latest_person(log: Log) -> str:
    """A monitor that runs on after a discharge records an empty bed, which is nobody."""
    if is_named(log.person):
        return log.person
    admitted = "SELECT person FROM entries WHERE kind = 'admission' ORDER BY seq DESC"
    latest_first = [*(person for (person,) in log.db.execute(admitted)), FIRST_STRETCH]
    recorded = [person for person in dict.fromkeys(latest_first) if has_data(log, person)]
    people = (person for person in recorded if is_named(person) or _was_occupied(log, person))
    return next(chain(people, recorded), log.person)


def _was_occupied(log: Log, stretch: str) -> bool:
    """Whether anything was entered, or a pulse or breath measured, with nobody admitted."""
    entered = "SELECT 1 FROM entries WHERE person = ? AND kind IN ('value', 'note', 'glucose')"
    measured = """SELECT 1 FROM (
        SELECT body FROM entries WHERE person = ?1 AND kind = 'minute' UNION ALL
        SELECT * FROM (SELECT body FROM entries WHERE person = ?1 AND kind = 'vitals'
            ORDER BY boot DESC, time DESC LIMIT 60)
    ), json_each(body, '$.values') WHERE key IN ('heart_rate', 'pulse_rate', 'breathing_rate')"""
    return bool(log.scalar(entered, stretch) or log.scalar(measured, stretch))


def read(log: Log, selection: Selection, *kinds: type[E]) -> Iterator[Stored[E]]:
    """The entries of these kinds, oldest first."""
    timeline = Timeline(log)
    streams = [
        _stream(log, selection, kind, boot, timeline[boot])
        for kind in map(kind_of, kinds)
        for boot in _boots(log, selection.person, kind)
    ]
    return cast(Iterator[Stored[E]], heapq.merge(*streams, key=attrgetter("wall", "seq")))


def extent(log: Log, selection: Selection, *kinds: type[Entry]) -> tuple[float, float] | None:
    """The wall times of the first and last entry, of these kinds or of any."""
    timeline, walls = Timeline(log), []
    for kind in [*map(kind_of, kinds)] or log.distinct("kind", "person = ?", selection.person):
        for boot in _boots(log, selection.person, kind):
            clock = timeline[boot]
            for edge in ("min", "max"):
                time = log.scalar(
                    f"SELECT {edge}(time) FROM entries WHERE person = ? AND kind = ? AND boot = ? "
                    "AND time BETWEEN ? AND ?",
                    *(selection.person, kind, boot),
                    *(clock.time(selection.start), clock.time(selection.end)),
                )
                if time is not None:
                    walls.append(clock.wall(time))
    return (min(walls), max(walls)) if walls else None


def _boots(log: Log, person: str, kind: str) -> Iterator[str]:
    return log.distinct("boot", "person = ? AND kind = ?", person, kind)


def _stream(
    log: Log, selection: Selection, kind: str, boot: str, clock: BootClock
) -> Iterator[Stored[Entry]]:
    """Short reads, since a long one would hold up checkpoints and erasure.

    They start small, since every boot's stream is open at once.
    """
    person, size = selection.person, 1
    time, seq, end = clock.time(selection.start), 0, clock.time(selection.end)
    while rows := log.db.execute(
        "SELECT time, seq, body, data FROM entries WHERE person = ? AND kind = ? AND boot = ? "
        "AND time BETWEEN ? AND ? AND (time > ? OR seq > ?) ORDER BY time, seq LIMIT ?",
        (person, kind, boot, time, end, time, seq, size),
    ).fetchall():
        for time, seq, body, data in rows:
            yield Stored(seq, person, boot, clock.wall(time), clock.synced, decode(body), data)
        size = min(4 * size, LARGEST_PAGE)
