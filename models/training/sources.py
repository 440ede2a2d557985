"""Gathers the training table from a file, a folder of tables, or `analyze`'s results."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from models.errors import ModelsError
from models.tables.files import SUFFIXES, Table, read_chunks, read_rows
from models.tables.names import find_column, require_column

MAX_CELLS = 20_000_000
UCI_FILES = "processed.*.data"
HRV_FILE = "hrv.csv"


def load_table(path: Path, labels: Path | None = None) -> Table:
    """All rows. In a folder of tables each file is a site; `labels` labels recordings."""
    if path.is_file():
        if labels:
            raise ModelsError("--labels goes with a folder that `analyze` wrote, not with a file")
        return _read_file(path, MAX_CELLS)
    recordings = sorted(path.glob(f"*/{HRV_FILE}"))
    if recordings or labels:
        return _label_recordings(path, recordings, labels)
    files = sorted(path.glob(UCI_FILES)) or sorted(
        file for file in path.iterdir() if file.suffix.lower() in SUFFIXES and file.name[0] != "."
    )
    if not files:
        raise ModelsError(f"{path} holds no table ({', '.join(SUFFIXES)})")
    tables = _read_files(files)
    for table in tables:
        if find_column(table, ["site"]) is None:
            _add_column(table, "site", table.source.removeprefix("processed.").split(".")[0])
    return _join(path.name, tables)


def _label_recordings(folder: Path, files: list[Path], labels: Path | None) -> Table:
    if not files:
        raise ModelsError(f"{folder} holds no <recording>/{HRV_FILE} from `cardioedge analyze`")
    if labels is None:
        raise ModelsError(
            f"{folder} holds HRV features but no labels. Pass --labels FILE, a table with the "
            "columns recording, stress and, if someone has several recordings, person"
        )
    key = _read_file(labels, MAX_CELLS)
    names = [name.strip() for name in key.columns[require_column(key, "recording")]]
    by_name = {file.parent.name: file for file in files}
    counts = Counter(names)
    if wrong := sorted(name for name in counts if name not in by_name or counts[name] > 1):
        raise ModelsError(f"{labels.name}: not in {folder}, or listed twice: {', '.join(wrong)}")
    rows = [row for row, name in enumerate(names) if _has_windows(by_name[name])]
    tables = _read_files(by_name[names[row]] for row in rows)
    for row, table in zip(rows, tables, strict=True):
        table.source = f"{names[row]}/{HRV_FILE}"
        for heading, cells in zip(key.header, key.columns, strict=True):
            _add_column(table, heading, cells[row])
    if not tables:
        raise ModelsError(f"No labelled recording in {folder} is long enough to have HRV features")
    return _join(folder.name, tables)


def _has_windows(path: Path) -> bool:
    """A short recording's file has only a header."""
    return len(list(islice(read_rows(path), 2))) > 1


def _read_files(paths: Iterable[Path]) -> list[Table]:
    tables, room = [], MAX_CELLS
    for path in paths:
        tables.append(table := _read_file(path, room))
        room -= len(table.lines) * len(table.header)
    return tables


def _read_file(path: Path, room: int) -> Table:
    chunks = read_chunks(path)
    first = next(chunks)
    table = replace(first, columns=[[] for _ in first.header], lines=[])
    shared: dict[str, str] = {}  # one copy of each text: most cells repeat
    for chunk in chain([first], chunks):
        for cells, more in zip(table.columns, chunk.columns, strict=True):
            cells.extend(map(shared.setdefault, more, more))
        table.lines.extend(chunk.lines)
        if len(table.lines) * len(table.header) > room:
            raise ModelsError(f"{path.name} passes the limit of {MAX_CELLS:,} cells; use a sample")
    return table


def _add_column(table: Table, heading: str, cell: str) -> None:
    table.header = [*table.header, heading]
    table.columns.append([cell] * len(table.lines))


def _join(source: str, tables: list[Table]) -> Table:
    first = tables[0]
    for table in tables:
        if sorted(table.header) != sorted(first.header):
            raise ModelsError(
                f"{first.source} and {table.source} have different columns; name one file"
            )
    columns = [
        [cell for table in tables for cell in table.columns[table.header.index(heading)]]
        for heading in first.header
    ]
    marks = {table.decimal for table in tables} - {None}
    lines = [line for table in tables for line in table.lines]
    return Table(source, first.header, columns, lines, marks.pop() if len(marks) == 1 else None)
