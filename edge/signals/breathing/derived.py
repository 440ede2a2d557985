"""Breathing rate with no cannula, from how each breath sways the heartbeat.

Breathing changes the QRS height, the pulse's height and level, and the time between beats. Other
things do too, so a rate is given only when these agree, as in Karlen et al., IEEE TBME 60:1946,
2013. Unlike that paper, this adds the spectra, and asks for one peak that is strong and lasts.
"""

from collections import deque
from functools import cache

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
FAINTEST_SWAY = 0.004  # of an interval or a height
NO_SENSOR = BreathingFindings()

Rows = deque[tuple[float, ...]]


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
        spectra: list[tuple[str, Floats]] = []
        for source, rows in (("ecg", self._beats), ("pulse", self._pulses)):
            spectra += [(source, spectrum) for spectrum in _spectra(rows, now, source)]
        if not spectra:
            return BreathingFindings(absent("poor_signal"))
        power = np.array([spectrum for _, spectrum in spectra])
        # Squaring lets a series with one clear peak outweigh those with none.
        latest = (power * power).sum(axis=0) * (RATES >= BELOW_BREATHING)
        latest /= latest.sum()
        self._lasting += latest
        near = abs(RATES - RATES[self._lasting.argmax()]) <= PEAK_WIDTH
        rate = float(RATES[(latest * near).argmax()])
        shares = power @ near
        agreed = (shares > TOGETHER).sum() >= 2 or shares.max() > ALONE
        lasts = self._lasting @ near > LASTING * max(FEWEST_SPECTRA, self._lasting.sum())
        if not (agreed and lasts and SLOWEST <= rate <= FASTEST):
            return BreathingFindings(absent("weak_signal"))
        best = int(shares.argmax())
        return BreathingFindings(Reading(rate, derived_from=spectra[best][0]), float(shares[best]))


@cache
def _waves() -> NDArray[np.float32]:
    """Multiplied by a series on GRID, gives the cosine and sine parts of its spectrum at RATES."""
    taper = np.sin(np.pi * (np.arange(len(GRID)) + 0.5) / len(GRID))
    phases = 2 * np.pi * np.outer(RATES / 60, GRID)
    return (np.array((np.cos(phases), np.sin(phases))) * taper).astype(np.float32)


def _spectra(rows: Rows, now: int, source: str) -> list[Floats]:
    """For each series that sways enough, its power at RATES, summing to 1."""
    if len(rows) < WINDOW_S / 2 or now - rows[-1][0] > LONGEST_LAG_S:
        return []
    times, heights, others = np.array(rows).T
    gaps = times[1:] - times[:-1]
    if times[-1] - times[0] < WINDOW_S - LONGEST_GAP_S or gaps.max() > LONGEST_GAP_S:
        return []
    height, interval = median(heights), median(gaps)
    series = [(times, heights, height), (times, others, interval if source == "ecg" else height)]
    if source == "pulse":
        series.append((times[1:], gaps, interval))
    spectra = []
    for when, values, scale in series:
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
            spectra.append(power / power.sum())
    return spectra
