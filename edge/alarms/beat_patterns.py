"""What the recent beats show: a pause, a slow or fast stretch, a ventricular run."""

from collections.abc import Sequence
from itertools import pairwise, takewhile
from math import inf
from typing import NamedTuple

from edge.signals.ecg.findings import Beat
from edge.signals.ecg.heart_rate import SHOWN_INTERVALS

BRADYCARDIA_BEATS = 5
TACHYCARDIA_BEATS = 17
EARLY_INTERVALS = 8  # enough to see that a tachycardia is building
VENTRICULAR_BEATS = 5
RUN_LOST_S = 2  # with no beat for this long, a fast run is over
RUN_GAP_S = 0.7  # an interval that is no part of a run at over 100/min


class Stretch(NamedTuple):
    start: float
    end: float
    intervals: int

    @property
    def rate(self) -> float:
        return 60 * self.intervals / (self.end - self.start)


class Recent(NamedTuple):
    beats: Sequence[Beat]
    fresh: int  # how many of the last ones are new this second
    until: float  # there is no other beat before this time

    def _endings(self) -> list[Sequence[Beat]]:
        """The beats up to each new one, as a pattern may have ended within this second."""
        count = len(self.beats)
        return [self.beats[:end] for end in range(count, max(0, count - max(1, self.fresh)), -1)]

    def is_calm(self, slow: float, fast: float) -> bool:
        """A quick test, true of most seconds, that no pattern is near: the rest can be skipped."""
        last = self.beats[-self.fresh - VENTRICULAR_BEATS :]
        if len(self.beats) < TACHYCARDIA_BEATS or "VV" in "".join([beat.label for beat in last]):
            return False
        intervals = [beat.interval or inf for beat in self.beats[-self.fresh - SHOWN_INTERVALS :]]
        longest = max(self.until - last[-1].time, *intervals[-len(last) :])
        quickest = min(
            sum(intervals[-EARLY_INTERVALS:]) / EARLY_INTERVALS, sum(intervals) / len(intervals)
        )
        return longest < 60 / slow and 60 / fast < quickest < inf

    def pause(self, since: float) -> Stretch:
        """The longest time with no beat that reaches into this second."""
        times = [max(since, beat.time) for beat in self.beats[-self.fresh - 1 :]]
        edges = [since] * (len(self.beats) <= self.fresh) + times + [self.until]
        start, end = max(pairwise(edges), key=lambda span: span[1] - span[0])
        return Stretch(start, end, 1)

    def slowest(self, count: int = BRADYCARDIA_BEATS) -> Stretch | None:
        """Of `count` beats in a row. A beat that is overdue counts now, or alarms would be late."""
        stretches = [
            Stretch(run[0].time, run[-1].time, count - 1)
            for beats in self._endings()
            if len(run := _unbroken(beats[-count:])) == count
        ]
        if len(run := _unbroken(self.beats[1 - count :])) == count - 1:
            stretches.append(Stretch(run[0].time, self.until, count - 1))
        return min(stretches, key=lambda stretch: stretch.rate, default=None)

    def fastest(self, intervals: int) -> float | None:
        """The rate over that many intervals, leaving out any that bad signal hides."""
        if not self.beats or self.until - self.beats[-1].time > RUN_LOST_S:
            return None
        known = (
            [beat.interval for beat in beats[-intervals * 3 // 2 :] if beat.interval][-intervals:]
            for beats in self._endings()
        )
        return max((60 * intervals / sum(k) for k in known if len(k) == intervals), default=None)

    def ventricular_rate(self, count: int = VENTRICULAR_BEATS) -> float | None:
        """The rate of the fastest run of `count` ventricular beats, if there is one."""
        runs = (_unbroken(beats[-count:]) for beats in self._endings())
        rates = [
            Stretch(run[0].time, run[-1].time, count - 1).rate
            for run in runs
            if len(run) == count and self.until - run[-1].time <= RUN_LOST_S and _ventricular(run)
        ]
        return max(rates, default=None)


def _unbroken(beats: Sequence[Beat]) -> Sequence[Beat]:
    """The last of these beats, with no gap or bad signal between them."""
    joined = sum(1 for _ in takewhile(lambda beat: beat.interval, reversed(beats)))
    return beats[-joined - 1 :]


def _ventricular(run: Sequence[Beat]) -> bool:
    """A fusion or capture beat does not end a run, so long as it keeps the run's pace."""
    others = sum(beat.label != "V" for beat in run)
    if others != 1 or run[0].label != "V" or run[-1].label != "V":
        return others == 0
    intervals = [after.time - before.time for before, after in pairwise(run)]
    return max(intervals) < min(RUN_GAP_S, 1.3 * min(intervals))
