"""What was confirmed about this device's hardware. It outlasts any one person."""

from collections.abc import Container

from edge.entries import Setting
from edge.errors import UserError
from edge.readings import REASONS, Reading
from edge.signals.findings import BloodPressure
from sensors.settings import LED_ORDER

CUFF_CHECKED_MMHG = "device.cuff_checked_mmhg"
SIMULATED_CUFF_CHECK = Setting(0, CUFF_CHECKED_MMHG, 300)  # the simulated sensor comes checked
# A BMP180 is rated to 65 mmHg above the air, so it is trusted only as far as it was checked.
UNRATED_CUFF_CHIP = "bmp180"
LOWEST_CHECK_MMHG = 160
DIAL_TOLERANCE_MMHG = 4


class HardwareChecks:
    def __init__(self) -> None:
        self.stored: dict[str, float | str] = {}

    def add(self, setting: Setting) -> None:
        if setting.value is None:
            self.stored.pop(setting.name, None)
        else:
            self.stored[setting.name] = setting.value

    def led_order_unconfirmed(self, chips: Container[str]) -> bool:
        return "max30102" in chips and LED_ORDER not in self.stored

    def cuff_needs_check(self, chips: Container[str]) -> bool:
        return UNRATED_CUFF_CHIP in chips and CUFF_CHECKED_MMHG not in self.stored

    def trusts(self, reading: BloodPressure, chips: Container[str]) -> bool:
        checked_to = float(self.stored.get(CUFF_CHECKED_MMHG, 0))
        return UNRATED_CUFF_CHIP not in chips or reading.systolic <= checked_to


def cuff_disagreement(dial_mmhg: float, sensor: Reading) -> str | None:
    """How the sensor fails the check against the pump's dial, or None if it passes."""
    if dial_mmhg < LOWEST_CHECK_MMHG:
        raise UserError(f"Check the cuff sensor at {LOWEST_CHECK_MMHG} mmHg or more.")
    if sensor.value is None:
        raise UserError(f"There is no cuff pressure to check: {REASONS[sensor.reason or '']}.")
    if abs(sensor.value - dial_mmhg) <= DIAL_TOLERANCE_MMHG:
        return None
    return (
        f"The sensor reads {sensor.value:.0f} mmHg and the dial {dial_mmhg:.0f}. They must agree "
        f"within {DIAL_TOLERANCE_MMHG} mmHg, so this sensor gives no blood pressure."
    )
