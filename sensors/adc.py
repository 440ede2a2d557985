"""The converters that read the analogue sensors. Every sample is one conversion, started on time.

So no converter's own clock reaches the time base, and no sample can be another channel's.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from sensors.board import Board, I2cDevice, Spi
from sensors.errors import SensorsError
from sensors.settings import SensorSettings

SUPPLY_V = 3.3
SPI_HZ = 1_000_000  # spidev's default of 125 MHz gives garbage
MISSED = -1  # stands for a conversion that was not made in its slot

ADS_RESULT, ADS_CONFIG = 0, 1
ADS_SINGLE_SHOT = 0xC3E3  # start AIN0 against ground, ±4.096 V, 860 a second, no alert
ADS_IDLE = 0x8000
ADS_CONVERSION_S = 1.12 / 860  # its clock may be 10% slow
ADS_FULL_SCALE_V = 4.096


class AdcInput(NamedTuple):
    convert: Callable[[], int]  # the least that can be done in a slot
    volts: Callable[[list[int]], list[float]]  # of many conversions; NaN for MISSED


@contextmanager
def open_adc(board: Board, settings: SensorSettings, channel: int) -> Iterator[AdcInput]:
    if settings.adc == "ads1115":
        yield _ads1115(board, settings.ads1115_address, channel)
        return
    spi = board.open_spi()
    try:
        spi.mode, spi.max_speed_hz = 0, SPI_HZ
        yield _mcp3x08(spi, settings.adc, channel)
    finally:
        spi.close()


def _mcp3x08(spi: Spi, model: str, channel: int) -> AdcInput:
    if model == "mcp3008":
        codes, first, second = 1 << 10, 0x01, 0x80 | channel << 4
    else:
        codes, first, second = 1 << 12, 0x06 | channel >> 2, (channel & 3) << 6
    transfer, mask, step = spi.xfer2, 2 * codes - 1, SUPPLY_V / codes

    def convert() -> int:
        _, high, low = transfer([first, second, 0])  # a new list: spidev overwrites it
        return high << 8 | low

    def volts(replies: list[int]) -> list[float]:
        # The bit above the result is always 0, and those above it float.
        results = [math.nan if reply == MISSED else reply & mask for reply in replies]
        if max(0, *results) >= codes:  # from 0, since NaN never compares as greater
            raise SensorsError(
                f"the {model.upper()} does not answer: check DOUT (pin 21), DIN (19), CLK (23), "
                "CS (24) and the adc setting"
            )
        return [code * step for code in results]

    return AdcInput(convert, volts)


def _ads1115(board: Board, address: int, channel: int) -> AdcInput:
    chip, clock = I2cDevice(board, address), board.clock
    config = ADS_SINGLE_SHOT | channel << 12
    start = bytes((ADS_CONFIG, *config.to_bytes(2)))

    def convert() -> int:
        chip.transfer(start)
        clock.wait_until(clock.now() + ADS_CONVERSION_S)
        state = int.from_bytes(chip.read(ADS_CONFIG, 2))
        if state | ADS_IDLE != config:
            raise SensorsError(
                f"the ADS1115 at {address:#04x} did not keep its settings: check its power, and "
                "that nothing else uses it"
            )
        if not state & ADS_IDLE:
            return MISSED  # the result is still the last conversion's
        return max(0, int.from_bytes(chip.read(ADS_RESULT, 2), signed=True))

    def volts(replies: list[int]) -> list[float]:
        return [math.nan if code == MISSED else code * ADS_FULL_SCALE_V / 32768 for code in replies]

    return AdcInput(convert, volts)
