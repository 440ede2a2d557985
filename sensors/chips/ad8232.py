"""AD8232: one ECG lead through an ADC, with two pins that go high when an electrode is off."""

import math
from contextlib import ExitStack

from gpiozero import InputDevice

from sensors.adc import MISSED, SUPPLY_V, open_adc
from sensors.channels import Fault
from sensors.clock import TICK_S
from sensors.driver import Driver, Steps
from sensors.errors import SensorsError

RATE = 250
SLOTS = round(RATE * TICK_S)
MV_PER_VOLT = 1000 / 1100
MIDDLE_V = SUPPLY_V / 2
RAIL_MV = 1.35
# 44 ms apart, the reads fall on five or more phases of a pin that chatters at 50 or 60 Hz.
PIN_SLOTS = frozenset(range(SLOTS - 1, 0, -11))
SETTLE_S = 2.0  # after an electrode is put back
# A railed amplifier stops short of 0 V, and recovers. An absent converter does neither.
DEAD_WINDOWS = 10


class Ad8232(Driver):
    channels = ("ecg",)
    unit = "mV"
    lane = "adc"

    def run(self) -> Steps[None]:
        with ExitStack() as held:
            adc = held.enter_context(open_adc(self.board, self.settings, self.settings.ecg_channel))
            plus, minus = (
                held.enter_context(self._pin(n)).pin for n in self.settings.lead_off_pins
            )
            now, convert, period = self.now, adc.convert, 1 / RATE
            off_until, dead = -math.inf, 0
            for start in self.windows():
                replies = []
                for slot in range(SLOTS):
                    due = start + slot * period
                    yield due
                    replies.append(convert() if now() - due < period else MISSED)
                    if slot in PIN_SLOTS and (plus.state or minus.state):
                        off_until = now() + SETTLE_S
                volts = adc.volts(replies)
                ecg = [(each - MIDDLE_V) * MV_PER_VOLT for each in volts]
                fault: Fault | None = "leads_off" if start < off_until else None
                if fault is None and all(abs(each) > RAIL_MV for each in ecg):
                    fault = "saturated"
                dead = dead + 1 if fault == "saturated" and not any(volts) else 0
                if dead and (self.error or dead >= DEAD_WINDOWS):
                    raise SensorsError(
                        f"the {self.settings.adc.upper()} reads 0 V on channel "
                        f"{self.settings.ecg_channel}: check its wiring and the adc setting"
                    )
                self.emit(start, RATE, ecg, fault=fault)

    def _pin(self, number: int) -> InputDevice:
        factory = self.board.pins()
        try:
            # Pulled up, so that a board that is not wired reads as leads off.
            return InputDevice(number, pull_up=True, pin_factory=factory)
        except Exception as error:  # lgpio's and gpiozero's errors share no other base
            raise SensorsError(f"lead-off pin GPIO{number} cannot be used: {error}") from error


DRIVER = Ad8232
