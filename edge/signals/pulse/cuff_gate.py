"""Withholds the pulse's numbers while a cuff is up, unless it is on the other arm."""

import math

from edge.signals.findings import PulseFindings

AFTER_CUFF_S = 3  # blood rushes back into the arm
OTHER_ARM_S = 5
SQUEEZED_SHARE = 0.7  # of the pulse's height before the cuff went up
LONGEST_CUFF_S = 180


class CuffGate:
    def __init__(self) -> None:
        self._height = math.inf  # of the pulses before the cuff went up
        self._inflated_s = self._after_s = 0
        self._squeezed = False

    def withholds(self, inflated: bool, pulse: PulseFindings) -> bool:
        if not inflated:
            self._inflated_s, self._squeezed = 0, False
            self._height = min(pulse.heights, default=self._height)
            self._after_s = max(0, self._after_s - 1)
            return self._after_s > 0
        self._inflated_s += 1
        lowest = min(pulse.heights, default=math.inf)
        self._squeezed |= not pulse.good or lowest < SQUEEZED_SHARE * self._height
        # No cuff, nor a fault of its sensor, may hide a desaturation for long.
        withheld = self._inflated_s <= (LONGEST_CUFF_S if self._squeezed else OTHER_ARM_S)
        self._after_s = AFTER_CUFF_S + 1 if withheld else 0
        return withheld
