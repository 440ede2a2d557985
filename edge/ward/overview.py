"""Tables of the devices, people and alarms in a collector's copies."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

from edge.entries import Prediction, Value, Vitals
from edge.log.history import episodes
from edge.log.kinds import is_named, pseudonym
from edge.log.reading import Selection, extent, has_data, read
from edge.log.state import current_state
from edge.log.store import Log
from edge.mqtt.errands.outbox import Outbox, kind_of
from edge.values import VALUES

Row = dict[str, object]
PREDICTED_WITHIN_S = 120


def devices(copies: Iterable[Path], outbox: Outbox) -> Iterator[Row]:
    waiting = outbox.waiting()
    for log in _opened(copies):
        errands = [
            kind_of(errand) + (f" (refused: {cause})" if (cause := outbox.refusal(errand)) else "")
            for errand in waiting.get(log.path.stem, ())
        ]
        spans = (extent(log, Selection(person), Vitals) for person in log.people())
        last = max((span[1] for span in spans if span), default=None)
        held = log.scalar("SELECT total(last - first + 1) FROM held")
        yield _device(log) | {
            "person": pseudonym(log.person),
            "last reading": _local(last),
            "to come": max(0, log.last_seq - int(held)),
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
                }


def alarms(
    copies: Iterable[Path], person: str | None, start: float, end: float, kinds: Iterable[str]
) -> list[Row]:
    """Those of these kinds that were active between the two times, oldest first."""
    wanted = set(kinds)
    found = [
        (alarm.start, _device(log) | {"person": name}, alarm)
        for log in _opened(copies)
        for name in log.people()
        if person in (None, name)
        for alarm in episodes(log, Selection(name, start, end))
        if alarm.kind in wanted
    ]
    return [
        whose
        | {
            "start": _local(began),
            "seconds": None if alarm.end is None else round(alarm.end - began),
            "kind": alarm.kind,
            "priority": alarm.priority,
        }
        for began, whose, alarm in sorted(found, key=lambda each: each[0])
    ]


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
