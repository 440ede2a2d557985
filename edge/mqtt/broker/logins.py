"""Who may read and write which topics."""

import base64
import hashlib
import secrets
from collections.abc import Iterable, Iterator
from typing import Literal

import msgspec

from edge.mqtt import home_assistant, topics

Role = Literal["device", "screen", "viewer", "collector", "home-assistant"]
HASH_ROUNDS = 101  # Mosquitto's own. The passwords are random, so they need no stretching.

_WATCHED = (*topics.LIVE, topics.STATUS, f"{topics.HISTORY}/+")
# role: (what it reads, what it writes), under cardioedge/<device>/
_RIGHTS: dict[Role, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "device": (("#",), ("#",)),
    "screen": ((*_WATCHED, topics.REPLY), (topics.ASK_HISTORY, topics.COMMAND)),
    "viewer": (_WATCHED, (topics.ASK_HISTORY,)),
    "collector": (
        (topics.STATUS, topics.ALARMS, topics.LOG, f"{topics.ENTRIES}/+", f"{topics.ERRAND}/+"),
        (topics.ASK_ENTRIES, topics.ASK_ERRAND),
    ),
    "home-assistant": ((topics.STATUS, f"{topics.HOME_ASSISTANT}/#"), ()),
}


class Login(msgspec.Struct, frozen=True):
    role: Role
    devices: tuple[str, ...]  # empty for all
    password: str


def new_password() -> str:
    return secrets.token_hex(20)


def password_line(username: str, login: Login) -> str:
    """A line as mosquitto_passwd writes it, which would need the password in its arguments."""
    salt = secrets.token_bytes(12)
    digest = hashlib.pbkdf2_hmac("sha512", login.password.encode(), salt, HASH_ROUNDS)
    fields = (base64.b64encode(field).decode() for field in (salt, digest))
    return f"{username}:$7${HASH_ROUNDS}${'$'.join(fields)}"


def acl_lines(username: str, login: Login) -> Iterator[str]:
    reads, writes = _RIGHTS[login.role]
    yield f"user {username}"
    for device in login.devices or ("+",):
        yield from _grant("read", (topics.topic(device, leaf) for leaf in reads))
        yield from _grant("write", (topics.topic(device, leaf) for leaf in writes))
    if login.role == "device":
        yield from _grant("read", [home_assistant.BIRTH_TOPIC])
        yield from _grant("write", map(home_assistant.config_topic, login.devices))
    if login.role == "home-assistant":
        yield from _grant("readwrite", ["homeassistant/#"])
    yield ""


def _grant(access: str, granted: Iterable[str]) -> Iterator[str]:
    return (f"topic {access} {topic}" for topic in granted)
