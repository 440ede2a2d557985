"""Follows a hand-pumped cuff: tells the person what to do, and reads each deflation."""

from collections import deque
from dataclasses import replace

import numpy as np

from edge.readings import Reading, absent
from edge.signals.cuff.oscillometry import FASTEST_MMHG_PER_S, RATE, measure, smoothed
from edge.signals.findings import BloodPressure, CuffFindings
from edge.signals.frames import Frame
from edge.signals.window import Floats, bridged, trouble

INFLATED_MMHG = 20.0
ATTEMPT_MMHG = 50.0  # less is a knock, or a cuff being put on
FIRST_TARGET_MMHG, HIGHEST_TARGET_MMHG, RETRY_MMHG = 170.0, 260.0, 40.0
# No cuff may pass 300 mmHg or stay up for 180 s (IEC 80601-2-30): say so well before.
OPEN_MMHG, OPEN_S = 280.0, 150
LONGEST_S = 240
# Pumping again this far starts the deflation anew. Less is the arm moving.
PUMPED_MMHG = 25.0
NEAR_MMHG = 6.0
SLOW_MMHG_PER_S, FAST_MMHG_PER_S = 1.5, 5.0
RELEASE_MMHG_PER_S, RELEASE_TAIL_S = 12.0, 3
# The valve may be opened this far below the diastolic pressure found so far.
FINISHED_MMHG = 15.0
NO_SENSOR = CuffFindings()


class Cuff:
    def __init__(self) -> None:
        self._seconds: deque[Floats] = deque(maxlen=LONGEST_S)  # since the last pumping
        self._levels: deque[float] = deque(maxlen=4)  # each second's mean, likewise
        self._lowest = self._highest = 0.0
        self._inflated_s = 0
        self._target = FIRST_TARGET_MMHG
        self._enough = False

    def step(self, frame: Frame) -> CuffFindings:
        trace = frame.traces.get("cuff")
        if trace is None:
            return NO_SENSOR
        if reason := trouble(trace):
            return self._lost(reason)
        samples = bridged(trace)
        pressure = float(samples[-RATE // 5 :].sum()) / (RATE // 5)
        if pressure > INFLATED_MMHG:
            self._follow(samples)
            return CuffFindings(Reading(pressure), True, self._guidance(pressure))
        shown = Reading(max(0.0, pressure))
        return replace(self.finish(), pressure=shown) if self._seconds else CuffFindings(shown)

    def finish(self) -> CuffFindings:
        """Ends the deflation in progress, with its reading or the reason that there is none."""
        outcome = self._outcome() if self._seconds and self._highest > ATTEMPT_MMHG else None
        self._seconds.clear()
        self._inflated_s = 0
        if outcome == "cuff_too_low" and self._highest > self._target - RETRY_MMHG:
            self._target = min(HIGHEST_TARGET_MMHG, self._highest + RETRY_MMHG)
        if isinstance(outcome, BloodPressure):
            self._target = max(FIRST_TARGET_MMHG, outcome.systolic + RETRY_MMHG)
            return CuffFindings(result=outcome)
        return CuffFindings(declined=outcome)

    def _lost(self, reason: str) -> CuffFindings:
        """Reads what came before the loss. The sensor's own reason beats a guess at another."""
        ended = self.finish()
        declined = reason if ended.declined and reason != "no_signal" else ended.declined
        return CuffFindings(absent(reason), result=ended.result, declined=declined)

    def _follow(self, samples: Floats) -> None:
        level = float(samples.mean())
        if not self._seconds or level > self._highest or level > self._lowest + PUMPED_MMHG:
            self._seconds.clear()
            self._levels.clear()
            self._lowest = self._highest = level
            self._enough = False
        self._lowest = min(self._lowest, level)
        self._seconds.append(samples)
        self._levels.append(level)
        self._inflated_s += 1

    def _guidance(self, pressure: float) -> str:
        if pressure > OPEN_MMHG or self._inflated_s > OPEN_S or self._has_enough(pressure):
            return "open"
        falling = (self._levels[0] - self._levels[-1]) / max(1, len(self._levels) - 1)
        if self._highest - pressure < NEAR_MMHG and falling < SLOW_MMHG_PER_S:
            return "pump" if max(pressure, self._highest) < self._target - NEAR_MMHG else "release"
        if falling > FAST_MMHG_PER_S:
            return "slower"
        return "faster" if falling < SLOW_MMHG_PER_S and len(self._levels) > 2 else "release"

    def _has_enough(self, pressure: float) -> bool:
        if not self._enough and len(self._seconds) > 10:
            outcome = self._outcome()
            if isinstance(outcome, BloodPressure):
                self._enough = pressure < outcome.diastolic - FINISHED_MMHG
        return self._enough

    def _outcome(self) -> BloodPressure | str:
        pressure = np.concatenate(self._seconds)
        pressure = pressure[pressure[: 2 * RATE].argmax() :]
        if len(pressure) < RATE:
            return "cuff_cut_short"
        falling = -np.gradient(smoothed(pressure, RATE / 3)) * RATE
        # The valve is thrown open at the end. A quick drop earlier on is the valve being set.
        fast = falling > RELEASE_MMHG_PER_S
        slow_after = (~fast)[::-1].cumsum()[::-1]
        release = np.flatnonzero(fast & (slow_after < RELEASE_TAIL_S * RATE))
        steady = pressure[: release[0]] if len(release) else pressure
        outcome = measure(steady)
        if isinstance(outcome, BloodPressure):
            return outcome
        dumped = len(release) > 0 and len(steady) < RELEASE_TAIL_S * RATE
        if dumped or steady[0] - steady[-1] > FASTEST_MMHG_PER_S * len(steady) / RATE:
            return "cuff_too_fast"
        # Above systolic pressure there are no pulses to find.
        stopped_high = steady[-1] > 2 * ATTEMPT_MMHG or steady[0] - steady[-1] < PUMPED_MMHG
        return "cuff_cut_short" if stopped_high and outcome == "no_pulse" else outcome
