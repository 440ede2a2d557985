"""Pulse rate, SpO2 and perfusion index from a pleth trace, or from raw red and infrared light."""

import math
from dataclasses import replace

import numpy as np

from edge.readings import Reading, absent
from edge.signals.findings import CuffFindings, MotionFindings, PulseFindings
from edge.signals.frames import Frame, Trace
from edge.signals.oximetry import pulse_ratio, saturation
from edge.signals.settings import MAXIM_CURVE, Spo2Curve
from edge.signals.upstrokes import (
    AFTER,
    LONGEST_INTERVAL_S,
    RATE,
    SHORTEST_INTERVAL_S,
    Upstrokes,
    find_upstrokes,
)
from edge.signals.window import Floats, SmoothedWindow, median, trouble
from sensors.blocks import Channel

WINDOW_S = 10
SMOOTHING = 2.5  # samples: passes 6 Hz, stops mains hum
SOURCES: tuple[Channel, ...] = ("ir", "pleth", "red")
STARTING_S = 6
AFTER_CUFF_S = 3  # blood rushes back into the arm
# Quality needed for a number, and for pulses that may contradict the ECG or come with movement.
FAIR, SURE = 0.5, 0.7
GOOD_S = 4.0
DOUBLE_INTERVAL = 1.6
FAINTEST_LIGHT_PULSE = 0.0002  # a perfusion index of 0.02%
HUM_SHARE = 0.2
NO_FINGER_COUNTS = 30_000
NO_SENSOR = PulseFindings()


