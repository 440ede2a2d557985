"""Finds the pulses in a few seconds of pulse wave, and judges whether they are pulses at all.

A pulse is the steepest point of an upstroke. Noise has upstrokes too, but they differ from one
another in shape and size, come at no steady pace, and rise no faster than they fall.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.signals.window import Floats, median

RATE = 100
LONGEST_INTERVAL_S = 2.8  # 25 a minute, with some variation
SHORTEST_INTERVAL_S = 0.2
# The part of a pulse that is compared with the others, in samples around its steepest point.
BEFORE, AFTER = 20, 25
SPAN = np.arange(-BEFORE, AFTER + 1)

WEAKEST = 0.2  # of a strong pulse's slope; an early beat can be this faint
# The reflected (dicrotic) wave follows a pulse this soon, and is less steep than this share of it.
ECHO_S, ECHO_SHARE = 0.45, 0.55
BUSIEST_HZ = 6.0  # more upstrokes than this are interference, such as aliased mains hum
ALIKE, SURELY_ALIKE = 0.8, 0.9  # correlation with the other pulses
OVERSIZE = 3.0  # times the usual slope: a knock, not a pulse
FAINT = 0.3  # times the usual slope: probably a pulse, but not surely
# Quality needed for a number, and for pulses that may contradict the ECG or come with movement.
FAIR, SURE = 0.5, 0.7


class Upstrokes(NamedTuple):
    at: NDArray[np.intp]  # sample numbers
    times: Floats  # seconds from the window's start, between samples
    shapes: Floats  # the slope around each, less its mean: a row a pulse
    heights: Floats
    clean: NDArray[np.bool_]  # shaped and sized like the others
    sure: NDArray[np.bool_]  # and very much so
    intervals: Floats  # from each to the next; NaN across lost samples
    quality: float  # 0 to 1; noise stays under FAIR
    searched_s: float  # how far into the window a pulse could be found


def find_upstrokes(wave: Floats, first: int = 0) -> Upstrokes | None:
    """The pulses from sample `first` on, in a smoothed wave whose pulses point up.

    None with fewer than three.
    """
    slope = wave[1:] - wave[:-1]
    slope[:first] = np.nan
    lost = np.isnan(slope)
    known = slope[~lost]
    if len(known) < RATE:
        return None
    at = _steepest(slope, int(lost.argmin()), len(known) / RATE)
    at = at[(at >= BEFORE) & (at < len(slope) - AFTER)]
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
    alike = likeness(shapes)
    usual = median(top)
    clean = (alike > ALIKE) & (top < OVERSIZE * usual)
    sure = clean & (alike > SURELY_ALIKE) & (top > FAINT * usual)
    # A start-up step or a knock would swamp the slope's skew.
    quality = _quality(np.minimum(np.maximum(known, -1.5 * usual), 1.5 * usual), alike, intervals)
    searched_s = (len(wave) - AFTER) / RATE
    return Upstrokes(at, times, shapes, heights, clean, sure, intervals, quality, searched_s)


def _steepest(slope: Floats, first: int, seconds: float) -> NDArray[np.intp]:
    """Peaks of the slope that are neither faint nor a stronger neighbour's echo."""
    middle = slope[1:-1]
    peaks = ((middle > slope[:-2]) & (middle >= slope[2:]) & (middle > 0)).nonzero()[0] + 1
    if len(peaks) < 3:
        return peaks
    slopes = slope[peaks]
    # Even the slowest heart beats this often in the window, so one knock cannot set the scale.
    surely_beats = min(len(peaks), max(2, int(seconds / LONGEST_INTERVAL_S)))
    strong = np.sort(slopes)[-surely_beats]
    tall = slopes > WEAKEST * strong
    if tall.sum() > BUSIEST_HZ * seconds:
        return peaks[:0]
    kept: list[int] = []
    # A pulse may have come just before the first sample, and its echo after it.
    last, last_slope = first - round(SHORTEST_INTERVAL_S * RATE), strong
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


def likeness(shapes: Floats) -> Floats:
    """Each shape's correlation with the mean of the others."""
    units = shapes / np.sqrt((shapes * shapes).sum(axis=1))[:, None]
    others = units.sum(axis=0) - units
    return (units * others).sum(axis=1) / np.sqrt((others * others).sum(axis=1))


def _quality(slope: Floats, alike: Floats, intervals: Floats) -> float:
    """Pulses must be alike, and all the more so if they are unevenly paced or rise slowly."""
    paces = intervals[~np.isnan(intervals)]
    if len(paces) < 2:
        return 0.0
    pace = median(paces)
    steady = _share(median(abs(paces - pace)) / pace, 0.1, 0.03) * _share(len(paces), 2, 7)
    slope = slope - slope.sum() / len(slope)
    squares = slope * slope
    power = float(squares.sum())
    skew = float(squares @ slope) / power * (len(slope) / power) ** 0.5 if power else 0.0
    sharp = _share(skew, 0.4, 0.8)
    few = _share(len(paces), 6, 3)  # three or four can be alike by chance
    # A tremor is as even as a racing pulse, but comes in bursts, and its waves differ more.
    racing = _share(pace, 0.36, 0.28) * _share(float(alike.mean()), 0.97, 0.9)
    doubt = 0.04 * few + 0.13 * racing
    evidence = median(alike) + 0.13 * steady + 0.06 * sharp - doubt
    return _share(evidence, 0.85, 1.1)


def _share(value: float, none: float, full: float) -> float:
    """How far `value` has come from `none` towards `full`, from 0 to 1."""
    return min(1.0, max(0.0, (value - none) / (full - none)))
