"""Heart rate variability over normal beats, five minutes at a time.

Definitions and minimum lengths follow the 1996 Task Force standard (Circulation 93:1043).
Intervals are in ms and powers in ms². A measure whose minimum length is not met is left out.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from edge.signals.ecg.findings import Beat, EcgFindings

Series = NDArray[np.float64]

WINDOW_S = 300
MEASURES = (
    *("seconds", "nn_count", "mean_rr", "median_rr", "sdnn", "rmssd", "sdsd", "sdnn_rmssd"),
    *("hr", "pnn25", "pnn50", "kurt", "skew"),
    *("mean_rel_rr", "median_rel_rr", "sdnn_rel_rr", "rmssd_rel_rr", "sdsd_rel_rr"),
    *("sdnn_rmssd_rel_rr", "kurt_rel_rr", "skew_rel_rr"),
    *("vlf", "vlf_pct", "lf", "lf_pct", "lf_nu", "hf", "hf_pct", "hf_nu", "tp", "lf_hf", "hf_lf"),
    *("sd1", "sd2", "sampen", "higuchi"),
)

MIN_SECONDS = 60
MIN_PAIRS = 20  # of neighbouring normal intervals
MIN_NORMAL_SHARE = 0.7  # with more ectopy than this leaves, the rest is no fair sample
MIN_COMPLEXITY_BEATS = 100
MAX_FIBRILLATION_S = 10

# band: (from Hz, to Hz, seconds of unbroken signal). Five minutes, less the window's edges.
BANDS = {"vlf": (0.0033, 0.04, 285), "lf": (0.04, 0.15, 120), "hf": (0.15, 0.4, 60)}
MAX_BRIDGE_S = 4.0  # the spectrum interpolates over an ectopic beat, but no further
RESAMPLE_HZ = 4
SEGMENT_S = 150
FFT_SIZE = 4096

NEIGHBOURS = 11
ECTOPIC_SPREADS = 5.2  # quartile deviations, after Lipponen and Tarvainen (2019)
ECTOPIC_SHARE = (0.1, 0.3)  # of the local interval: bounds on that threshold
HIGUCHI_K_MAX = 10


class HrvTracker:
    """Gathers beats, and measures each five minutes of them that had no fibrillation."""

    def __init__(self) -> None:
        self._due: float | None = None
        self._beats: list[Beat] = []
        self._fibrillation_s = 0

    def step(self, time: float, ecg: EcgFindings) -> dict[str, float] | None:
        if self._due is None:
            self._due = time - 1 + WINDOW_S
        self._beats += ecg.beats
        self._fibrillation_s += bool(ecg.atrial_fibrillation or ecg.fibrillation_s)
        if time < self._due:
            return None
        self._due = time + WINDOW_S
        return self.finish()

    def finish(self) -> dict[str, float] | None:
        """The measures of the beats since the last result."""
        beats, self._beats = self._beats, []
        fibrillation_s, self._fibrillation_s = self._fibrillation_s, 0
        if fibrillation_s > MAX_FIBRILLATION_S or len(beats) <= MIN_PAIRS:
            return None
        times = np.array([beat.time for beat in beats[1:]])
        return measure(times, normal_intervals(beats))


def normal_intervals(beats: list[Beat]) -> Series:
    """The interval before each beat but the first, in ms; NaN unless both its beats are normal.

    The label N means only "not ventricular", so early atrial beats are found here, by timing.
    """
    normal = np.array([beat.label == "N" for beat in beats])
    intervals = 1000 * np.array([beat.interval or np.nan for beat in beats[1:]])
    measured = np.isfinite(intervals)
    candidates = np.flatnonzero(normal[1:] & normal[:-1] & measured)
    result = np.full(len(intervals), np.nan)
    if len(candidates) < NEIGHBOURS:
        return result
    values = intervals[candidates]
    padded = np.pad(values, NEIGHBOURS // 2, "reflect")
    local = np.median(sliding_window_view(padded, NEIGHBOURS), axis=1)
    deviation = values / local - 1
    low, high = np.percentile(deviation, (25, 75))
    limit = np.clip(ECTOPIC_SPREADS * (high - low) / 2, *ECTOPIC_SHARE)
    # A slow swing is the sinus node's own; an ectopic or missed beat comes as a jump.
    jump = np.diff(values, prepend=local[0]) / local
    odd = (np.abs(deviation) > ECTOPIC_SHARE[1]) | (
        (np.abs(deviation) > limit) & (np.abs(jump) > limit)
    )
    result[candidates[~odd]] = values[~odd]
    after_early = candidates[odd & (deviation < 0)] + 1
    result[after_early[after_early < len(result)]] = np.nan
    if np.isfinite(result).sum() < MIN_NORMAL_SHARE * measured.sum():
        result[:] = np.nan
    return result


def measure(times: Series, intervals: Series) -> dict[str, float] | None:
    """HRV of `intervals` (ms, NaN where not normal) that end at `times` (s)."""
    valid = np.isfinite(intervals)
    paired = valid[1:] & valid[:-1]
    nn = intervals[valid]
    if nn.sum() < 1000 * MIN_SECONDS or paired.sum() < MIN_PAIRS:
        return None
    before, after = intervals[:-1][paired], intervals[1:][paired]
    change = after - before
    relative = 2 * np.diff(intervals) / (intervals[1:] + intervals[:-1])
    with np.errstate(divide="ignore", invalid="ignore"):  # a paced heart does not vary
        spread = _spread(intervals)
        measures = {
            "seconds": nn.sum() / 1000,
            "nn_count": len(nn),
            "mean_rr": spread.pop("mean"),
            "median_rr": spread.pop("median"),
            **spread,
            "hr": 60_000 / nn.mean(),
            "pnn25": 100 * np.mean(np.abs(change).round(3) > 25),
            "pnn50": 100 * np.mean(np.abs(change).round(3) > 50),
            **{f"{name}_rel_rr": value for name, value in _spread(relative).items()},
            **_band_powers(times[valid], nn),
            "sd1": np.std(change, ddof=1) / math.sqrt(2),
            "sd2": np.std(after + before, ddof=1) / math.sqrt(2),
        }
        if len(nn) >= MIN_COMPLEXITY_BEATS and nn.std() > 1e-3:
            measures |= {"sampen": _sample_entropy(nn), "higuchi": _higuchi(nn)}
    return {name: float(f"{value:.6g}") for name, value in measures.items() if np.isfinite(value)}


def _spread(series: Series) -> dict[str, float]:
    """Moments of a series, and of its steps. No step is taken across a NaN."""
    values, steps = series[np.isfinite(series)], np.diff(series)
    steps = steps[np.isfinite(steps)]
    squares = np.sum(steps**2)
    rmssd = np.sqrt(squares / len(steps))
    scores = (values - values.mean()) / values.std()
    return {
        "mean": values.mean(),
        "median": float(np.median(values)),
        "sdnn": values.std(ddof=1),
        "rmssd": rmssd,
        "sdsd": np.sqrt((squares - steps.sum() ** 2 / len(steps)) / (len(steps) - 1)),
        "sdnn_rmssd": values.std(ddof=1) / rmssd,
        "kurt": float(np.mean(scores**4)) - 3,
        "skew": float(np.mean(scores**3)),
    }


def _band_powers(times: Series, nn: Series) -> dict[str, float]:
    """Welch's spectrum of the longest unbroken stretch."""
    stretches = np.split(np.arange(len(nn)), np.flatnonzero(np.diff(times) > MAX_BRIDGE_S) + 1)
    longest = max(stretches, key=lambda stretch: times[stretch[-1]] - times[stretch[0]])
    times, nn = times[longest], nn[longest]
    seconds = times[-1] - times[0]
    if seconds < MIN_SECONDS:
        return {}
    even = _spline(times, nn, np.arange(times[0], times[-1], 1 / RESAMPLE_HZ))
    size = min(len(even), SEGMENT_S * RESAMPLE_HZ)
    starts = np.linspace(0, len(even) - size, math.ceil(2 * len(even) / size) - 1).astype(int)
    segments = sliding_window_view(even, size)[starts]
    taper = np.hanning(size)
    spectra = np.fft.rfft((segments - segments.mean(axis=1, keepdims=True)) * taper, FFT_SIZE)
    power = 2 * np.mean(np.abs(spectra) ** 2, axis=0) / (FFT_SIZE * np.sum(taper**2))
    hertz = np.fft.rfftfreq(FFT_SIZE, 1 / RESAMPLE_HZ)
    bands = {
        name: power[(hertz >= low) & (hertz < high)].sum()
        for name, (low, high, needed_s) in BANDS.items()
        if seconds >= needed_s
    }
    if len(bands) < len(BANDS):
        return bands
    total, lf, hf = sum(bands.values()), bands["lf"], bands["hf"]
    return {
        **bands,
        **{f"{name}_pct": 100 * value / total for name, value in bands.items()},
        "tp": total,
        "lf_nu": 100 * lf / (lf + hf),
        "hf_nu": 100 * hf / (lf + hf),
        "lf_hf": lf / hf,
        "hf_lf": hf / lf,
    }


