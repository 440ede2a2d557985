"""cardioedge from Python: a log as data frames, and the monitor over arrays."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from edge.entries import Event, Vitals
from edge.errors import UserError
from edge.exports.tables import TABLES, VITALS_COLUMNS, vitals_cells
from edge.log.history import waveforms_between
from edge.log.kinds import Waveform
from edge.log.moments import parse_time
from edge.log.reading import Selection, extent, read, select
from edge.log.store import Log
from edge.monitor import Monitor
from edge.second import Second
from edge.signals.frames import RATES
from edge.signals.settings import SignalSettings
from sensors.blocks import CHANNELS, Block, Channel, Tick
from sensors.errors import SensorsError
from sensors.recordings.channels import Pick, check_rate
from sensors.recordings.units import OWN_UNITS, conversion

__all__ = ["Analysis", "UserError", "people", "read_log", "read_waveform", "run_monitor"]

Moment = datetime | str | None
UNITS: dict[Channel, str] = {**OWN_UNITS, "breath": ""}  # few airflow sensors read in Pa
TICK_S = 10
ROWS_AT_ONCE = 20_000
LONGEST_WAVEFORM_READ_S = 86400


class Analysis(NamedTuple):
    """Each has `time_s`, in seconds from the first sample."""

    vitals: pd.DataFrame
    beats: pd.DataFrame
    events: pd.DataFrame


def people(path: str | PathLike[str]) -> list[str]:
    """Who is in a log, in order of admission."""
    with Log.open(Path(path)) as log:
        return log.people()


def read_log(
    path: str | PathLike[str],
    table: str = "vitals",
    person: str | None = None,
    start: Moment = None,
    end: Moment = None,
) -> pd.DataFrame:
    """One table of the CSV export, indexed by time in UTC. By default the latest person's."""
    if table not in TABLES:
        raise UserError(f"There is no table {table!r}. The tables are: {', '.join(TABLES)}.")
    with Log.open(Path(path)) as log:
        rows = TABLES[table].rows(log, _select(log, person, start, end))
        frame = _frame(rows, [column.name for column in TABLES[table].columns])
    return frame.set_index(_times(frame.pop("time").to_numpy(float)))


def read_waveform(
    path: str | PathLike[str],
    channel: Channel,
    person: str | None = None,
    start: Moment = None,
    end: Moment = None,
) -> pd.Series:
    """Up to a day of one channel, NaN in gaps. `attrs` has its `unit`, `rate` and `simulated`."""
    with Log.open(Path(path)) as log:
        selection = _select(log, person, start, end)
        recorded = extent(log, Selection(selection.person), Waveform)
        signals, begin = {}, 0.0
        if recorded:
            first = next(read(log, Selection(selection.person), Waveform))
            begin = max(selection.start, first.wall - first.entry.seconds)
            finish = min(selection.end, recorded[1])
            if finish - begin > LONGEST_WAVEFORM_READ_S:
                raise UserError("That is over a day of samples. Give a start and an end.")
            signals = waveforms_between(log, selection.person, begin, finish, [channel])
        if channel not in signals:
            raise UserError(f"There is no {channel} for that person and time.")
        unit, samples = signals[channel]
        times = _times(begin + np.arange(len(samples)) / RATES[channel])
        series = pd.Series(samples, times, name=channel)
        series.attrs = {"unit": unit, "rate": RATES[channel], "simulated": log.simulated}
    return series


