"""A sliding window of recent samples, and the smoothing that the slow signals share."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from edge.signals.frames import Trace
from sensors.blocks import Samples

Floats = NDArray[np.float64]

MOST_LOST = 0.6  # of a second


@cache
def bell(sigma: float) -> Floats:
    """A Gaussian smoothing kernel, `sigma` samples wide. It never rings, so it adds no peaks."""
    half = round(3 * sigma)
    kernel = np.exp(-0.5 * (np.arange(-half, half + 1) / sigma) ** 2)
    return kernel / kernel.sum()


def median(values: Floats | list[float]) -> float:
    """For a handful of values, ten times quicker than numpy's."""
    ordered = sorted(values if isinstance(values, list) else values.tolist())
    return (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def trouble(trace: Trace) -> str | None:
    """Why this second cannot be used, as a key of REASONS. A few lost samples are no reason."""
    if trace.fault:
        return "starting" if trace.fault == "adjusting" else trace.fault
    if trace.complete or np.isnan(trace.samples).mean() <= MOST_LOST:
        return None
    return "no_signal"


def across_losses(samples: Samples) -> Floats:
    """With straight lines across the samples that were lost."""
    known = np.flatnonzero(np.isfinite(samples))
    return np.interp(np.arange(len(samples)), known, samples[known])


def bridged(trace: Trace) -> Floats:
    """The samples of a usable second, with none lost."""
    return trace.samples.astype(np.float64) if trace.complete else across_losses(trace.samples)


class SmoothedWindow:
    """The last `size` smoothed samples, the newest `delay` samples old. NaN is lost or unseen."""

    def __init__(self, size: int, sigma: float) -> None:
        self._kernel = bell(sigma)
        self._tail = np.full(len(self._kernel) - 1, np.nan)
        self.values = np.full(size, np.nan)
        self.delay = len(self._kernel) // 2

    def push(self, samples: Floats) -> None:
        count = len(samples)
        joined = np.concatenate((self._tail, samples))
        self._tail = joined[count:]
        self.values[:-count] = self.values[count:]
        self.values[-count:] = np.convolve(joined, self._kernel, "valid")

    def clear(self) -> None:
        self.values.fill(np.nan)
        self._tail.fill(np.nan)
