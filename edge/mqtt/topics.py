"""Topic names. Reading and changing go by different topics, so that an ACL can tell them apart."""

from edge.errors import UserError
from edge.settings import DEVICE_NAME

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
ASK_ERRAND = "command/errand"
ERRAND = "reply/errand"


def checked_name(name: str) -> str:
    if not DEVICE_NAME.fullmatch(name):
        raise UserError(
            f"{name!r} cannot be a name. Use up to 63 letters, digits, - or _, "
            "starting with a letter or digit."
        )
    return name


def topic(device: str, *levels: str) -> str:
    """`device` may be "+" in a subscription."""
    return "/".join((ROOT, device, *levels))


def split(full_topic: str) -> tuple[str, str] | None:
    """The device and the rest, or None unless the topic is ours and the device's name is safe."""
    parts = full_topic.split("/", 2)
    if len(parts) == 3 and parts[0] == ROOT and DEVICE_NAME.fullmatch(parts[1]):
        return parts[1], parts[2]
    return None
