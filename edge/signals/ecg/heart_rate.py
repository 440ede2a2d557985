"""Heart rate as bedside monitors average it."""

from collections import deque
from itertools import takewhile

from edge.signals.ecg.findings import Beat

SHOWN_INTERVALS, FEW_INTERVALS = 12, 4
LONGEST_AVERAGE_S = 7.0
# Intervals this alike for this long, and unlike those before, are a new rate: the rest is dropped.
STEADY, STEADY_S = 0.1, 3.5
STALE_S = 4.0
LOWEST, HIGHEST = 15, 300
TRUSTED_OF = 8  # the latest beats, of which most must be trusted


def _alike(interval: float, other: float) -> bool:
    return abs(interval / other - 1) < STEADY


class HeartRate:
    def __init__(self) -> None:
        self._intervals: deque[float] = deque(maxlen=SHOWN_INTERVALS)  # newest first
        self._trusted: deque[bool] = deque(maxlen=TRUSTED_OF)
        self._measured = -STALE_S  # when the newest interval ended
        self._previous_sure = False
        self._value: float | None = None

    def add(self, beat: Beat, sure: bool) -> None:
        if beat.time - self._measured > 2 * STALE_S:
            self._intervals.clear()
        if beat.interval and beat.interval > STALE_S:
            self._intervals.clear()
            self._trusted.clear()
        elif beat.interval:
            # A beat that artefact has put out of shape is believed only if it keeps time.
            in_time = bool(self._intervals) and _alike(beat.interval, self._intervals[0])
            sure &= beat.label != "Q" or in_time
            self._intervals.appendleft(beat.interval)
            self._measured = beat.time
            self._trusted.append(sure and self._previous_sure)
        elif self._trusted:
            self._trusted.append(False)
        self._previous_sure = sure
        self._value = self._average()

    def _average(self) -> float | None:
        intervals = list(self._intervals)
        if not intervals:
            return None
        steady = list(takewhile(lambda each: _alike(each, intervals[0]), intervals))
        # The first beat after the leads go on may be a jolt or a T wave.
        odd_first = len(steady) == len(intervals) - 1 <= FEW_INTERVALS
        if len(steady) > 1 and (odd_first or sum(steady) >= STEADY_S):
            intervals = steady
        while sum(intervals) > LONGEST_AVERAGE_S and len(intervals) >= FEW_INTERVALS:
            del intervals[-2:]  # in pairs, or bigeminy would make the rate swing
        rate = 60 * len(intervals) / sum(intervals)
        return rate if LOWEST <= rate <= HIGHEST else None

    def at(self, time: float, moving: bool) -> float | None:
        """The rate, if the beats up to `time` are recent and sure enough to give one."""
        needed = 0.75 if moving or len(self._trusted) < FEW_INTERVALS else 0.5
        trusted = sum(self._trusted) >= needed * len(self._trusted)
        # After a long loss, the first beat may be its last jolt.
        trusted &= len(self._intervals) >= min(len(self._trusted), FEW_INTERVALS)
        return self._value if trusted and time - self._measured <= STALE_S else None
