"""An open recording, whatever its format, and how it is cut into ticks."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Self

from sensors.blocks import Block, Channel, SensorState, Tick
from sensors.errors import SensorsError
from sensors.recordings.channels import Pick, Signal, assumptions

MAX_DAYS = 31
# Each second of a gap costs time and a row, so a few stray stamps must not make weeks of them.
FREE_GAPS_S = 86400
MAX_GAPS_PER_SAMPLED = 100
CHUNK_SAMPLES = 1 << 17  # of one signal, read at a time


@dataclass
class Recording:
    """Times count from the first sample."""

    signals: Sequence[Signal]
    picks: dict[Channel, Pick]
    duration: float
    sampled_s: float  # the duration less its gaps
    chunks: Callable[[], Iterator[Tick]]  # reads the file from its start, in long ticks
    notes: list[str] = field(default_factory=list)  # what the reader assumed or skipped
    simulated: bool = False
    cleanup: ExitStack = field(default_factory=ExitStack)

    def __post_init__(self) -> None:
        if not self.duration > 0:
            raise SensorsError("it holds no samples")
        if self.duration > MAX_DAYS * 86400:
            raise SensorsError(
                f"it spans {self.duration / 86400:.4g} days, and the limit is {MAX_DAYS}. "
                "Check its times, or split it"
            )
        if self.duration - self.sampled_s > max(FREE_GAPS_S, MAX_GAPS_PER_SAMPLED * self.sampled_s):
            raise SensorsError(
                f"it spans {self.duration / 86400:.3g} days but holds only {self.sampled_s:.0f} s "
                "of samples. Check its times, or split it at the gaps"
            )
        self.notes += assumptions(self.signals, self.picks)

    @property
    def channels(self) -> dict[Channel, str]:
        """What each channel is called in the file."""
        return {
            channel: self.signals[pick.index].name or f"signal {pick.index + 1}"
            for channel, pick in self.picks.items()
        }

    def ticks(self, seconds: float = 0.25) -> Iterator[Tick]:
        """The whole recording, `seconds` at a time. Ticks go on through gaps."""
        sensors = {"recording": SensorState(tuple(self.picks))}
        queues = {channel: _Queue() for channel in self.picks}
        chunks, read_until = self.chunks(), 0.0
        count = max(1, math.ceil(self.duration / seconds - 1e-9))
        for number in range(1, count + 1):
            time = self.duration if number == count else number * seconds
            until = math.inf if number == count else time
            while read_until < until and (chunk := next(chunks, None)):
                read_until = chunk.time
                for block in chunk.blocks:
                    queues[block.channel].blocks.append(block)
            blocks = tuple(block for queue in queues.values() for block in queue.take(until))
            yield Tick(time, blocks, sensors)

    def close(self) -> None:
        """Removes any temporary files."""
        self.cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Queue:
    """One channel's blocks that are read and not yet delivered."""

    def __init__(self) -> None:
        self.blocks: deque[Block] = deque()
        self._sent = 0  # samples of the first block

    def take(self, until: float) -> Iterator[Block]:
        while self.blocks:
            block = self.blocks[0]
            stop = samples_before(block, until)
            if stop > self._sent:
                yield part_of(block, self._sent, stop)
                self._sent = stop
            if stop < len(block.samples):
                return
            self.blocks.popleft()
            self._sent = 0


def samples_before(block: Block, time: float) -> int:
    position = (time - block.start) * block.rate - 1e-6
    return math.ceil(min(max(position, 0), len(block.samples)))


def part_of(block: Block, first: int, stop: int) -> Block:
    return replace(block, start=block.start + first / block.rate, samples=block.samples[first:stop])


def unused_rate(given: float | None, own: float) -> list[str]:
    """A note if `--rate` disagrees with the rate that the file itself gives."""
    if given is None or math.isclose(given, own, rel_tol=0.02):
        return []
    return [f"--rate {given:g} was not used: the file gives {own:.4g} samples a second."]
