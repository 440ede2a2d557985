"""Breathing rate and apnoea from the breath channel, or a rate derived from the heart's beats."""

import math
from collections import deque
from itertools import pairwise

import numpy as np

from edge.readings import Reading, absent
from edge.signals import breaths
from edge.signals.breaths import LONGEST_BREATH_S, RATE, Turn
from edge.signals.ecg.findings import EcgFindings
from edge.signals.findings import BreathingFindings, MotionFindings, PulseFindings
from edge.signals.frames import Frame, Trace
from edge.signals.window import SmoothedWindow, bridged, median, trouble

AVERAGING_S = 32
WINDOW_S = 40
SMOOTHING = 6.0  # samples: passes breathing, and a third of a heartbeat's ripple at most
BREATH_SHARE = 0.25  # of the usual range: less is a wobble within a breath
NOISE_SWING = 1.5  # times the raw noise: smoothed noise never swings this far
FAINTEST_PA = 1.5
# Airflow has stopped when it is under this share of the last clear breaths' depth.
STILL_SHARE, STILL_SHARE_PA = 0.15, 0.05  # pressure goes as flow squared
APNOEA_S = 10.0
FASTEST, HEART_LIKE = 65.0, 35.0  # a minute
STEADY, ERRATIC = 0.15, 0.4  # scatter of the intervals


class Breathing:
    def __init__(self) -> None:
        self._wave = SmoothedWindow(WINDOW_S * RATE, SMOOTHING)
        self._noise: deque[float] = deque(maxlen=8)
        self._seen_s = 0
        self._depth = 0.0  # of the last clear breaths
        self._period = 4.0
        self._last_airflow: float | None = None
        self._last_clear = -math.inf

    def step(
        self, frame: Frame, ecg: EcgFindings, pulse: PulseFindings, motion: MotionFindings
    ) -> BreathingFindings:
        trace = frame.traces.get("breath")
        if trace is None:
            return BreathingFindings()
        if reason := trouble(trace):
            self._wave.clear()
            self._seen_s, self._last_airflow = 0, None
            return BreathingFindings(absent(reason))
        self._wave.push(bridged(trace))
        self._seen_s += 1
        if self._last_airflow is None:
            self._last_airflow = frame.start
        floor = self._noise_floor(trace)
        if self._seen_s < 3:
            return BreathingFindings(absent("starting"))
        wave = self._wave.values[-(self._seen_s * RATE - 2 * self._wave.delay) :]
        end = len(wave) / RATE
        start = frame.time - self._wave.delay / RATE - end
        points = breaths.extremes(wave)
        still = max(floor, self._depth * (STILL_SHARE_PA if trace.unit == "Pa" else STILL_SHARE))
        if airflow := breaths.turns(points, still):
            self._last_airflow = max(self._last_airflow, start + airflow[-1].time)
        no_airflow_s = max(0.0, start + end - self._last_airflow - min(self._period / 2, 2))
        found = breaths.turns(points, max(floor, BREATH_SHARE * breaths.usual_range(wave)))
        rate, quality = self._rate(found, end, still)
        if no_airflow_s > max(APNOEA_S, self._period) and rate.value is None:
            rate = absent("no_airflow")
        if rate.value:
            self._last_clear = frame.time
        return BreathingFindings(
            rate, quality, no_airflow_s, self._last_clear > self._last_airflow - 30
        )

    def _noise_floor(self, trace: Trace) -> float:
        bends = np.diff(bridged(trace), 2)
        self._noise.append(math.sqrt(float(bends @ bends) / len(bends) / 6))
        least = FAINTEST_PA if trace.unit == "Pa" else 1e-6 * abs(float(trace.samples[0]))
        return max(least, NOISE_SWING * sum(self._noise) / len(self._noise))

    def _rate(self, found: list[Turn], end: float, still: float) -> tuple[Reading, float]:
        peaks = [turn.time for turn in found if turn.peak and turn.time > end - AVERAGING_S]
        intervals = [b - a for a, b in pairwise(peaks) if b - a < LONGEST_BREATH_S]
        if len(intervals) < 2:
            return absent("starting" if self._seen_s < AVERAGING_S else "weak_signal"), 0.0
        period = sum(intervals) / len(intervals)
        depth = median(breaths.swings(found))
        scatter = breaths.scatter(intervals)
        if end - found[-1].time > max(APNOEA_S, period) or depth < still:
            return absent("weak_signal"), 0.0
        if scatter > ERRATIC or 60 / period > FASTEST:
            return absent("poor_signal"), 0.0
        if scatter < STEADY:
            self._depth, self._period = depth, period
        return Reading(60 / period), 1 - scatter
