"""Follows a hand-pumped cuff: tells the person what to do, and reads each deflation."""

import numpy as np

from edge.readings import Reading, absent
from edge.signals.findings import BloodPressure, CuffFindings
from edge.signals.frames import Frame
from edge.signals.oscillometry import RATE, measure, smoothed
from edge.signals.window import Floats, trouble

INFLATED_MMHG = 20.0
NO_SENSOR = CuffFindings()


class Cuff:
    def __init__(self) -> None:
        self._seconds: list[Floats] = []

    def step(self, frame: Frame) -> CuffFindings:
        trace = frame.traces.get("cuff")
        if trace is None:
            return NO_SENSOR
        if reason := trouble(trace):
            return CuffFindings(absent(reason))
        pressure = float(trace.samples[-10:].mean())
        if pressure > INFLATED_MMHG:
            self._seconds = [*self._seconds[-180:], trace.samples.astype(np.float64)]
            return CuffFindings(Reading(pressure), True)
        return self.finish(Reading(pressure))

    def finish(self, pressure: Reading = NO_SENSOR.pressure) -> CuffFindings:
        if not self._seconds:
            return CuffFindings(pressure)
        samples, self._seconds = np.concatenate(self._seconds), []
        samples = samples[samples.argmax() :]
        fast = np.flatnonzero(np.diff(smoothed(samples, RATE / 3)) * RATE < -12)
        outcome = measure(samples[: fast[0]] if len(fast) else samples)
        if isinstance(outcome, BloodPressure):
            return CuffFindings(pressure, result=outcome)
        return CuffFindings(pressure, declined=outcome)
