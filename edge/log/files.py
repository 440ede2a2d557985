"""Finding, creating, locking and setting aside the files of a data directory."""

import contextlib
import fcntl
import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from edge.errors import UserError

if TYPE_CHECKING:
    from edge.settings import Settings

PRIVATE_FILE = 0o600
PRIVATE_FOLDER = 0o700
ARCHIVE = "archive"


def find_logs(settings: "Settings") -> list[Path]:
    """The log of the device that was named, or else every log in the data directory."""
    logs = sorted(settings.data_dir.glob("*.db"))
    if not logs:
        raise UserError(f"There is no log in {settings.data_dir}. Is --data-dir right?")
    if settings.device is None:
        return logs
    if settings.log_path() not in logs:
        raise UserError(f"There is no log of {settings.device}, only of: {_names(logs)}.")
    return [settings.log_path()]


def only_log(logs: list[Path]) -> Path:
    first, *others = logs
    if others:
        raise UserError(f"Choose a log with --device: {_names(logs)}.")
    return first


def _names(logs: list[Path]) -> str:
    return ", ".join(log.stem for log in logs)


def create_private(path: Path) -> None:
    """Makes an empty file unless there is one. SQLite gives its side files the same rights."""
    path.parent.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
    # Exclusive, because closing a database's file would drop this process's locks on it.
    with contextlib.suppress(FileExistsError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, PRIVATE_FILE))
        if os.geteuid() == 0:  # under sudo, the service's user must still be able to open it
            folder = path.parent.stat()
            os.chown(path, folder.st_uid, folder.st_gid)


def claim(path: Path) -> BinaryIO:
    """Makes the caller the log's only daemon, until the result is closed or the process ends."""
    lock_path = path.with_name(f".{path.name}.lock")
    create_private(lock_path)
    lock = lock_path.open("rb")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        raise UserError(
            f"Another monitor is already writing {path}. Stop it, or choose another --device."
        ) from None
    return lock


def set_aside(path: Path, why: str) -> Path:
    """Moves a closed log into a new folder under `archive`, and returns its path there."""
    archive = path.parent / ARCHIVE
    archive.mkdir(PRIVATE_FOLDER, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=f"{path.stem}.{why}.", dir=archive))
    for suffix in ("-shm", "-wal", ""):
        with contextlib.suppress(FileNotFoundError):
            path.with_name(path.name + suffix).rename(folder / (path.name + suffix))
    return folder / path.name


def archived(path: Path, why: str = "*") -> list[Path]:
    """The earlier logs of the same device: all, or those set aside for one reason."""
    return sorted((path.parent / ARCHIVE).glob(f"*.{why}.*/{path.name}"))
