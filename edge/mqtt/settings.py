"""The `[mqtt]` settings: where the broker is and how to log in."""

import ipaddress
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

import msgspec

from edge.errors import UserError

OFF = "off"
DEFAULT_PORTS = {"mqtt": 1883, "mqtts": 8883}


class Address(NamedTuple):
    host: str
    port: int
    tls: bool


class MqttSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    broker: str = "mqtt://127.0.0.1:1883"  # mqtts:// for TLS, or "off"
    username: str | None = None
    password: str | None = None
    password_file: Path | None = None
    # The authority that signed the broker's certificate. With neither, the system's are trusted.
    ca_file: Path | None = None
    ca_pem: str | None = None
    send_health_data_in_plain_text: bool = False  # to a broker on another machine
    protocol: Literal["5", "3.1.1"] = "5"
    home_assistant: bool = False
    # A login on a second broker, as `cardioedge broker` wrote it. The bedside screen can then
    # use a broker on the device, and goes on working with no network.
    ward_file: Path | None = None

    def __repr__(self) -> str:
        return f"MqttSettings(username={self.username!r}, ...)"  # never the password

    @property
    def enabled(self) -> bool:
        return self.broker != OFF

    def address(self) -> Address:
        """Where to connect, or a UserError if the URL is bad or unsafe."""
        if "@" in self.broker:
            raise UserError(
                "The broker's URL must not hold a login, which a process list would show. "
                "Put username and password under [mqtt] in the settings file."
            )
        address = _parse(self.broker)
        if not (address.tls or is_loopback(address.host) or self.send_health_data_in_plain_text):
            raise UserError(
                f"{self.broker} would carry health data to another machine in plain text. Use "
                "mqtts:// (see `cardioedge broker`), or set send_health_data_in_plain_text = true "
                "under [mqtt] in the settings file."
            )
        return address


def _parse(url: str) -> Address:
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
        extra = parts.path.strip("/") or parts.query or parts.fragment
        if parts.scheme in DEFAULT_PORTS and host and port != 0 and not extra:
            return Address(host, port or DEFAULT_PORTS[parts.scheme], parts.scheme == "mqtts")
    except ValueError:
        pass
    raise UserError(f"The broker must be mqtt://HOST:PORT or mqtts://HOST:PORT, not {url!r}.")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
