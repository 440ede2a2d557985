"""The past as a screen or a report shows it. Times are seconds since 1970."""

import math
from collections import defaultdict, deque
from collections.abc import Container, Iterable

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from edge.alarms.catalogue import RANK
from edge.entries import (
    Admission,
    Event,
    Minute,
    Note,
    Priority,
    Setting,
    Silence,
    Span,
    Value,
    Vitals,
)
from edge.errors import UserError
from edge.log.kinds import LONGEST_WAVEFORM_S, Glucose, Waveform
from edge.log.reading import Selection, extent, read
from edge.log.store import Log
from edge.log.timeline import Timeline
from edge.log.waveforms import unpack
from edge.signals.frames import RATES
from sensors.blocks import CHANNELS, Channel, Samples, Unit

STRIP_BEFORE_S = 30
STRIP_AFTER_S = 10
STRIP_DECIMALS = 4
MINUTE_S = 60
# The values that are trended, and the vital that each is a reading of.
SPOTS = {
    "resting_bp": "systolic",
    "exercise_bp": "systolic",
    "diastolic_bp": "diastolic",
    "mean_bp": "mean_pressure",
    "glucose": "glucose",
    "fasting_glucose": "glucose",
    "heart_rate": "heart_rate",
    "breathing_rate": "breathing_rate",
    "spo2": "spo2",
    "temperature": "temperature",
}


class Trends(Struct, frozen=True):
    start: float
    end: float
    step_s: float
    vitals: dict[str, list[tuple[float, float, float, float]]]  # time, mean, low, high
    spots: dict[str, list[tuple[float, float]]]  # time, value
    totals: dict[str, Span]  # each vital over the whole span


class DiaryLine(Struct, frozen=True):
    time: float
    entry: Note | Setting | Silence


class PastAlarm(Struct, frozen=True):
    id: int
    kind: str
    priority: Priority  # its highest
    start: float
    end: float | None  # when its cause was gone
    detail: str


class StripBlock(Struct, frozen=True):
    channel: str
    start: float  # in seconds from the alarm's start
    rate: float
    unit: str
    fault: str | None
    samples: list[float | None]


class Strip(Struct, frozen=True):
    alarm: PastAlarm
    blocks: list[StripBlock]


def trends(log: Log, seconds: float, points: int) -> Trends:
    """The current person's latest `seconds`, in at most `points` steps of whole minutes."""
    end = Timeline(log).end()
    selection = Selection(log.person, end - seconds, end)
    step = MINUTE_S * math.ceil(seconds / points / MINUTE_S)
    steps: dict[str, dict[int, list[float]]] = defaultdict(dict)
    for stored in read(log, selection, Minute):
        index = min(int((end - stored.wall) / step), points - 1)
        for name, span in stored.entry.values.items():
            sums = steps[name].setdefault(index, [0.0, 0.0, span.low, span.high])
            sums[0] += span.mean * span.seconds
            sums[1] += span.seconds
            sums[2], sums[3] = min(sums[2], span.low), max(sums[3], span.high)
    vitals = {
        name: [
            (end - (index + 0.5) * step, round(total / count, 3), low, high)
            for index, (total, count, low, high) in by_index.items()
            if count
        ]
        for name, by_index in steps.items()
    }
    totals = {name: _total(steps[name].values()) for name in vitals if vitals[name]}
    return Trends(selection.start, end, step, vitals, spots(log, selection), totals)


def _total(steps: Iterable[list[float]]) -> Span:
    totals, counts, lows, highs = zip(*steps, strict=True)
    return Span(round(sum(totals) / sum(counts), 3), min(lows), max(highs), round(sum(counts)))


def diary(log: Log, seconds: float, limit: int) -> list[DiaryLine]:
    """The current person's notes, changes of limits, pauses and standbys, newest first."""
    selection = Selection(log.person, Timeline(log).end() - seconds)
    lines = (
        DiaryLine(stored.wall, entry)
        for stored in read(log, selection, Note, Setting, Silence)
        if isinstance(entry := stored.entry, Note | Silence)
        or (isinstance(entry, Setting) and entry.name.startswith("limit."))
    )
    return list(deque(lines, limit))[::-1]


