"""EDF, EDF+ and BDF, through edfio, a few minutes of data records at a time.

edfio decodes the signals and annotations. It closes up the gaps of EDF+D and maps the whole file
into memory, so the cutting into records, and each record's start time, are done here.
"""

import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, cast, get_args

import edfio
import numpy as np
from numpy.typing import NDArray

from sensors.blocks import Block, Fault, Tick
from sensors.errors import SensorsError
from sensors.recordings.channels import Request, Signal, check_rate, choose
from sensors.recordings.recording import Recording, part_of, samples_before, unused_rate

BDF_MAGIC = b"\xffBIOSEMI"
CHUNK_BYTES = 1 << 19
MAX_RECORD_BYTES = 64 << 20
_FIELD_BYTES = 256  # of the header's fixed part, and of each signal's
_ONSET = re.compile(rb"[+-]\d+\.?\d*(?=\x14)")

Span = tuple[float, float, Fault]


class _File:
    """The header, and where the data records lie."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file:
            fixed = file.read(_FIELD_BYTES)
            count = int(fixed[252:256])
            if count < 1:
                raise ValueError("it has no signals")
            fields = file.read(_FIELD_BYTES * count)
        if len(fields) < _FIELD_BYTES * count:
            raise ValueError("its header is truncated")
        self.header = fixed + fields
        self.is_bdf = fixed.startswith(BDF_MAGIC)
        self.record_s = float(fixed[244:252])
        self.promised = int(fixed[236:244])
        sizes = [int(fields[216 * count + 8 * i :][:8]) * (2 + self.is_bdf) for i in range(count)]
        self.record_bytes = sum(sizes)
        if min(sizes) < 1 or self.record_bytes > MAX_RECORD_BYTES:
            raise ValueError(f"its records must hold 1 byte to {MAX_RECORD_BYTES >> 20} MB")
        self.records = (path.stat().st_size - len(self.header)) // self.record_bytes
        labels = [fields[16 * i : 16 * i + 16].strip() for i in range(count)]
        clock = next((i for i, label in enumerate(labels) if label[1:] == b"DF Annotations"), None)
        if clock is not None and (count == 1 or self.record_s == 0):
            raise SensorsError("it holds only annotations. Give the file that has the signals")
        gapped = fixed[192:197].endswith(b"+D")
        self.onset_at = sum(sizes[:clock]) if gapped and clock is not None else None

    def pieces(self) -> Iterator[tuple[NDArray[np.float64], bytes]]:
        """Runs of whole records, with the time at which each record starts."""
        step = max(1, CHUNK_BYTES // self.record_bytes)
        with self.path.open("rb") as file:
            file.seek(len(self.header))
            for first in range(0, self.records, step):
                count = min(step, self.records - first)
                data = file.read(count * self.record_bytes)
                yield np.array([self._onset(data, first, i) for i in range(count)]), data

    def _onset(self, data: bytes, first: int, number: int) -> float:
        if self.onset_at is None:
            return (first + number) * self.record_s
        if not (match := _ONSET.match(data, number * self.record_bytes + self.onset_at)):
            raise ValueError(f"data record {first + number + 1} has no start time")
        return float(match[0])

    def decode(self, data: bytes) -> Any:
        count = b"%-8d" % (len(data) // self.record_bytes)
        whole = self.header[:236] + count + self.header[244:] + data
        read = edfio.read_bdf if self.is_bdf else edfio.read_edf
        return read(whole, header_encoding="latin-1")


def open_edf(path: Path, requests: Mapping[str, Request], rate: float | None) -> Recording:
    try:
        with warnings.catch_warnings(action="error", category=UserWarning):
            return _open(_File(path), requests, rate)
    except (ValueError, ArithmeticError, UserWarning, UnboundLocalError) as error:
        raise SensorsError(f"it is not a readable EDF file: {error}") from error


def _has_empty_range(signal: Any) -> bool:
    return len({*signal.digital_range}) < 2 or len({*signal.physical_range}) < 2


def _physical(signal: Any) -> NDArray[np.float64]:
    """Less the lowest code, which marks lost samples. An unused signal may have no range."""
    if _has_empty_range(signal):
        return np.empty(0)
    return signal.data[signal.digital != signal.digital_min]


def _open(file: _File, requests: Mapping[str, Request], rate: float | None) -> Recording:
    # -1 stands in the header of a recording that was never closed.
    if file.records < file.promised or not file.records:
        raise SensorsError(
            f"it is truncated: the header promises {file.promised} data records, and "
            f"{file.records} are there. Copy it again"
        )
    if not 0 < file.record_s < np.inf:
        raise ValueError(f"its data records last {file.record_s:g} s")
    onsets, data = next(file.pieces())
    origin, sample = onsets[0], file.decode(data)
    signals = [
        Signal(s.label, s.physical_dimension, s.sampling_frequency).starting_with(_physical(s))
        for s in sample.signals
    ]
    picks = choose(signals, requests)
    for channel, pick in picks.items():
        signal = sample.signals[pick.index]
        check_rate(channel, signal.sampling_frequency)
        if _has_empty_range(signal):
            raise ValueError(f"{signal.label} has an empty range")
    words = sample.local_recording_identification.casefold()
    ours = "cardioedge" in words

    def chunks() -> Iterator[Tick]:
        faults: dict[str, list[Span]] = {channel: [] for channel in picks}
        for onsets, data in file.pieces():
            edf, starts = file.decode(data), onsets - origin
            if ours:
                _add_faults(faults, edf, starts[0])
            breaks = np.flatnonzero(np.diff(starts) - file.record_s > 1e-4) + 1
            blocks: list[Block] = []
            for channel, pick in picks.items():
                signal = edf.signals[pick.index]
                samples = pick.convert(signal.data)
                if ours:
                    samples[signal.digital == signal.digital_min] = np.nan
                runs = np.split(samples, breaks * signal.samples_per_data_record)
                for start, run in zip(starts[[0, *breaks]].tolist(), runs, strict=True):
                    block = Block(channel, start, signal.sampling_frequency, run, pick.unit)
                    blocks += _with_faults(block, faults[channel])
            yield Tick(float(starts[-1]) + file.record_s, tuple(blocks))

    notes = unused_rate(rate, signals[next(iter(picks.values())).index].rate or 0)
    sampled_s, simulated = file.records * file.record_s, ours and "simulated" in words
    return Recording(signals, picks, _duration(file), sampled_s, chunks, notes, simulated)


def _duration(file: _File) -> float:
    if file.onset_at is None:
        return file.records * file.record_s
    origin, end = None, -np.inf
    for onsets, _ in file.pieces():
        origin = onsets[0] if origin is None else origin
        if np.any(onsets + 1e-4 < np.append(end, onsets[:-1] + file.record_s)):
            raise ValueError("its data records overlap or go back in time")
        end = onsets[-1] + file.record_s
    return float(end - (origin or 0))


def _add_faults(faults: dict[str, list[Span]], edf: Any, start: float) -> None:
    """Notes the annotations of our own export, such as `leads_off ecg`, and drops past ones."""
    for spans in faults.values():
        spans[:] = [span for span in spans if span[1] > start]
    try:
        annotations = edf.annotations
    except ValueError as error:
        raise SensorsError(f"its annotations are damaged after {start:.0f} s") from error
    for onset, duration, text in annotations:
        match text.split():
            case [kind, channel] if channel in faults and kind in get_args(Fault):
                span = (start + onset, start + onset + (duration or 0), cast(Fault, kind))
                faults[channel].append(span)


def _with_faults(block: Block, spans: list[Span]) -> Iterator[Block]:
    """The block, cut wherever its fault changes."""
    kinds = (None, *get_args(Fault))
    codes = np.zeros(len(block.samples), np.int8)
    for start, end, kind in spans:
        codes[samples_before(block, start) : samples_before(block, end)] = kinds.index(kind)
    cuts = (np.flatnonzero(np.diff(codes)) + 1).tolist()
    for first, stop in pairwise([0, *cuts, len(codes)]):
        yield replace(part_of(block, first, stop), fault=kinds[codes[first]])
