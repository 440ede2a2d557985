"""What the cuff's pressure sensors share: their pace, and a zero that follows the air."""

import math
from abc import abstractmethod
from collections import deque

from sensors.clock import TICK_S
from sensors.driver import Driver, Steps
from sensors.errors import SensorsError

PA_PER_MMHG = 133.322
RATE = 50
IDLE_RATE = 5  # nearly all day the cuff is empty
LATE_S = 0.04
MOST_BLANK_WINDOWS = round(2 / TICK_S)

EMPTY_MMHG = 3.0
STEADY_MMHG = 0.3  # the pulse in an inflated cuff is larger
STEADY_WINDOWS = round(1 / TICK_S) + 1
FOLLOW_WINDOWS = round(30 / TICK_S)
# The air can step by this much, say while the sensor is away. No cuff is held there for long.
AIR_STEP_MMHG = 15.0
AIR_STEP_WINDOWS = round(20 / TICK_S)


class AmbientZero:
    """The reading of an empty cuff, from one reading a window. None until one has been steady."""

    def __init__(self) -> None:
        self.value: float | None = None
        self._recent: deque[float] = deque(maxlen=STEADY_WINDOWS)
        self._steady_for = 0

    def follow(self, reading: float) -> None:
        self._recent.append(reading)
        steady = (
            len(self._recent) == STEADY_WINDOWS
            and max(self._recent) - min(self._recent) < STEADY_MMHG
        )
        self._steady_for = self._steady_for + 1 if steady else 0
        if self.value is not None:
            above = reading - self.value
            if abs(above) < EMPTY_MMHG:
                self.value += above / FOLLOW_WINDOWS
            # A cuff cannot be below the air, so the zero was taken with pressure in it.
            elif above < 0 or (above < AIR_STEP_MMHG and self._steady_for > AIR_STEP_WINDOWS):
                self.value = None
        if self.value is None and steady:
            self.value = sum(self._recent) / STEADY_WINDOWS


class CuffDriver(Driver):
    channels = ("cuff",)
    unit = "mmHg"
    # Kept when the driver is run afresh, which may be in the middle of a reading.
    _zero: AmbientZero | None = None

    @abstractmethod
    def start(self) -> Steps[None]: ...

    @abstractmethod
    def measure(self, inflated: bool) -> Steps[float]:
        """One reading in mmHg from any fixed zero, or NaN if it was not ready."""

    def run(self) -> Steps[None]:
        yield from self.start()
        zero = self._zero = self._zero or AmbientZero()
        inflated, blank_windows = False, 0
        for start in self.windows():
            rate = RATE if inflated else IDLE_RATE
            readings = []
            for slot in range(round(rate * TICK_S)):
                due = start + slot / rate
                yield due
                on_time = self.now() - due < (LATE_S if inflated else TICK_S)
                readings.append((yield from self.measure(inflated)) if on_time else math.nan)
            latest = readings[-1]
            blank_windows = blank_windows + 1 if math.isnan(latest) else 0
            if blank_windows and (self.error or blank_windows > MOST_BLANK_WINDOWS):
                raise SensorsError("it stays busy or out of range: open the valve, check its power")
            if not blank_windows:
                zero.follow(latest)
                inflated = zero.value is not None and latest - zero.value > EMPTY_MMHG
            if zero.value is None:
                self.emit(start, rate, [math.nan] * len(readings), fault="adjusting")
            else:
                self.emit(start, rate, [reading - zero.value for reading in readings])
