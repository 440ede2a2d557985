"""Columns of numbers, from a text or MATLAB file, as a recording.

The file is parsed once, into a scratch file of the wanted columns. So a bad row is found before
any work starts, and memory does not grow with the recording.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from sensors.blocks import CHANNELS, Block, Channel, Tick
from sensors.errors import SensorsError
from sensors.recordings.channels import (
    MIN_RATES,
    NONE,
    Pick,
    Request,
    Signal,
    check_rate,
    choose,
    has_usual_name,
    plain,
    usual_rank,
)
from sensors.recordings.clock import Stretch, stretches, usual_period
from sensors.recordings.recording import CHUNK_SAMPLES, Recording, unused_rate
from sensors.recordings.units import seconds_in

Rows = NDArray[np.float64]

_TIME_NAME = re.compile(r"t|ts|.*(time|tempo|tiempo|zeit|temps$|elapsed|epoch|date).*")
_COUNTER_NAME = re.compile(r"samples?(no|num|number|index|count)?|index|idx|n|no|row|id|count(er)?")
_EPOCH_S = (6e8, 4e9)  # 1989 to 2096
_TIME_UNITS_S = (1.0, 1e-3, 1e-6, 1e-9)


class Table(Protocol):
    signals: list[Signal]
    head: Rows  # the first rows of every column, NaN where there is no number
    rate: float | None  # if the file states one
    notes: list[str]

    def read(self, indices: Sequence[int]) -> Iterator[Rows]:
        """These columns, some rows at a time."""


def open_table(
    table: Table, name: str, requests: Mapping[str, Request], rate: float | None, scratch: Path
) -> Recording:
    signals, notes = list(map(Signal.starting_with, table.signals, table.head.T)), table.notes
    clock = _time_column(table, requests)
    stated = table.rate or rate
    timed = clock is not None or stated
    named = {**_from_file_name(table, name, clock, requests), **requests}
    picks = choose(signals, named, "" if timed else ", and give --rate HZ")
    if not timed:
        raise SensorsError(
            "it states no rate, and no column is times as plain numbers or h:mm:ss. "
            "Give --rate HZ, or --channel time=COLUMN"
        )
    indices = [pick.index for pick in picks.values()]
    if clock in indices:
        raise SensorsError(f"column {clock + 1} cannot be both the time and a channel")
    unit_s = None if clock is None else _time_unit(table, clock, requests, picks, stated)
    spool = _Spool(scratch / "samples", len(indices) + (clock is not None))
    for rows in table.read(indices if clock is None else [*indices, clock]):
        spool.add(rows if clock is None else rows[np.isfinite(rows[:, -1])])

    pieces = [Stretch(0, spool.rows, 0.0, stated)] if stated else []
    if unit_s is not None:
        pieces = list(stretches(lambda a, b: spool.read(a, b)[:, -1] * unit_s, spool.rows, stated))
    if not pieces or not spool.rows:
        raise SensorsError("it holds no run of samples")
    usual_rate = float(np.median([piece.rate for piece in pieces]))
    for column, channel in enumerate(picks):
        check_rate(channel, usual_rate)
        if not spool.filled[column] and (channel in requests or not spool.filled[:-1].any()):
            raise SensorsError(f"the column for {channel} holds no numbers")
    notes += unused_rate(rate, usual_rate)
    strides = [
        _stride(table.head[:, pick.index], usual_rate / MIN_RATES[channel])
        for channel, pick in picks.items()
    ]

    def chunks() -> Iterator[Tick]:
        for piece in pieces:
            for first in range(piece.first, piece.stop, CHUNK_SAMPLES):
                rows = spool.read(first, min(piece.stop, first + CHUNK_SAMPLES))
                start = piece.start + (first - piece.first) / piece.rate
                columns = map(_filled, rows.T, strides)
                blocks = tuple(
                    Block(channel, start, piece.rate, pick.convert(values), pick.unit)
                    for (channel, pick), values in zip(picks.items(), columns, strict=True)
                )
                yield Tick(blocks[0].end, blocks)

    sampled_s = sum(piece.end - piece.start for piece in pieces)
    return Recording(signals, picks, pieces[-1].end, sampled_s, chunks, notes)


class _Spool:
    """Rows of numbers in a scratch file."""

    def __init__(self, path: Path, width: int) -> None:
        self._path, self._width = path, width
        self.rows = 0
        self.filled = np.zeros(width, bool)  # the columns that hold any number
        path.touch()

    def add(self, rows: Rows) -> None:
        with self._path.open("ab") as file:
            file.write(rows.tobytes())
        self.rows += len(rows)
        self.filled |= np.isfinite(rows).any(axis=0)

    def read(self, first: int, stop: int) -> Rows:
        count, offset = (stop - first) * self._width, first * self._width * 8
        return np.fromfile(self._path, count=count, offset=offset).reshape(-1, self._width)


def _stride(head: Rows, most: float) -> int:
    """How many rows apart a column's values are. A slower sensor fills only every so many."""
    steps = np.diff(np.flatnonzero(np.isfinite(head)))
    stride = int(np.median(steps)) if len(steps) else 1
    return stride if stride <= most else 1


