"""The buses that drivers talk through. `PiBoard` opens the real ones, and names what is wrong."""

import errno
import importlib
import os
import pwd
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Protocol

from smbus2 import SMBus, i2c_msg

from sensors.clock import Clock
from sensors.errors import SensorsError
from sensors.settings import SensorSettings

if TYPE_CHECKING:
    from gpiozero import Factory

CONFIG_TXT = "/boot/firmware/config.txt"


class AbsentError(SensorsError):
    """The chip cannot be reached, which is no fault if it was never fitted."""


class Spi(Protocol):
    """The part of spidev.SpiDev that the ADCs use."""

    max_speed_hz: int
    mode: int

    def xfer2(self, frame: list[int], /) -> list[int]: ...

    def close(self) -> None: ...


class Board(ABC):
    clock: Clock
    w1_devices: Path

    @abstractmethod
    def i2c(self, address: int, write: bytes, read: int = 0) -> bytes:
        """Write, then read, in one transaction. Raises OSError as the kernel does."""

    @abstractmethod
    def open_spi(self) -> Spi: ...

    @abstractmethod
    def pins(self) -> "Factory": ...

    def w1_folder(self) -> Path:
        if not self.w1_devices.is_dir():
            raise AbsentError(
                f"{self.w1_devices} is missing: add dtoverlay=w1-gpio to {CONFIG_TXT}"
            )
        return self.w1_devices


class PiBoard(Board):
    """A Raspberry Pi's buses, each opened on first use so that a failure can be retried."""

    def __init__(self, settings: SensorSettings, root: Path = Path("/")) -> None:
        self.clock = Clock()
        self.w1_devices = root / "sys/bus/w1/devices"
        self._i2c_path = root / f"dev/i2c-{settings.i2c_bus}"
        self._spi_device = (settings.spi_bus, settings.spi_device)
        self._i2c: SMBus | None = None
        self._pins: Factory | None = None

    def i2c(self, address: int, write: bytes, read: int = 0) -> bytes:
        if self._i2c is None:
            try:
                self._i2c = SMBus(str(self._i2c_path))
            except OSError as error:
                enable = f"add dtparam=i2c_arm=on to {CONFIG_TXT} and load i2c-dev"
                raise _unopened(self._i2c_path, error, "i2c", enable) from error
        # i2c_rdwr has no 32-byte limit, and keeps no address between calls, so needs no lock.
        messages = [i2c_msg.write(address, write)] if write else []
        if read:
            messages.append(i2c_msg.read(address, read))
        self._i2c.i2c_rdwr(*messages)
        return bytes(messages[-1]) if read else b""

    def open_spi(self) -> Spi:
        try:
            import spidev
        except ImportError as error:
            raise SensorsError("spidev is missing: sudo apt install python3-spidev") from error
        spi = spidev.SpiDev()
        try:
            spi.open(*self._spi_device)  # Bookworm's spidev has no open_path
        except OSError as error:
            path = Path("/dev/spidev{}.{}".format(*self._spi_device))
            raise _unopened(path, error, "spi", f"add dtparam=spi=on to {CONFIG_TXT}") from error
        return spi

    def pins(self) -> "Factory":
        if self._pins is None:
            self._pins = lgpio_pins()
        return self._pins


def _unopened(path: Path, error: OSError, group: str, enable: str) -> SensorsError:
    if error.errno == errno.ENOENT:
        return AbsentError(f"{path} is missing: {enable}")
    if isinstance(error, PermissionError):
        return SensorsError(f"{path} is not permitted: {_join_group(group)}")
    return SensorsError(f"{path} cannot be opened: {error.strerror}")


def _join_group(group: str) -> str:
    return f"join the group {group} with sudo usermod -aG {group} {pwd.getpwuid(os.geteuid())[0]}"


def check_lgpio(load: Callable[[str], ModuleType] = importlib.import_module) -> None:
    """Names the ways in which lgpio is known to be unusable."""
    install = "sudo apt install python3-lgpio"
    try:
        lgpio = load("lgpio")
    except ImportError as error:
        raise SensorsError(f"lgpio is missing: {install}") from error
    except OSError as error:
        raise SensorsError(
            f"lgpio cannot make its pipes in the working directory, {Path.cwd()}: "
            "run from a writable one (WorkingDirectory= in the service)"
        ) from error
    if not hasattr(lgpio, "gpiochip_open"):
        raise SensorsError(f"lgpio is an empty module: pip uninstall lgpio, then {install}")


def lgpio_pins() -> "Factory":
    """The real pins. Never gpiozero's default, which falls back with only a warning."""
    check_lgpio()
    from gpiozero.pins.lgpio import LGPIOFactory

    try:
        return LGPIOFactory()
    except Exception as error:  # lgpio's and gpiozero's errors share no other base
        raise SensorsError(
            f"/dev/gpiochip0 cannot be opened ({error}): on a Pi, {_join_group('gpio')}"
        ) from error


class I2cDevice:
    """One chip's registers. Bus errors become messages that name the likely cause."""

    def __init__(self, board: Board, address: int) -> None:
        self._board, self.address = board, address

    def transfer(self, write: bytes, read: int = 0) -> bytes:
        try:
            return self._board.i2c(self.address, write, read)
        except OSError as error:
            where = f"I2C address {self.address:#04x}"
            if error.errno in (errno.EREMOTEIO, errno.ENXIO):
                raise AbsentError(
                    f"nothing answers at {where}: check SDA (pin 3), SCL (pin 5), 3.3 V and ground"
                ) from error
            if error.errno == errno.EBUSY:
                raise SensorsError(f"a kernel driver owns {where}: remove its overlay") from error
            raise AbsentError(
                f"bus error at {where} ({error.strerror}): check for long or loose wires"
            ) from error

    def read(self, register: int, count: int = 1) -> bytes:
        return self.transfer(bytes((register,)), count)

    def write(self, register: int, *values: int) -> None:
        self.transfer(bytes((register, *values)))
