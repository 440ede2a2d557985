"""Gathers the training table from a file, a folder of tables, or `analyze`'s results."""

from pathlib import Path

from models.errors import ModelsError
from models.tables.files import SUFFIXES, Table, read_chunks
from models.tables.names import find_column, require_column

MAX_CELLS = 20_000_000
UCI_FILES = "processed.*.data"
HRV_FILE = "hrv.csv"


def load_table(path: Path, labels: Path | None = None) -> Table:
    """All rows. In a folder of tables each file is a site; `labels` labels recordings."""
    if path.is_file():
        if labels:
            raise ModelsError("--labels goes with a folder that `analyze` wrote, not with a file")
        return _read_file(path)
    recordings = sorted(path.glob(f"*/{HRV_FILE}"))
    if recordings or labels:
        return _label_recordings(path, recordings, labels)
    files = sorted(path.glob(UCI_FILES)) or sorted(
        file for file in path.iterdir() if file.suffix.lower() in SUFFIXES and file.name[0] != "."
    )
    if not files:
        raise ModelsError(f"{path} holds no table ({', '.join(SUFFIXES)})")
    tables = [_read_file(file) for file in files]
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
    key = _read_file(labels)
    names = [name.strip() for name in key.columns[require_column(key, "recording")]]
    by_name = {file.parent.name: file for file in files}
    if wrong := sorted({name for name in names if name not in by_name or names.count(name) > 1}):
        raise ModelsError(f"{labels.name}: not in {folder}, or listed twice: {', '.join(wrong)}")
    tables = []
    for row, name in enumerate(names):
        if len(by_name[name].read_bytes().splitlines()) > 1:  # else too short for one window
            table = _read_file(by_name[name])
            table.source = f"{name}/{HRV_FILE}"
            for heading, cells in zip(key.header, key.columns, strict=True):
                _add_column(table, heading, cells[row])
            tables.append(table)
    if not tables:
        raise ModelsError(f"No labelled recording in {folder} is long enough to have HRV features")
    return _join(folder.name, tables)


def _read_file(path: Path) -> Table:
    chunks = read_chunks(path)
    table = next(chunks)
    shared: dict[str, str] = {}  # one copy of each text: most cells repeat
    for chunk in chunks:
        for cells, more in zip(table.columns, chunk.columns, strict=True):
            cells.extend(map(shared.setdefault, more, more))
        table.lines.extend(chunk.lines)
        if len(table.lines) * len(table.header) > MAX_CELLS:
            raise ModelsError(f"{path.name} has more than {MAX_CELLS:,} cells; train on a sample")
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
