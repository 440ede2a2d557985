"""From a column of time stamps to the true rate and the true gaps.

Stamps are rarely exact. They are rounded (0.01 s at 125 Hz), repeated, or given in bursts as a
serial port delivers the samples. So a gap is only a step after which the stamps stay late, and
between gaps the time of a sample comes from stamps averaged over many times their scatter.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sensors.errors import SensorsError
from sensors.recordings.recording import CHUNK_SAMPLES

Stamps = NDArray[np.float64]
ReadStamps = Callable[[int, int], Stamps]  # seconds, of the rows from the first to the stop

MIN_GAP_S = 0.02  # a shorter slip is uneven sampling
SHORTEST_PERIOD_S = 0.0005
GAP_PROOF_S = 2.0  # how long the stamps must stay late
MAX_DISORDER_S = 1.0
MIN_WINDOW_S = 2.0
WINDOW_SCATTERS = 200


@dataclass(frozen=True, slots=True)
class Stretch:
    """Rows that are evenly spaced in time."""

    first: int
    stop: int
    start: float
    rate: float

    @property
    def end(self) -> float:
        return self.start + (self.stop - self.first) / self.rate


def usual_period(stamps: Stamps) -> float:
    """The time from one sample to the next, whatever the gaps and rounding."""
    lag = min(2048, max(1, len(stamps) // 4))
    if len(stamps) <= lag:
        raise SensorsError("it has too few samples to tell their rate")
    slope = float(np.median(stamps[lag:] - stamps[:-lag])) / lag
    if slope < 0:
        raise SensorsError("its times run backwards. Sort the rows from oldest to newest")
    if not 0 < slope < np.inf:
        raise SensorsError(
            "its time column hardly changes, so it gives no rate. "
            "Use --channel time=none with --rate HZ"
        )
    # Many gaps lengthen the slope. Regular stamps then show the period in their steps.
    steps = np.diff(stamps)
    step = float(np.median(steps))
    regular = np.mean(np.abs(steps - step) < step / 4)
    # A step far under the slope is the pace within a burst, unless long runs keep a sensor's rate.
    long_runs = regular > 0.99 and step >= SHORTEST_PERIOD_S
    return step if step < slope and (long_runs or (regular > 0.97 and step > slope / 2)) else slope


def stretches(read: ReadStamps, rows: int, rate: float | None) -> Iterator[Stretch]:
    """Every row's time, counted from the first. `rate` serves where the stamps are too few."""
    period = usual_period(read(0, min(rows, CHUNK_SAMPLES)))
    trusted = rate is not None and abs(rate * period - 1) < 0.1
    period = 1 / rate if rate and trusted else period
    origin, reached = None, 0.0
    for first, stop in pairwise([0, *_gaps(read, rows, period), rows]):
        if stop - first < 2:  # a stray stamp, such as a capture's half-written first line
            continue
        edges, times = _fit(read, first, stop, period, trusted)
        origin = times[0] if origin is None else origin
        times = times - origin + max(0.0, reached - (times[0] - origin))
        for (begin, end), (start, reached) in zip(
            pairwise(edges.tolist()), pairwise(times.tolist()), strict=True
        ):
            if reached <= start:
                raise SensorsError(
                    f"its time column stands still near data row {begin + 1}. "
                    "Use --channel time=none with --rate HZ"
                )
            yield Stretch(begin, end, start, (end - begin) / (reached - start))


def _gaps(read: ReadStamps, rows: int, period: float) -> Iterator[int]:
    """Each row that follows a gap."""
    reach = int(np.clip(GAP_PROOF_S / period, 3, CHUNK_SAMPLES))
    least = max(MIN_GAP_S, period / 2)
    for first in range(0, rows, CHUNK_SAMPLES):
        base = max(0, first - reach)
        stamps = read(base, min(rows, first + CHUNK_SAMPLES + reach))
        lateness = stamps - stamps[0] - period * np.arange(len(stamps))
        steps = np.diff(lateness)
        if steps.min(initial=0) + period < -MAX_DISORDER_S:
            row = int(steps.argmin())
            raise SensorsError(
                f"its time goes back by {stamps[row] - stamps[row + 1]:.6g} s at data row "
                f"{base + row + 2}. Split the file there, or use --channel time=none with --rate HZ"
            )
        for row in (np.flatnonzero(steps > least) + 1).tolist():
            if first <= base + row < first + CHUNK_SAMPLES:
                before, after = lateness[max(0, row - reach) : row], lateness[row : row + reach]
                if after.min() - before.max() > least:
                    yield base + row


def _fit(
    read: ReadStamps, first: int, stop: int, period: float, trusted: bool
) -> tuple[NDArray[np.int64], Stamps]:
    """Rows between `first` and `stop`, both included, and their times."""
    scatter = np.diff(read(first, min(stop, first + CHUNK_SAMPLES))).max()
    window = np.clip(max(MIN_WINDOW_S, WINDOW_SCATTERS * scatter) / period, 2, CHUNK_SAMPLES)
    count = int((stop - first) // window)
    if count < 2:
        # One line will do: its slope is measured if the stamps are many times their scatter.
        count = 2 if not trusted and (stop - first) * period > 4 * scatter else 1
    bounds = np.linspace(first, stop, count + 1).astype(np.int64)
    centres = (bounds[:-1] + bounds[1:] - 1) / 2
    zero = read(first, first + 1)[0]
    means = np.array([(read(a, b) - zero).mean() for a, b in pairwise(bounds.tolist())])
    slopes = np.diff(means) / np.diff(centres) if count > 1 else np.array([period])
    edges = np.unique([first, *centres[1:-1].astype(np.int64), stop])
    nearest = np.clip(centres.searchsorted(edges) - 1, 0, len(slopes) - 1)
    times = means[nearest] + slopes[nearest] * (edges - centres[nearest])
    ends = [0, -1]
    if np.abs(times - np.interp(edges, edges[ends], times[ends])).max() < period / 10:
        edges, times = edges[ends], times[ends]  # a steady clock is one stretch
    return edges, zero + times
