"""Opens CSV, Excel and Parquet files as a header and chunks of text cells."""

import csv
import gzip
import io
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import charset_normalizer

from models.errors import ModelsError
from models.tables.cells import decimal_mark, is_number, is_unknown

SUFFIXES = (".csv", ".tsv", ".gz", ".data", ".xlsx", ".parquet")
MAX_BYTES = 500 * 10**6  # of a file, and of what it unpacks to
MAX_COLUMNS = 1000
MAX_EMPTY_ROWS = 2**20  # in a run: the length of an Excel sheet
MAX_LINE = 100_000  # characters
CHUNK_CELLS = 250_000
PARQUET_BATCH_ROWS = 2500
SAMPLE_BYTES = 2**20
SAMPLE_ROWS = 200
DELIMITERS = "\t;|,"  # a tie goes to the first: decimal commas can look like columns
UCI_HEADER = "age sex cp trestbps chol fbs restecg thalach exang oldpeak slope ca thal num".split()  # noqa: SIM905

Row = Sequence[str]


@dataclass
class Table:
    """Some or all of a file's rows, by column."""

    source: str
    header: list[str]
    columns: list[list[str]]
    lines: list[int]
    decimal: str | None


def read_rows(path: Path) -> Iterator[Row]:
    """Every row of a file as text, titles and empty rows included."""
    try:
        yield from _rows(path)
    except ImportError as error:
        raise ModelsError(
            f"{path.name}: save it as CSV, or for Excel and Parquet pip install 'cardioedge[train]'"
        ) from error
    except ModelsError:
        raise
    except (csv.Error, ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ModelsError(f"{path.name} cannot be read as a table: {error}") from error


def read_chunks(path: Path) -> Iterator[Table]:
    """A file in pieces of bounded size. Titles, empty rows and repeated headers are left out."""
    rows = _filled_rows(path)
    sample = list(islice(rows, SAMPLE_ROWS))
    header, start = _find_header(path.name, [row for _, row in sample])
    width, body = len(header), sample[start:]
    decimal = decimal_mark(cell for _, row in body for cell in row)
    heading = sample[start - 1][1] if start else None
    if heading and _holds_units([row for _, row in body]):
        units = _fit(body.pop(0)[1], width, f"{path.name}: the row of units")
        header = [
            name if is_unknown(unit) else f"{name} ({unit.strip(' ()[]')})"
            for name, unit in zip(header, units, strict=True)
        ]
    if all(row == heading for _, row in body):
        raise ModelsError(f"{path.name} has no rows under a header")
    data = ((line, row) for line, row in chain(body, rows) if row != heading)
    while chunk := list(islice(data, CHUNK_CELLS // width)):
        cells = [
            row if len(row) == width else _fit(row, width, f"{path.name}, line {line}")
            for line, row in chunk
        ]
        columns = [list(column) for column in zip(*cells, strict=True)]
        yield Table(path.name, header, columns, [line for line, _ in chunk], decimal)


def _filled_rows(path: Path) -> Iterator[tuple[int, Row]]:
    last = 0
    for line, row in enumerate(read_rows(path), 1):
        if "".join(row).strip():
            yield (last := line), row
        elif line - last > MAX_EMPTY_ROWS:
            raise ModelsError(f"{path.name} has more than {MAX_EMPTY_ROWS:,} empty rows in a run")


def _holds_units(body: list[Row]) -> bool:
    """Whether the first row has no numbers, and text only above several columns of numbers."""
    if len(body) < 2 or any(map(is_number, body[0])):
        return False
    # A lone "?" or "NA" is a person's unknown value, but "-" is also written for "no unit".
    marked = [at for at, cell in enumerate(body[0]) if cell.strip() == "-" or not is_unknown(cell)]
    return len(marked) > 1 and all(
        any(at < len(row) and is_number(row[at]) for row in body[1:]) for at in marked
    )


def _fit(row: Row, width: int, place: str) -> Row:
    if "".join(row[width:]).strip():
        raise ModelsError(f"{place} has {len(row)} cells, but the header has {width}")
    return [*row[:width], *[""] * (width - len(row))]


def _find_header(source: str, rows: list[Row]) -> tuple[list[str], int]:
    """The column names, and where the data start. The header is the first row with most words."""
    if not rows:
        raise ModelsError(f"{source} is empty")
    filled = [max(i for i, cell in enumerate(row, 1) if cell.strip()) for row in rows]
    if max(filled) > MAX_COLUMNS:
        raise ModelsError(f"{source} has more than {MAX_COLUMNS} columns")
    words = [sum(not (is_number(cell) or is_unknown(cell)) for cell in row) for row in rows]
    if not any(words) and max(filled) == len(UCI_HEADER):
        return UCI_HEADER, 0
    if not any(words):
        raise ModelsError(f"{source} has no header row naming its columns")
    # A saved index column has no name, so such a header may be one word short.
    at = next(i for i, row in enumerate(rows) if words[i] + (not row[0].strip()) >= max(words))
    return [name.strip() for name in rows[at][: max(filled[at:])]], at + 1


def _rows(path: Path) -> Iterator[Row]:
    with path.open("rb") as file:
        if not file.seekable():
            raise ModelsError(f"{path} is a pipe; save the table as a file first")
        _require_within_limit(path.stat().st_size)
        magic = file.read(4)
        file.seek(0)
        if magic == b"PAR1":
            yield from _parquet_rows(file)
        elif magic == b"PK\x03\x04":
            yield from _excel_rows(file)
        elif magic == b"\xd0\xcf\x11\xe0":
            raise ModelsError(f"{path.name} is an old or locked workbook; save it as .xlsx or CSV")
        else:
            yield from _csv_rows(gzip.GzipFile(fileobj=file) if magic[:2] == b"\x1f\x8b" else file)


def _require_within_limit(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"it holds more than {MAX_BYTES // 10**6} MB; split it")


def _csv_rows(file: io.BufferedReader | gzip.GzipFile) -> Iterator[Row]:
    start = file.read(SAMPLE_BYTES)
    if len(start) == SAMPLE_BYTES:
        start = start.rpartition(b"\n")[0] or start  # whole characters only
    match = charset_normalizer.from_bytes(start).best()
    if match is None:
        raise ValueError("it is not text")
    file.seek(0)
    # An ASCII start says nothing of the rest.
    text = io.TextIOWrapper(file, match.encoding.replace("ascii", "utf_8"), newline="")
    lines = _bounded_lines(text)
    sample = [line.lstrip("\ufeff") for line in islice(lines, SAMPLE_ROWS)]
    delimiter = max(DELIMITERS, key=lambda mark: _rows_that_agree(sample, mark))
    reader = csv.reader(chain(sample, lines), delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        yield [] if row and row[0].startswith("# ") else row


def _bounded_lines(text: io.TextIOWrapper) -> Iterator[str]:
    size = 0
    while line := text.readline(MAX_LINE):
        _require_within_limit(size := size + len(line))
        if len(line) == MAX_LINE:
            raise ValueError(f"a line is longer than {MAX_LINE} characters")
        yield line


def _rows_that_agree(lines: list[str], delimiter: str) -> int:
    widths = Counter(len(row) for row in csv.reader(lines, delimiter=delimiter) if len(row) > 1)
    return max(widths.values(), default=0)


def _excel_rows(file: io.BufferedReader) -> Iterator[Row]:
    """The rows of the fullest sheet, which is the data when others hold notes."""
    import openpyxl

    def rows_of(sheet: Any) -> Iterator[Row]:
        sheet.reset_dimensions()  # many programs state them wrongly
        for row in sheet.iter_rows(values_only=True):
            yield ["" if value is None else str(value) for value in row]

    def filled(sheet: Any) -> int:
        return sum(bool(cell) for row in islice(rows_of(sheet), SAMPLE_ROWS) for cell in row)

    try:
        _require_within_limit(sum(part.file_size for part in zipfile.ZipFile(file).infolist()))
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        yield from rows_of(max(book.worksheets, key=filled))
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError) as error:
        raise ValueError("it is not an .xlsx workbook, or is damaged") from error


def _parquet_rows(file: io.BufferedReader) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    table = pyarrow.parquet.ParquetFile(file)
    parts = map(table.metadata.row_group, range(table.num_row_groups))
    unpacked = sum(part.total_byte_size for part in parts)
    _require_within_limit(max(unpacked, table.metadata.num_rows * table.metadata.num_columns))
    yield table.schema_arrow.names
    for batch in table.iter_batches(PARQUET_BATCH_ROWS):
        try:
            texts = [column.cast("string").fill_null("").to_pylist() for column in batch.columns]
        except pyarrow.ArrowNotImplementedError as error:
            raise ValueError("a column holds lists or records") from error
        yield from zip(*texts, strict=True)
