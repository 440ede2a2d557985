"""Tells a quiet line, which may be asystole, from one on which beats could hide."""

import math
from collections import deque

import numpy as np

from edge.signals.ecg.beats import Found
from edge.signals.ecg.detector import Scan
from edge.signals.frames import Trace
from sensors.blocks import Samples

# Shares of the usual QRS height, which is taken as 1 mV until it is known.
ARTEFACT_RMS = 0.1
LEAST_HEIGHT_MV = 0.25  # so that specks taken for beats cannot make a flat line noisy
HUM_STEP = 0.4  # RMS change from one raw sample to the next: hum as tall as the QRS
RAIL_DISTANCE = 1.3  # from the baseline
# Where no QRS was ever seen the electrodes are in doubt, and only a line this still is quiet.
STILL_MV, STILL_S = 0.15, 8
# An amplifier that was overloaded slides back, and is deaf meanwhile.
SLIDE_MV, SLIDE_S = 1.0, 4


class Line:
    """Outlasts an interruption, so that a heart which stops during one is still noticed."""

    def __init__(self) -> None:
        self._height: float | None = None
        self._baseline = 0.0  # these two as they were when beats were last seen
        self._hum = 0.0
        self._rms = self._last_hum = 0.0
        self._extremes: deque[float] = deque(maxlen=2 * STILL_S)
        self._levels: deque[float] = deque(maxlen=SLIDE_S)  # of the seconds from the last beat on
        self._beat_second: Samples | None = None
        self.noisy = False
        self.trouble = "no_beats"  # why there may be no heart rate

    def step(
        self, trace: Trace, samples: Samples, scan: Scan, found: list[Found], height: float | None
    ) -> None:
        self._height = height = height or self._height
        if height and trace.unit == "mV":
            height = max(height, LEAST_HEIGHT_MV)
        changes = np.subtract(samples[1:], samples[:-1], dtype=float)
        hum = math.sqrt(changes.dot(changes) / len(changes))
        # The network's verdict lags, so it may be about either of the last two seconds.
        rms, self._rms = max(scan.rms, self._rms), scan.rms
        previous_hum, self._last_hum = self._last_hum, hum
        if found and found[0].typical:
            self._baseline = found[0].complex.wave.item(0)
            self._hum = min(hum, previous_hum)
        if height:
            restless = rms > ARTEFACT_RMS * height
        elif trace.unit == "mV":
            self._extremes.extend((samples.min(), samples.max()))
            height, restless = 1.0, max(self._extremes) - min(self._extremes) > STILL_MV
        else:
            restless = True
        humming = hum > max(HUM_STEP * height if height else 10 * rms, 2 * self._hum)
        railed = not hum and height and abs(samples[-1] - self._baseline) > RAIL_DISTANCE * height
        if found:
            self._levels.clear()
            self._beat_second = samples
        elif trace.unit == "mV":
            if not self._levels and self._beat_second is not None:
                self._levels.append(float(self._beat_second.mean()))
            self._levels.append(float(samples.mean()))
        sliding = len(self._levels) > 1 and max(self._levels) - min(self._levels) > SLIDE_MV
        self.noisy = True
        if trace.fault == "saturated" or railed:
            self.trouble = "saturated"
        elif not hum:
            self.noisy, self.trouble = False, "flat"
        elif humming or sliding or (restless and scan.artefact > 0):
            self.trouble = "poor_signal"
        else:
            self.noisy, self.trouble = False, "no_beats"
