"""The cells of a text file as numbers, and its dates and clock times as seconds."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache

import numpy as np
from dateutil import parser
from numpy.typing import NDArray

from sensors.errors import SensorsError

# What people and sketches write for a lost sample. SparkFun's AD8232 sketch prints "!".
MISSING = frozenset(("", "nan", "na", "n/a", "#n/a", "null", "none", "-", "--", "?", "!"))
PADDING = " \t\xa0;'"
_NUMBER = re.compile(r"[-+−]?(\d[\d.,'’\xa0\u202f]*|[.,]\d+)([eE][-+]?\d+)?")
_CLOCK = re.compile(
    r"\[?(?P<date>.*?)(?P<a>\d+):(?P<b>\d\d)(:(?P<c>\d\d))?([.,:](?P<fraction>\d+))?"
    r"\s*(?P<half>[ap]m)?(?P<after>[^:]*?)\]?",
    re.IGNORECASE,
)
_MAX_STAMP_LENGTH = 60
_DAY_S = 86400


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip(PADDING)))


def is_stamp(cell: str) -> bool:
    return len(cell) < _MAX_STAMP_LENGTH and math.isfinite(Stamps().seconds(cell))


def is_missing(cell: str) -> bool:
    return cell.strip(PADDING).casefold() in MISSING


def uses_decimal_comma(cells: Sequence[str], separator: str) -> bool:
    """Whether the commas in these numbers are decimal marks, or set off thousands."""
    cells = [cell.strip(PADDING) for cell in cells]
    commas = [cell for cell in cells if "," in cell]
    if not commas or any(c.count(",") > 1 or c.rfind(".") > c.find(",") for c in commas):
        return False
    if not all(re.fullmatch(r"[-+−]?[1-9]\d{0,2},\d{3}", cell) for cell in commas):
        return True
    if any(re.fullmatch(r"[-+−]?\d{3}", cell) or "." in cell for cell in cells):
        return False  # 987 beside 1,012
    if separator in ",;":
        return separator == ";"
    raise SensorsError(
        f"the comma in {commas[0]!r} may be a decimal mark or set off thousands. "
        "Save the numbers with a decimal point and no grouping"
    )


def groups_with_points(cells: Sequence[str], whole: bool) -> bool:
    """Whether 1.012 in this column is a thousand: beside 987, or if its values must be `whole`."""
    pointed = [cell.strip(PADDING) for cell in cells if "." in cell]
    if not pointed or not all(re.fullmatch(r"[1-9]\d{0,2}(\.\d{3})+", cell) for cell in pointed):
        return False
    beside_hundreds = any(re.fullmatch(r"[1-9]\d\d", cell.strip(PADDING)) for cell in cells)
    return whole or (beside_hundreds and any(cell[1] == "." for cell in pointed))


class Numbers:
    """Reads a column of numbers."""

    def __init__(self, decimal_comma: bool) -> None:
        marks = {",": ".", ".": None} if decimal_comma else {",": None}
        self._spelling = str.maketrans({"−": "-", **marks, **dict.fromkeys("'’\xa0\u202f;")})
        self._plain = not decimal_comma

    def convert(self, cells: Sequence[str]) -> NDArray[np.float64]:
        try:
            if self._plain:
                return np.fromiter(map(float, cells), float, len(cells))
        except ValueError:
            pass
        return np.fromiter(map(self._number, cells), float, len(cells))

    def _number(self, cell: str) -> float:
        # Among decimal commas, a point with no comma after it and no three digits is decimal too.
        grouped = self._plain or "," in cell or re.search(r"[1-9]\d*\.\d{3}$", cell)
        try:
            return float(cell.translate(self._spelling) if grouped else cell.strip(PADDING))
        except ValueError:
            return math.nan


class Stamps:
    """Reads a column of dates with times, or of clock times, in order."""

    def __init__(self) -> None:
        self._first_date: str | None = None
        self._latest = 0.0
        self._midnights_s = 0

    def convert(self, cells: Sequence[str]) -> NDArray[np.float64]:
        return np.fromiter(map(self.seconds, cells), float, len(cells))

    def seconds(self, cell: str) -> float:
        cell = cell.strip(PADDING)
        if ":" not in cell or len(cell) > _MAX_STAMP_LENGTH:
            return math.nan
        try:
            moment = datetime.fromisoformat(cell)
            return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        except ValueError:
            match = _CLOCK.fullmatch(cell)
        if not match:
            return math.nan
        seconds = _clock_seconds(match)
        if date := (match["date"] + match["after"]).strip(" ,T"):
            days = _days_between(self._first_date or date, date)
            if self._first_date is None and days == 0:
                self._first_date = date
            return seconds + _DAY_S * days
        if seconds < self._latest - _DAY_S / 2:
            self._midnights_s += _DAY_S
        self._latest = seconds
        return seconds + self._midnights_s


def _clock_seconds(match: re.Match[str]) -> float:
    fraction = float(f"0.{match['fraction'] or 0}")
    if match["c"] is None and not match["date"] and not match["half"]:
        return 60 * int(match["a"]) + int(match["b"]) + fraction
    hours = int(match["a"])
    if match["half"]:
        hours = hours % 12 + 12 * (match["half"].casefold() == "pm")
    return 3600 * hours + 60 * int(match["b"]) + int(match["c"] or 0) + fraction


@lru_cache(maxsize=64)
def _days_between(first: str, date: str) -> float:
    """The wrong order of day and month would make the next day a month or more away."""
    try:
        spans = [
            parser.parse(date, dayfirst=order, ignoretz=True)
            - parser.parse(first, dayfirst=order, ignoretz=True)
            for order in (False, True)
        ]
    except (ValueError, ArithmeticError):
        return math.nan
    return min((span.days for span in spans), key=abs)
