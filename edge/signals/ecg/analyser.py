"""Beats and heart rate from the slope energy of one ECG lead."""

import numpy as np

from edge.readings import Reading, absent
from edge.signals.ecg.findings import Beat, EcgFindings
from edge.signals.findings import MotionFindings
from edge.signals.frames import Frame

RATE = 250
SLOPE = np.convolve(np.convolve(np.ones(5), np.ones(4)), [1, 1, 1, 0, 0, -1, -1, -1])


class Ecg:
    def __init__(self, diagnostic_bandwidth: bool = False) -> None:
        self._samples = np.empty(0)
        self._times: list[float] = []

    def step(self, frame: Frame, motion: MotionFindings) -> EcgFindings:
        trace = frame.traces.get("ecg")
        if trace is None:
            return EcgFindings()
        if trace.fault or not trace.complete:
            self._samples, self._times = np.empty(0), []
            return EcgFindings(absent(trace.fault or "no_signal"), searched_until=frame.time)
        self._samples = x = np.concatenate((self._samples[-7 * RATE :], trace.samples))
        slope = np.convolve(np.pad(x, 7, "edge"), SLOPE, "valid")
        energy = np.convolve(slope**2, np.hanning(31), "same")
        threshold = max(0.15 * np.percentile(energy, 98), 8 * np.percentile(energy, 25), 1e-9)
        middle = energy[1:-1]
        peaks = np.flatnonzero((middle > energy[:-2]) & (middle >= energy[2:])) + 1
        beats = []
        for peak in peaks[(energy[peaks] > threshold) & (peaks >= len(x) - RATE - 75)].tolist():
            near = slice(max(peak - 50, 0), peak + 50)
            if peak < len(x) - 75 and energy[peak] == energy[near].max():
                time = frame.time - (len(x) - peak) / RATE
                interval = time - self._times[-1] if self._times else None
                beats.append(Beat(time, "N", interval, float(np.ptp(x[near]))))
                self._times = [*self._times[-12:], time]
        times = self._times
        if len(times) > 1 and frame.time - times[-1] < 4:
            rate = Reading(60 * (len(times) - 1) / (times[-1] - times[0]))
        else:
            rate = absent("starting" if len(x) < 4 * RATE else "no_beats")
        return EcgFindings(rate, tuple(beats), frame.time - 0.3, True, float(bool(rate.value)))

    def finish(self) -> tuple[Beat, ...]:
        return ()
