"""Blood pressure from the pulses that ride on a cuff's falling pressure.

The pulses are largest at the mean pressure. Systolic and diastolic pressure lie where they have
shrunk to fixed shares of that, above and below (Geddes et al., Ann Biomed Eng 10:271, 1982).
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from edge.signals.findings import BloodPressure
from edge.signals.window import Floats, bell, median

RATE = 50
SYSTOLIC_SHARE, DIASTOLIC_SHARE = 0.55, 0.75
SMOOTHING = 1.5  # samples
SHORTEST_BEAT, LONGEST_BEAT = int(0.3 * RATE), 2 * RATE
FEWEST_BEATS = 5  # between systolic and diastolic
FAINTEST_MMHG = 0.15
ENVELOPE_MMHG = 4.0
FASTEST_MMHG_PER_S = 8.0


class Beats(NamedTuple):
    times: Floats
    pressures: Floats  # in the cuff, beneath each pulse
    heights: Floats


def smoothed(values: Floats, sigma: float) -> Floats:
    """Keeps the length, and a straight slope at either end."""
    kernel = bell(sigma)
    padded = np.pad(values, len(kernel) // 2, "reflect", reflect_type="odd")
    return np.convolve(padded, kernel, "valid")


def find_beats(pressure: Floats) -> Beats | None:
    wave = smoothed(pressure, SMOOTHING)
    slope = np.gradient(wave)
    slope -= smoothed(slope, RATE / 2)
    period = _period(slope)
    if period is None:
        return None
    reach = int(0.6 * period)
    nearby = np.lib.stride_tricks.sliding_window_view(np.pad(slope, reach), 2 * reach + 1)
    upstrokes = np.flatnonzero((slope == nearby.max(axis=1)) & (slope > 0))
    ripple = wave - smoothed(wave, period / 2)
    lead = max(3, min(period // 3, RATE // 4))
    feet = [at - lead + int(ripple[at - lead : at].argmin()) for at in upstrokes if at >= lead]
    rows = []
    for foot, next_foot in pairwise(feet):
        beneath = np.linspace(wave[foot], wave[next_foot], next_foot - foot + 1)
        pulse = wave[foot : next_foot + 1] - beneath
        top = int(pulse[: period // 2 + 1].argmax())
        rows.append(((foot + top) / RATE, beneath[top] + pulse.mean(), pulse[top]))
    return Beats(*np.array(rows).T) if len(rows) >= FEWEST_BEATS else None


def _period(slope: Floats) -> int | None:
    """Samples from one beat to the next."""
    limit = np.percentile(abs(slope), 98)
    slope = smoothed(slope.clip(-limit, limit), 2.0)
    likeness = np.correlate(slope, slope[:-LONGEST_BEAT], "valid")
    inner = likeness[1:-1]
    lags = np.flatnonzero((inner > likeness[:-2]) & (inner >= likeness[2:]) & (inner > 0)) + 1
    lags = lags[lags >= SHORTEST_BEAT]
    if not len(lags):
        return None
    return int(lags[likeness[lags] > 0.7 * likeness[lags].max()][0])


def measure(pressure: Floats) -> BloodPressure | str:
    """The reading from one steady deflation, or the key of REASONS that says why there is none."""
    if len(pressure) < 5 * RATE:
        return "cuff_too_fast"
    beats = find_beats(pressure)
    if beats is None:
        return "no_pulse"
    heights = np.array(
        [median(beats.heights[max(0, i - 1) : i + 2]) for i in range(len(beats.heights))]
    )
    grid = np.arange(beats.pressures.min(), beats.pressures.max(), 0.25)
    order = beats.pressures.argsort()
    envelope = smoothed(np.interp(grid, beats.pressures[order], heights[order]), ENVELOPE_MMHG * 4)
    peak = int(envelope.argmax())
    if envelope[peak] < FAINTEST_MMHG:
        return "no_pulse"
    above = np.flatnonzero(envelope[peak:] < SYSTOLIC_SHARE * envelope[peak])
    below = np.flatnonzero(envelope[:peak] < DIASTOLIC_SHARE * envelope[peak])
    if not len(above):
        return "cuff_too_low"
    if not len(below):
        return "cuff_cut_short"
    return BloodPressure(float(grid[peak + above[0]]), float(grid[below[-1]]), float(grid[peak]))
