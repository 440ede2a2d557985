"""Pulse rate, SpO2 and perfusion index from a pleth trace, or from raw red and infrared light."""

import math
from dataclasses import replace

import numpy as np

from edge.readings import Reading, absent
from edge.signals.findings import CuffFindings, MotionFindings, PulseFindings
from edge.signals.frames import Frame, Trace
from edge.signals.pulse.oximetry import pulse_ratio, saturation
from edge.signals.pulse.upstrokes import (
    AFTER,
    LONGEST_INTERVAL_S,
    RATE,
    SHORTEST_INTERVAL_S,
    Upstrokes,
    find_upstrokes,
)
from edge.signals.settings import MAXIM_CURVE, Spo2Curve
from edge.signals.window import Floats, SmoothedWindow, median, trouble
from sensors.blocks import Channel

WINDOW_S = 10
SMOOTHING = 3.5  # samples: passes the fastest pulse, stops mains hum
SOURCES: tuple[Channel, ...] = ("ir", "pleth", "red")
STARTING_S = 6
# Quality needed for a number, and for pulses that may contradict the ECG or come with movement.
FAIR, SURE = 0.5, 0.7
GOOD_S, GOOD_SHARE = 4.0, 0.7
DOUBLE_INTERVAL = 1.6
FAINTEST_LIGHT_PULSE = 0.0002  # a perfusion index of 0.02%
HUM_SHARE = 0.2
NO_FINGER_COUNTS = 30_000

AFTER_CUFF_S = 3  # blood rushes back into the arm
OTHER_ARM_S = 5
SQUEEZED_SHARE = 0.7  # of the pulse's height before the cuff went up
LONGEST_CUFF_S = 180
NO_SENSOR = PulseFindings()


class Pulse:
    def __init__(self, curve: Spo2Curve = MAXIM_CURVE) -> None:
        self._curve = curve
        self._wave = SmoothedWindow(WINDOW_S * RATE, SMOOTHING)
        self._red = SmoothedWindow(WINDOW_S * RATE, SMOOTHING)
        self._cuff = _CuffGate()
        self._source: Channel | None = None
        self._usable_s = 0
        self._last_pulse = self._searched = -math.inf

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
        self._usable_s = 0 if reason else self._usable_s + 1
        volume = self._blood_volume(trace)
        self._wave.push(volume)
        red = frame.traces.get("red") if source == "ir" else None
        if red:
            self._red.push(self._blood_volume(red))

        end = frame.time - self._wave.delay / RATE
        since, self._searched = self._searched, end - (AFTER + 1) / RATE
        pulses = None if reason else find_upstrokes(self._wave.values)
        if pulses and self._believable(pulses, volume, motion):
            findings = self._measure(pulses, end - WINDOW_S, since, red, motion.moving)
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
        samples = trace.samples.astype(np.float64)
        return samples if self._source == "pleth" else -np.log(np.maximum(samples, 1e-9))

    def _believable(self, pulses: Upstrokes, volume: Floats, motion: MotionFindings) -> bool:
        if pulses.quality < (SURE if motion.moving else FAIR):
            return False
        clean = pulses.times[pulses.clean]
        if len(clean) < 3 or WINDOW_S - AFTER / RATE - clean[-1] > LONGEST_INTERVAL_S:
            return False
        height = median(pulses.heights)
        # Smoothing leaves a trace of any hum, which is as regular as a pulse but far smaller.
        steps = volume[1:] - volume[:-1]
        if height < HUM_SHARE * math.sqrt(np.fmax(steps * steps, 0).sum() / RATE):
            return False
        return self._source == "pleth" or height > FAINTEST_LIGHT_PULSE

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
            searched_until=self._searched,
        )

    def _measure(
        self, pulses: Upstrokes, start: float, since: float, red: Trace | None, moving: bool
    ) -> PulseFindings:
        times = start + pulses.times
        sure = pulses.quality >= SURE
        first_new = max(since - 2 / RATE, self._last_pulse + SHORTEST_INTERVAL_S / 2)
        new = (pulses.sure & (times > first_new)).nonzero()[0] if sure else pulses.at[:0]
        if len(new):
            self._last_pulse = times[new[-1]]

        reason = trouble(red) if red else "one_wavelength"
        ratio = None if reason else pulse_ratio(pulses, self._red.values, moving)
        if ratio is None:
            spo2 = absent(reason or ("motion" if moving else "poor_signal"))
        else:
            spo2 = Reading(saturation(ratio, self._curve))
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
            good=sure and _sure_to_the_end(pulses),
            heights=tuple(pulses.heights[new].tolist()),
            levels=tuple(self._wave.values[pulses.at[new]].tolist()),
            ratio=ratio,
        )


class _CuffGate:
    """Withholds the numbers while a cuff is up, unless the pulse shows it is on the other arm."""

    def __init__(self) -> None:
        self._height = math.inf  # of the pulses before the cuff went up
        self._inflated_s = self._after_s = 0
        self._squeezed = False

    def withholds(self, inflated: bool, pulse: PulseFindings) -> bool:
        if not inflated:
            self._inflated_s, self._squeezed = 0, False
            self._height = min(pulse.heights, default=self._height)
            self._after_s = max(0, self._after_s - 1)
            return self._after_s > 0
        self._inflated_s += 1
        lowest = min(pulse.heights, default=math.inf)
        self._squeezed |= not pulse.good or lowest < SQUEEZED_SHARE * self._height
        # No cuff, nor a fault of its sensor, may hide a desaturation for long.
        withheld = self._inflated_s <= (LONGEST_CUFF_S if self._squeezed else OTHER_ARM_S)
        self._after_s = AFTER_CUFF_S + 1 if withheld else 0
        return withheld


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


def _sure_to_the_end(pulses: Upstrokes) -> bool:
    """The last few seconds hold sure pulses, and the next is not overdue."""
    usual = median(pulses.times[1:] - pulses.times[:-1])
    ages = WINDOW_S - AFTER / RATE - pulses.times
    recent = ages < max(GOOD_S, 2.2 * usual)
    sure = ages[pulses.sure & recent]
    return len(sure) >= max(2, GOOD_SHARE * recent.sum()) and bool(sure[-1] < 1.5 * usual + 0.2)
