"""Breathing rate with no cannula, from how each breath sways the heartbeat.

Breathing changes the QRS height, the pulse's height and level, and the time between beats. Other
things do too, so a rate is given only when these agree, as in Karlen et al., IEEE TBME 60:1946,
2013. Unlike that paper, this adds the spectra, and asks for one peak that is strong and lasts.
"""

from collections import deque
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.readings import Reading, absent
from edge.signals.ecg.findings import EcgFindings
from edge.signals.findings import BreathingFindings, MotionFindings, PulseFindings
from edge.signals.window import Floats, median

WINDOW_S = 32
EVERY_S = 2
GRID = np.arange(-WINDOW_S, 0, 0.25)
TREND = (GRID - GRID.mean()) / np.linalg.norm(GRID - GRID.mean())
RATES = np.arange(4, 45, 0.25)  # a minute
SLOWEST, FASTEST = 9.5, 38.0  # blood pressure has waves of its own, up to 9 a minute
BELOW_BREATHING = 7.0
PEAK_WIDTH = 2.5  # either side
LONGEST_GAP_S, LONGEST_LAG_S = 3.5, 4.0
# The share of a series' power that one peak must hold: in two that agree, or in one alone.
TOGETHER, ALONE = 0.3, 0.5
# Chance peaks move about, so the peak must also hold this share of the last quarter minute's power.
LASTING, RENEWAL, FEWEST_SPECTRA = 0.55, 0.12, 3
# Intervals have slow waves that are not breaths: the nerves' own, and at 10 a minute the tape
# flutter of old Holter records. Slower than this, only heights and levels count.
SLOWEST_FROM_INTERVALS = 12.0
FAINTEST_SWAY = 0.004  # of an interval or a height
NO_SENSOR = BreathingFindings()

Rows = deque[tuple[float, ...]]


class Sway(NamedTuple):
    source: str
    of_intervals: bool
    power: Floats  # at RATES, summing to 1


class DerivedBreathing:
    def __init__(self) -> None:
        self._beats: Rows = deque()  # time, height, interval
        self._pulses: Rows = deque()  # time, height, level
        self._lasting = np.zeros(len(RATES))
        self._started: int | None = None
        self._latest = BreathingFindings(absent("starting"))

    def step(
        self, now: int, ecg: EcgFindings, pulse: PulseFindings, motion: MotionFindings
    ) -> BreathingFindings:
        if ecg.heart_rate.reason == pulse.pulse_rate.reason == "no_sensor":
            return NO_SENSOR
        if self._started is None:
            self._started = now
        self._beats.extend(
            (beat.time, abs(beat.amplitude), beat.interval)
            for beat in ecg.beats
            if beat.label == "N" and beat.interval
        )
        self._pulses.extend(zip(pulse.pulses, pulse.heights, pulse.levels, strict=True))
        for rows in (self._beats, self._pulses):
            while rows and rows[0][0] < now - WINDOW_S - LONGEST_LAG_S:
                rows.popleft()
        if now % EVERY_S == 0:
            self._lasting *= 1 - RENEWAL
        if motion.moving:
            self._latest = BreathingFindings(absent("motion"))
        elif ecg.heart_rate.value is None and pulse.pulse_rate.value is None:
            self._latest = BreathingFindings(absent("poor_signal"))
        elif now - self._started < WINDOW_S:
            self._latest = BreathingFindings(absent("starting"))
        elif now % EVERY_S == 0:
            self._latest = self._estimate(now)
        return self._latest

    def _estimate(self, now: int) -> BreathingFindings:
        sways = _sways(self._beats, now, "ecg") + _sways(self._pulses, now, "pulse")
        if not sways:
            return BreathingFindings(absent("poor_signal"))
        power = np.array([sway.power for sway in sways])
        # Squaring lets a series with one clear peak outweigh those with none.
        latest = (power * power).sum(axis=0) * (RATES >= BELOW_BREATHING)
        latest /= latest.sum()
        self._lasting += latest
        near = abs(RATES - RATES[self._lasting.argmax()]) <= PEAK_WIDTH
        rate = float(RATES[(latest * near).argmax()])
        shares = power @ near
        if rate < SLOWEST_FROM_INTERVALS:
            shares *= [not sway.of_intervals for sway in sways]
        agreed = (shares > TOGETHER).sum() >= 2 or shares.max() > ALONE
        lasts = self._lasting @ near > LASTING * max(FEWEST_SPECTRA, self._lasting.sum())
        if not (agreed and lasts and SLOWEST <= rate <= FASTEST):
            return BreathingFindings(absent("weak_signal"))
        best = int(shares.argmax())
        return BreathingFindings(
            Reading(rate, derived_from=sways[best].source), float(shares[best])
        )


@cache
def _waves() -> NDArray[np.float32]:
    """Multiplied by a series on GRID, gives the cosine and sine parts of its spectrum at RATES."""
    taper = np.sin(np.pi * (np.arange(len(GRID)) + 0.5) / len(GRID))
    phases = 2 * np.pi * np.outer(RATES / 60, GRID)
    return (np.array((np.cos(phases), np.sin(phases))) * taper).astype(np.float32)


def _sways(rows: Rows, now: int, source: str) -> list[Sway]:
    """The spectrum of each series that sways enough."""
    if len(rows) < WINDOW_S / 2 or now - rows[-1][0] > LONGEST_LAG_S:
        return []
    times, heights, others = np.array(rows).T
    gaps = times[1:] - times[:-1]
    if times[-1] - times[0] < WINDOW_S - LONGEST_GAP_S or gaps.max() > LONGEST_GAP_S:
        return []
    height, interval = median(heights), median(gaps)
    if source == "ecg":
        series = [(times, heights, False), (times, others, True)]
    else:
        series = [(times, heights, False), (times, others, False), (times[1:], gaps, True)]
    sways = []
    for when, values, of_intervals in series:
        scale = interval if of_intervals else height
        # Early beats and artefacts are left out.
        strays = abs(values - median(values))
        kept = strays <= 5 * median(strays)
        sway = np.interp(GRID, when[kept] - times[-1], values[kept])
        sway -= sway.sum() / len(sway)
        sway -= TREND * (sway @ TREND)
        if sway @ sway > (FAINTEST_SWAY * scale) ** 2 * len(sway) > 0:
            # Slow drifts are the larger, so faster sways are lifted to match them.
            cosine, sine = _waves() @ (sway / scale).astype(np.float32)
            power = (cosine * cosine + sine * sine) * np.sqrt(RATES)
            power[30 / interval < RATES] = 0  # beats cannot show more than half their own rate
            sways.append(Sway(source, of_intervals, power / power.sum()))
    return sways
