"""What the text in a cell means: unknown, a number, or a word."""

import math
import re
import unicodedata
from collections.abc import Iterable

from models.errors import ModelsError

UNKNOWN = frozenset(
    ["", "?", "-", "--", "–", "—", ".", "na", "n/a", "#n/a", "<na>", "nan", "null", "unknown"]
)
LARGEST = 1e30  # models take float32
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
_DECIMAL_OR_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,'’ ])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")


def word(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell).casefold().split())


def is_unknown(cell: str) -> bool:
    return word(cell) in UNKNOWN


def is_number(cell: str) -> bool:
    text = _tidy(cell)
    return bool(_NUMBER.fullmatch(text) or _GROUPED.fullmatch(text))


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that these cells use where it cannot be a thousands separator, if they agree."""
    marks = set()
    for text in map(_tidy, cells):
        if is_number(text) and not _DECIMAL_OR_THOUSANDS.fullmatch(text):
            marks |= {mark for mark in re.findall("[.,]", text)[-1:] if text.count(mark) == 1}
    return marks.pop() if len(marks) == 1 else None


def to_number(cell: str, decimal: str | None) -> float:
    """The number in a cell, in a table whose decimal mark is given, if known."""
    text = _tidy(cell)
    if unclear := _DECIMAL_OR_THOUSANDS.fullmatch(text):
        if decimal is None and unclear[1] == ",":
            raise ModelsError(
                f"the comma in {cell!r} could be a decimal mark or a thousands separator; "
                "save the table with decimal points and no separators"
            )
        if decimal not in (None, unclear[1]):
            text = text.replace(unclear[1], "")
    elif grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    number = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan
    if not abs(number) < LARGEST:
        raise ModelsError(f"{cell!r} is not a usable number")
    return number


def _tidy(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).strip().replace("−", "-")