def _filled(values: Rows, stride: int) -> Rows:
    """With straight lines across the rows between a slower sensor's values, but not its gaps."""
    if stride == 1 or not len(known := np.flatnonzero(np.isfinite(values))):
        return values
    rows = np.arange(len(values))
    spans = np.diff(known, prepend=-1, append=len(values))[known.searchsorted(rows)]
    bridged = np.where(spans <= 1.5 * stride, np.interp(rows, known, values[known]), np.nan)
    bridged[known] = values[known]
    return bridged


def _stamps(table: Table, column: int) -> NDArray[np.float64]:
    return table.head[np.isfinite(table.head[:, column]), column]


def _time_column(table: Table, requests: Mapping[str, Request]) -> int | None:
    """The column named by the user, or one with a time's name, or a nameless one that rises."""
    if request := requests.get("time"):
        return None if request.name == NONE else request.find(table.signals)
    taken = {request.find(table.signals) for request in requests.values() if request.name != NONE}
    named, rising = [], []
    for column, signal in enumerate(table.signals):
        stamps, name = _stamps(table, column), plain(signal.name)
        steps = np.diff(stamps)
        if column in taken or not steps.any() or _COUNTER_NAME.fullmatch(name):
            continue
        rises = np.sum(steps < 0) <= np.sum(steps > 0) // 100
        if _TIME_NAME.fullmatch(name) or (rises and seconds_in(signal.unit or name)):
            named.append((not rises, -np.count_nonzero(steps), column))  # the finest
        elif rises and not name and column < 2 <= len(table.signals) and not _counts_rows(stamps):
            rising.append(column)
    return min(named)[-1] if named else next(iter(rising), None)


def _counts_rows(stamps: NDArray[np.float64]) -> bool:
    """Whether these may be row numbers as well as milliseconds at 1000 Hz."""
    return bool(stamps[0] < _EPOCH_S[0] and np.all(np.diff(stamps) == 1))


def _time_unit(
    table: Table,
    column: int,
    requests: Mapping[str, Request],
    picks: Mapping[Channel, Pick],
    rate: float | None,
) -> float:
    """Seconds in one unit of the time column."""
    request, signal = requests.get("time", Request("")), table.signals[column]
    if request.unit or request.scale:
        if not (unit_s := seconds_in(request.unit or "s")):
            raise SensorsError(f"{request.unit!r} is no unit of time. Use s, ms, us or ns")
        return unit_s * (request.scale or 1)
    if unit_s := seconds_in(signal.unit) or seconds_in(signal.name):
        return unit_s
    stamps = _stamps(table, column)
    period = usual_period(stamps)
    for unit_s in _TIME_UNITS_S[:2] if stamps[0] < 1e14 else _TIME_UNITS_S[2:]:
        if _EPOCH_S[0] < stamps[0] * unit_s < _EPOCH_S[1] and period * unit_s < 1:
            return unit_s
    if rate and period == 1:
        return 1 / rate
    if not rate and period < 0.9:
        return 1.0
    # The units are a thousand times apart, and so only one of them gives a usable rate.
    slowest = rate / 30 if rate else max(MIN_RATES[channel] for channel in picks)
    fitting = [u for u in _TIME_UNITS_S if slowest <= 1 / (period * u) < 1000 * slowest]
    if not fitting or (not rate and (period == 1 or slowest < 1)):
        raise SensorsError(
            f"its time column goes up by {period:.4g} a row, in an unknown unit. Give --rate HZ, "
            f"or the unit, as in --channel time={column + 1},unit=ms"
        )
    return fitting[0]


def _from_file_name(
    table: Table, name: str, clock: int | None, requests: Mapping[str, Request]
) -> dict[str, Request]:
    """A lone signal with no usual name is what the file's name says, as in `ecg_monday.csv`."""
    others = [column for column in range(len(table.signals)) if column != clock]
    if len(others) > 1:  # a column of two values at most is a flag, such as "leads off"
        others = [column for column in others if len(np.unique(table.head[:, column])) > 2]
    if len(others) != 1 or requests.keys() - {"time"}:
        return {}
    words = re.findall(r"[a-z]{2,}", name.casefold().replace("ii", ""))
    meant = [c for c in CHANNELS if any(usual_rank(c, word) is not None for word in words)]
    if len(meant) != 1 or any(map(has_usual_name, table.signals)):
        return {}
    table.notes.append(f"Its one signal was taken as {meant[0]}, from the file's name.")
    return {meant[0]: Request(str(others[0] + 1))}
