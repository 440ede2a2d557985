"""Finds the pulses in a few seconds of pulse wave, and judges whether they are pulses at all.

A pulse is the steepest point of an upstroke. Noise has upstrokes too, but they differ from one
another in shape and size, come at no steady pace, and rise no faster than they fall.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge.signals.window import Floats, median

RATE = 100
LONGEST_INTERVAL_S = 2.6  # 25 a minute, with some variation
SHORTEST_INTERVAL_S = 0.2
# The part of a pulse that is compared with the others, in samples around its steepest point.
BEFORE, AFTER = 20, 25
SPAN = np.arange(-BEFORE, AFTER + 1)

WEAKEST = 0.2  # of a strong pulse's slope; an early beat can be this faint
# The reflected (dicrotic) wave follows a pulse this soon, and is less steep than this share of it.
ECHO_S, ECHO_SHARE = 0.45, 0.55
ALIKE = 0.85  # correlation with the other pulses
OVERSIZE = 3.0  # times the usual slope: a knock, not a pulse


@dataclass(frozen=True, slots=True)
class Upstrokes:
    at: NDArray[np.intp]  # sample numbers
    times: Floats  # seconds from the window's start, between samples
    shapes: Floats  # the slope around each, less its mean: a row a pulse
    heights: Floats
    clean: NDArray[np.bool_]  # shaped and sized like the others
    intervals: Floats  # from each to the next; NaN across lost samples
    quality: float  # 0 to 1; noise stays under 0.5


def find_upstrokes(wave: Floats) -> Upstrokes | None:
    """The pulses of a smoothed wave whose pulses point up. None with fewer than three."""
    slope = wave[1:] - wave[:-1]
    lost = np.isnan(slope)
    known = slope[~lost]
    if len(known) < RATE:
        return None
    at = _steepest(slope, len(known) / RATE)
    shapes = slope[at[:, None] + SPAN]
    whole = ~np.isnan(shapes.sum(axis=1))
    at, shapes = at[whole], shapes[whole]
    if len(at) < 3:
        return None
    left, top, right = shapes[:, BEFORE - 1 : BEFORE + 2].T
    times = (at + 0.5 + 0.5 * (left - right) / (left - 2 * top + right)) / RATE
    intervals = times[1:] - times[:-1]
    if len(known) < len(slope):
        gaps = lost.cumsum()[at]
        intervals[gaps[1:] != gaps[:-1]] = np.nan
    rise = shapes.cumsum(axis=1)
    heights = rise[:, BEFORE:].max(axis=1) - rise[:, :BEFORE].min(axis=1)
    shapes -= rise[:, -1:] / len(SPAN)
    likeness = _likeness(shapes)
    clean = (likeness > ALIKE) & (top < OVERSIZE * median(top))
    quality = _quality(known, likeness, intervals)
    return Upstrokes(at, times, shapes, heights, clean, intervals, quality)


def _steepest(slope: Floats, seconds: float) -> NDArray[np.intp]:
    """Peaks of the slope that are neither faint nor a stronger neighbour's echo."""
    inner = slope[BEFORE - 1 : 1 - AFTER]
    middle = inner[1:-1]
    peaks = ((middle > inner[:-2]) & (middle >= inner[2:]) & (middle > 0)).nonzero()[0] + BEFORE
    if len(peaks) < 3:
        return peaks
    slopes = slope[peaks]
    # Even the slowest heart beats this often in the window, so one knock cannot set the scale.
    surely_beats = min(len(peaks), max(2, int(seconds / LONGEST_INTERVAL_S)))
    tall = slopes > WEAKEST * np.sort(slopes)[-surely_beats]
    kept: list[int] = []
    last, last_slope = -RATE, 0.0
    for peak, steepness in zip(peaks[tall].tolist(), slopes[tall].tolist(), strict=True):
        since = (peak - last) / RATE
        if since < SHORTEST_INTERVAL_S:
            if steepness <= last_slope:
                continue
            kept.pop()
        elif since < ECHO_S and steepness < ECHO_SHARE * last_slope:
            continue
        kept.append(peak)
        last, last_slope = peak, steepness
    return np.array(kept, np.intp)


def _likeness(shapes: Floats) -> Floats:
    """Each shape's correlation with the mean of the others."""
    units = shapes / np.sqrt((shapes * shapes).sum(axis=1))[:, None]
    others = units.sum(axis=0) - units
    return (units * others).sum(axis=1) / np.sqrt((others * others).sum(axis=1))


def _quality(slope: Floats, likeness: Floats, intervals: Floats) -> float:
    return median(likeness)
