"""Finds an export's columns by their units and contents, since their names differ by language."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from edge.errors import UserError
from edge.glucose.timestamps import Stamp, parse_stamp

UNITS = {
    "mg/dL": re.compile(r"mg[\s/_]*d\s?l|мг/дл|毫克|ملجم|مجم", re.IGNORECASE),
    "mmol/L": re.compile(r"mmol[\s/_]*l|ммоль|毫摩|ملي ?مول", re.IGNORECASE),
}
RECORD_TYPE = re.compile(r"(\d{1,2})([.,]0+)?([eE]\+?0+)?")
MOST_KINDS = 9  # of record types, or of meters, in a file's first rows

Cells = Sequence[str]


class Layout(NamedTuple):
    header: Cells
    first_row: int  # the index of the row under the header
    made: Stamp | None  # when the title says that the file was made
    timestamp: int
    record_type: int
    units: dict[int, str]  # of each column that may hold a reading
    meter: list[int]  # the columns that tell one meter's rows from another's


def find_layout(rows: Sequence[Cells]) -> Layout:
    """From a file's first rows. The header is the one that names most units."""
    header = max(rows, key=lambda cells: len(_units(cells)), default=[])
    if not (units := _units(header)):
        raise UserError("it is not a LibreView export: no column's name has mg/dL or mmol/L")
    at = rows.index(header)
    body = [cells for cells in rows[at:] if cells != header and is_record(cells)]
    if not body:
        raise UserError("it holds no glucose readings")
    columns = {
        index: [cells[index] if index < len(cells) else "" for cells in body]
        for index in range(len(header))
        if index not in units
    }

    def mostly(test: Callable[[str], object]) -> list[int]:
        return [
            i for i, cells in columns.items() if 2 * sum(map(bool, map(test, cells))) > len(body)
        ]

    if not (stamps := mostly(parse_stamp)):
        raise UserError("no column holds a date with a time, such as 18-02-2021 10:57")
    repeating = {index for index, cells in columns.items() if len(set(cells)) <= MOST_KINDS}
    if not (types := [index for index in mostly(RECORD_TYPE.fullmatch) if index in repeating]):
        raise UserError("it has no column of record types: 0 automatic, 1 scan, 2 strip")
    record_type = min(types, key=lambda index: min(abs(index - reading) for reading in units))
    timestamp = min(stamps, key=lambda index: abs(index - record_type))
    meter = [i for i in mostly(bool) if i in repeating and i not in (*stamps, record_type)]
    made = next(filter(None, (parse_stamp(cell) for cells in rows[:at] for cell in cells)), None)
    return Layout(header, at + 1, made, timestamp, record_type, units, meter)


def is_record(cells: Cells) -> bool:
    """An empty row or a footer is none."""
    return len(cells) - cells.count("") > 1


def _units(cells: Cells) -> dict[int, str]:
    return {
        index: unit
        for index, cell in enumerate(cells)
        for unit, pattern in UNITS.items()
        if pattern.search(cell) and is_record(cells)
    }