def _spline(x: Series, y: Series, at: Series) -> Series:
    """A natural cubic spline. Straight lines would lose a third of the HF power."""
    width = np.diff(x)
    slope = np.diff(y) / width
    diagonal, target = 2 * (width[:-1] + width[1:]), 6 * np.diff(slope)
    for row in range(1, len(diagonal)):
        factor = width[row] / diagonal[row - 1]
        diagonal[row] -= factor * width[row]
        target[row] -= factor * target[row - 1]
    bend = np.zeros(len(x))
    for row in reversed(range(len(diagonal))):
        bend[row + 1] = (target[row] - width[row + 1] * bend[row + 2]) / diagonal[row]
    piece = np.clip(x.searchsorted(at, "right") - 1, 0, len(width) - 1)
    past, span = at - x[piece], width[piece]
    curve = bend[piece] * (2 * span - past) + bend[piece + 1] * (span + past)
    return y[piece] + past * (slope[piece] - (span - past) * curve / (6 * span))


def _sample_entropy(nn: Series) -> float:
    """Richman and Moorman (2000), with m = 2 and r = 0.2 SD."""
    tolerance = 0.2 * nn.std(ddof=1)
    pairs = triples = 0
    for lag in range(1, len(nn) - 2):
        close = np.abs(nn[lag:] - nn[:-lag]) <= tolerance
        two = close[:-2] & close[1:-1]
        pairs += int(np.count_nonzero(two))
        triples += int(np.count_nonzero(two & close[2:]))
    return math.log(pairs / triples) if triples else math.nan


def _higuchi(nn: Series) -> float:
    """Higuchi's fractal dimension (1988): how the curve's length falls with the step."""
    steps = np.arange(1, HIGUCHI_K_MAX + 1)
    lengths = [
        np.mean([np.abs(np.diff(nn[first::step])).mean() for first in range(step)]) / step**2
        for step in steps
    ]
    slope = np.cov(np.log(steps), np.log(lengths))
    return float(-slope[0, 1] / slope[0, 0])
