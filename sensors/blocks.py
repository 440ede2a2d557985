"""What every source of samples yields, be it chips, fake chips or a recording."""

from dataclasses import dataclass, field
from typing import Literal, Protocol, get_args

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]

Channel = Literal["ecg", "pleth", "red", "ir", "breath", "cuff", "ax", "ay", "az", "temperature"]
CHANNELS: tuple[Channel, ...] = get_args(Channel)

# Drivers give ECG in mV, red and ir in counts, breath in Pa (exhaling is positive), cuff in mmHg
# above the air, motion in g and temperature in °C. "" is a recording's unknown scale.
Unit = Literal["mV", "counts", "Pa", "mmHg", "g", "°C", ""]

Fault = Literal[
    "leads_off",  # an electrode is off, or was a moment ago
    "probe_off",  # no finger on the oximeter
    "saturated",  # ambient light or a signal beyond the converter's range
    "adjusting",  # the driver changed a gain or LED current, so the level steps
    "sensor_fault",
]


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
