"""What a run of pulses says of the heart: its rate, and whether it is surely beating now."""

import math

from edge.signals.pulse.upstrokes import (
    LONGEST_INTERVAL_S,
    RATE,
    SURE,
    SURELY_ALIKE,
    Upstrokes,
    find_upstrokes,
)
from edge.signals.window import Floats, median

GOOD_S, GOOD_SHARE = 4.0, 0.7
DOUBLE_INTERVAL = 1.6
OFF_PACE = 0.2  # of an interval
FEWEST_PAIRS, PAIRS_ALIKE = 3, 0.1

REMEMBERED_S = 60
FEWEST_TO_REMEMBER = 5
RESUMED_PULSES, RESUMED_PACE, RESUMED_SIZES = 4, 0.12, 2.0


def pulse_rate(pulses: Upstrokes, known_pace: float | None, moving: bool) -> float | None:
    """From the intervals between clean pulses. `known_pace` is the last sure interval."""
    usable = pulses.clean[1:] & pulses.clean[:-1] & (pulses.intervals < LONGEST_INTERVAL_S)
    intervals = pulses.intervals[usable].tolist()
    if len(intervals) < max(2, len(usable) / 3):
        return None
    pace = median(intervals)
    if usable.all() and not moving and _alternates(intervals):
        pairs = intervals[len(intervals) % 2 :]
        return 60 * len(pairs) / sum(pairs)
    if moving or pulses.quality < SURE or pulses.sure.sum() < GOOD_SHARE * len(pulses.sure):
        # Artefact adds pulses and hides others, so only an even pace is believed through it.
        even = [each for each in intervals if abs(each / pace - 1) < OFF_PACE]
        leapt = known_pace is not None and abs(pace / known_pace - 1) > OFF_PACE
        if len(even) < max(2, len(intervals) / 2) or (leapt and pulses.quality < SURE):
            return None
        intervals = even
    else:
        # An odd double interval is a beat too weak to reach the finger. Many are the rhythm itself.
        single = [each for each in intervals if each < DOUBLE_INTERVAL * pace]
        if len(single) >= 0.8 * len(intervals):
            intervals = single
    return 60 * len(intervals) / sum(intervals)


def _alternates(intervals: list[float]) -> bool:
    """Short and long by turns, as in bigeminy: uneven, but too orderly for artefact."""
    if len(intervals) < 2 * FEWEST_PAIRS:
        return False
    short, long = sorted((intervals[::2], intervals[1::2]))
    steady = all(max(run) < (1 + PAIRS_ALIKE) * min(run) for run in (short, long))
    return steady and long[0] > (1 + OFF_PACE) * short[0]


def is_beating(pulses: Upstrokes) -> bool:
    """The last few seconds hold sure pulses, and the next is not overdue."""
    if pulses.quality < SURE:
        return False
    usual = median(pulses.times[1:] - pulses.times[:-1])
    ages = pulses.searched_s - pulses.times
    recent = ages < max(GOOD_S, 2.2 * usual)
    sure = ages[pulses.sure & recent]
    return bool(len(sure) >= max(2, GOOD_SHARE * recent.sum()) and sure[-1] < 1.5 * usual + 0.2)


class KnownPulse:
    """The last sure pulses, by which a few are recognised while artefact still fills the window."""

    def __init__(self) -> None:
        self._shapes: Floats | None = None
        self._pace = 0.0
        self._until = -math.inf

    def remember(self, pulses: Upstrokes, rate: float, now: int) -> None:
        if len(pulses.at) >= FEWEST_TO_REMEMBER:
            self._shapes, self._pace = pulses.shapes[pulses.sure], 60 / rate
            self._until = now + REMEMBERED_S

    def pace(self, now: int) -> float | None:
        return self._pace if now <= self._until else None

    def resumed(self, wave: Floats, now: int) -> Upstrokes | None:
        """The pulses at the wave's end, if they have the known shape and pace."""
        if self._shapes is None or now > self._until:
            return None
        first = len(wave) - round((RESUMED_PULSES * self._pace + 0.6) * RATE)
        pulses = find_upstrokes(wave, first) if first > 0 else None
        if pulses is None or len(pulses.at) < RESUMED_PULSES:
            return None
        shape = self._shapes.sum(axis=0)
        sizes = (pulses.shapes * pulses.shapes).sum(axis=1) ** 0.5
        alike = pulses.shapes @ shape / (sizes * math.sqrt(shape @ shape))
        if (
            alike.min() > SURELY_ALIKE
            and sizes.max() < RESUMED_SIZES * sizes.min()
            and abs(pulses.intervals / self._pace - 1).max() < RESUMED_PACE
        ):
            everyone = alike > 0
            return pulses._replace(clean=everyone, sure=everyone, quality=max(SURE, pulses.quality))
        return None
