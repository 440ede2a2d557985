"""Fake pressure sensors for the cuff. Read too early, each gives its last result."""

from functools import lru_cache

from sensors.chips.bmp180 import CALIBRATION_WORDS, Calibration
from sensors.chips.mpr import VARIANTS
from sensors.cuff import PA_PER_MMHG
from sensors.fake.world import CUFF_MMHG, World

DATASHEET = Calibration(408, -72, -14383, 32741, 32757, 23153, 6190, 4, -32768, -8711, 2868)
CONVERSION_S = {0x2E: 0.0045, 0x34: 0.0045, 0x74: 0.0075, 0xB4: 0.0135, 0xF4: 0.0255}
RATED_PA = 110_000


@lru_cache(maxsize=4)
def raw_temperature(celsius: float) -> int:
    raw = 28000
    for _ in range(8):
        raw += round((celsius * 160 - DATASHEET.b5(raw)) / 1.25)
    return raw


def _raw_pressure(pascals: float, celsius: float, oversampling: int) -> int:
    """Inverts the datasheet's arithmetic, which is close to a straight line."""
    b5, per_pascal = DATASHEET.b5(raw_temperature(celsius)), (1 << oversampling) / 2.99
    raw = round(pascals * per_pascal)
    for _ in range(2):
        raw += round((pascals - DATASHEET.pascals(b5, raw, oversampling)) * per_pascal)
    return raw


class FakeBmp180:
    name = "bmp180"

    def __init__(self, world: World) -> None:
        self._world = world
        self.power_up()

    def power_up(self) -> None:
        self.registers = bytearray(256)
        self.registers[0xAA:0xC0] = CALIBRATION_WORDS.pack(*DATASHEET)
        self.registers[0xF6] = 0x80
        self._started = 0.0

    def transfer(self, write: bytes, read: int) -> bytes:
        world, command = self._world, self.registers[0xF4]
        state = world.state()
        if command & 0x20 and world.now() - self._started >= CONVERSION_S[command]:
            if command == 0x2E:
                result = raw_temperature(state.room_temperature) << 8
            else:
                cuff = world.sample(CUFF_MMHG, self._started) * PA_PER_MMHG
                pascals = state.air_pressure * 100 + cuff
                pascals = min(pascals, RATED_PA) if state.bmp180_saturates else pascals
                oversampling = command >> 6
                raw = _raw_pressure(pascals, state.room_temperature, oversampling)
                result = raw << 8 - oversampling
            self.registers[0xF4:0xF9] = bytes((command & ~0x20, 0)) + result.to_bytes(3)
        if write == b"\xe0\xb6":
            self.power_up()
        elif len(write) == 2 and write[0] == 0xF4 and write[1] in CONVERSION_S:
            self.registers[0xF4], self._started = write[1], world.now()
        self.registers[0xD0] = state.bmp180_id
        return bytes(self.registers[write[0] : write[0] + read])


class FakeMpr:
    name = "mpr"
    CONVERSION_S = 0.005

    def __init__(self, world: World) -> None:
        self._world = world
        self.variant = world.settings.mpr_variant
        self.power_up()

    def power_up(self) -> None:
        self._count = 0
        self._started: float | None = None

    def transfer(self, write: bytes, read: int) -> bytes:
        world = self._world
        state = world.state()
        if self._started is not None and world.now() - self._started >= self.CONVERSION_S:
            mmhg = world.sample(CUFF_MMHG, self._started)
            if self.variant == "0025PA":
                mmhg += state.air_pressure * 100 / PA_PER_MMHG
            zero, full, full_mmhg, _ = VARIANTS[self.variant]
            self._count, self._started = round(zero + mmhg / full_mmhg * (full - zero)), None
        if write == b"\xaa\x00\x00":
            self._started = world.now()
        status = 0x40 | 0x20 * (self._started is not None) | 0x04 * state.mpr_memory_fault
        return (bytes([status]) + self._count.to_bytes(3))[:read]
