"""A sliding window of recent samples, and the smoothing that the slow signals share."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from edge.signals.frames import Trace

Floats = NDArray[np.float64]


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
    """Why this second cannot be used whole, as a key of REASONS."""
    if trace.fault:
        return "starting" if trace.fault == "adjusting" else trace.fault
    return None if trace.complete else "no_signal"


class Window:
    """The newest `size` samples, oldest first. NaN stands for what is lost or not yet seen."""

    def __init__(self, size: int) -> None:
        self.values = np.full(size, np.nan)

    def push(self, samples: NDArray[np.floating]) -> None:
        self.values[: -len(samples)] = self.values[len(samples) :]
        self.values[-len(samples) :] = samples

    def clear(self) -> None:
        self.values.fill(np.nan)


class SmoothedWindow(Window):
    """A window of smoothed samples, whose newest is `delay` samples old."""

    def __init__(self, size: int, sigma: float) -> None:
        super().__init__(size)
        self._kernel = bell(sigma)
        self._tail = np.full(len(self._kernel) - 1, np.nan)
        self.delay = len(self._kernel) // 2

    def push(self, samples: NDArray[np.floating]) -> None:
        joined = np.concatenate((self._tail, samples))
        self._tail = joined[len(samples) :]
        super().push(np.convolve(joined, self._kernel, "valid"))

    def clear(self) -> None:
        super().clear()
        self._tail.fill(np.nan)
