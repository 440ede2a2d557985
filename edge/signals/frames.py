"""Blocks of any length and rate, cut into one-second frames at each channel's fixed rate.

Signal code sees only frames, so its results cannot depend on how the stream was cut.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sensors.blocks import Block, Channel, Fault, Samples, Tick, Unit

RATES: dict[Channel, int] = {
    "ecg": 250,
    "pleth": 100,
    "red": 100,
    "ir": 100,
    "breath": 25,
    "cuff": 50,
    "ax": 100,
    "ay": 100,
    "az": 100,
    "temperature": 1,
}
# Resampling reads this far past a frame's end, so a frame waits that long.
LOOKAHEAD_S = 0.2
# A thermometer reads about once a second; a frame holds its latest reading.
TEMPERATURE_HOLD_S = 5.0


@dataclass(frozen=True, slots=True)
class Trace:
    """One second of one channel."""

    samples: Samples  # RATES[channel] of them, NaN where lost
    unit: Unit = ""
    fault: Fault | None = None  # set if any part of the second had it
    complete: bool = True  # no NaN


@dataclass(frozen=True, slots=True)
class Frame:
    """The second that ends at `time`. A channel that is missing has no sensor."""

    time: int
    traces: dict[Channel, Trace]

    @property
    def start(self) -> int:
        return self.time - 1


@lru_cache(maxsize=32)
def _anti_alias(rate: int, target: int) -> NDArray[np.float64]:
    """A windowed sinc that passes what `target` samples a second can hold."""
    half = min(round(3 * rate / target), int(0.7 * LOOKAHEAD_S * rate))
    offsets = np.arange(-half, half + 1)
    kernel = np.sinc(0.8 * target / rate * offsets) * np.hamming(len(offsets))
    return kernel / kernel.sum()


def _bridged(times: NDArray[np.float64], values: Samples, longest_s: float) -> Samples:
    """With losses too short to show in a frame filled in, since the filter would widen them."""
    kept = np.isfinite(values)
    if not kept.any():
        return values
    edges = np.concatenate(([-math.inf], times[kept], [math.inf]))
    brief = np.diff(edges)[kept.cumsum()] < longest_s + 1e-6
    return np.where(brief & ~kept, np.interp(times, times[kept], values[kept]), values)


class _Stream:
    """One channel's recent samples, each with its own time."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.target = RATES[channel]
        self.offsets = np.arange(self.target) / self.target
        self.rate = float(self.target)
        self.unit: Unit = ""
        self.end = -math.inf
        self.blocks: list[Block] = []
        self.faults: list[tuple[float, float, Fault]] = []
        self.times = np.empty(0)
        self.values = np.empty(0, np.float32)

    def add(self, block: Block) -> None:
        if block.fault:
            self.faults.append((block.start, block.end, block.fault))
        if len(block.samples):
            self.blocks.append(block)
            self.rate, self.unit = block.rate, block.unit

    def _gather(self) -> None:
        times, values = [self.times], [self.values]
        for block in self.blocks:
            if self.channel != "temperature" and len(times) + len(self.times) > 1:
                missing = (block.start - self.end) * block.rate
                if missing > 0.5:
                    times.append(np.array([self.end]))
                    values.append(np.array([np.nan], np.float32))
            # Whole microseconds, so that rounding differs with no cut of the stream.
            times.append((block.start + np.arange(len(block.samples)) / block.rate).round(6))
            values.append(block.samples)
            self.end = block.end
        self.times, self.values = np.concatenate(times), np.concatenate(values)
        self.values[np.isinf(self.values)] = np.nan
        self.blocks.clear()

    def cut(self, end: int, failed: bool) -> Trace:
        if self.blocks:
            self._gather()
        start = end - 1
        samples = self._latest(end) if self.channel == "temperature" else self._resampled(start)
        complete = not math.isnan(samples.sum())
        fault: Fault | None = "sensor_fault" if failed and not complete else None
        if self.faults:
            fault = next((name for begin, _, name in self.faults if begin < end - 1e-6), fault)
            self.faults = [span for span in self.faults if span[1] > end + 1e-6]
        return Trace(samples, self.unit, fault, complete)

    def _latest(self, end: int) -> Samples:
        index = int(self.times.searchsorted(end)) - 1
        if index >= 0:
            self.times, self.values = self.times[index:], self.values[index:]
            if end - self.times[0] <= TEMPERATURE_HOLD_S + 1 / self.rate:
                return self.values[:1].copy()
        return np.full(1, np.nan, np.float32)

    def _resampled(self, start: int) -> Samples:
        first, last = self.times.searchsorted((start - LOOKAHEAD_S, start + 1 + LOOKAHEAD_S))
        times, values = self.times[first:last], self.values[first:last]
        self.times, self.values = self.times[first:], self.values[first:]
        if not len(times):
            return np.full(self.target, np.nan, np.float32)
        if self.rate > 1.2 * self.target:
            kernel = _anti_alias(round(self.rate), self.target)
            half = len(kernel) // 2
            if math.isnan(values.sum()):
                values = _bridged(times, values, 1 / self.target)
            padded = np.concatenate((values[:1].repeat(half), values, values[-1:].repeat(half)))
            values = np.convolve(padded, kernel, "valid").astype(np.float32)
        grid = (start + self.offsets).round(6)
        samples = np.interp(grid, times, values).astype(np.float32)
        # The first and last samples stand for their own period, no longer.
        known_from, known_until = times[0] - 0.5 / self.rate, times[-1] + 0.999 / self.rate
        if grid[0] < known_from or grid[-1] > known_until:
            samples[(grid < known_from) | (grid > known_until)] = np.nan
        return samples


class Framer:
    """Turns ticks into frames: one for each whole second of the source's clock."""

    def __init__(self) -> None:
        self._streams: dict[Channel, _Stream] = {}
        self._failed: set[Channel] = set()
        self._next: int | None = None
        self._now = -math.inf

    def advance(self, tick: Tick) -> Iterator[Frame]:
        for block in tick.blocks:
            self._stream(block.channel).add(block)
        self._failed.clear()
        for sensor in tick.sensors.values():
            for channel in sensor.channels:
                self._stream(channel)
                if sensor.error:
                    self._failed.add(channel)
        if self._next is None:
            self._next = math.floor(min([tick.time, *(b.start for b in tick.blocks)])) + 1
        self._now = tick.time
        return self._frames(tick.time - LOOKAHEAD_S)

    def finish(self) -> Iterator[Frame]:
        """The frames still held back. The last may be padded with NaN."""
        return self._frames(math.ceil(self._now - 1e-3)) if self._next is not None else iter(())

    def _stream(self, channel: Channel) -> _Stream:
        if channel not in self._streams:
            self._streams[channel] = _Stream(channel)
        return self._streams[channel]

    def _frames(self, until: float) -> Iterator[Frame]:
        while self._next is not None and self._next <= until:
            end, self._next = self._next, self._next + 1
            yield Frame(
                end,
                {
                    name: stream.cut(end, name in self._failed)
                    for name, stream in self._streams.items()
                },
            )


def frames_of(
    signals: Mapping[Channel, ArrayLike], rate: float, units: Mapping[Channel, Unit] | None = None
) -> Iterator[Frame]:
    """The frames of whole arrays that start at time 0 and share one rate."""
    blocks = tuple(
        Block(channel, 0.0, rate, np.asarray(samples, np.float32), (units or {}).get(channel, ""))
        for channel, samples in signals.items()
    )
    framer = Framer()
    yield from framer.advance(Tick(max(block.end for block in blocks), blocks))
    yield from framer.finish()
