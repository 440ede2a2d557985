"""What is measured, in which units, and what can be wrong with it."""

from typing import Literal

Channel = Literal["ecg", "pleth", "red", "ir", "breath", "cuff", "ax", "ay", "az", "temperature"]

# Drivers give ECG in mV, red and ir in counts, breath in Pa (exhaling is positive), cuff in mmHg
# above the air, motion in g and temperature in °C. "" is a recording's unknown scale.
Unit = Literal["mV", "counts", "Pa", "mmHg", "g", "°C", ""]

Fault = Literal[
    "leads_off",  # an electrode is off, or was a moment ago
    "probe_off",  # no finger on the oximeter
    "saturated",  # ambient light or a signal beyond the converter's range
    "adjusting",  # the driver changed a gain or LED current, so the level steps
    "sensor_fault",
]
