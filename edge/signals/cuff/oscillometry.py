"""Blood pressure from the pulses that ride on a cuff's falling pressure.

The pulses are largest at the mean pressure. Systolic and diastolic pressure lie where they have
shrunk to fixed shares of that, above and below (Geddes et al., Ann Biomed Eng 10:271, 1982).
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge.signals.findings import BloodPressure
from edge.signals.pulse.upstrokes import likeness
from edge.signals.window import Floats, bell, median

RATE = 50
SYSTOLIC_SHARE, DIASTOLIC_SHARE = 0.48, 0.65
SMOOTHING = 3.0  # samples
SHORTEST_BEAT, LONGEST_BEAT = int(0.3 * RATE), 2 * RATE  # samples
SHAPE = np.arange(-10, 16)  # samples around an upstroke
ENVELOPE_MMHG, GRID_MMHG = 5.0, 0.25

FAINTEST_MMHG, TALLEST_MMHG = 0.1, 8.0
ALIKE = 0.75  # correlation with the other pulses
FEWEST_BEATS = 5  # from systolic to diastolic
FASTEST_MMHG_PER_S = 8.0
NARROWEST_MMHG, WIDEST_MMHG = 15.0, 130.0
HIGHEST_MMHG = 300.0  # more is a sensor that counts the air's pressure too, or another unit
# Movement: the worst pulse's distance from the envelope, as a share of its top, plus the worst
# pulse's unlikeness to the others. A still arm gives 0.2 to 0.4.
DISTURBANCE = 0.58
JOLT_MMHG = 1.3
SECOND_HUMP_SHARE = 0.85


class Beats(NamedTuple):
    times: Floats
    pressures: Floats  # in the cuff, beneath each pulse; falling
    heights: Floats
    shapes: Floats  # the slope around each upstroke: a row a beat


def smoothed(values: Floats, sigma: float) -> Floats:
    """Keeps the length, and a straight slope at either end."""
    kernel = bell(sigma)
    padded = np.pad(values, len(kernel) // 2, "reflect", reflect_type="odd")
    return np.convolve(padded, kernel, "valid")


def measure(pressure: Floats) -> BloodPressure | str:
    """The reading from one deflation, or the key of REASONS that says why there is none."""
    beats = find_beats(pressure)
    if beats is None:
        return "no_pulse"
    grid, envelope = _envelope(beats)
    peak = int(envelope.argmax())
    top = envelope[peak]
    if top < FAINTEST_MMHG:
        return "no_pulse"
    above = np.flatnonzero(envelope[peak:] < SYSTOLIC_SHARE * top)
    below = np.flatnonzero(envelope[:peak] < DIASTOLIC_SHARE * top)
    systolic = float(grid[peak + above[0] if len(above) else -1])
    diastolic = float(grid[below[-1] if len(below) else 0])
    # From the last beat above systolic pressure to the first below diastolic.
    first = max(0, int((beats.pressures <= systolic).argmax()) - 1)
    last = min(len(beats.times) - 1, int(np.flatnonzero(beats.pressures >= diastolic)[-1]) + 1)
    used = Beats(*(column[first : last + 1] for column in beats))

    jolted = len(used.times) < 3 or max(_rebound(beats.pressures), _jolt(used)) > JOLT_MMHG
    if jolted or _rebound(smoothed(pressure, SMOOTHING)) > min(TALLEST_MMHG, 1.5 * top + JOLT_MMHG):
        return "cuff_moved"
    alike = likeness(used.shapes)
    if median(alike) < ALIKE:
        return "no_pulse"
    if not len(below):
        return "cuff_cut_short"
    if not len(above):
        return "cuff_too_low"
    strays = abs(used.heights - np.interp(used.pressures, grid, envelope))
    disturbed = strays.max() / top + 1 - alike.min() > DISTURBANCE
    speed = (used.pressures[0] - used.pressures[-1]) / (used.times[-1] - used.times[0])
    few = len(used.times) < FEWEST_BEATS + 2
    if speed > FASTEST_MMHG_PER_S or (few and not disturbed):
        return "cuff_too_fast"
    outside = envelope[(grid > systolic) | (grid < diastolic)].max(initial=0)
    if disturbed or outside > SECOND_HUMP_SHARE * top:
        return "cuff_moved"
    if systolic > HIGHEST_MMHG or not NARROWEST_MMHG <= systolic - diastolic <= WIDEST_MMHG:
        return "implausible"
    return BloodPressure(systolic, diastolic, _middle_of_top(grid, envelope, systolic, diastolic))


def find_beats(pressure: Floats) -> Beats | None:
    if len(pressure) < 2 * LONGEST_BEAT:
        return None
    wave = smoothed(pressure, SMOOTHING)
    slope = np.gradient(wave)
    slope -= smoothed(slope, RATE / 2)
    period = _period(slope)
    if period is None:
        return None
    reach = int(0.6 * period)
    steepest = sliding_window_view(np.pad(slope, reach), 2 * reach + 1).max(axis=1)
    upstrokes = np.flatnonzero((slope == steepest) & (slope > 0))
    upstrokes = upstrokes[(upstrokes >= -SHAPE[0]) & (upstrokes < len(slope) - SHAPE[-1])]
    if len(upstrokes) <= FEWEST_BEATS:
        return None
    shapes = slope[upstrokes[:, None] + SHAPE]
    shapes -= shapes.mean(axis=1, keepdims=True)
    # Each height is measured along the usual upstroke, which noise and the valve do not share.
    sizes = np.linalg.norm(shapes, axis=1)
    usual = np.median(shapes[sizes >= np.median(sizes)], axis=0)
    heights = shapes @ usual / (usual @ usual) * np.ptp(usual.cumsum())
    pressures = smoothed(wave, period / 3)[upstrokes]
    return Beats(upstrokes / RATE, pressures, heights, shapes)


def _period(slope: Floats) -> int | None:
    """Samples from one beat to the next: the first lag at which the slope repeats well."""
    limit = np.percentile(abs(slope), 98)
    slope = smoothed(slope.clip(-limit, limit), 2.0)
    repeats = np.correlate(slope, slope[:-LONGEST_BEAT], "valid")
    inner = repeats[1:-1]
    lags = np.flatnonzero((inner > repeats[:-2]) & (inner >= repeats[2:]) & (inner > 0)) + 1
    lags = lags[lags >= SHORTEST_BEAT]
    if not len(lags):
        return None
    return int(lags[repeats[lags] > 0.7 * repeats[lags].max()][0])


def _envelope(beats: Beats) -> tuple[Floats, Floats]:
    """Pulse height against rising pressure, without lone spikes such as a turn of the valve."""
    heights = np.median(sliding_window_view(np.pad(beats.heights, 1, "reflect"), 3), axis=1)
    order = beats.pressures.argsort()
    grid = np.arange(beats.pressures.min(), beats.pressures.max() + GRID_MMHG / 2, GRID_MMHG)
    rough = np.interp(grid, beats.pressures[order], heights[order])
    return grid, smoothed(rough, ENVELOPE_MMHG / GRID_MMHG)


def _rebound(pressures: Floats) -> float:
    """The most that a falling pressure rose again."""
    return float((pressures - np.minimum.accumulate(pressures)).max())


def _jolt(beats: Beats) -> float:
    """How far any beat's pressure lies off the line between its neighbours'."""
    times, pressures = beats.times, beats.pressures
    along = (times[1:-1] - times[:-2]) / (times[2:] - times[:-2])
    expected = pressures[:-2] + along * (pressures[2:] - pressures[:-2])
    return float(abs(pressures[1:-1] - expected).max())


def _middle_of_top(grid: Floats, envelope: Floats, systolic: float, diastolic: float) -> float:
    """The envelope's top is broad, so its centre is steadier than its highest point."""
    weights = np.maximum(envelope - 0.9 * envelope.max(), 0)
    weights[(grid > systolic) | (grid < diastolic)] = 0
    return float(grid @ weights / weights.sum())
