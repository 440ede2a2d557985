"""Tells a quiet line, which may be asystole, from one on which beats could hide."""

import math

import numpy as np

from edge.signals.ecg.beats import Found
from edge.signals.ecg.detector import Scan
from edge.signals.frames import Trace
from sensors.blocks import Samples

# Shares of the usual QRS height, which is taken as 1 mV until it is known.
ARTEFACT_RMS = 0.1
HUM_STEP = 0.4  # RMS change from one raw sample to the next: hum as tall as the QRS
RAIL_DISTANCE = 1.3  # from the baseline


class Line:
    def __init__(self) -> None:
        self._baseline = 0.0  # these two as they were when beats were last seen
        self._hum = 0.0
        self._rms = self._last_hum = 0.0
        self.noisy = False
        self.trouble = "no_beats"  # why there may be no heart rate

    def step(
        self, trace: Trace, samples: Samples, scan: Scan, found: list[Found], height: float | None
    ) -> None:
        if height is None and trace.unit == "mV":
            height = 1.0
        changes = np.subtract(samples[1:], samples[:-1], dtype=float)
        hum = math.sqrt(changes.dot(changes) / len(changes))
        # The network's verdict lags, so it may be about either of the last two seconds.
        rms, self._rms = max(scan.rms, self._rms), scan.rms
        previous_hum, self._last_hum = self._last_hum, hum
        if found and found[0].typical:
            self._baseline = found[0].complex.wave.item(0)
            self._hum = min(hum, previous_hum)
        far = height is not None and abs(samples[-1] - self._baseline) > RAIL_DISTANCE * height
        humming = hum > max(HUM_STEP * height if height else 10 * rms, 2 * self._hum)
        self.noisy = True
        if trace.fault == "saturated" or (far and not hum):
            self.trouble = "saturated"
        elif not hum:
            self.noisy, self.trouble = False, "flat"
        elif humming or (scan.artefact > 0 and rms > ARTEFACT_RMS * (height or 0)):
            self.trouble = "poor_signal"
        else:
            self.noisy, self.trouble = False, "no_beats"
