"""CSV and other delimited text: titles, a header or none, rows of samples, perhaps a footer."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice
from operator import itemgetter
from pathlib import Path

import numpy as np
from charset_normalizer import from_bytes

from sensors.errors import SensorsError
from sensors.recordings.cells import (
    PADDING,
    Numbers,
    Stamps,
    groups_with_points,
    is_missing,
    is_number,
    is_stamp,
    uses_decimal_comma,
)
from sensors.recordings.channels import Signal, usual_rank
from sensors.recordings.table import Rows
from sensors.recordings.units import is_unit

MAX_LINE_CHARACTERS = 1 << 14
MAX_ONE_LINE_CHARACTERS = 1 << 22  # of a capture that is all on one line
MAX_COLUMNS = 256
MAX_TITLE_LINES = 200
MAX_UNREADABLE_SHARE = 0.01
MAX_FOOTER_LINES = 50
MAX_LAYOUT_ROWS = 3  # a longer run of rows with empty cells is lost samples
HEAD_LINES = 8192
CHUNK_LINES = 8192
_SEPARATORS = "\t;,| "
_HEADING = re.compile(r"\S+(?: [\[(][^\])]*[\])])?")  # among spaces, `Time (s)` is one heading
_STATED_RATE = re.compile(
    r"\b(sampl\w*[ _]?(rate|freq\w*)|fs)\W{1,6}(hz\W{1,6})?(?P<rate>\d+([.,]\d+)?)"
    r"\s*(hz|hertz|sps)?[\s,;\"]*$",
    re.IGNORECASE,
)


class TextTable:
    def __init__(self, path: Path) -> None:
        self._path, self.notes = path, list[str]()
        self._encoding = _encoding(path)
        lines = list(islice(self._lines(), HEAD_LINES))
        sample = [line for line in lines[: 2 * MAX_TITLE_LINES] if line.strip(PADDING + ",\n")]
        self._separator = _separator(sample)
        self._one_line = len(sample) == 1
        rows = list(self._split(islice(self._row_texts(lines), HEAD_LINES)))
        self._start, width = _data_start(rows[: 2 * MAX_TITLE_LINES])
        titles = [row for row in rows[: self._start] if any(map(str.strip, row))]
        if self._separator == " ":
            titles = [_HEADING.findall(" ".join(row).lstrip("#% ")) for row in titles]
        self.signals = _header(titles, width)
        width = len(self.signals)
        stated = (_STATED_RATE.search(line[:200]) for line in lines[: self._start])
        self.rate = next((float(m["rate"].replace(",", ".")) for m in stated if m), None)

        rows = [_padded(row, width) for row in rows[self._start :] if row]
        self._stamped = [any(is_stamp(row[i]) for row in rows[:5]) for i in range(width)]
        for column, signal in enumerate(self.signals):
            if self._stamped[column]:
                self.signals[column] = Signal(signal.name, "s")
        numbers = [cell for row in rows[:500] for cell in row if is_number(cell)]
        self._decimal_comma = [uses_decimal_comma(numbers, self._separator)] * width
        for column, signal in enumerate(self.signals if self._separator != "," else ()):
            counts = any(usual_rank(light, signal.name) is not None for light in ("red", "ir"))
            self._decimal_comma[column] |= groups_with_points([r[column] for r in rows], counts)
        columns = [self._reader(i).convert([row[i] for row in rows]) for i in range(width)]
        self.head = np.stack(columns, axis=1)

    def read(self, indices: Sequence[int]) -> Iterator[Rows]:
        readers = [self._reader(index) for index in indices]
        width, tally = max(indices) + 1, _Tally()
        texts = islice(self._row_texts(self._lines()), self._start, None)
        held = np.empty((0, len(indices)))  # rows with no number, which may be the footer
        for first_line in count(self._start + 1, CHUNK_LINES):
            if not (chunk := list(islice(texts, CHUNK_LINES))):
                break
            if (values := self._if_clean(chunk, indices)) is not None:
                tally.read(len(chunk), first_line + len(chunk) - 1)
                yield np.concatenate((held, values))
                held = held[:0]
                continue
            rows = [row if len(row) >= width else _padded(row, width) for row in self._split(chunk)]
            columns = [list(map(itemgetter(index), rows)) for index in indices]
            values = np.stack([r.convert(c) for r, c in zip(readers, columns, strict=True)], 1)
            blank = np.zeros(len(rows), bool)
            for row in np.flatnonzero(np.isnan(values).any(axis=1)).tolist():
                blank[row] = not "".join(rows[row]).strip()
                cells = (c[row] for c, v in zip(columns, values[row], strict=True) if np.isnan(v))
                if bad := next((cell for cell in cells if not is_missing(cell)), None):
                    tally.unreadable(first_line + row, bad)
            filled = np.flatnonzero(~np.isnan(values).all(axis=1))
            if len(filled):
                tally.read(len(filled), first_line + filled[-1])
            values = np.concatenate((held, values[~_short_runs(blank)]))
            empty_end = np.isnan(values[::-1][:MAX_FOOTER_LINES]).all(axis=1).cumprod().sum()
            values, held = np.split(values, [len(values) - empty_end])
            yield values
        self.notes += tally.verdict()

    def _if_clean(self, lines: list[str], indices: Sequence[int]) -> Rows | None:
        """Plain numbers in every row, the usual case, are read four times as fast by numpy."""
        if any(self._decimal_comma) or not lines[0].strip() or '"' in "".join(lines):
            return None
        separator = self._separator.strip(" ") or None
        try:
            values = np.loadtxt(lines, delimiter=separator, usecols=indices, comments=None, ndmin=2)
        except ValueError:
            return None
        return values if len(values) == len(lines) and not np.isnan(values).any() else None

    def _reader(self, column: int) -> Numbers | Stamps:
        return Stamps() if self._stamped[column] else Numbers(self._decimal_comma[column])

    def _lines(self) -> Iterator[str]:
        with self._path.open(encoding=self._encoding, errors="replace") as file:
            most = MAX_ONE_LINE_CHARACTERS
            while text := file.read(MAX_LINE_CHARACTERS):
                rest = file.readline(most)
                if len(rest) >= most:
                    raise SensorsError(
                        f"a line is over {most:,} characters. Write one sample a line"
                    )
                yield from (text + rest).replace("\ufeff", "").removesuffix("\n").split("\n")
                most = MAX_LINE_CHARACTERS

    def _split(self, lines: Iterable[str]) -> Iterator[list[str]]:
        return _split(lines, self._separator)

    def _row_texts(self, lines: Iterable[str]) -> Iterable[str]:
        """A capture may be one long line of values, each of them a row."""
        return (cell for row in self._split(lines) for cell in row) if self._one_line else lines


class _Tally:
    """Counts unreadable rows. A few are line noise, and those at the end are a footer."""

    def __init__(self) -> None:
        self._rows = self._last_good_line = self._count = 0
        self._first = ""
        self._latest_lines: list[int] = []

    def read(self, rows: int, last_line: int) -> None:
        self._rows, self._last_good_line = self._rows + rows, last_line

    def unreadable(self, line: int, cell: str) -> None:
        self._count += 1
        self._first = self._first or f"{cell[:30]!r} on line {line}"
        self._latest_lines = [*self._latest_lines[1 - MAX_FOOTER_LINES :], line]

    def verdict(self) -> list[str]:
        bad = self._count - sum(line >= self._last_good_line for line in self._latest_lines)
        if bad > max(1, MAX_UNREADABLE_SHARE * self._rows):
            raise SensorsError(
                f"{bad} rows hold something other than a number, first {self._first}. "
                "Correct them, or choose another column with --channel"
            )
        return [f"Rows taken as lost samples: {bad}, first {self._first}."] if bad else []


def _encoding(path: Path) -> str:
    with path.open("rb") as file:
        match = from_bytes(file.read(1 << 15)).best()
    if match is None:
        raise SensorsError(
            "it is not text, EDF or MATLAB. A WFDB signal file needs its .hea file beside it"
        )
    return match.encoding


def _split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        return map(str.split, lines)
    # One line at a time, so that a stray quote cannot swallow the rows after it.
    return (
        _quoted(line, separator) if '"' in line else line.split(separator) if line else []
        for line in lines
    )


def _quoted(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return [line]


def _is_datum(cell: str) -> bool:
    return is_number(cell) or is_stamp(cell)


def _separator(lines: Sequence[str]) -> str:
    """The separator that leaves the most numbers in the last of these lines."""
    last = [line[:4096] for line in lines[-50:]]

    def merit(separator: str) -> tuple[int, bool]:
        numbers = sum(sum(map(_is_datum, row)) for row in _split(last, separator))
        return numbers, separator != " " and all(separator in line for line in last)

    best = max(_SEPARATORS, key=merit)
    # Under a header of one name, 0,25 is one number.
    header = next((line for line in reversed(lines[:20]) if re.search(r"[a-df-z]", line, re.I)), "")
    lone = header and "," not in header and all(re.fullmatch(r"-?\d+(,\d+)?", x) for x in last)
    return ";" if lone and len(header.split()) < 3 else best


def _padded(row: list[str], width: int) -> list[str]:
    return row + [""] * (width - len(row))


def _data_start(rows: Sequence[list[str]]) -> tuple[int, int]:
    """The first row that has numbers where most rows have them, and how many columns there are."""
    if max(map(len, rows), default=0) > MAX_COLUMNS:
        raise SensorsError(f"it has over {MAX_COLUMNS} columns. Write one sample a line")
    patterns = [frozenset(i for i, cell in enumerate(row) if _is_datum(cell)) for row in rows]
    found = [pattern for pattern in patterns if pattern]
    if not found:
        raise SensorsError(
            f"no row of numbers is among its first {MAX_TITLE_LINES} lines. "
            "Give a recording with one sample a line"
        )
    usual = max(reversed(found), key=found.count)
    start = next(
        number
        for number, (row, pattern) in enumerate(zip(rows, patterns, strict=True))
        if pattern & usual
        and all(i in pattern or (i < len(row) and is_missing(row[i])) for i in usual)
    )
    while start and any(map(str.strip, rows[start - 1])) and all(map(is_missing, rows[start - 1])):
        start -= 1
    # A first row with one bad cell is no header, if there is a whole one above it.
    if start > 1 and patterns[start - 1] & usual and not patterns[start - 2]:
        start -= all(map(str.strip, _padded(rows[start - 2], max(usual) + 1)[: max(usual) + 1]))
    return start, max(max(pattern, default=0) + 1 for pattern in patterns[start:])


def _header(titles: list[list[str]], width: int) -> list[Signal]:
    """Names from the row above the data, or from the one above that if it holds units."""
    named = [i + 1 for row in titles[-1:] for i, cell in enumerate(row) if cell.strip()]
    if 2 * len(named) < width:  # no header, or only a title
        return [Signal()] * width
    width = max(width, *named)
    names, units = _padded(titles[-1], width)[:width], [""] * width
    if len(titles) > 1 and any(is_unit(cell.strip(PADDING + "()[]")) for cell in names):
        above = _padded(titles[-2], width)[:width]
        if all(map(str.strip, above)) and (width > 1 or len(titles[-2]) == 1):
            names, units = above, names
    signals = [Signal.from_heading(name) for name in names]
    return [
        Signal(signal.name, unit.strip(PADDING + "()[]") or signal.unit)
        for signal, unit in zip(signals, units, strict=True)
    ]


def _short_runs(blank: np.ndarray) -> np.ndarray:
    """Marks the blank rows that only space the table out."""
    runs = np.cumsum(~blank)
    return blank & (np.bincount(runs, blank, 1)[runs] <= MAX_LAYOUT_ROWS)
