"""MPU-6050 and its clones: acceleration at ±16 g, 100 samples a second from a FIFO."""

import struct

from sensors.board import AbsentError, I2cDevice
from sensors.clock import ChipClock
from sensors.driver import FifoDriver, Steps
from sensors.errors import SensorsError

DIVIDER, FILTER, RANGE, CLONE_FILTER, FIFO_SOURCES = 0x19, 0x1A, 0x1C, 0x1D, 0x23
CONTROL, POWER, COUNT, DATA, WHO_AM_I = 0x6A, 0x6B, 0x72, 0x74, 0x75
RESET, GYRO_CLOCK = 0x80, 0x01
FIFO_ON, FIFO_RESET, ACCELEROMETER = 0x40, 0x04, 0x08
FILTER_44_HZ, RANGE_16_G = 0x03, 0x18
MPU6050_ID, CLONE_IDS = 0x68, (0x70, 0x72, 0x98)

RATE = 100
G_PER_COUNT = 1 / 2048
# The smallest FIFO among the clones. A full one has dropped bytes, and with them its framing.
FULL_SAMPLES = 83
MOST_USELESS_POLLS = 4


class Mpu6050(FifoDriver):
    channels = ("ax", "ay", "az")
    unit = "g"

    def run(self) -> Steps[None]:
        chip = yield from self._start()
        times, useless_polls = ChipClock(RATE), 0
        for due in self.polls():
            yield due
            asked = self.now()
            count = int.from_bytes(chip.read(COUNT, 2)) // self.SAMPLE_BYTES
            sure = self.now() - asked < self.SLOW_COUNT_S
            data = self.drain(chip, DATA, count) if 0 < count < FULL_SAMPLES else b""
            useless_polls = 0 if data else useless_polls + 1
            if useless_polls >= MOST_USELESS_POLLS:
                raise SensorsError(self.LOST_SETTINGS)
            # It may also have filled after it was counted. Bytes out of frame look like a fall.
            if count + (self.now() - asked) * RATE >= FULL_SAMPLES:
                _restart_fifo(chip)
                times.lose_track()
            elif data and (sure or times.tracking):
                self.refuse_if_reset(chip, RANGE, RANGE_16_G)
                g = [word * G_PER_COUNT for word in struct.unpack(f">{3 * count}h", data)]
                start, rate = times.place(count, asked if sure else None)
                self.emit(start, rate, g[0::3], g[1::3], g[2::3])

    def _start(self) -> Steps[I2cDevice]:
        chip = I2cDevice(self.board, self.settings.mpu6050_address)
        (identity,) = chip.read(WHO_AM_I)
        if identity != MPU6050_ID and identity not in CLONE_IDS:
            raise AbsentError(
                f"the chip at {chip.address:#04x} answers {identity:#04x}, so is no working "
                "MPU-6050: check its wiring, or set mpu6050_address if a clock board sits there"
            )
        for power in (RESET, GYRO_CLOCK):
            chip.write(POWER, power)
            yield self.now() + 0.1
        chip.write(FILTER, FILTER_44_HZ)
        if identity in CLONE_IDS:
            chip.write(CLONE_FILTER, FILTER_44_HZ)
        chip.write(DIVIDER, 1000 // RATE - 1)
        chip.write(RANGE, RANGE_16_G)
        chip.write(FIFO_SOURCES, ACCELEROMETER)
        _restart_fifo(chip)
        if chip.read(RANGE)[0] != RANGE_16_G:
            raise SensorsError("the chip did not take its range: check its power")
        return chip


def _restart_fifo(chip: I2cDevice) -> None:
    for control in (0, FIFO_RESET, FIFO_ON):
        chip.write(CONTROL, control)


DRIVER = Mpu6050
