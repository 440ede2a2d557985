"""The trends as SVG geometry. One unit is 0.2 mm on paper."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from edge.alarms.catalogue import ALARMS, RANK
from edge.readings import VITALS
from edge.reports.digest import Digest
from edge.reports.figures import FULL_HRV_S
from edge.reports.timescale import Timescale

WIDTH = 950
LEFT, RIGHT = 130, 934
ROW_GAP = 7
LANE = 13
# The height of a row of weight 1.
LOWEST_ROW, GOOD_ROW, TALLEST_ROW = 30, 40, 90
FIRST_TO_GO = ("activity", "st_level", "pulse_rate", "rmssd")  # when the page is full
NARROWEST_MARK = 1.6
GLUCOSE_TARGET = (70, 180)
GLUCOSE_JOIN_S = 1800

Point = tuple[float, float, float, float]  # time, mean, low, high


class Style(NamedTuple):
    label: str
    unit: str
    least: tuple[float, float]  # the axis always covers this, so that noise looks small
    weight: float = 1.0


def _vital(name: str, least: tuple[float, float], weight: float = 1.0) -> Style:
    return Style(VITALS[name].label, VITALS[name].unit, least, weight)


STYLES = {
    "heart_rate": _vital("heart_rate", (50, 100), 1.6),
    "pulse_rate": _vital("pulse_rate", (50, 100)),
    "spo2": _vital("spo2", (90, 100), 1.3),
    "breathing_rate": _vital("breathing_rate", (10, 20)),
    "pressure": Style("Blood pressure", "mmHg", (60, 140)),
    "temperature": _vital("temperature", (36, 37), 0.8),
    "glucose": _vital("glucose", GLUCOSE_TARGET),
    "st_level": _vital("st_level", (-1, 1), 0.8),
    "rmssd": Style("HRV, RMSSD", "ms", (0, 50), 0.8),
    "activity": _vital("activity", (0, 0.1), 0.8),
    "assessment": Style("Assessment", "%", (0, 20), 0.8),
}


@dataclass
class Row:
    name: str
    label: str
    unit: str
    top: float
    height: float
    bounds: tuple[float, float]
    line: str = ""
    band: str = ""
    bars: str = ""
    dots: list[tuple[float, float]] = field(default_factory=list)
    target: tuple[float, float] | None = None  # top and height

    def y(self, value: float) -> float:
        low, high = self.bounds
        return round(self.top + self.height * (high - value) / (high - low), 1)


@dataclass(frozen=True)
class Mark:
    style: str
    x: float
    width: float


@dataclass(frozen=True)
class Chart:
    rows: list[Row]
    lanes: list[tuple[str, int, list[Mark]]]  # label, top, marks
    ticks: list[tuple[float, str]]
    bottom: float


def good_height(digest: Digest) -> float:
    return _height(len(_lanes(digest)), _curves(digest), GOOD_ROW)


def _height(lanes: int, names: Iterable[str], row: float) -> float:
    return lanes * LANE + sum(ROW_GAP + row * STYLES[name].weight for name in names)


def _curves(digest: Digest) -> dict[str, list[Point]]:
    return {name: points for name in STYLES if (points := _points(digest, name))}


def trend_chart(digest: Digest, timescale: Timescale, height: float) -> Chart:
    def x(time: float) -> float:
        share = min(max((time - digest.start) / digest.span, 0), 1)
        return round(LEFT + (RIGHT - LEFT) * share, 1)

    lanes, curves = _lanes(digest), _curves(digest)
    for name in FIRST_TO_GO:
        only_rate = name == "pulse_rate" and "heart_rate" not in curves
        if _height(len(lanes), curves, LOWEST_ROW) > height and not only_rate:
            curves.pop(name, None)
    room = height - _height(len(lanes), curves, 0)
    unit_height = min(TALLEST_ROW, room / sum([STYLES[name].weight for name in curves] or [1]))
    rows, top = [], float(len(lanes) * LANE)
    for name, points in curves.items():
        style = STYLES[name]
        derived = name in digest.series and digest.series[name].derived_s
        unit = style.unit + (", derived" if derived else "")
        if name == "temperature":
            unit += f", {digest.temperature_site}"
        top += ROW_GAP
        size = round(unit_height * style.weight)
        row = Row(name, style.label, unit, top, size, _bounds(points, style.least))
        _draw(row, [(x(time), *values) for time, *values in points], _reach(digest, name))
        rows.append(row)
        top += size
    placed = [
        (label, index * LANE, _merged((style, x(a), x(b)) for style, a, b in spans))
        for index, (label, spans) in enumerate(lanes.items())
    ]
    ticks = [(x(time), label) for time, label in timescale.ticks(digest.start, digest.end)]
    return Chart(rows, placed, ticks, top)


def _lanes(digest: Digest) -> dict[str, list[tuple[str, float, float]]]:
    episodes = sorted(digest.episodes, key=lambda episode: (RANK[episode.priority], episode.start))
    lanes: dict[str, list[tuple[str, float, float]]] = {
        "Alarms": [(e.priority, e.start, e.end) for e in episodes if not ALARMS[e.kind].technical],
        "Equipment": [("technical", e.start, e.end) for e in episodes if ALARMS[e.kind].technical],
        "Pause, standby": [("quiet", quiet.start, quiet.end) for quiet in digest.quiet],
    }
    return {label: spans for label, spans in lanes.items() if spans or label == "Alarms"}


def _merged(spans: Iterable[tuple[str, float, float]]) -> list[Mark]:
    """A week may hold more alarms than the page has room to tell apart."""
    marks: list[Mark] = []
    for style, left, right in spans:
        right = max(right, left + NARROWEST_MARK)
        if marks and marks[-1].style == style and 0 <= left - marks[-1].x <= marks[-1].width:
            last = marks.pop()
            left, right = last.x, max(right, last.x + last.width)
        marks.append(Mark(style, left, round(right - left, 1)))
    return marks


def _points(digest: Digest, name: str) -> list[Point]:
    if name == "pressure":
        diastolic = dict(digest.spots["diastolic"])
        return [(t, value, diastolic.get(t, value), value) for t, value in digest.spots["systolic"]]
    if name == "glucose":
        return [(time, value, value, value) for time, value in digest.spots[name]]
    if name == "rmssd":
        full = [(t - 150, m[name]) for t, m in digest.hrv if m["seconds"] >= FULL_HRV_S]
        return [(time, value, value, value) for time, value in full] if len(full) > 2 else []
    # The pulse earns a row only where it says something that the ECG does not.
    if name == "pulse_rate" and digest.measured_s("heart_rate") >= 0.9 * digest.measured_s(name):
        return []
    bins = sorted(digest.series[name].bins.items())
    return [(digest.time_of(index), part.mean, part.low, part.high) for index, part in bins]


def _reach(digest: Digest, name: str) -> float:
    """Points further apart than this, on the page, have a gap between them."""
    seconds = {"pressure": -1, "glucose": GLUCOSE_JOIN_S, "rmssd": 450, "assessment": 90}
    apart = seconds.get(name, 0)
    return -1 if apart < 0 else (RIGHT - LEFT) * max(apart, 1.5 * digest.step) / digest.span


def _bounds(points: Sequence[Point], least: tuple[float, float]) -> tuple[float, float]:
    low = min(least[0], *(point[2] for point in points))
    high = max(least[1], *(point[3] for point in points))
    step = 10 ** math.floor(math.log10(least[1] - least[0]) + 1e-9)
    step = step / 2 if high - low < 3 * step else step
    return step * math.floor(low / step + 1e-9), step * math.ceil(high / step - 1e-9)


def _draw(row: Row, points: Sequence[Sequence[float]], reach: float) -> None:
    if row.name == "glucose":
        low, high = map(row.y, GLUCOSE_TARGET)
        row.target = (high, round(low - high, 1))
    gaps, numbered = 0, []
    for before, point in zip([points[0], *points], points, strict=False):
        gaps += point[0] - before[0] > reach
        numbered.append((gaps, point))
    for _, group in groupby(numbered, key=lambda pair: pair[0]):
        run = [point for _, point in group]
        if len(run) == 1:
            x, mean, low, high = run[0]
            row.dots += [(x, row.y(v)) for v in ((low, high) if reach < 0 else (mean,))]
            row.bars += f"M{x} {row.y(low)}V{row.y(high)}"
        else:
            row.line += "M" + " ".join(f"{x} {row.y(mean)}" for x, mean, _, _ in run)
            edges = [(p[0], p[3]) for p in run] + [(p[0], p[2]) for p in reversed(run)]
            row.band += "M" + " ".join(f"{x} {row.y(value)}" for x, value in edges) + "Z"
