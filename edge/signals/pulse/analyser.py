"""Pulse rate, SpO2 and perfusion index from a pleth trace, or from raw red and infrared light."""

import math
from dataclasses import replace

import numpy as np

from edge.readings import Reading, absent
from edge.signals.findings import CuffFindings, MotionFindings, PulseFindings
from edge.signals.frames import Frame, Trace
from edge.signals.pulse.cuff_gate import CuffGate
from edge.signals.pulse.oximetry import (
    AVERAGING_S,
    hides_a_pulse,
    is_clipped,
    pulse_ratio,
    saturation,
)
from edge.signals.pulse.rhythm import KnownPulse, is_beating, pulse_rate
from edge.signals.pulse.upstrokes import (
    AFTER,
    FAIR,
    LONGEST_INTERVAL_S,
    RATE,
    SHORTEST_INTERVAL_S,
    SPAN,
    SURE,
    Upstrokes,
    find_upstrokes,
)
from edge.signals.settings import MAXIM_CURVE, Spo2Curve
from edge.signals.window import Floats, SmoothedWindow, bridged, median, trouble
from sensors.blocks import Channel

WINDOW_S = 10
SMOOTHING = 3.5  # samples: passes the fastest pulse, stops mains hum
SOURCES: tuple[Channel, ...] = ("ir", "pleth", "red")
STARTING_S = 6
FAINTEST_LIGHT_PULSE = 0.0002  # a perfusion index of 0.02%
STRONGEST_LIGHT_PULSE = 0.3  # no finger gives more: the light's steady part has been taken off
HUM_SHARE = 0.22
ABRUPT_SHARE = 0.35  # of a pulse's height, in one sample: no artery fills so fast
NO_FINGER_COUNTS = 30_000
PINHOLE = 10  # lost samples in a row that can be bridged: resampling widens a single one to 8
NO_SENSOR = PulseFindings()


