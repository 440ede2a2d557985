"""What a report needs of a stretch of entries, summed as they stream past."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from edge.entries import Entry, Hrv, Minute, Note, Prediction, Priority, Silence, Value, Vitals
from edge.reports.desaturations import Desaturations

if TYPE_CHECKING:
    from edge.glucose.summary import GlucoseSummary

BINS = 480
# Up to here a minute would fill more than a few of a trend's bins, so each second is read.
BY_SECOND_S = 3 * 3600
_PRESSURES = {"resting_bp": "systolic", "diastolic_bp": "diastolic"}
_HRV = ("seconds", "sdnn", "rmssd")


@dataclass(slots=True)
class Episode:
    """An alarm, from when it was raised until its cause went."""

    kind: str
    priority: Priority  # the highest that it reached
    start: float
    end: float
    detail: str = ""


@dataclass(slots=True)
class Quiet:
    """A pause or a standby."""

    mode: str
    start: float
    end: float


@dataclass(slots=True)
class Sum:
    total: float = 0.0
    count: float = 0.0
    low: float = math.inf
    high: float = -math.inf

    def add(self, mean: float, low: float, high: float, count: float = 1) -> None:
        self.total += mean * count
        self.count += count
        if low < self.low:
            self.low = low
        if high > self.high:
            self.high = high

    @property
    def mean(self) -> float:
        return self.total / self.count


@dataclass
class Series:
    """One measure over time."""

    bins: defaultdict[int, Sum] = field(default_factory=lambda: defaultdict(Sum))
    absent: Counter[str] = field(default_factory=Counter)  # seconds, by reason
    derived_s: int = 0

    @property
    def whole(self) -> Sum:
        whole = Sum()
        for part in self.bins.values():
            whole.add(part.mean, part.low, part.high, part.count)
        return whole


class Digest:
    """Times are on any one scale: seconds into a recording, or since 1970."""

    def __init__(self, start: float, end: float, has_seconds: bool = True) -> None:
        self.start, self.end, self.span = start, end, end - start
        self._by_second = has_seconds and self.span <= BY_SECOND_S
        grain = 1 if self._by_second else 60
        self.step = grain * math.ceil(self.span / BINS / grain)
        self.running_s = 0
        self.series: defaultdict[str, Series] = defaultdict(Series)
        self.spots: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)
        self.desaturations = Desaturations()
        self.hrv: list[tuple[float, dict[str, float]]] = []
        self.quiet: list[Quiet] = []
        self.notes: list[tuple[float, Note]] = []
        self.prediction: tuple[float, Prediction] | None = None  # the latest
        # These come whole from the reader.
        self.episodes: list[Episode] = []
        self.beats: Counter[str] = Counter()
        self.temperature_site = "skin"
        self.cuff_declined: str | None = None  # why a recorded cuff gave no reading
        self.glucose: GlucoseSummary | None = None

    def add(self, time: float, entry: Entry) -> None:
        match entry:
            case Vitals():
                if isinstance(spo2 := entry.values.get("spo2"), float | int):
                    self.desaturations.add(time, spo2)
                if self._by_second:
                    self._add_second(time, entry)
            case Minute() if not self._by_second:
                self._add_minute(time, entry)
            case Hrv():
                self.hrv.append((time, {key: entry.measures.get(key, math.nan) for key in _HRV}))
            case Value(value=float() | int() as value) if entry.name in _PRESSURES:
                self.spots[_PRESSURES[entry.name]].append((time, value))
            case Silence():
                if self.quiet and self.quiet[-1].end > time:
                    self.quiet[-1].end = time
                if entry.mode:
                    self.quiet.append(Quiet(entry.mode, time, min(self.end, time + entry.seconds)))
            case Note():
                self.notes.append((time, entry))
            case Prediction():
                self.prediction = (time, entry)
                if entry.probability is not None:
                    low, high = entry.range or (entry.probability, entry.probability)
                    part = self.series["assessment"].bins[self._bin(time)]
                    part.add(100 * entry.probability, 100 * low, 100 * high)

    def measured_s(self, name: str) -> float:
        return self.series[name].whole.count if name in self.series else 0

    def time_of(self, index: int) -> float:
        """The middle of a bin."""
        return min(self.end, self.start + (index + 0.5) * self.step)

    def _bin(self, end: float, seconds: int = 1) -> int:
        return max(0, int((end - seconds / 2 - self.start) // self.step))

    def _add_second(self, time: float, vitals: Vitals) -> None:
        self.running_s += 1
        index = self._bin(time)
        for name, value in vitals.values.items():
            if not isinstance(value, str):
                self.series[name].bins[index].add(value, value, value)
        for name, reason in vitals.absent.items():
            self.series[name].absent[reason] += 1
        for name in vitals.derived:
            self.series[name].derived_s += 1

    def _add_minute(self, time: float, minute: Minute) -> None:
        self.running_s += minute.seconds
        index = self._bin(time, minute.seconds)
        for name, span in minute.values.items():
            self.series[name].bins[index].add(span.mean, span.low, span.high, span.seconds)
            self.series[name].derived_s += span.seconds * (name in minute.derived)
        for name, reasons in minute.absent.items():
            self.series[name].absent.update(reasons)
