"""Finds a collector's copies, and the one that holds a person."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from edge.errors import UserError
from edge.log.files import archived, find_logs
from edge.log.store import DamagedLog, Log
from edge.settings import Settings


def find_copies(settings: Settings) -> list[Path]:
    """All in the data directory, or only the named device's. None on a device."""
    named = settings.device is not None
    logs = [settings.log_path()] if named else sorted(settings.data_dir.glob("*.db"))
    return [path for path in logs if _is_copy(path)]


def require_copies(settings: Settings) -> list[Path]:
    find_logs(settings)
    if copies := find_copies(settings):
        return copies
    raise UserError(f"{settings.data_dir} holds a device's own log, not a collector's copies.")


def holder(copies: Sequence[Path], person: str) -> Path:
    """The one copy that holds the person, itself or in its archives."""
    holders = [path for path in copies if any(_holds(p, person) for p in (path, *archived(path)))]
    if not holders:
        raise UserError(f"No copy holds {person!r}. `cardioedge ward people` lists who they hold.")
    if len(holders) > 1:  # two homes may have chosen the same pseudonym
        names = ", ".join(path.stem for path in holders)
        raise UserError(f"{person} is on {names}. Run this for each, with --device.")
    return holders[0]


def _is_copy(path: Path) -> bool:
    with suppress(UserError), Log.open(path) as log:
        return log.is_replica
    return False


def _holds(path: Path, person: str) -> bool:
    with suppress(DamagedLog), Log.open(path) as log:
        return person in log.people()
    return False
