"""MPXV5004DP: the pressure in a nasal cannula, through a divider and an ADC."""

import math

from sensors.adc import MISSED, open_adc
from sensors.clock import TICK_S
from sensors.driver import Driver, Steps
from sensors.errors import SensorsError

RATE = 25
SLOTS = round(RATE * TICK_S)
PA_PER_VOLT = 1000
# The zero is 0.75 to 1.25 V, and breathing adds a few tenths at most. The input floats elsewhere.
LOWEST_V, HIGHEST_V = 0.45, 1.65
ZERO_WINDOWS = round(30 / TICK_S)  # long beside a breath, short beside the drift
# A floating input may pass through the range. After a failure it must stay there this long.
PROVING_WINDOWS = round(3 / TICK_S)


class Mpxv5004dp(Driver):
    channels = ("breath",)
    unit = "Pa"
    lane = "adc"

    def run(self) -> Steps[None]:
        channel, period = self.settings.breath_channel, 1 / RATE
        zero, averaged = 0.0, 0
        with open_adc(self.board, self.settings, channel) as adc:
            for start in self.windows():
                replies = []
                for slot in range(SLOTS):
                    # Just after an ECG slot, so that both take one wake-up and the ECG goes first.
                    due = start + slot * period + 1e-6
                    yield due
                    replies.append(adc.convert() if self.now() - due < period else MISSED)
                volts = [each / self.settings.breath_divider for each in adc.volts(replies)]
                level = sum(volts) / SLOTS
                if not math.isnan(level):
                    if not LOWEST_V < level < HIGHEST_V:
                        raise SensorsError(
                            f"ADC channel {channel} is not at the sensor's resting 0.75 to 1.25 V: "
                            "check its 5 V, the divider and the wire to the ADC"
                        )
                    averaged = min(averaged + 1, ZERO_WINDOWS)
                    zero += (level - zero) / averaged
                if averaged > (PROVING_WINDOWS if self.error else 0):
                    self.emit(start, RATE, [(each - zero) * PA_PER_VOLT for each in volts])


DRIVER = Mpxv5004dp
