"""Heart rate as bedside monitors average it."""

from collections import deque
from itertools import islice

from edge.signals.ecg.findings import Beat

INTERVALS, FEW_INTERVALS = 12, 4
SLOW_INTERVAL_S = 1.2  # three of these in a row shorten the average
LONGEST_AVERAGE_S = 8.0  # so that a step past any limit shows within ten seconds
STALE_S = 4.0
LOWEST, HIGHEST = 15, 300
TRUSTED_OF = 8  # the latest beats, of which most must be trusted


class HeartRate:
    def __init__(self) -> None:
        self._intervals: deque[float] = deque(maxlen=INTERVALS)  # newest first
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
        if min(islice(intervals, 3)) > SLOW_INTERVAL_S:
            del intervals[FEW_INTERVALS:]
        while sum(intervals) > LONGEST_AVERAGE_S and len(intervals) >= FEW_INTERVALS + 2:
            del intervals[-2:]  # in pairs, or bigeminy would make the rate swing
        rate = 60 * len(intervals) / sum(intervals)
        return rate if LOWEST <= rate <= HIGHEST else None

    def at(self, time: float, moving: bool) -> float | None:
        """The rate, if the beats up to `time` are recent and sure enough to give one."""
        needed = 0.75 if moving or len(self._trusted) < FEW_INTERVALS else 0.5
        trusted = sum(self._trusted) >= needed * len(self._trusted)
        return self._value if trusted and time - self._measured <= STALE_S else None
