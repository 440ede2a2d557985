"""What a sensor's driver is, and the two ways of reading one: at slots, or from its FIFO."""

import math
from abc import ABC, abstractmethod
from array import array
from collections import deque
from collections.abc import Generator, Iterable, Mapping
from typing import ClassVar, Literal, TypeVar

from sensors.board import Board, I2cDevice
from sensors.channels import Channel, Fault, Unit
from sensors.clock import TICK_S, next_window
from sensors.errors import SensorsError
from sensors.packets import RawBlock
from sensors.settings import SensorSettings

Result = TypeVar("Result")
# A driver never sleeps. It yields the time at which to go on, so that others can use its thread.
Steps = Generator[float, None, Result]


class Driver(ABC):
    channels: ClassVar[tuple[Channel, ...]]
    unit: ClassVar[Unit]
    # Each lane is a thread, so a slow bus holds up no other.
    lane: ClassVar[Literal["adc", "i2c", "w1"]] = "i2c"

    def __init__(self, board: Board, settings: SensorSettings, stored: Mapping[str, object]):
        self.board, self.settings, self.stored = board, settings, stored
        self.now = board.clock.now
        self.blocks: deque[RawBlock] = deque()
        self.error: str | None = None

    @abstractmethod
    def run(self) -> Steps[None]:
        """Set the chip up and sample for ever. After a SensorsError it is run afresh."""

    def emit(
        self, start: float, rate: float, *rows: Iterable[float], fault: Fault | None = None
    ) -> None:
        """Deliver one row of samples for each channel."""
        self.blocks.extend(
            [
                RawBlock(channel, start, rate, array("f", row).tobytes(), self.unit, fault)
                for channel, row in zip(self.channels, rows, strict=True)
            ]
        )
        self.error = None

    def windows(self) -> Generator[float, None, None]:
        """The start of each window from now on, less those that a stall has used up."""
        window = next_window(self.now())
        while True:
            yield window * TICK_S
            window = max(window + 1, math.floor(self.now() / TICK_S))


class FifoDriver(Driver):
    """A chip that keeps its own pace, and is emptied once a window."""

    # Just after a window's last ECG slot, when the next is furthest off.
    POLL_OFFSET_S = TICK_S - 0.003
    # A count that took longer than this to read does not tell when the FIFO held it.
    SLOW_COUNT_S = 0.01
    SAMPLE_BYTES = 6
    # An ADS1115's ECG shares the bus, and cannot wait for a whole FIFO.
    SHARED_BURST_BYTES = 5 * SAMPLE_BYTES
    LOST_SETTINGS = "the chip lost its settings: check its power"

    def polls(self) -> Generator[float, None, None]:
        window = math.floor(self.now() / TICK_S)
        while True:
            yield window * TICK_S + self.POLL_OFFSET_S
            window = max(window + 1, math.floor(self.now() / TICK_S))

    def drain(self, chip: I2cDevice, register: int, samples: int) -> bytes:
        size = samples * self.SAMPLE_BYTES
        burst = self.SHARED_BURST_BYTES if self.settings.adc == "ads1115" else size
        return b"".join(chip.read(register, min(burst, size - at)) for at in range(0, size, burst))

    def refuse_if_reset(self, chip: I2cDevice, register: int, setting: int) -> None:
        """For after `drain`: if the chip lost power since its count, those bytes mean nothing."""
        if chip.read(register)[0] != setting:
            raise SensorsError(self.LOST_SETTINGS)