def spots(log: Log, selection: Selection) -> dict[str, list[tuple[float, float]]]:
    """Cuff, glucose and hand-entered readings, by vital."""
    found = defaultdict(list)
    for stored in read(log, selection, Value, Glucose):
        entry = stored.entry
        if isinstance(entry, Glucose):
            found["glucose"].append((stored.wall, entry.mg_dl))
        elif isinstance(entry, Value) and entry.value is not None and is_spot_reading(entry):
            found[SPOTS[entry.name]].append((stored.wall, entry.value))
    return dict(found)


def is_spot_reading(value: Value) -> bool:
    """Values from a continuous sensor or an import only repeat what other entries hold."""
    return value.name in SPOTS and value.value is not None and value.source in ("entered", "cuff")


def episodes(log: Log, selection: Selection) -> list[PastAlarm]:
    """The alarms that were active at any time in the selection, oldest first."""
    found: list[PastAlarm] = []
    active: dict[str, int] = {}  # kind -> index in `found`
    boots: dict[str, str] = {}

    def end(kind: str, wall: float) -> None:
        index = active.pop(kind)
        found[index] = replace(found[index], end=wall)

    def last_seen(before: float, kind: str) -> float:
        """For an alarm that a restart or a discharge cut short."""
        start = found[active[kind]].start
        recorded = extent(log, Selection(selection.person, start, before), Vitals)
        return recorded[1] if recorded else start

    for stored in read(log, Selection(selection.person), Event, Admission):
        if not isinstance(event := stored.entry, Event):
            for kind in list(active):
                end(kind, last_seen(stored.wall, kind))
            continue
        kind = event.alarm
        if kind in active and (event.state == "raised" or boots[kind] != stored.boot):
            boot_start = stored.wall - (event.time if boots[kind] != stored.boot else 0)
            end(kind, last_seen(boot_start, kind))
        if event.state in ("latched", "ended"):
            if kind in active:
                end(kind, stored.wall)
        elif kind not in active:
            active[kind], boots[kind] = len(found), stored.boot
            found.append(
                PastAlarm(stored.seq, kind, event.priority, stored.wall, None, event.detail)
            )
        elif RANK[event.priority] > RANK[found[active[kind]].priority]:
            worse = replace(found[active[kind]], priority=event.priority, detail=event.detail)
            found[active[kind]] = worse
    for kind in list(active):
        if selection.person != log.person:
            end(kind, last_seen(math.inf, kind))
    return [
        alarm
        for alarm in found
        if alarm.start <= selection.end and (alarm.end is None or alarm.end >= selection.start)
    ]


def past_alarms(log: Log, seconds: float, limit: int) -> list[PastAlarm]:
    """The current person's, newest first."""
    selection = Selection(log.person, Timeline(log).end() - seconds)
    return episodes(log, selection)[::-1][:limit]


def strip(log: Log, alarm_id: int) -> Strip:
    """The waveforms around the start of one of the current person's alarms."""
    person = log.person
    alarm = next((a for a in episodes(log, Selection(person)) if a.id == alarm_id), None)
    if alarm is None:
        raise UserError("The current person has no such alarm.")
    signals = waveforms_between(
        log, person, alarm.start - STRIP_BEFORE_S, alarm.start + STRIP_AFTER_S
    )
    return Strip(
        alarm,
        [
            StripBlock(channel, -STRIP_BEFORE_S, RATES[channel], unit, None, _listed(samples))
            for channel, (unit, samples) in signals.items()
        ],
    )


def _listed(samples: Samples) -> list[float | None]:
    return [
        None if math.isnan(x) else x for x in samples.astype(float).round(STRIP_DECIMALS).tolist()
    ]


def waveforms_between(
    log: Log, person: str, start: float, end: float, channels: Container[Channel] = CHANNELS
) -> dict[Channel, tuple[Unit, Samples]]:
    """Each channel's unit, and its samples from `start` at its fixed rate. NaN where none."""
    signals: dict[Channel, tuple[Unit, Samples]] = {}
    for stored in read(log, Selection(person, start, end + LONGEST_WAVEFORM_S), Waveform):
        waveform = stored.entry
        for channel, samples in unpack(waveform, stored.data, channels).items():
            length = round((end - start) * RATES[channel])
            offset = round((stored.wall - waveform.seconds - start) * RATES[channel])
            part = samples[max(-offset, 0) : max(length - offset, 0)]
            if np.isfinite(part).any():
                if channel not in signals:
                    empty = np.full(length, np.nan, np.float32)
                    signals[channel] = (waveform.channels[channel].unit, empty)
                signals[channel][1][max(offset, 0) :][: len(part)] = part
    return signals
