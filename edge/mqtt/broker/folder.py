"""The folder that holds a plan and the files made from it. Every file is private."""

import os
import pwd
import shutil
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path

import msgspec
import tomli_w

from edge.errors import UserError
from edge.mqtt.broker.logins import acl_lines, password_line
from edge.mqtt.broker.plan import Plan
from edge.mqtt.messages import MAX_PACKET_BYTES
from edge.mqtt.settings import is_loopback

PLAN = "plan.json"
CONFIG = "mosquitto.conf"
CLIENTS = "clients"
SERVICE_USER = "mosquitto"
MAX_QUEUED_BYTES = 16_000_000  # for one slow client
HEADER = "# Written by `cardioedge broker`, which overwrites any change."


def load_plan(folder: Path) -> Plan:
    try:
        return msgspec.json.decode((folder / PLAN).read_bytes(), type=Plan)
    except FileNotFoundError:
        if any((folder / name).exists() for name in (CONFIG, "acl", "passwords", CLIENTS)):
            message = f"{folder} holds another broker's files. Choose a folder of its own."
            raise UserError(message) from None
        return Plan()
    except msgspec.DecodeError as error:
        raise UserError(f"{folder / PLAN} is damaged: {error}") from error


def write_folder(folder: Path, plan: Plan) -> None:
    folder = folder.resolve()
    if not str(folder).isprintable():
        raise UserError(f"Mosquitto cannot read files in a folder named {str(folder)!r}.")
    if plan.hosts and plan.port == plan.local_port:
        raise UserError(f"--port and --local-port must differ, and both are {plan.port}.")
    user = _broker_user(folder, plan.user)
    folder.mkdir(mode=0o755, parents=True, exist_ok=True)
    _write(folder / PLAN, msgspec.json.format(msgspec.json.encode(plan)).decode())

    logins = plan.logins.items()
    for_mosquitto = {
        CONFIG: [HEADER, *_config_lines(folder, plan, user)],
        "passwords": [password_line(*login) for login in logins],
        "acl": [HEADER, *(line for login in logins for line in acl_lines(*login))],
    }
    if plan.server and not plan.given:
        for_mosquitto |= {"server.crt": [plan.server.certificate], "server.key": [plan.server.key]}
    for name, lines in for_mosquitto.items():
        _write(folder / name, "\n".join(lines) + "\n", owner=user)

    (folder / CLIENTS).mkdir(mode=0o700, exist_ok=True)
    if plan.authority and not plan.given:
        _write(folder / CLIENTS / "ca.crt", plan.authority.certificate)
    for name in plan.logins:
        settings = tomli_w.dumps(plan.client_settings(name), multiline_strings=True)
        note = "# It holds a password. Copy it to its machine, and keep it private there."
        _write(client_file(folder, name), f"{note}\n{settings}")
    for file in (folder / CLIENTS).glob("*.toml"):
        if file.stem not in plan.logins:
            file.unlink()


def client_file(folder: Path, login: str) -> Path:
    return folder / CLIENTS / f"{login}.toml"


def _config_lines(folder: Path, plan: Plan, user: str) -> Iterator[str]:
    yield f"user {user}"
    yield "allow_anonymous false"
    yield f"password_file {folder / 'passwords'}"
    yield f"acl_file {folder / 'acl'}"
    yield "# Devices hold what a collector lacks, so no health data need touch the broker's disk."
    yield "persistence false"
    yield "set_tcp_nodelay true"
    yield f"max_packet_size {MAX_PACKET_BYTES}"
    yield f"max_queued_bytes {MAX_QUEUED_BYTES}"
    yield f"listener {plan.local_port} 127.0.0.1"
    if plan.hosts:
        loopback = all(map(is_loopback, plan.hosts))
        yield f"listener {plan.port} {plan.hosts[0] if loopback else ''}".strip()
        yield f"certfile {plan.given.certificate_file if plan.given else folder / 'server.crt'}"
        yield f"keyfile {plan.given.key_file if plan.given else folder / 'server.key'}"


def _broker_user(folder: Path, chosen: str | None) -> str:
    """Started by root, Mosquitto changes to this user before it reads its files."""
    me = pwd.getpwuid(os.geteuid()).pw_name
    user = chosen or (SERVICE_USER if os.geteuid() == 0 else me)
    try:
        uid = pwd.getpwnam(user).pw_uid
    except KeyError:
        raise UserError(f"There is no user {user!r}. Install Mosquitto, or give --user.") from None
    for parent in (folder, *folder.parents) if user != me else ():
        if parent.exists() and parent.stat().st_uid != uid and not _open_to_all(parent):
            raise UserError(
                f"Mosquitto runs as {user}, who cannot enter {parent}. "
                "Choose another --dir, or another --user."
            )
    return user


def _open_to_all(folder: Path) -> bool:
    return bool(folder.stat().st_mode & stat.S_IXOTH)


def _write(path: Path, text: str, owner: str | None = None) -> None:
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:  # mode 0600
        draft.write(text)
        draft.flush()
        os.fsync(draft.fileno())
    if owner:
        shutil.chown(draft.name, owner)
    Path(draft.name).replace(path)
