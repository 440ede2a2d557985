"""Topic names. Reading and changing go by different topics, so that an ACL can tell them apart."""

import re

from edge.errors import UserError

ROOT = "cardioedge"

VITALS = "vitals"
WAVE = "wave"
ALARMS = "alarms"
PREDICTION = "prediction"
STATUS = "status"
LOG = "log"
HOME_ASSISTANT = "home_assistant"
LIVE = (VITALS, WAVE, ALARMS, PREDICTION)

COMMAND = "command"
REPLY = "reply"
# An answer goes to `<its topic>/<the asker's client name>`, so nobody else has to download it.
ASK_HISTORY = "command/history"
HISTORY = "reply/history"
ASK_ENTRIES = "command/entries"
ENTRIES = "reply/entries"

# Safe as a topic level, a file name, a login and a word in an ACL file.
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}\Z"
_NAME = re.compile(NAME_PATTERN)


def checked_name(name: str) -> str:
    if not _NAME.match(name):
        raise UserError(
            f"{name!r} cannot be a name. Use up to 64 letters, digits, '_', '.' and '-', "
            "starting with a letter or digit."
        )
    return name


def topic(device: str, *levels: str) -> str:
    """`device` may be "+" in a subscription."""
    return "/".join((ROOT, device, *levels))


def split(full_topic: str) -> tuple[str, str] | None:
    """The device and the rest, or None unless the topic is ours and the device's name is safe."""
    parts = full_topic.split("/", 2)
    if len(parts) == 3 and parts[0] == ROOT and _NAME.match(parts[1]):
        return parts[1], parts[2]
    return None
