"""Whether this user can open each bus that the settings need."""

import errno
from collections.abc import Callable, Iterator
from pathlib import Path

from edge.doctor.finding import Finding
from edge.settings import BuzzerSettings
from sensors.board import CONFIG_TXT, Board
from sensors.chips import max30102
from sensors.errors import SensorsError
from sensors.settings import SensorSettings

ANALOGUE = {"ad8232", "mpxv5004dp"}
FAST_I2C_HZ = 400_000


def check_buses(
    board: Board, sensors: SensorSettings, buzzer: BuzzerSettings, root: Path
) -> Iterator[Finding]:
    parts = set(sensors.sought)
    analogue, adc_on_i2c = parts & ANALOGUE, sensors.adc == "ads1115"
    if parts - ANALOGUE - {"ds18b20"} or (analogue and adc_on_i2c):
        opened = _opens("I2C", lambda: _try_i2c(board))
        slow = _slow_i2c(sensors, root) if opened.verdict == "ok" else None
        yield slow or opened
    if analogue and not adc_on_i2c:
        yield _opens("SPI", lambda: board.open_spi().close())
    if "ad8232" in parts or (buzzer.pin, buzzer.button_pin) != (None, None):
        yield _opens("GPIO", board.pins)
    if "ds18b20" in (sensors.fitted or ()):
        yield _opens("1-Wire", board.w1_folder)


def _opens(bus: str, attempt: Callable[[], object]) -> Finding:
    try:
        attempt()
    except SensorsError as error:
        return Finding("fault", bus, str(error))
    return Finding("ok", bus, "on, and permitted")


def _try_i2c(board: Board) -> None:
    try:
        board.i2c(max30102.ADDRESS, bytes([max30102.PART_ID]), 1)
    except OSError as error:
        if error.errno not in (errno.EREMOTEIO, errno.ENXIO):  # no answer, from a working bus
            raise SensorsError(
                f"{error.strerror}: check that SDA (pin 3) and SCL (pin 5) rest at 3.3 V, and "
                "unplug the boards one by one"
            ) from error


def _slow_i2c(sensors: SensorSettings, root: Path) -> Finding | None:
    setting = root / f"sys/bus/i2c/devices/i2c-{sensors.i2c_bus}/of_node/clock-frequency"
    if not setting.exists() or (hertz := int.from_bytes(setting.read_bytes())) >= FAST_I2C_HZ:
        return None
    return Finding(
        "fault" if sensors.adc == "ads1115" else "warning",
        "I2C",
        f"runs at only {hertz // 1000} kHz: add dtparam=i2c_arm_baudrate={FAST_I2C_HZ} to "
        f"{CONFIG_TXT}",
    )
