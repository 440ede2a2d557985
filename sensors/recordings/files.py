"""Finding the file that a user means, and unpacking it."""

import gzip
import zlib
from pathlib import Path

from sensors.errors import SensorsError

MAX_UNPACKED_BYTES = 8 << 30
_WFDB_SUFFIXES = (".hea", ".dat", ".mat")


def _without_gz(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def existing(path: Path) -> Path | None:
    """This file, or its gzipped twin."""
    return next((p for p in (path, Path(f"{path}.gz")) if p.is_file()), None)


def main_file(path: Path) -> Path:
    """The header of the WFDB record that `path` names or belongs to, or else `path`."""
    name = _without_gz(path)
    if name.suffix.lower() in _WFDB_SUFFIXES:
        return existing(name.with_suffix(".hea")) or path
    return path if path.is_file() else existing(Path(f"{path}.hea")) or path


def suffix_of(path: Path) -> str:
    return _without_gz(path).suffix.lower()


def recording_stem(path: Path) -> str:
    """The name without its suffixes: `night` for night.csv.gz, night.hea or night."""
    return _without_gz(main_file(path)).stem


def unpacked(path: Path, scratch: Path) -> Path:
    """`path` itself, or if it is gzipped, a plain copy in `scratch`."""
    with path.open("rb") as file:
        if file.read(2) != b"\x1f\x8b" or path.suffix.lower() == ".dat":  # samples may start so
            return path
    target = scratch / _without_gz(path).name
    try:
        with gzip.open(path) as packed, target.open("wb") as plain:
            while piece := packed.read(1 << 20):
                plain.write(piece)
                if plain.tell() > MAX_UNPACKED_BYTES:
                    raise SensorsError(
                        f"it unpacks to over {MAX_UNPACKED_BYTES >> 30} GB. Unpack it yourself"
                    )
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise SensorsError(
            f"{path.name} is a truncated or damaged gzip file ({error}). Copy it again"
        ) from error
    return target
