"""Breathing rate and apnoea from the breath channel, or a rate derived from the heart's beats."""

import math
from collections import deque

from edge.readings import Reading, absent
from edge.signals.breathing import breaths
from edge.signals.breathing.breaths import RATE, Rhythm, Turn
from edge.signals.breathing.derived import DerivedBreathing
from edge.signals.ecg.findings import EcgFindings
from edge.signals.findings import BreathingFindings, MotionFindings, PulseFindings
from edge.signals.frames import Frame, Trace
from edge.signals.window import Floats, SmoothedWindow, bridged, trouble
from sensors.blocks import Unit

AVERAGING_S = 32
WINDOW_S = 45
SMOOTHING = 6.0  # samples: passes breathing, and a third of a heartbeat's ripple at most
BREATH_SHARE = 0.25  # of the usual range: less is a wobble within a breath
NOISE_SWING = 1.7  # times the raw noise: smoothed noise hardly ever swings this far
FAINTEST_PA, STRONGEST_RIPPLE_PA = 1.5, 6.0
HEADROOM = 1.4  # breaths any nearer the noise would be missed now and then
# Airflow has stopped when it is under this share of the last clear breaths' depth.
STILL_SHARE, STILL_SHARE_PA = 0.23, 0.06  # pressure goes as flow squared
SHALLOW_SHARE = 0.5  # of that again: still airflow, if it comes in a run at a breath's pace
PAUSE_S = 10.0
FASTEST, HEART_LIKE = 62.0, 35.0  # a minute
# Disorder: breathing must be clear to be believed, and may then grow uneven.
CLEAR, UNEVEN = 0.22, 0.55
CLEAR_BREATHS = 6  # fewer must be clearer still, since a few can match by chance
ODDEST = 2.2  # a breath this unlike the rest in length was probably split, or is two
BELIEVED_S = 180
JUST_BEFORE_S = 60


class Breathing:
    def __init__(self) -> None:
        self._airflow = _Airflow()
        self._derived = DerivedBreathing()

    def step(
        self, frame: Frame, ecg: EcgFindings, pulse: PulseFindings, motion: MotionFindings
    ) -> BreathingFindings:
        trace = frame.traces.get("breath")
        if trace is None:
            return self._derived.step(frame.time, ecg, pulse, motion)
        heart_rate = ecg.heart_rate.value or pulse.pulse_rate.value
        return self._airflow.step(frame.time, trace, heart_rate, motion.moving)


