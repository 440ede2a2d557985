"""Changes made at the collector, which reach the devices as errands. Each returns what to say."""

import secrets
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from edge.entries import Value
from edge.errors import UserError
from edge.log.deleting import digest
from edge.log.store import Log
from edge.mqtt.errands.outbox import Outbox
from edge.mqtt.errands.people import erase_everywhere
from edge.settings import Settings
from edge.ward.copies import holder, require_copies

FOLLOW = "`cardioedge ward status` lists what is still waiting."
STILL_WORN = "\nThey were still admitted. If they wear the sensors, it goes on recording, unnamed."


def erase(settings: Settings, person: str) -> str:
    """A device that is named is told even if the person has yet to reach its copy."""
    copies = require_copies(settings)
    path = copies[0] if settings.device else holder(copies, person)
    Outbox(settings.data_dir).add_erasure(path.stem, person)
    salt = secrets.token_hex(8)
    with Log.open(path, write=True) as log:
        admitted = log.person == person
        count = erase_everywhere(log, salt, digest(salt, person))
    return (
        f"Erased {count} entries of {person} here. {path.stem} erases its own when the collector "
        f"next reaches it. {FOLLOW}{STILL_WORN if admitted else ''}"
    )


def diagnose(settings: Settings, person: str | None, values: Sequence[Value]) -> str:
    if person is None or [value.name for value in values] != ["diagnosis"]:
        raise UserError(
            "This is a collector's data directory, which passes on only --diagnosis with --person. "
            "Enter other values on the device, or in its screen's forms."
        )
    device = holder(require_copies(settings), person).stem
    diagnosed = None if values[0].value is None else bool(values[0].value)
    Outbox(settings.data_dir).add_diagnosis(device, person, diagnosed)
    return f"{device} stores it when the collector next reaches it. {FOLLOW}"


def roll_out(settings: Settings, path: Path, patterns: Sequence[str]) -> str:
    from models.runtime import Model

    devices = [
        copy.stem
        for copy in require_copies(settings)
        if any(fnmatchcase(copy.stem, pattern) for pattern in patterns or "*")
    ]
    if not devices:
        raise UserError(f"No device matches {', '.join(patterns)}.")
    model = Model(path)
    model.require_device_inputs()
    Outbox(settings.data_dir).add_model(devices, path)
    return f"Model {model.sha256[:12]} goes to {', '.join(devices)}. {FOLLOW}"
