"""Adds glucose readings to a log, each only once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from edge.entries import Entry, Value
from edge.errors import UserError
from edge.glucose.libreview import Export
from edge.log.kinds import WALL_BOOT, Glucose
from edge.log.moments import iso
from edge.log.reading import Selection, read, require_person
from edge.log.rows import record_of
from edge.log.store import Log
from edge.person.values import DAY_S, checked_values

FASTING_WITHIN_S = 15 * 60
SAME_READING_MG_DL = 1.5  # one reading, exported once in each unit, differs by up to this


class Imported(NamedTuple):
    person: str
    added: int
    in_another_zone: int  # of those that were there already
    fasting_used: bool  # not if the log already has as recent a value


def fasting_reading(export: Export, time: float | None = None) -> Glucose | None:
    """The reading nearest to `time`, or else the latest that a note calls fasting."""
    for moment in sorted(export.fasting_notes, reverse=True) if time is None else [time]:
        nearest = min(export.readings, key=lambda reading: abs(reading.time - moment))
        if abs(nearest.time - moment) <= FASTING_WITHIN_S:
            return nearest
    if time is not None:
        raise UserError(f"The file has no reading within 15 minutes of the fasting {iso(time)}.")
    return None


def import_readings(
    log: Log, readings: Sequence[Glucose], fasting: Glucose | None = None, person: str | None = None
) -> Imported:
    """All or nothing. `readings` are in order of time."""
    with log.transaction():
        log.refuse_if_replica()
        person = log.person if person is None else require_person(log, person)
        span = Selection(person, readings[0].time - 2 * DAY_S, readings[-1].time + 2 * DAY_S)
        known = (stored.entry for stored in read(log, span, Glucose))
        pairs = list(_paired(known, readings))
        new = [reading for reading, twin in pairs if twin is None]
        shifted = sum(twin.time != reading.time for reading, twin in pairs if twin)
        values = _fasting_values(log, person, fasting) if fasting else []
        entries: list[Entry] = [*new, *values]
        log.insert(record_of(entry, person, WALL_BOOT) for entry in entries)
    return Imported(person, len(new), shifted, bool(values))


def _paired(
    known: Iterable[Glucose], readings: Sequence[Glucose]
) -> Iterator[tuple[Glucose, Glucose | None]]:
    """Each reading with the same one among `known`, if any.

    They are compared by the meter's own clock, which is the same whatever zone an import was given.
    """
    by_clock = defaultdict(list)
    for twin in known:
        by_clock[twin.time + twin.utc_offset_s, twin.how].append(twin)
    for reading in readings:
        candidates = by_clock.get((reading.time + reading.utc_offset_s, reading.how), [])
        alike = [c for c in candidates if abs(c.mg_dl - reading.mg_dl) <= SAME_READING_MG_DL]
        nearest = min(alike, key=lambda twin: abs(twin.time - reading.time), default=None)
        if nearest:
            candidates.remove(nearest)
        yield reading, nearest


def _fasting_values(log: Log, person: str, fasting: Glucose) -> list[Value]:
    since = read(log, Selection(person, fasting.time), Value)
    if any(s.entry.name == "fasting_sugar" and s.entry.value is not None for s in since):
        return []
    return checked_values(fasting.time, {"fasting_glucose": fasting.mg_dl}, "libre")
