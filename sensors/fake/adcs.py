"""Fake converters: the MCP3008 and MCP3208 bit by bit on SPI, and the ADS1115's registers."""

from functools import cache

from sensors.adc import SUPPLY_V
from sensors.fake.world import BREATH_VOLTS, ECG_VOLTS, FLOATING_VOLTS, World

FASTEST_SPI_HZ = 3_600_000
FRAME_BITS = 24


def _rows(world: World) -> list[int]:
    """The signal on each input."""
    rows = [FLOATING_VOLTS] * 8
    fitted = world.settings.fitted or ()
    if "ad8232" in fitted:
        rows[world.settings.ecg_channel] = ECG_VOLTS
    if "mpxv5004dp" in fitted:
        rows[world.settings.breath_channel] = BREATH_VOLTS
    return rows


@cache
def _request(first: int, second: int) -> tuple[int, int]:
    """The channel that a frame asks for, and how many of its bits come after the null bit."""
    sent = first << 16 | second << 8
    start = sent.bit_length() - 1
    return sent >> start - 4 & 7, start - 6


class FakeMcp3x08:
    """As spidev presents it, just after opening."""

    def __init__(self, world: World, bits: int) -> None:
        self.max_speed_hz, self.mode = 125_000_000, 0
        self._world, self._bits, self._rows = world, bits, _rows(world)
        self._top, self._per_volt = (1 << bits) - 1, (1 << bits) / SUPPLY_V

    def xfer2(self, frame: list[int]) -> list[int]:
        world = self._world
        now = world.now()
        state = world.state(now)
        if "adc" in state.unplugged:
            frame[:] = [0xFF * state.absent_adc_reads_ones] * len(frame)
            return frame
        channel, room = _request(frame[0], frame[1])
        code = int(world.sample(self._rows[channel], now) * self._per_volt)
        code = self._top if code > self._top else code if code > 0 else 0
        if self.max_speed_hz > FASTEST_SPI_HZ or self.mode:
            code = code * 397 & self._top
        # The line floats until the null bit. The result is cut off if the frame ends first.
        reply = -2 << room | code << room >> self._bits
        frame[:] = reply >> 16 & 0xFF, reply >> 8 & 0xFF, reply & 0xFF
        return frame

    def close(self) -> None:
        """There is no file behind it."""


class FakeAds1115:
    name = "adc"
    RATES = (8, 16, 32, 64, 128, 250, 475, 860)
    RANGES_V = (6.144, 4.096, 2.048, 1.024, 0.512, 0.256, 0.256, 0.256)

    def __init__(self, world: World) -> None:
        self._world, self._rows = world, _rows(world)
        self.power_up()

    def power_up(self) -> None:
        self._pointer, self._registers = 0, [0, 0x0583, 0x8000, 0x7FFF]
        self._started: float | None = None

    def transfer(self, write: bytes, read: int) -> bytes:
        self._convert()
        if write:
            self._pointer = write[0] & 3
        if len(write) == 3 and self._pointer:
            word = int.from_bytes(write[1:])
            self._registers[self._pointer] = word & 0x7FFF if self._pointer == 1 else word
            if self._pointer == 1 and (word & 0x8000 or not word & 0x100):
                self._started = self._world.now()
        word = self._registers[self._pointer]
        if self._pointer == 1 and self._started is None:
            word |= 0x8000
        return word.to_bytes(2)[:read]

    def _convert(self) -> None:
        """Until a conversion ends, the result stays the last one's, whatever its channel."""
        if self._started is None:
            return
        config = self._registers[1]
        period = 1 / self.RATES[config >> 5 & 7] / (1 + self._world.state().ads1115_clock)
        finished = int((self._world.now() - self._started) / period)
        if finished:
            single = config & 0x100
            began = self._started if single else self._started + (finished - 1) * period
            volts = self._world.sample(self._rows[config >> 12 & 3], began)
            code = min(round(volts / self.RANGES_V[config >> 9 & 7] * 32768), 32767)
            self._registers[0] = code & 0xFFFF
            self._started = None if single else began + period
