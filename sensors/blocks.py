"""What every source of samples yields, be it chips, fake chips or a recording."""

from dataclasses import dataclass, field
from typing import Protocol, get_args

import numpy as np
from numpy.typing import NDArray

from sensors.channels import Channel, Fault, Unit

Samples = NDArray[np.float32]

CHANNELS: tuple[Channel, ...] = get_args(Channel)


@dataclass(frozen=True, slots=True)
class Block:
    """A run of samples from one channel. Lost samples are NaN, or time between two blocks."""

    channel: Channel
    start: float  # the first sample's time, in seconds on the source's monotonic clock
    rate: float  # as measured, not as configured
    samples: Samples
    unit: Unit = ""
    fault: Fault | None = None  # holds for every sample

    @property
    def end(self) -> float:
        """When the next block starts if nothing is lost."""
        return self.start + len(self.samples) / self.rate


@dataclass(frozen=True, slots=True)
class SensorState:
    """How one configured sensor is doing."""

    channels: tuple[Channel, ...]
    error: str | None = None  # the cause, while it is failing
    lost_samples: int = 0  # since the source started


@dataclass(frozen=True, slots=True)
class Tick:
    """New blocks, with the promise that every sample from before `time` is now delivered."""

    time: float
    blocks: tuple[Block, ...] = ()
    sensors: dict[str, SensorState] = field(default_factory=dict)  # by chip name


class Source(Protocol):
    """A stream of ticks: about four for each second of signal, even with no sensor."""

    def read(self, timeout: float) -> Tick | None:
        """The next tick, or None after `timeout` real seconds. EOFError at the end."""

    def stop(self) -> None:
        """Stop sampling. `read` then yields what was already sampled, and ends."""

    def close(self) -> None: ...
