"""Recordings as sources of ticks: WFDB, EDF, MATLAB and text files, gzipped or not."""

import shutil
import tempfile
import weakref
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from sensors.errors import SensorsError
from sensors.recordings.channels import MAX_RATE, Request, parse_requests
from sensors.recordings.files import main_file, recording_stem, suffix_of, unpacked
from sensors.recordings.recording import Recording

__all__ = ["Recording", "main_file", "open_recording", "recording_stem"]


def open_recording(
    path: Path | str, channels: Mapping[str, str] | None = None, rate: float | None = None
) -> Recording:
    """Opens and checks a recording, or raises a SensorsError that names the cause.

    `channels` maps a channel, or "time", to NAME[,unit=U][,scale=K][,offset=B], where NAME is a
    signal's name or its number from 1. `rate` serves files that give none of their own.
    """
    with ExitStack() as stack:
        scratch = Path(tempfile.mkdtemp(prefix="cardioedge-"))
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        try:
            if rate is not None and not 0 < rate <= MAX_RATE:
                raise SensorsError(f"--rate must be above 0 and at most {MAX_RATE:,}")
            recording = _open(main_file(Path(path)), parse_requests(channels or {}), rate, scratch)
        except SensorsError as error:
            raise SensorsError(f"{path}: {error}.") from error
        except OSError as error:
            raise SensorsError(f"{path}: {error.strerror or error}.") from error
        recording.cleanup = stack.pop_all()
    weakref.finalize(recording, recording.cleanup.close)
    return recording


def _open(
    path: Path, requests: Mapping[str, Request], rate: float | None, scratch: Path
) -> Recording:
    """Each format's library is imported only for a file of that format."""
    if path.is_dir():
        raise SensorsError("it is a folder. Name the recordings in it")
    if not path.is_file():
        raise SensorsError("there is no such file")
    suffix = suffix_of(path)
    if suffix == ".hea":
        from sensors.recordings.wfdb_record import open_wfdb

        return open_wfdb(path, requests, rate, scratch)
    plain = unpacked(path, scratch)
    if not plain.stat().st_size:
        raise SensorsError("it is empty")
    if suffix in (".edf", ".bdf", ".rec"):
        from sensors.recordings.edf import open_edf

        return open_edf(plain, requests, rate)
    from sensors.recordings.table import open_table

    if suffix == ".mat":
        from sensors.recordings.matlab import MatlabTable

        return open_table(MatlabTable(plain), path.name, requests, rate, scratch)
    from sensors.recordings.text import TextTable

    return open_table(TextTable(plain), path.name, requests, rate, scratch)
