"""The sampler's time, and the times of samples that a chip takes by its own oscillator."""

import math
import time

# Drivers deliver in windows this long. The MAX30102's FIFO holds 0.32 s.
TICK_S = 0.2


def next_window(now: float) -> int:
    """The first window that starts at or after `now`. Window n starts at n * TICK_S."""
    return math.ceil(now / TICK_S - 1e-6)


class Clock:
    """The monotonic clock."""

    def now(self) -> float:
        return time.monotonic()

    def wait_until(self, when: float) -> None:
        wait = when - self.now()
        if wait > 0:
            time.sleep(wait)


class ChipClock:
    """Dates a FIFO's samples by a running straight-line fit of their count against the clock.

    Each batch starts where the last ended, so corrections are eased in and time never jumps.
    """

    PRIOR_POLLS = 10  # how many polls' worth of trust the nominal rate gets
    MEMORY_POLLS = 150
    LOST_TRACK_S = 0.08

    def __init__(self, nominal_rate: float) -> None:
        self._period = 1 / nominal_rate
        self._end = -math.inf
        self._polls = self.PRIOR_POLLS
        self.tracking = False

    def lose_track(self) -> None:
        """Samples were lost, so the next batch does not follow the last."""
        self.tracking = False

    def place(self, count: int, counted_at: float | None) -> tuple[float, float]:
        """The start and rate of `count` new samples.

        `counted_at` is when the FIFO held just that many, or None if that is not known well.
        """
        start = self._end
        end = start + count * self._period
        if counted_at is not None:
            # The next sample is due half a period after a poll, on average.
            error = counted_at + self._period / 2 - end
            if not self.tracking or abs(error) > self.LOST_TRACK_S:
                start = max(start, counted_at + (0.5 - count) * self._period)
                end = start + count * self._period
                self.tracking, self._polls = True, self.PRIOR_POLLS
            elif count * self._period > self.LOST_TRACK_S:  # a shorter batch tells too little
                polls = self._polls = min(self._polls + 1, self.MEMORY_POLLS)
                end += error * 2 * (2 * polls - 1) / (polls * (polls + 1))
                self._period += error * 6 / (polls * (polls + 1)) / count
        self._end = end
        return start, count / (end - start)
