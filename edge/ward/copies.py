"""Finds a collector's copies, and the one that holds a person."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from edge.errors import UserError
from edge.log.files import archived, find_logs
from edge.log.store import DamagedLog, Log
from edge.settings import Settings


def is_collectors(settings: Settings) -> bool:
    """Whether a command is meant for a collector's copies, and not for a device's own log."""
    if settings.log_path().exists():
        return _is_copy(settings.log_path())
    return any(map(_is_copy, settings.data_dir.glob("*.db")))


def require_copies(settings: Settings) -> list[Path]:
    """All in the data directory, or only the named device's."""
    if copies := [path for path in find_logs(settings) if not _is_own(path)]:
        return copies
    raise UserError(f"{settings.data_dir} holds a device's own log, not a collector's copies.")


def holder(copies: Sequence[Path], person: str) -> Path:
    """The one copy that holds the person, itself or in its archives."""
    holders = [path for path in copies if any(_holds(p, person) for p in (path, *archived(path)))]
    if not holders:
        raise unknown(person)
    if len(holders) > 1:  # two homes may have chosen the same pseudonym
        names = ", ".join(path.stem for path in holders)
        raise UserError(f"{person} is on {names}. Run this for each, with --device.")
    return holders[0]


def unknown(person: str) -> UserError:
    return UserError(f"No copy holds {person!r}. `cardioedge ward people` lists who they hold.")


def _is_copy(path: Path) -> bool:
    with suppress(UserError), Log.open(path) as log:
        return log.is_replica
    return False


def _is_own(path: Path) -> bool:
    """A copy that cannot be read is an error, not something to leave out quietly."""
    with Log.open(path) as log:
        return not log.is_replica


def _holds(path: Path, person: str) -> bool:
    with suppress(DamagedLog), Log.open(path) as log:
        return person in log.people()
    return False
