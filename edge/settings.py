"""The settings file: one TOML file with a section for each part."""

import re
import socket
import tomllib
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, field
from platformdirs import user_data_path

from edge.display.settings import DisplaySettings
from edge.entries import Mode
from edge.errors import UserError
from edge.log.settings import StorageSettings
from edge.mqtt.settings import MqttSettings
from edge.notify.settings import NotifySettings
from edge.signals.settings import SignalSettings
from sensors.settings import SensorSettings

SYSTEM_FILE = Path("/etc/cardioedge/cardioedge.toml")
LARGEST_FILE = 1 << 20
# It becomes a file name, a topic level and a login.
DEVICE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,62}")

GpioPin = Annotated[int, Meta(ge=0, le=27)]


class BuzzerSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pin: GpioPin | None = None
    button_pin: GpioPin | None = None
    passive: bool = False  # it needs a tone; an active buzzer makes its own


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    device: str | None = None
    data_dir: Path = field(default_factory=lambda: user_data_path("cardioedge"))
    model: Path | None = None  # None is the bundled one
    sensors: SensorSettings = field(default_factory=SensorSettings)
    signals: SignalSettings = field(default_factory=SignalSettings)
    buzzer: BuzzerSettings = field(default_factory=BuzzerSettings)
    storage: StorageSettings = field(default_factory=StorageSettings)
    mqtt: MqttSettings = field(default_factory=MqttSettings)
    display: DisplaySettings = field(default_factory=DisplaySettings)
    notify: NotifySettings = field(default_factory=NotifySettings)

    def device_name(self, mode: Mode = "live") -> str:
        if self.device is not None:
            return self.device
        return socket.gethostname().partition(".")[0][:63] if mode == "live" else mode

    def log_path(self, mode: Mode = "live") -> Path:
        return self.data_dir / f"{self.device_name(mode)}.db"


def load_settings(
    path: Path | None = None, data_dir: Path | None = None, device: str | None = None
) -> Settings:
    """The file's settings, or the system file's, or the defaults; then the two overrides."""
    if path is None and _may_exist(SYSTEM_FILE):
        path = SYSTEM_FILE
    settings = _read(path) if path else Settings()
    settings = msgspec.structs.replace(
        settings,
        data_dir=data_dir or settings.data_dir,
        device=settings.device if device is None else device,
    )
    if settings.device is not None and not DEVICE_NAME.fullmatch(settings.device):
        raise UserError(
            f"The device name {settings.device!r} must be 1 to 63 letters, digits, - or _, "
            "and start with a letter or digit."
        )
    return settings


def _may_exist(path: Path) -> bool:
    """A folder closed to this user hides it, and the defaults would then name another log."""
    try:
        path.lstat()
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def _read(path: Path) -> Settings:
    def relative_to_file(kind: type, value: Any) -> Path:
        if kind is not Path or not isinstance(value, str):
            raise TypeError("Expected a path in quotes")
        try:
            return path.absolute().parent / Path(value).expanduser()
        except RuntimeError as error:
            raise ValueError(f"{value} is in the home of an unknown user") from error

    try:
        if path.stat().st_size > LARGEST_FILE:
            raise UserError(f"{path} is over 1 MB, too large to be a settings file.")
        table = tomllib.loads(path.read_text("utf-8-sig"))
        return msgspec.convert(table, Settings, dec_hook=relative_to_file)
    except PermissionError as error:
        raise UserError(f"Cannot read {path}. Use sudo, or give your own --config.") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UserError(f"{path} is not valid UTF-8 TOML: {error}") from error
    except msgspec.ValidationError as error:
        raise UserError(f"{path}: {error}".replace("`$.", "`")) from error
