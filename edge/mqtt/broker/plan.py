"""Everything that was decided about a broker. Each of its files is made from this."""

import ipaddress
import re
import ssl
from collections.abc import Sequence
from pathlib import Path

import msgspec

from edge.errors import UserError
from edge.mqtt.broker.certificates import KeyPair, new_authority, new_server_pair
from edge.mqtt.broker.logins import Login, Role, new_password
from edge.mqtt.settings import DEFAULT_PORTS
from edge.mqtt.topics import checked_name

_HOST_NAME = re.compile(r"[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?")


class GivenCertificate(msgspec.Struct, frozen=True):
    """Mosquitto reads the two files in place, so that a renewal needs only a reload."""

    certificate_file: str
    key_file: str
    authority: str | None  # PEM; None if clients already trust it


class Plan(msgspec.Struct):
    logins: dict[str, Login] = {}
    hosts: tuple[str, ...] = ()  # by which other machines reach it; none for this machine only
    port: int = DEFAULT_PORTS["mqtts"]
    local_port: int = DEFAULT_PORTS["mqtt"]
    user: str | None = None  # that Mosquitto runs as
    authority: KeyPair | None = None
    server: KeyPair | None = None
    given: GivenCertificate | None = None

    def add(self, role: Role, wish: str) -> None:
        """`wish` is NAME or NAME=DEVICE,DEVICE. A login that exists keeps its password."""
        name, limited, listed = wish.partition("=")
        if role == "device":
            devices: tuple[str, ...] = (checked_name(wish),)
        else:
            devices = tuple(checked_name(d.strip()) for d in listed.split(",")) if limited else ()
        username = role if role == "home-assistant" else f"{role}-{checked_name(name)}"
        if known := self.logins.get(username):
            self.logins[username] = Login(role, devices or known.devices, known.password)
        else:
            self.logins[username] = Login(role, devices, new_password())

    def remove(self, username: str) -> None:
        if self.logins.pop(username, None) is None:
            known = ", ".join(self.logins) or "none"
            raise UserError(f"There is no login {username!r}. The logins are: {known}.")

    def set_hosts(self, hosts: Sequence[str]) -> None:
        self.hosts = tuple(_checked_host(host) for host in hosts)
        self.authority = self.authority or new_authority()
        self.server = new_server_pair(self.authority, self.hosts)

    def use_certificate(self, certificate: Path, key: Path, authority: Path | None) -> None:
        if not self.hosts:
            raise UserError("Give --host too: the name that the certificate was issued for.")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        try:
            context.load_cert_chain(certificate, key, password=lambda: b"")
        except OSError as error:
            problem = f"{certificate} and {key} are not a PEM certificate and its unencrypted key"
            raise UserError(f"{problem}: {error}") from error
        trusted = None
        if authority:
            try:
                trusted = authority.read_text()
                context.load_verify_locations(cadata=trusted)
            except (OSError, TypeError, ValueError) as error:
                raise UserError(f"{authority} is not a PEM certificate: {error}") from error
        self.given = GivenCertificate(str(certificate.absolute()), str(key.absolute()), trusted)

    def client_settings(self, login: str) -> dict[str, object]:
        """What the holder of this login needs in its settings file."""
        details = self.logins[login]
        mqtt = {"broker": self.url(), "username": login, "password": details.password}
        if self.given:
            trusted = self.given.authority
        else:
            trusted = self.authority.certificate if self.authority else None
        if trusted:
            mqtt["ca_pem"] = trusted
        single = details.role in ("device", "screen", "viewer") and len(details.devices) == 1
        return {"device": details.devices[0], "mqtt": mqtt} if single else {"mqtt": mqtt}

    def url(self) -> str:
        if not self.hosts:
            return f"mqtt://127.0.0.1:{self.local_port}"
        host = self.hosts[0]
        return f"mqtts://[{host}]:{self.port}" if ":" in host else f"mqtts://{host}:{self.port}"


def _checked_host(host: str) -> str:
    try:
        return str(ipaddress.ip_address(host))
    except ValueError:
        if _HOST_NAME.fullmatch(host.lower()):
            return host.lower()
    raise UserError(f"{host!r} is not a host name or an IP address.")
