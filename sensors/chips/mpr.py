"""Honeywell MPR: a pressure sensor made for cuffs."""

import math
from typing import NamedTuple

from sensors.board import I2cDevice
from sensors.cuff import CuffDriver
from sensors.driver import Steps
from sensors.errors import SensorsError

ADDRESS = 0x18
MEASURE, MEASURE_S = b"\xaa\x00\x00", 0.007
GOOD, BUSY, MEMORY_FAULT, SATURATED = 0x40, 0x20, 0x04, 0x01


class Variant(NamedTuple):
    zero_count: int
    full_count: int
    full_mmhg: float
    possible_mmhg: tuple[float, float]


VARIANTS = {
    "0300YG": Variant(419_430, 3_774_874, 300.0, (-20, 375)),
    "0025PA": Variant(1_677_722, 15_099_494, 1292.87, (375, 1200)),  # absolute, 25 psi
}


class Mpr(CuffDriver):
    def start(self) -> Steps[None]:
        self._chip = I2cDevice(self.board, ADDRESS)
        yield self.now() + MEASURE_S

    def measure(self, inflated: bool) -> Steps[float]:
        self._chip.transfer(MEASURE)
        yield self.now() + MEASURE_S
        reply = self._chip.transfer(b"", 4)
        status = reply[0]
        if status & ~(BUSY | SATURATED) != GOOD:
            cause = "its memory is faulty" if status == GOOD | MEMORY_FAULT else "check the wiring"
            raise SensorsError(f"its status is {status:#04x}: {cause}")
        if status != GOOD:
            return math.nan
        zero, full, full_mmhg, (lowest, highest) = VARIANTS[self.settings.mpr_variant]
        mmhg = (int.from_bytes(reply[1:]) - zero) * full_mmhg / (full - zero)
        if not lowest < mmhg < highest:
            raise SensorsError(
                f"its reading is impossible for a {self.settings.mpr_variant}: check mpr_variant"
            )
        return mmhg


DRIVER = Mpr