class Pulse:
    def __init__(self, curve: Spo2Curve = MAXIM_CURVE) -> None:
        self._curve = curve
        self._wave = SmoothedWindow(WINDOW_S * RATE, SMOOTHING)
        self._red = SmoothedWindow(WINDOW_S * RATE, SMOOTHING)
        self._source: Channel | None = None
        self._usable_s = 0
        self._cuff_until = -math.inf
        self._last_pulse = -math.inf
        self._searched = -math.inf

    def step(self, frame: Frame, motion: MotionFindings, cuff: CuffFindings) -> PulseFindings:
        source = next((name for name in SOURCES if name in frame.traces), None)
        if source is None:
            return NO_SENSOR
        if source != self._source:
            self._source = source
            self._restart()
        trace = frame.traces[source]
        red = frame.traces.get("red") if source == "ir" else None
        volume = self._blood_volume(trace)
        self._wave.push(volume)
        if red:
            self._red.push(self._blood_volume(red))
        if cuff.inflated:
            self._cuff_until = frame.time + AFTER_CUFF_S

        start = frame.time - WINDOW_S - self._wave.delay / RATE
        since, self._searched = self._searched, start + WINDOW_S - (AFTER + 1) / RATE
        reason = trouble(trace)
        if reason == "probe_off":
            self._restart()  # the next finger may be another person's
        self._usable_s = 0 if reason else self._usable_s + 1
        pulses = None if reason else find_upstrokes(self._wave.values)
        if pulses and self._believable(pulses, volume, motion):
            findings = self._measure(pulses, start, since, red)
        else:
            findings = self._nothing(reason or self._why_none(pulses, trace, motion), red)
        if frame.time <= self._cuff_until:
            return self._under_cuff(findings)
        return findings

    def _restart(self) -> None:
        self._wave.clear()
        self._red.clear()

    def _blood_volume(self, trace: Trace) -> Floats:
        """Pulses point up. Light is taken as its logarithm, which no LED setting changes."""
        if trace.fault:
            return np.full(RATE, np.nan)
        samples = trace.samples.astype(np.float64)
        if self._source == "pleth":
            return samples
        return -np.log(np.maximum(samples, 1e-9))

    def _believable(self, pulses: Upstrokes, volume: Floats, motion: MotionFindings) -> bool:
        if pulses.quality < (SURE if motion.moving else FAIR):
            return False
        clean = pulses.times[pulses.clean]
        if len(clean) < 3 or WINDOW_S - clean[-1] > LONGEST_INTERVAL_S + 0.5:
            return False
        height = median(pulses.heights)
        # Smoothing leaves a trace of any hum, which is as regular as a pulse but far smaller.
        steps = volume[1:] - volume[:-1]
        if height < HUM_SHARE * math.sqrt(np.fmax(steps * steps, 0).sum() / RATE):
            return False
        return self._source == "pleth" or height > FAINTEST_LIGHT_PULSE

    def _why_none(self, pulses: Upstrokes | None, trace: Trace, motion: MotionFindings) -> str:
        light = self._source != "pleth"
        if light and trace.samples.max() < NO_FINGER_COUNTS and self._usable_s >= STARTING_S:
            return "probe_off"
        if trace.samples.min() == trace.samples.max():
            return "flat"
        if self._usable_s < STARTING_S:
            return "starting"
        if motion.moving:
            return "motion"
        return "poor_signal" if pulses and pulses.quality < FAIR else "no_pulse"

    def _nothing(self, reason: str, red: Trace | None) -> PulseFindings:
        missing = absent(reason)
        return PulseFindings(
            pulse_rate=missing,
            spo2=missing if red else absent("one_wavelength"),
            perfusion_index=missing if self._source != "pleth" else absent("unknown_scale"),
            searched_until=self._searched,
        )

    def _measure(
        self, pulses: Upstrokes, start: float, since: float, red: Trace | None
    ) -> PulseFindings:
        times = start + pulses.times
        sure = pulses.quality >= SURE
        first_new = max(since - 0.02, self._last_pulse + SHORTEST_INTERVAL_S / 2)
        new = (pulses.sure & (times > first_new)).nonzero()[0] if sure else pulses.at[:0]
        if len(new):
            self._last_pulse = times[new[-1]]

        ratio = pulse_ratio(pulses, self._red.values) if red and not trouble(red) else None
        if ratio is not None:
            spo2 = Reading(saturation(ratio, self._curve))
        else:
            spo2 = absent((trouble(red) or "poor_signal") if red else "one_wavelength")
        if self._source == "pleth":
            perfusion = absent("unknown_scale")
        else:
            perfusion = Reading(100 * median(pulses.heights[pulses.clean]))
        return PulseFindings(
            pulse_rate=_rate(pulses),
            spo2=spo2,
            perfusion_index=perfusion,
            pulses=tuple(times[new].tolist()),
            searched_until=self._searched,
            quality=pulses.quality,
            good=sure and _clean_to_the_end(pulses),
            heights=tuple(pulses.heights[new].tolist()),
            levels=tuple(self._wave.values[pulses.at[new]].tolist()),
            ratio=ratio,
        )

    def _under_cuff(self, findings: PulseFindings) -> PulseFindings:
        """The numbers are withheld, but a pulse that gets through is still a pulse."""
        withheld = absent("cuff_inflated")
        return replace(
            findings, pulse_rate=withheld, spo2=withheld, perfusion_index=withheld, ratio=None
        )


def _rate(pulses: Upstrokes) -> Reading:
    """From the intervals between clean pulses."""
    usable = pulses.clean[1:] & pulses.clean[:-1] & (pulses.intervals < LONGEST_INTERVAL_S)
    intervals = pulses.intervals[usable]
    if len(intervals) < max(2, len(usable) / 3):
        return absent("poor_signal")
    # An odd double interval is a beat too weak to reach the finger. Many are the rhythm itself.
    single = intervals[intervals < DOUBLE_INTERVAL * median(intervals)]
    if len(single) >= 0.8 * len(intervals):
        intervals = single
    return Reading(60 * len(intervals) / float(intervals.sum()))


def _clean_to_the_end(pulses: Upstrokes) -> bool:
    """The last few seconds hold clean pulses, and the next is not overdue."""
    recent = pulses.times > WINDOW_S - GOOD_S
    clean = pulses.times[pulses.sure & recent]
    if len(clean) < max(2, 0.7 * recent.sum()):
        return False
    usual = median(pulses.times[1:] - pulses.times[:-1])
    return bool(WINDOW_S - AFTER / RATE - clean[-1] < 1.5 * usual + 0.2)
