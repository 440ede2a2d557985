"""Tables of the devices, people and alarms in a collector's copies."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from operator import itemgetter
from pathlib import Path

from edge.entries import Prediction, Value, Vitals
from edge.log.history import PastAlarm, episodes
from edge.log.kinds import is_named, pseudonym
from edge.log.reading import Selection, extent, has_data, read
from edge.log.state import current_state
from edge.log.store import Log
from edge.log.timeline import Timeline
from edge.mqtt.errands.outbox import ERASE, Outbox, kind_of
from edge.mqtt.follower import LEFT_AT
from edge.person.values import VALUES
from edge.ward.copies import unknown

Row = dict[str, object]
PREDICTED_WITHIN_S = 120
OWN_VITALS = "person = ? AND kind = 'vitals'"


def devices(copies: Iterable[Path], outbox: Outbox) -> Iterator[Row]:
    waiting = outbox.waiting()
    for log in _opened(copies):
        errands = [
            kind_of(errand) + (f" (refused: {cause})" if (cause := outbox.refusal(errand)) else "")
            for errand in waiting.get(log.path.stem, ())
        ]
        # With the last admission erased, the one before would pass for the current.
        erasing = ERASE in map(kind_of, waiting.get(log.path.stem, ()))
        spans = (extent(log, Selection(person), Vitals) for person in log.people())
        last = max((span[1] for span in spans if span), default=None)
        held = log.scalar("SELECT total(last - first + 1) FROM held")
        yield _device(log) | {
            "person": None if erasing else pseudonym(log.person),
            "last reading": _local(last),
            "to come": max(0, max(log.last_seq, log.meta(LEFT_AT) or 0) - int(held)),
            "model": last and _model(log, last),
            "waiting": ", ".join(errands),
        }


def people(copies: Iterable[Path]) -> Iterator[Row]:
    for log in _opened(copies):
        for person in log.people():
            if is_named(person) or has_data(log, person):
                first, last = extent(log, Selection(person), Vitals) or (None, None)
                yield _device(log) | {
                    "person": person,
                    "first reading": _local(first),
                    "last reading": _local(last),
                    "diagnosis": _diagnosis(log, person),
                    "clock": _clock(log, log.distinct("boot", OWN_VITALS, person)),
                }


def alarms(
    copies: Iterable[Path], person: str | None, start: float, end: float, kinds: Iterable[str]
) -> list[Row]:
    """Those of these kinds that were active between the two times, oldest first."""
    wanted, found, known = set(kinds), [], False
    for log in _opened(copies):
        for name in log.people():
            if person in (None, name):
                known = True
                past = episodes(log, Selection(name, start, end))
                found += [(a.start, _alarm(log, name, a)) for a in past if a.kind in wanted]
    if person and not known:
        raise unknown(person)
    return [row for _, row in sorted(found, key=itemgetter(0))]


def _alarm(log: Log, person: str, alarm: PastAlarm) -> Row:
    boot = log.scalar("SELECT boot FROM entries WHERE seq = ?", alarm.id)
    return _device(log) | {
        "person": person,
        "start": _local(alarm.start),
        "seconds": None if alarm.end is None else round(alarm.end - alarm.start),
        "kind": alarm.kind,
        "priority": alarm.priority,
        "clock": _clock(log, [boot]),
    }


def _clock(log: Log, boots: Iterable[str]) -> str | None:
    """A boot that never reached a time server has only an estimate of the time."""
    timeline = Timeline(log)
    return None if all(timeline[boot].synced for boot in boots) else "unsynced"


def _opened(copies: Iterable[Path]) -> Iterator[Log]:
    for path in copies:
        with Log.open(path) as log:
            yield log


def _device(log: Log) -> Row:
    return {"device": log.path.stem, "data": log.mode}


def _local(wall: float | None) -> str | None:
    """With its offset, so that --from and --to read it back as the same moment."""
    if wall is None:
        return None
    return datetime.fromtimestamp(wall).astimezone().isoformat(timespec="seconds")


def _model(log: Log, last_reading: float) -> str | None:
    latest = list(read(log, Selection(log.person, last_reading - PREDICTED_WITHIN_S), Prediction))
    return (latest[-1].entry.model or "")[:12] if latest else None


def _diagnosis(log: Log, person: str) -> str | None:
    for entry in current_state(log, person):
        if isinstance(entry, Value) and entry.name == "diagnosis" and entry.value is not None:
            return VALUES["diagnosis"].show(entry.value)
    return None