def run_monitor(
    signals: Mapping[Channel, ArrayLike],
    rate: float | Mapping[Channel, float],
    units: Mapping[Channel, str] | None = None,
    settings: SignalSettings | None = None,
) -> Analysis:
    """Runs the live pipeline over arrays that start together. NaN is a lost sample.

    `rate` is in Hz, for all or by channel. Samples are in `UNITS` unless `units` or a series'
    `attrs` says otherwise, such as "uV", or "" for an unknown scale.
    """
    if not isinstance(signals, Mapping | pd.DataFrame):
        raise UserError('Give the signals by channel, such as {"ecg": samples}.')
    if unknown := [name for name in (*signals, *(units or ())) if name not in CHANNELS]:
        raise UserError(f"There is no channel {unknown[0]!r}. They are: {', '.join(CHANNELS)}.")
    blocks = [_block(name, signals[name], rate, (units or {}).get(name)) for name in signals]
    if not blocks:
        raise UserError("Give at least one signal.")
    vitals, beats, events = [], [], []
    for second in _seconds(Monitor(settings), blocks):
        beats += [(beat.time, beat.label) for beat in second.beats]
        for entry in second.entries:
            if isinstance(entry, Vitals):
                vitals.append([entry.time, *vitals_cells(entry)])
            elif isinstance(entry, Event):
                events.append([entry.time, entry.alarm, entry.state, entry.priority, entry.detail])
    return Analysis(
        _frame(vitals, ["time_s", *(column.name for column in VITALS_COLUMNS)]),
        pd.DataFrame(beats, columns=["time_s", "label"]),
        _frame(events, ["time_s", *(column.name for column in TABLES["events"].own_columns)]),
    )


def _block(
    channel: Channel,
    signal: ArrayLike,
    rates: float | Mapping[Channel, float],
    unit: str | None,
) -> Block:
    rate = rates.get(channel) if isinstance(rates, Mapping) else rates
    if rate is None or isinstance(rate, str):
        raise UserError(f"Give the rate of {channel}, as a number in Hz.")
    try:
        check_rate(channel, rate)
    except SensorsError as error:
        raise UserError(str(error)) from error
    try:
        values = np.asarray(signal, float)
    except (TypeError, ValueError) as error:
        raise UserError(f"{channel} must hold only numbers: {error}") from error
    if values.ndim != 1 or not len(values):
        raise UserError(f"{channel} must be one row of samples, not of shape {values.shape}.")
    attached = getattr(signal, "attrs", {}).get("unit", UNITS.get(channel, ""))
    stated = attached if unit is None else unit
    if not (known := conversion(channel, stated)) and stated:
        raise UserError(f'{stated!r} is no unit of {channel}. Give "" for an unknown scale.')
    pick = Pick(0, OWN_UNITS[channel], *known) if known else Pick(0, "", 1, 0)
    return Block(channel, 0.0, rate, pick.convert(values), pick.unit)


def _seconds(monitor: Monitor, blocks: list[Block]) -> Iterator[Second]:
    duration = max(block.end for block in blocks)
    for start in range(0, math.ceil(duration), TICK_S):
        parts = []
        for block in blocks:
            first, stop = (math.ceil(time * block.rate) for time in (start, start + TICK_S))
            parts.append(
                replace(block, start=first / block.rate, samples=block.samples[first:stop])
            )
        yield from monitor.advance(Tick(min(start + TICK_S, duration), tuple(parts)))
    yield from monitor.finish()


def _select(log: Log, person: str | None, start: Moment, end: Moment) -> Selection:
    first, last = (None if moment is None else parse_time(str(moment)) for moment in (start, end))
    return select(log, person, first, last)


def _frame(rows: Iterable[list[Any]], columns: list[str]) -> pd.DataFrame:
    """Built in parts, since rows as lists take several times the frame's memory."""
    remaining, parts = iter(rows), []
    while batch := list(islice(remaining, ROWS_AT_ONCE)):
        part = pd.DataFrame(batch, columns=columns)
        # A column with no value at all holds NaN, so that sums and means still work.
        parts.append(part.astype({name: float for name in columns if part[name].isna().all()}))
    if not parts:
        return pd.DataFrame(columns=columns, dtype=float)
    return pd.concat(parts, ignore_index=True).infer_objects()


def _times(walls: np.ndarray) -> pd.DatetimeIndex:
    microseconds = np.rint(walls * 1e6).astype("datetime64[us]")
    return pd.DatetimeIndex(microseconds, name="time").tz_localize("UTC")
