"""The CSV export: a file for each table, and a data dictionary."""

import csv
import re
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import Any

from edge.errors import UserError
from edge.exports.output import private_output
from edge.exports.tables import TABLES
from edge.log.moments import iso
from edge.log.reading import Selection, extent
from edge.log.store import Log

# Where a spreadsheet may start a cell: some split lines at semicolons, whatever the quotes.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[ \"]*[=+\-@＝＋－＠]|[\t\r])")


@lru_cache(maxsize=256)
def as_text(cell: str) -> str:
    """Marks what a spreadsheet would take for a formula as text."""
    return _FORMULA.sub(r"\1'", cell)


def export_csv(log: Log, selection: Selection, out: Path) -> list[Path]:
    """`out` is a folder, or a .csv file for the vitals, with the other files beside it."""
    if not extent(log, selection, *(table.kind for table in TABLES.values())):
        raise UserError("There is nothing to export for that person and time.")
    if out.is_file() and out.suffix.lower() != ".csv":
        raise UserError(f"{out} is a file. Give --out a folder, or a name that ends in .csv.")
    paths = {name: _path(out, name) for name in (*TABLES, "dictionary")}
    with ExitStack() as files:

        def writer(name: str) -> Any:
            # Excel needs a byte order mark to read people's own words as UTF-8.
            encoding = "utf-8-sig" if name == "notes" else "utf-8"
            return csv.writer(files.enter_context(private_output(paths[name], encoding)))

        dictionary = writer("dictionary")
        dictionary.writerow(["file", "column", "meaning", "unit"])
        for name, table in TABLES.items():
            dictionary.writerows([as_text(paths[name].name), *column] for column in table.columns)
            rows = writer(name)
            rows.writerow(column.name for column in table.columns)
            for wall, *cells in table.rows(log, selection):
                rows.writerow([iso(wall), *(as_text(c) if type(c) is str else c for c in cells)])
    return list(paths.values())


def _path(out: Path, table: str) -> Path:
    if out.suffix.lower() != ".csv":
        return out / f"{table}.csv"
    return out if table == "vitals" else out.with_suffix(f".{table}.csv")