class Pulse:
    def __init__(self, curve: Spo2Curve = MAXIM_CURVE) -> None:
        self._curve = curve
        self._wave = SmoothedWindow(WINDOW_S * RATE, SMOOTHING)
        self._red = SmoothedWindow(WINDOW_S * RATE, SMOOTHING)
        self._raw = np.zeros(WINDOW_S * RATE + self._wave.delay)  # in step with the wave
        self._cuff = CuffGate()
        self._known = KnownPulse()
        self._source: Channel | None = None
        self._usable_s = 0
        self._last_pulse = self._searched = self._clipped = -math.inf

    def step(self, frame: Frame, motion: MotionFindings, cuff: CuffFindings) -> PulseFindings:
        source = next((name for name in SOURCES if name in frame.traces), None)
        if source is None:
            return NO_SENSOR
        trace = frame.traces[source]
        reason = trouble(trace)
        # The next finger may be another person's.
        if source != self._source or reason == "probe_off":
            self._source = source
            self._wave.clear()
            self._red.clear()
            self._known = KnownPulse()
        self._usable_s = 0 if reason else self._usable_s + 1
        volume = self._blood_volume(trace)
        self._wave.push(volume)
        self._raw = np.concatenate((self._raw[RATE:], volume))
        red = frame.traces.get("red") if source == "ir" else None
        if red:
            self._red.push(self._blood_volume(red))
        # A driver names its own chip's faults, but a recording cannot.
        lights = (trace, red) if source != "pleth" else ()
        if any(light and not light.fault and is_clipped(light.samples) for light in lights):
            self._clipped = frame.time

        since, self._searched = self._searched, frame.time - (self._wave.delay + AFTER + 1) / RATE
        pulses = None if reason else self._vetted(find_upstrokes(self._wave.values))
        good = pulses is not None and is_beating(pulses)
        if not (good or reason):
            resumed = self._vetted(self._known.resumed(self._wave.values, frame.time))
            if resumed and is_beating(resumed):
                pulses, good = resumed, True
        if pulses and self._believable(pulses, motion):
            findings = self._measure(pulses, good, frame.time, since, red, motion.moving)
        else:
            findings = self._nothing(reason or self._why_none(pulses, trace, motion), red)
        if self._cuff.withholds(cuff.inflated, findings) and not reason:
            # A pulse that gets past the cuff is still a pulse, so only the numbers go.
            numbers = self._nothing("cuff_inflated", red)
            return replace(
                numbers,
                pulses=findings.pulses,
                heights=findings.heights,
                levels=findings.levels,
                quality=findings.quality,
                good=findings.good,
            )
        return findings

    def _blood_volume(self, trace: Trace) -> Floats:
        """Pulses point up. Light is taken as its logarithm, which no LED setting changes."""
        if trace.fault:
            return np.full(RATE, np.nan)
        samples = bridged(trace) if _has_only_pinholes(trace) else trace.samples.astype(np.float64)
        return samples if self._source == "pleth" else -np.log(np.maximum(samples, 1e-9))

    def _believable(self, pulses: Upstrokes, motion: MotionFindings) -> bool:
        if pulses.quality < (SURE if motion.moving else FAIR):
            return False
        clean = pulses.times[pulses.clean]
        if len(clean) < 3 or pulses.searched_s - clean[-1] > LONGEST_INTERVAL_S:
            return False
        return self._source == "pleth" or median(pulses.heights) > FAINTEST_LIGHT_PULSE

    def _vetted(self, pulses: Upstrokes | None) -> Upstrokes | None:
        """Smoothing rounds a loose contact's clicks into pulses, and leaves a ripple of any hum."""
        if pulses is None:
            return None
        raw = self._raw[pulses.at[:, None] + SPAN]
        steps = abs(raw[:, 1:] - raw[:, :-1])
        usual = steps.sum(axis=1) / len(SPAN)
        smooth = steps.max(axis=1) - 3 * usual < ABRUPT_SHARE * pulses.heights
        real = smooth & (pulses.heights > HUM_SHARE * usual)
        if real.all():
            return pulses
        quality = pulses.quality if real.mean() > 0.5 else 0.0
        return pulses._replace(clean=pulses.clean & real, sure=pulses.sure & real, quality=quality)

    def _why_none(self, pulses: Upstrokes | None, trace: Trace, motion: MotionFindings) -> str:
        highest = trace.samples.max()
        if trace.samples.min() == highest:
            return "flat"
        if self._usable_s < STARTING_S:
            return "starting"
        if self._source != "pleth" and highest < NO_FINGER_COUNTS:
            return "probe_off"
        if motion.moving:
            return "motion"
        return "poor_signal" if pulses and pulses.quality < FAIR else "no_pulse"

    def _nothing(self, reason: str, red: Trace | None) -> PulseFindings:
        missing = absent(reason)
        return PulseFindings(
            pulse_rate=missing,
            spo2=missing if red else absent("one_wavelength"),
            perfusion_index=missing if self._source != "pleth" else absent("unknown_scale"),
        )

    def _measure(
        self, pulses: Upstrokes, good: bool, now: int, since: float, red: Trace | None, moving: bool
    ) -> PulseFindings:
        times = now - self._wave.delay / RATE - WINDOW_S + pulses.times
        sure = pulses.quality >= SURE
        first_new = max(since - 2 / RATE, self._last_pulse + SHORTEST_INTERVAL_S / 2)
        new = (pulses.sure & (times > first_new)).nonzero()[0] if sure else pulses.at[:0]
        if len(new):
            self._last_pulse = times[new[-1]]

        doubt = "motion" if moving else "poor_signal"
        rate = pulse_rate(pulses, self._known.pace(now), moving)
        height = median(pulses.heights[pulses.clean])
        unscaled = self._why_unscaled(height, now)
        perfusion = absent(unscaled) if unscaled else Reading(100 * height)
        reason = (trouble(red) or unscaled) if red else "one_wavelength"
        ratio = None if reason else pulse_ratio(pulses, self._red.values, self._wave.values, moving)
        if ratio and hides_a_pulse(self._red.values, self._wave.values, ratio):
            return self._nothing("motion", red)
        if good and rate:
            self._known.remember(pulses, rate, now)
        spo2 = Reading(saturation(ratio, self._curve)) if ratio else absent(reason or doubt)
        return PulseFindings(
            pulse_rate=Reading(rate) if rate else absent(doubt),
            spo2=spo2,
            perfusion_index=perfusion,
            pulses=tuple(times[new].tolist()),
            quality=pulses.quality,
            good=good,
            heights=tuple(pulses.heights[new].tolist()),
            levels=tuple(self._levels(pulses.times[new]).tolist()),
            ratio=ratio,
        )

    def _why_unscaled(self, height: float, now: int) -> str | None:
        """Why the pulse's height is not its true share of the light."""
        if self._source == "pleth" or height > STRONGEST_LIGHT_PULSE:
            return "unknown_scale"
        return "saturated" if now - self._clipped <= AVERAGING_S else None

    def _levels(self, times: Floats) -> Floats:
        """Between samples: on so steep a slope, the nearest one would add a sway of its own."""
        return np.interp(times * RATE, np.arange(WINDOW_S * RATE), self._wave.values)


def _has_only_pinholes(trace: Trace) -> bool:
    if trace.complete:
        return False
    return bool(np.convolve(np.isnan(trace.samples), np.ones(PINHOLE + 1)).max() <= PINHOLE)
