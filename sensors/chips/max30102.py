"""MAX30102: red and infrared light through a finger, 100 samples a second from a FIFO."""

import numpy as np

from sensors.blocks import Fault
from sensors.board import AbsentError, I2cDevice
from sensors.clock import ChipClock
from sensors.driver import FifoDriver, Steps
from sensors.errors import SensorsError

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
BYTE_WEIGHTS = np.array([1 << 16, 1 << 8, 1])

USUAL_CURRENT, MOST_CURRENT = 0x24, 0xFF  # 0.2 mA a step
NO_FINGER = 8000  # counts at the usual current; a thick or dark finger gives several times this
DIM, AIM, BRIGHT = 50_000, 130_000, 240_000

LED_ORDER = "device.led_order"  # stored as "normal" or "swapped", once someone has looked


class Max30102(FifoDriver):
    channels = ("red", "ir")
    unit = "counts"

    def run(self) -> Steps[None]:
        chip = yield from self._start(BOTH_LEDS)
        swapped = self.stored.get(LED_ORDER) == "swapped"
        times, heard = ChipClock(RATE), self.now()
        currents, adjusting = [USUAL_CURRENT] * 2, False
        for due in self.polls():
            yield due
            asked = self.now()
            status, _, _, _, write, lost, read = chip.read(STATUS, 7)
            counted = self.now()
            count = FIFO_SAMPLES if lost else (write - read) % FIFO_SAMPLES
            if status & POWERED_UP or (not count and asked - heard > SILENT_S):
                raise SensorsError("the chip lost its settings: check its power")
            if not count:
                continue
            heard = counted
            data = np.frombuffer(self.drain(chip, DATA, count), np.uint8).reshape(count, 2, 3)
            light = (data @ BYTE_WEIGHTS & FULL_SCALE).T
            peaks = light.max(axis=1).tolist()
            finger = max(peak * USUAL_CURRENT / c for peak, c in zip(peaks, currents, strict=True))
            fault: Fault | None = None
            if status & AMBIENT_OVERLOAD or FULL_SCALE in peaks:
                fault = "saturated"
            elif finger < NO_FINGER:
                fault = "probe_off"
            elif adjusting:
                fault = "adjusting"

            # A full FIFO keeps its oldest samples, which follow on from the last batch.
            sure = not lost and counted - asked < self.SLOW_COUNT_S
            if sure or times.tracking:
                start, rate = times.place(count, counted if sure else None)
                self.emit(start, rate, *(light[::-1] if swapped else light), fault=fault)
            if lost:
                times.lose_track()

            # The batch after a change holds samples at both currents, so it cannot be judged.
            if adjusting or status & AMBIENT_OVERLOAD:
                adjusting = False
                continue
            wanted = list(map(_next_current, currents, peaks))
            if fault == "probe_off":
                wanted = [USUAL_CURRENT] * 2
            if wanted != currents:
                chip.write(CURRENTS, *wanted)
                currents, adjusting = wanted, True

    def light_first_led(self, seconds: float) -> Steps[None]:
        """Light only the LED that should be red. If it is not, the board has the two swapped."""
        chip = yield from self._start(FIRST_LED_ONLY)
        try:
            yield self.now() + seconds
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


def _next_current(current: int, peak: int) -> int:
    if DIM <= peak <= BRIGHT:
        return current
    return min(max(round(current * AIM / max(peak, 1)), 1), MOST_CURRENT)


DRIVER = Max30102
