"""Output files that are private, and appear whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from edge.errors import UserError
from edge.log.files import PRIVATE_FOLDER


@contextmanager
def private_output(path: Path, encoding: str | None = None) -> Iterator[IO[Any]]:
    """A file to write: text with an `encoding`, or else bytes."""
    if path.suffix in (".db", ".db-wal", ".db-shm"):
        raise UserError(f"{path} is the name of a log. Give --out another.")
    if path.exists() and not path.is_file():
        raise UserError(f"{path} is not a file. Give --out a file's name.")
    path = path.resolve()
    path.parent.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(prefix=f".{path.name}.", dir=path.parent)
    draft = Path(name)
    try:
        mode, newline = ("w", "") if encoding else ("wb", None)
        with os.fdopen(descriptor, mode, encoding=encoding, newline=newline) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
