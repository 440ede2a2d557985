"""BMP180: a barometer, sealed into the cuff's air line."""

import math
import struct
from typing import NamedTuple

from sensors.board import AbsentError, I2cDevice
from sensors.cuff import PA_PER_MMHG, CuffDriver
from sensors.driver import Steps
from sensors.errors import SensorsError

ADDRESS = 0x77
CALIBRATION, CHIP_ID, RESET, CONTROL = 0xAA, 0xD0, 0xE0, 0xF4
BMP180_ID, LOOKALIKES = 0x55, {0x58: "BMP280", 0x60: "BME280"}
RESET_WORD, BUSY = 0xB6, 0x20
AFTER_RESET = bytes.fromhex("0000800000")  # from CONTROL to the end of the result
OVERSAMPLING = 2  # the most that fits 50 readings a second
TEMPERATURE, TEMPERATURE_S = 0x2E, 0.0046
PRESSURE, PRESSURE_S = 0x34 | OVERSAMPLING << 6, 0.0136
TEMPERATURE_EVERY_S = 2.0
LOWEST_PA, HIGHEST_PA = 30_000, 160_000  # the air anywhere, plus the fullest cuff


class Calibration(NamedTuple):
    """The chip's constants and the datasheet's arithmetic, in the datasheet's names."""

    ac1: int
    ac2: int
    ac3: int
    ac4: int
    ac5: int
    ac6: int
    b1: int
    b2: int
    mb: int
    mc: int
    md: int

    def b5(self, raw_temperature: int) -> int:
        """The temperature in 160ths of a degree."""
        a = (raw_temperature - self.ac6) * self.ac5 >> 15
        return a + (self.mc << 11) // (a + self.md)

    def pascals(self, b5: int, raw_pressure: int, oversampling: int) -> int:
        b6 = b5 - 4000
        square = b6 * b6 >> 12
        offset = 4 * self.ac1 + (self.b2 * square >> 11) + (self.ac2 * b6 >> 11)
        b3 = ((offset << oversampling) + 2) >> 2
        gain = ((self.ac3 * b6 >> 13) + (self.b1 * square >> 16) + 2) >> 2
        b4 = self.ac4 * (gain + 32768) >> 15
        b7 = (raw_pressure - b3) * (50000 >> oversampling)
        q = 2 * b7 // b4 if b7 < 1 << 31 else b7 // b4 * 2
        return q + ((((q >> 8) ** 2 * 3038 >> 16) + (-7357 * q >> 16) + 3791) >> 4)


CALIBRATION_WORDS = struct.Struct(">3h3H5h")


class Bmp180(CuffDriver):
    def start(self) -> Steps[None]:
        self._chip = I2cDevice(self.board, ADDRESS)
        (identity,) = self._chip.read(CHIP_ID)
        if identity in LOOKALIKES:
            raise SensorsError(
                f"this is a {LOOKALIKES[identity]}, which has other registers: fit a BMP180"
            )
        if identity != BMP180_ID:
            raise AbsentError(
                f"the chip at {ADDRESS:#04x} answers {identity:#04x}, so is no BMP180"
            )
        self._chip.write(RESET, RESET_WORD)
        yield self.now() + 0.01
        words = self._chip.read(CALIBRATION, CALIBRATION_WORDS.size)
        if {0, 0xFFFF} & set(struct.unpack(">11H", words)):
            raise SensorsError("its calibration reads as blank: check the wiring")
        self._calibration = Calibration(*CALIBRATION_WORDS.unpack(words))
        self._raw_temperature: int | None = None
        self._temperature_due = -math.inf

    def measure(self, inflated: bool) -> Steps[float]:
        # A step of 0.1 °C would look like a pulse, so the temperature is held through a reading.
        if not inflated and self.now() >= self._temperature_due:
            result = yield from self._convert(TEMPERATURE, TEMPERATURE_S)
            if result is not None:
                self._raw_temperature = result >> 8
                self._temperature_due = self.now() + TEMPERATURE_EVERY_S
        result = yield from self._convert(PRESSURE, PRESSURE_S)
        if result is None or self._raw_temperature is None:
            return math.nan
        try:
            b5 = self._calibration.b5(self._raw_temperature)
            pascals = self._calibration.pascals(b5, result >> 8 - OVERSAMPLING, OVERSAMPLING)
        except ZeroDivisionError:
            pascals = 0
        if not LOWEST_PA < pascals < HIGHEST_PA:
            raise SensorsError("it gives an impossible pressure: check the wiring")
        return pascals / PA_PER_MMHG

    def _convert(self, command: int, seconds: float) -> Steps[int | None]:
        self._chip.write(CONTROL, command)
        yield self.now() + seconds
        reply = self._chip.read(CONTROL, len(AFTER_RESET))
        # While busy, or after a reset, the result is a plausible number and a wrong one.
        return None if reply[0] & BUSY or reply == AFTER_RESET else int.from_bytes(reply[2:])


DRIVER = Bmp180
