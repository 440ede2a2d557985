"""Reads a LibreView export. Its words differ by language, so columns are known by their place."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from edge.errors import UserError
from edge.glucose.timestamps import DateOrder, Stamp, localise, parse_stamp, settle_order
from edge.log.kinds import Glucose
from edge.values import VALUES
from models.errors import ModelsError
from models.features import plain
from models.tables.files import _rows as read_rows

MAX_BYTES = 50_000_000
MAX_ROWS = 600_000  # five years at one reading in five minutes
MAX_ROWS_ABOVE_HEADER = 50

SERIAL, TIMESTAMP, RECORD_TYPE, HISTORIC, SCAN, NOTES, STRIP = 1, 2, 3, 4, 5, 13, 14
How = Literal["automatic", "scan", "strip"]
READINGS: dict[int, tuple[How, int]] = {
    0: ("automatic", HISTORIC),
    1: ("scan", SCAN),
    2: ("strip", STRIP),
}
UNITS = {
    "mg/dL": re.compile(r"mg\s*/\s*dl|мг/дл|毫克|ملجم|مجم", re.IGNORECASE),
    "mmol/L": re.compile(r"mmol\s*/\s*l|ммоль|毫摩|ملي ?مول", re.IGNORECASE),
}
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


def read_export(path: Path, zone: tzinfo, order: DateOrder | None = None) -> Export:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"it is over {MAX_BYTES // 10**6} MB. Export a shorter period")
        return _read(enumerate(read_rows(path), 1), zone, order)
    except (UserError, ModelsError) as error:
        raise UserError(f"{path.name}: {error}.") from error


def _read(
    lines: Iterator[tuple[int, Sequence[str]]], zone: tzinfo, order: DateOrder | None
) -> Export:
    header, first_column, unit, made = _find_header(lines)
    series: dict[tuple[str, How | None], list[_Row]] = defaultdict(list)
    out_of_range, previous_length, cut_short = 0, 0, False
    for line, whole in lines:
        if line > MAX_ROWS:
            raise UserError(f"it has over {MAX_ROWS:,} rows. Export a shorter period")
        cells = [cell.strip() for cell in whole[first_column:]]
        if whole == header or sum(map(bool, cells)) <= 1:  # an empty row, or a footer
            continue
        length = len(cells)
        cells += [""] * (STRIP + 1 - length)
        try:
            how, column = READINGS.get(_record_type(cells[RECORD_TYPE]), (None, NOTES))
            if how and cells[column].casefold() in OUT_OF_RANGE:
                out_of_range += 1
            elif how:
                row = _Row(_stamp(cells[TIMESTAMP]), _mg_dl(cells[column], unit))
                series[cells[SERIAL], how].append(row)
            if cells[NOTES] and plain(cells[NOTES]) in FASTING:
                series[cells[SERIAL], None].append(_Row(_stamp(cells[TIMESTAMP]), None))
        except UserError as error:
            raise UserError(f"line {line}: {error}") from error
        cut_short = length == column + 1 and previous_length > STRIP + 1
        previous_length = length
    if not any(how for _, how in series):
        raise UserError("it holds no glucose readings")
    if cut_short:
        raise UserError("it ends in the middle of a reading. Download it again")

    order = settle_order([row.stamp for rows in series.values() for row in rows], made, order)
    readings, notes = set(), []
    for (_, how), rows in series.items():
        moments = localise([row.stamp.read_as(order) for row in rows], zone, how == "automatic")
        for row, moment in zip(rows, moments, strict=True):
            if how and row.mg_dl:
                offset = moment.utcoffset()
                offset_s = int(offset.total_seconds()) if offset else 0
                readings.add(Glucose(moment.timestamp(), row.mg_dl, how, offset_s))
            else:
                notes.append(moment.timestamp())
    return Export(sorted(readings, key=lambda r: (r.time, r.how, r.mg_dl)), notes, out_of_range)


def _find_header(
    lines: Iterator[tuple[int, Sequence[str]]],
) -> tuple[Sequence[str], int, str, Stamp | None]:
    """The header, where its first column is, the unit, and when the title says it was made."""
    made = None
    for _, cells in islice(lines, MAX_ROWS_ABOVE_HEADER):
        for unit, pattern in UNITS.items():
            named = [index for index, cell in enumerate(cells) if pattern.search(cell)]
            if len(named) > 1 and HISTORIC <= named[0] == named[1] - 1:
                return cells, named[0] - HISTORIC, unit, made
        made = made or next(filter(None, map(parse_stamp, cells)), None)
    raise UserError(
        "it is not a LibreView export, whose header has device, serial number, timestamp, "
        "record type, and then historic and scan glucose in mg/dL or mmol/L"
    )


def _record_type(text: str) -> int:
    if not (match := re.fullmatch(r"(\d{1,2})([.,]0+)?", text)):
        raise UserError(f"the record type {text[:40]!r} is not a number")
    return int(match[1])


def _stamp(text: str) -> Stamp:
    if not (stamp := parse_stamp(text)):
        raise UserError(f"{text[:40]!r} is not a date and time")
    return stamp


def _mg_dl(text: str, unit: str) -> float:
    try:
        return round(VALUES["glucose"].parse(f"{text[:40].replace(',', '.')} {unit}"), 1)
    except ModelsError:
        raise UserError(f"{text[:40]!r} is not a possible glucose reading in {unit}") from None
