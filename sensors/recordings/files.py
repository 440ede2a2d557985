"""Finding the file that a user means, and unpacking it."""

import gzip
import zlib
from pathlib import Path

from sensors.errors import SensorsError

MAX_BYTES = 8 << 30
# Signals pack to a tenth or so. Past a modest size, far more is a file made to fill the disk.
MAX_PACKING = 200
FREE_UNPACKED_BYTES = 64 << 20
# With any other suffix, a file beside a header is that record's samples or annotations.
_OWN_SUFFIXES = ("", ".csv", ".tsv", ".txt", ".edf", ".bdf", ".rec")


def _without_gz(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def existing(path: Path) -> Path | None:
    """This file, or its gzipped twin."""
    return next((p for p in (path, Path(f"{path}.gz")) if p.is_file()), None)


def main_file(path: Path) -> Path:
    """The header of the WFDB record that `path` names or belongs to, or else `path`."""
    if not path.is_file() and (header := existing(Path(f"{path}.hea"))):
        return header
    if suffix_of(path) in _OWN_SUFFIXES:
        return path
    return existing(_without_gz(path).with_suffix(".hea")) or path


def suffix_of(path: Path) -> str:
    return _without_gz(path).suffix.lower()


def recording_stem(path: Path) -> str:
    """The name without its suffixes: `night` for night.csv.gz, night.hea or night."""
    return _without_gz(main_file(path)).stem.lstrip(".") or "recording"


def unpacked(path: Path, scratch: Path) -> Path:
    """`path` itself, or if it is gzipped, a plain copy in `scratch`."""
    if path.stat().st_size > MAX_BYTES:
        raise SensorsError(f"it is over the limit of {MAX_BYTES >> 30} GB. Split it")
    with path.open("rb") as file:
        if file.read(2) != b"\x1f\x8b" or path.suffix.lower() == ".dat":  # samples may start so
            return path
    target = scratch / _without_gz(path).name
    try:
        with path.open("rb") as source, gzip.open(source) as packed, target.open("wb") as plain:
            while piece := packed.read(1 << 20):
                plain.write(piece)
                likely = max(FREE_UNPACKED_BYTES, MAX_PACKING * source.tell())
                if plain.tell() > min(MAX_BYTES, likely):
                    raise SensorsError(
                        f"it unpacks to over {MAX_PACKING} times its size, or over "
                        f"{MAX_BYTES >> 30} GB. Check it, and unpack it yourself"
                    )
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise SensorsError(
            f"{path.name} is a truncated or damaged gzip file ({error}). Copy it again"
        ) from error
    return target
