"""WFDB records, through the wfdb library."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import wfdb

from sensors.blocks import Block, Tick
from sensors.errors import SensorsError
from sensors.recordings.channels import Request, Signal, check_rate, choose
from sensors.recordings.files import existing, unpacked
from sensors.recordings.recording import CHUNK_SAMPLES, Recording, unused_rate

MAX_HEADER_BYTES = 1 << 20
START_SAMPLES = 8192
_UNNAMED = re.compile(r"(record .*, )?(sig|signal|ch|channel|col)?[ _]?\d*", re.IGNORECASE)


def open_wfdb(
    path: Path, requests: Mapping[str, Request], rate: float | None, scratch: Path
) -> Recording:
    header_path = unpacked(path, scratch)
    if header_path.stat().st_size > MAX_HEADER_BYTES:
        raise SensorsError(f"it is over {MAX_HEADER_BYTES >> 20} MB, too long for a WFDB header")
    # An absolute path, so that the library never takes it for an address.
    record = str(header_path.absolute().with_suffix(""))
    try:
        header = wfdb.rdheader(record, rd_segments=True)
        layout = next(filter(None, header.segments)) if hasattr(header, "segments") else header
        signals = _signals(layout)
    except Exception as error:  # the library raises many kinds, plain Exception among them
        raise SensorsError(f"it is not a readable WFDB header ({error})") from error
    if layout is header:
        record = _gather(header_path, path.parent, set(header.file_name), scratch)

    def read(first: int, stop: int | None, indices: list[int] | None = None) -> Any:
        try:
            return wfdb.rdrecord(record, first, stop, indices, smooth_frames=False)
        except Exception as error:
            raise SensorsError(
                f"its signal file is truncated, or does not match the header ({error}). "
                "Copy the record again"
            ) from error

    length = header.sig_len or read(0, None).sig_len  # a header may leave the length out
    read(length - 1, length)
    start = read(0, min(length, START_SAMPLES))
    if len(start.e_p_signal) == len(signals):
        signals = list(map(Signal.starting_with, signals, start.e_p_signal))

    notes = unused_rate(rate, header.fs)
    first = signals[0]
    unnamed = all(_UNNAMED.fullmatch(signal.name) for signal in signals)
    if unnamed and not requests and first.unit == "mV":
        requests = {"ecg": Request("1")}
        notes.append("No signal has a name. The first is in mV, and was taken as the ECG.")
        signals = [replace(signal, name="") for signal in signals]
    picks = choose(signals, requests)
    for channel, pick in picks.items():
        check_rate(channel, signals[pick.index].rate or 0)
    indices = sorted({pick.index for pick in picks.values()})

    def chunks() -> Iterator[Tick]:
        for first in range(0, length, CHUNK_SAMPLES):
            stop = min(first + CHUNK_SAMPLES, length)
            values = dict(zip(indices, read(first, stop, indices).e_p_signal, strict=True))
            blocks = (
                Block(
                    channel,
                    first / header.fs,
                    signals[pick.index].rate or header.fs,
                    pick.convert(values[pick.index]),
                    pick.unit,
                )
                for channel, pick in picks.items()
            )
            yield Tick(stop / header.fs, tuple(blocks))

    return Recording(signals, picks, length / header.fs, chunks, notes)


def _signals(header: Any) -> list[Signal]:
    if not header.n_sig or len(header.file_name or ()) != header.n_sig:
        raise ValueError("it does not describe each of its signals")
    return [
        Signal((name or "").strip(), unit or "", float(header.fs * (per_frame or 1)))
        for name, unit, per_frame in zip(
            header.sig_name, header.units, header.samps_per_frame, strict=True
        )
    ]


def _gather(header: Path, folder: Path, names: set[str], scratch: Path) -> str:
    """The record's name in a folder that holds all its files unpacked."""
    files = {header.name: header}
    for name in names:
        if not (file := existing(folder / name)):
            raise SensorsError(f"its signal file {name} is missing. Put it beside the header")
        files[name] = file if file.name == name else unpacked(file, scratch)
    if all(file.parent == folder for file in files.values()):
        return str(header.absolute().with_suffix(""))
    for name, file in files.items():
        if file.parent != scratch:
            (scratch / name).symlink_to(file.absolute())
    return str(scratch / header.stem)