class _Airflow:
    def __init__(self) -> None:
        self._wave = SmoothedWindow(WINDOW_S * RATE, SMOOTHING)
        self._noise: deque[float] = deque(maxlen=WINDOW_S // 2)
        self._seen_s = 0
        self._usual = Rhythm(period=4.0, depth=0.0, disorder=0.0, breaths=0.0, end=0.0)
        self._believed_until = self._last_rate = self._last_airflow = -math.inf

    def step(
        self, now: int, trace: Trace, heart_rate: float | None, moving: bool
    ) -> BreathingFindings:
        if reason := trouble(trace):
            self._wave.clear()
            self._seen_s = 0
            return BreathingFindings(absent(reason))
        if not self._seen_s:
            self._last_airflow = now - 1  # nothing is known of the time unseen
        self._seen_s += 1
        samples = bridged(trace)
        self._wave.push(samples)
        floor = self._noise_floor(samples, trace)
        if self._seen_s < 3:
            return BreathingFindings(absent("starting"))

        wave = self._wave.values[-(self._seen_s * RATE - 2 * self._wave.delay) :]
        length = len(wave) / RATE
        start = now - self._wave.delay / RATE - length
        points = breaths.extremes(wave)
        share = STILL_SHARE_PA if trace.unit == "Pa" else STILL_SHARE
        still = max(floor, share * self._usual.depth)
        airflow = breaths.turns(points, still)
        if airflow and not self._is_heartbeat(airflow[-7:], trace.unit, heart_rate):
            self._last_airflow = max(self._last_airflow, start + airflow[-1].time)
        if now - self._last_airflow > PAUSE_S / 2:
            shallow = breaths.turns(points, max(floor, SHALLOW_SHARE * still))[-4:]
            if self._is_run(shallow):
                self._last_airflow = max(self._last_airflow, start + shallow[-1].time)
        # The last breath goes on a little after its turn.
        no_airflow_s = max(0.0, start + length - self._last_airflow - self._usual.period / 4)

        found = breaths.turns(points, max(floor, BREATH_SHARE * breaths.usual_range(wave)))
        rhythm = breaths.rhythm(found, since=length - AVERAGING_S)
        faint = rhythm is not None and rhythm.depth < HEADROOM * floor
        if faint or self._is_heartbeat(found, trace.unit, heart_rate):
            rhythm = None
        if rhythm and length - rhythm.end < max(PAUSE_S, rhythm.period):
            believed = self._believe(rhythm, now, still)
            if believed and no_airflow_s < PAUSE_S:
                self._last_rate = now
                miscounted = rhythm.oddest > ODDEST
                rate = absent("irregular") if miscounted else Reading(60 / rhythm.period)
                return BreathingFindings(rate, 1 - rhythm.disorder, no_airflow_s, True)
        was_breathing = self._last_rate > self._last_airflow - JUST_BEFORE_S
        reason = self._why_none(no_airflow_s, rhythm, moving)
        return BreathingFindings(absent(reason), 0.0, no_airflow_s, was_breathing)

    def _noise_floor(self, samples: Floats, trace: Trace) -> float:
        """The least swing that can be a breath."""
        bends = samples[2:] - 2 * samples[1:-1] + samples[:-2]
        self._noise.append(float(bends @ bends) / len(bends) / 6)
        least = FAINTEST_PA if trace.unit == "Pa" else 1e-6 * abs(samples[0])
        return max(least, NOISE_SWING * math.sqrt(sum(self._noise) / len(self._noise)))

    def _is_run(self, found: list[Turn]) -> bool:
        """Whether four turns are paced like breaths, and unlike the heart's ripple."""
        if len(found) < 4:
            return False
        cycles = found[2].time - found[0].time, found[3].time - found[1].time
        return min(cycles) > 60 / HEART_LIKE and max(cycles) < 2 * self._usual.period

    def _is_heartbeat(self, found: list[Turn], unit: Unit, heart_rate: float | None) -> bool:
        """Each heartbeat pushes a little air: too quick for breaths, or in step with the heart."""
        if len(found) < 5:
            return False
        swing = abs(found[-1].level - found[-2].level)
        if unit == "Pa" and swing > STRONGEST_RIPPLE_PA:
            return False
        rate = 30 * (len(found) - 1) / (found[-1].time - found[0].time)
        in_step = heart_rate is not None and rate > HEART_LIKE and abs(rate / heart_rate - 1) < 0.1
        as_deep_as_before = swing > 0.7 * self._usual.depth > 0
        return rate > FASTEST or (in_step and not as_deep_as_before)

    def _believe(self, rhythm: Rhythm, now: int, still: float) -> bool:
        """Whether this is breathing. Clear breaths also set the depth to expect."""
        clear = rhythm.disorder < CLEAR * min(1.0, (rhythm.breaths - 0.5) / CLEAR_BREATHS)
        if rhythm.depth < still:
            # Far shallower than before: a cannula that has slipped, if it is slow and goes on.
            clear &= rhythm.breaths >= CLEAR_BREATHS and 60 / rhythm.period < HEART_LIKE
        if clear:
            self._usual = rhythm
            trusted_s = BELIEVED_S if rhythm.breaths >= CLEAR_BREATHS else rhythm.period
            self._believed_until = max(self._believed_until, now + trusted_s)
        uneven = rhythm.depth >= still and rhythm.disorder < UNEVEN
        return clear or (uneven and now < self._believed_until)

    def _why_none(self, no_airflow_s: float, rhythm: Rhythm | None, moving: bool) -> str:
        if no_airflow_s >= PAUSE_S:
            return "no_airflow"
        if self._seen_s < AVERAGING_S:
            return "starting"
        if moving:
            return "motion"
        return "poor_signal" if rhythm else "weak_signal"
