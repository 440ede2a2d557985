"""Reads a LibreView export, in any language, unit and date order."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import tzinfo
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Literal, NamedTuple

from edge.errors import UserError
from edge.glucose.columns import RECORD_TYPE, Layout, find_layout, is_record
from edge.glucose.timestamps import DateOrder, Stamp, localise, parse_stamp, settle_order
from edge.log.kinds import Glucose
from edge.person.values import VALUES
from models.errors import ModelsError
from models.features import plain
from models.tables.files import read_rows

MAX_BYTES = 80_000_000
MAX_ROWS = 600_000  # five years at one reading in five minutes
MAX_COLUMNS = 200
SAMPLE_ROWS = 100

How = Literal["automatic", "scan", "strip"]
READINGS: dict[int, How] = {0: "automatic", 1: "scan", 2: "strip"}
OUT_OF_RANGE = ("lo", "low", "hi", "high")
# A note counts only if it says this and no more: "not fasting" must not.
FASTING_WORDS = "fasting,nüchtern,ayunas,en ayunas,à jeun,a digiuno,nuchter,jejum,em jejum,na czczo"
FASTING = {plain(word) for word in FASTING_WORDS.split(",")}


@dataclass(frozen=True)
class Export:
    readings: list[Glucose]  # oldest first; `time` is in seconds since 1970
    fasting_notes: list[float]
    out_of_range: int  # readings that the meter gave as LO or HI


class _Row(NamedTuple):
    stamp: Stamp
    mg_dl: float | None  # None for a fasting note


Series = dict[tuple[How | None, tuple[str, ...]], list[_Row]]  # by type and meter


def read_export(path: Path, zone: tzinfo, order: DateOrder | None = None) -> Export:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"it is over {MAX_BYTES // 10**6} MB. Export a shorter period")
        rows = _bounded_rows(path)
        sample = list(islice(rows, SAMPLE_ROWS))
        layout = find_layout(sample)
        series, out_of_range = _read_series(chain(sample[layout.first_row :], rows), layout)
        stamps = [row.stamp for rows in series.values() for row in rows]
        return _place(series, settle_order(stamps, layout.made, order), zone, out_of_range)
    except UserError as error:
        raise UserError(f"{path.name}: {error}.") from error
    except ModelsError as error:  # it names the file itself
        raise UserError(f"{error}.") from error


def _bounded_rows(path: Path) -> Iterator[list[str]]:
    for line, cells in enumerate(read_rows(path), 1):
        if line > MAX_ROWS:
            raise UserError(f"it has over {MAX_ROWS:,} rows. Export a shorter period")
        if len(cells) > MAX_COLUMNS:
            raise UserError(f"line {line} has over {MAX_COLUMNS} columns")
        yield list(map(str.strip, cells))


def _read_series(rows: Iterator[list[str]], layout: Layout) -> tuple[Series, int]:
    """The readings and fasting notes, and how many readings were LO or HI."""
    series: Series = defaultdict(list)
    out_of_range, previous_length, cut_short = 0, 0, False
    for line, cells in enumerate(rows, layout.first_row + 1):
        if cells == layout.header or not is_record(cells):
            continue
        length = len(cells)
        # Only the last row counts: a download that broke off may leave 12 of a reading of 125.
        cut_short = length < previous_length == len(layout.header) and length - 1 in layout.units
        previous_length = length
        cells += [""] * (len(layout.header) - length)
        meter, time = tuple(cells[index] for index in layout.meter), cells[layout.timestamp]
        try:
            if how := READINGS.get(_record_type(cells[layout.record_type])):
                text, unit = _reading(cells, layout)
                if text.casefold() in OUT_OF_RANGE:
                    out_of_range += 1
                else:
                    series[how, meter].append(_Row(_stamp(time), _mg_dl(text, unit)))
            if not FASTING.isdisjoint(plain(cell) for cell in cells if cell and cell != time):
                series[None, meter].append(_Row(_stamp(time), None))
        except UserError as error:
            raise UserError(f"line {line}: {error}") from error
    if not any(how for how, _ in series):
        raise UserError("it holds no glucose readings")
    if cut_short:
        raise UserError("it ends in the middle of a reading. Download it again")
    return series, out_of_range


def _place(series: Series, order: DateOrder, zone: tzinfo, out_of_range: int) -> Export:
    readings, notes = set(), []
    for (how, _), rows in series.items():
        moments = localise([row.stamp.read_as(order) for row in rows], zone, how == "automatic")
        for row, moment in zip(rows, moments, strict=True):
            if how and row.mg_dl:
                offset = moment.utcoffset()
                offset_s = int(offset.total_seconds()) if offset else 0
                readings.add(Glucose(moment.timestamp(), row.mg_dl, how, offset_s))
            else:
                notes.append(moment.timestamp())
    return Export(sorted(readings, key=lambda r: (r.time, r.how, r.mg_dl)), notes, out_of_range)


def _reading(cells: list[str], layout: Layout) -> tuple[str, str]:
    """The row's one reading, and its unit."""
    filled = [(cells[index], unit) for index, unit in layout.units.items() if cells[index]]
    if not filled:
        raise UserError("its record type is that of a reading, but it has none")
    text, unit = filled[0]
    if others := [other for other, its_unit in filled[1:] if its_unit == unit]:
        raise UserError(f"it has two readings, {text[:40]!r} and {others[0][:40]!r}")
    return text, unit


@lru_cache(maxsize=64)
def _record_type(text: str) -> int:
    if not (match := RECORD_TYPE.fullmatch(text)):
        raise UserError(f"the record type {text[:40]!r} is not a number")
    return int(match[1])


def _stamp(text: str) -> Stamp:
    if not (stamp := parse_stamp(text)):
        raise UserError(f"{text[:40]!r} is not a date and time")
    return stamp


@lru_cache(maxsize=1024)
def _mg_dl(text: str, unit: str) -> float:
    try:
        return round(VALUES["glucose"].parse(f"{text[:40].replace(',', '.')} {unit}"), 1)
    except ModelsError:
        raise UserError(f"{text[:40]!r} is not a possible glucose reading in {unit}") from None
