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
        layout = header = wfdb.read_header(record)
        if isinstance(header, wfdb.MultiSegmentHeader):
            layout = wfdb.read_multi_segment_headers(record).signal_header
        signals = _signals(layout)
    except Exception as error:  # the library raises many kinds, plain Exception among them
        raise SensorsError(f"it is not a readable WFDB header ({error})") from error
    if layout is header:
        names = {signal.file_name for signal in header.signals}
        record = _gather(header_path, path.parent, names, scratch)

    def read(first: int, stop: int | None, indices: list[int] | None = None) -> Any:
        try:
            part = {"start": first, "stop": stop, "channels": indices}
            return wfdb.read_record(record, layout="expanded", **part).signals
        except Exception as error:
            raise SensorsError(
                f"its signal file is truncated, or does not match the header ({error}). "
                "Copy the record again"
            ) from error

    length = header.n_frames or read(0, None).n_frames  # a header may leave the length out
    read(length - 1, length)
    start = read(0, min(length, START_SAMPLES))
    if len(start.values) == len(signals):
        signals = list(map(Signal.starting_with, signals, start.values))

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
            values = dict(zip(indices, read(first, stop, indices).values, strict=True))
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

    gaps = sum(part.n_frames for part in getattr(header, "segments", ()) if part.name == "~")
    return Recording(signals, picks, length / header.fs, (length - gaps) / header.fs, chunks, notes)


def _signals(header: Any) -> list[Signal]:
    if not header or not header.n_signals or len(header.signals) != header.n_signals:
        raise ValueError("it does not describe each of its signals")
    return [
        Signal((s.name or "").strip(), s.units or "", float(header.fs * (s.samples_per_frame or 1)))
        for s in header.signals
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
