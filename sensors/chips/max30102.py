"""MAX30102: red and infrared light through a finger, 100 samples a second from a FIFO."""

import struct

from sensors.board import AbsentError, I2cDevice
from sensors.channels import Fault
from sensors.clock import ChipClock
from sensors.driver import FifoDriver, Steps
from sensors.errors import SensorsError
from sensors.settings import LED_ORDER

ADDRESS = 0x57
STATUS, ENABLE, POINTERS, DATA = 0x00, 0x02, 0x04, 0x07
FIFO_CONFIG, MODE, CONFIG, CURRENTS, PART_ID = 0x08, 0x09, 0x0A, 0x0C, 0xFF
POWERED_UP, AMBIENT_OVERLOAD, RESET = 0x01, 0x20, 0x40
FIRST_LED_ONLY, BOTH_LEDS = 0x02, 0x03
AVERAGE_4, RATE_400_18_BITS = 0x40, 0x2F
MAX30102_ID, MAX30100_ID = 0x15, 0x11

RATE = 100
FIFO_SAMPLES = 32
FULL_SCALE = 0x3FFFF
SILENT_S = 1.0
VALUE = struct.Struct(">BH")  # the six bits above its 18 are not zero

USUAL_CURRENT, MOST_CURRENT = 0x24, 0xFF  # 0.2 mA a step
NO_FINGER = 8000  # counts at the usual current; a thick or dark finger gives several times this
DIM, AIM, BRIGHT = 50_000, 130_000, 240_000


class Max30102(FifoDriver):
    channels = ("red", "ir")
    unit = "counts"

    def run(self) -> Steps[None]:
        chip = yield from self._start(BOTH_LEDS)
        swapped = self.stored.get(LED_ORDER) == "swapped"
        times, heard, leds = ChipClock(RATE), self.now(), _Leds(chip)
        for due in self.polls():
            yield due
            asked = self.now()
            status, _, _, _, write, lost, read = chip.read(STATUS, 7)
            sure = not lost and self.now() - asked < self.SLOW_COUNT_S
            count = _waiting(write, lost, read)
            if status & POWERED_UP or (not count and asked - heard > SILENT_S):
                raise SensorsError(self.LOST_SETTINGS)
            if not count:
                continue
            data = self.drain(chip, DATA, count)
            heard = self.now()
            self.refuse_if_reset(chip, CONFIG, RATE_400_18_BITS)
            values = [(high << 16 | low) & FULL_SCALE for high, low in VALUE.iter_unpack(data)]
            light = (values[0::2], values[1::2])
            fault = leds.judge(light, bool(status & AMBIENT_OVERLOAD))
            # A full FIFO keeps its oldest samples, so even then these follow the last batch.
            if sure or times.tracking:
                start, rate = times.place(count, asked if sure else None)
                self.emit(start, rate, *(light[::-1] if swapped else light), fault=fault)
            # It may also have filled after it was counted, and reading it has hidden the loss.
            may_have_filled = count + (heard - asked) * RATE >= FIFO_SAMPLES - 1
            if may_have_filled and count + _waiting(*chip.read(POINTERS, 3)) >= FIFO_SAMPLES:
                chip.write(POINTERS, 0, 0, 0)
                times.lose_track()

    def light(self, mode: int) -> Steps[None]:
        """Lit from the second step until closed. The first LED is red, unless they are swapped."""
        chip = yield from self._start(mode)
        try:
            yield self.now()
        finally:
            chip.write(MODE, RESET)

    def _start(self, mode: int) -> Steps[I2cDevice]:
        chip = I2cDevice(self.board, ADDRESS)
        (identity,) = chip.read(PART_ID)
        if identity == MAX30100_ID:
            raise SensorsError("this is a MAX30100, which has other registers: fit a MAX30102")
        if identity != MAX30102_ID:
            raise AbsentError(
                f"the chip at {ADDRESS:#04x} answers {identity:#04x}, so is no MAX30102: "
                "a clock board's EEPROM often takes that address"
            )
        chip.write(MODE, RESET)
        yield self.now() + 0.01
        if chip.read(MODE)[0] & RESET:
            raise SensorsError("the chip does not come out of reset: check its power")
        chip.read(STATUS)
        chip.write(ENABLE, AMBIENT_OVERLOAD)
        chip.write(FIFO_CONFIG, AVERAGE_4)
        chip.write(CONFIG, RATE_400_18_BITS)
        chip.write(CURRENTS, USUAL_CURRENT, USUAL_CURRENT)
        chip.write(POINTERS, 0, 0, 0)
        chip.write(MODE, mode)
        if chip.read(CONFIG)[0] != RATE_400_18_BITS:
            raise SensorsError("the chip did not take its sample rate: check the wiring")
        return chip


def _waiting(write: int, lost: int, read: int) -> int:
    """Equal pointers mean empty or full. An exactly full FIFO shows at the next poll."""
    return FIFO_SAMPLES if lost else (write - read) % FIFO_SAMPLES


class _Leds:
    """Keeps each LED's light in the converter's range."""

    def __init__(self, chip: I2cDevice) -> None:
        self._chip = chip
        self._currents = [USUAL_CURRENT] * 2
        self._changed = False

    def judge(self, light: tuple[list[int], list[int]], overloaded: bool) -> Fault | None:
        """What is wrong with a batch, if anything. Sets the currents for the next."""
        if self._changed:  # so it holds samples at two currents
            self._changed = False
            return "adjusting"
        if overloaded:
            return "saturated"
        peaks, troughs = list(map(max, light)), list(map(min, light))
        finger = any(
            trough * USUAL_CURRENT >= NO_FINGER * current
            for trough, current in zip(troughs, self._currents, strict=True)
        )
        wanted = list(map(_next_current, self._currents, peaks)) if finger else [USUAL_CURRENT] * 2
        if wanted != self._currents:
            self._chip.write(CURRENTS, *wanted)
            self._currents, self._changed = wanted, True
        if not finger:
            return "probe_off"
        return "saturated" if FULL_SCALE in peaks else "adjusting" if self._changed else None


def _next_current(current: int, peak: int) -> int:
    if DIM <= peak <= BRIGHT:
        return current
    return min(max(round(current * AIM / max(peak, 1)), 1), MOST_CURRENT)


DRIVER = Max30102
