"""Counts dips in SpO2 as sleep studies do: 3 points below the recent level, for 10 s."""

from collections import deque

DROP = 3.0
LEAST_S = 10
RECOVERY = 1.0  # above the threshold, so that a wavering value is one dip
BASELINE_S = 120
LEAST_BASELINE_S = 20
# The level between dips, which a mean would understate when they follow each other closely.
BASELINE_QUANTILE = 0.8
LOW_SPO2 = 90


class Desaturations:
    def __init__(self) -> None:
        self.count = 0
        self.seconds = 0  # that had an SpO2
        self.low_seconds = 0
        self._recent: deque[float] = deque(maxlen=BASELINE_S)
        self._last_time = float("-inf")
        self._threshold: float | None = None  # during a dip
        self._dip_start = 0.0
        self._below_s = 0

    def add(self, time: float, spo2: float) -> None:
        self.seconds += 1
        self.low_seconds += round(spo2) < LOW_SPO2  # as a screen shows it
        if time - self._last_time > BASELINE_S:
            self._recent.clear()
        self._last_time = time
        if self._threshold is None:
            self._look_for_dip(time, spo2)
        elif spo2 > self._threshold + RECOVERY or time - self._dip_start > 2 * BASELINE_S:
            self._threshold = None  # recovered, or settled at a new level
        if self._threshold is not None and spo2 <= self._threshold:
            self._below_s += 1
            self.count += self._below_s == LEAST_S
        self._recent.append(spo2)

    def _look_for_dip(self, time: float, spo2: float) -> None:
        if len(self._recent) >= LEAST_BASELINE_S:
            baseline = sorted(self._recent)[int(BASELINE_QUANTILE * len(self._recent))]
            if spo2 <= baseline - DROP:
                self._threshold, self._dip_start, self._below_s = baseline - DROP, time, 0
