"""Reads a table's label column as 0, 1 or unknown."""

import math
from collections.abc import Sequence

import numpy as np

from models.errors import ModelsError
from models.features import plain
from models.tables.cells import is_number, is_unknown, word
from models.tables.files import Table
from models.tables.names import find_column, require_column

USUAL_NAMES = ("Res", "num", "target", "HeartDisease", "diagnosis", "output", "cardio", "label")
POSITIVE = {"1", "yes", "y", "true", "positive", "presence", "present", "disease", "sick"}
NEGATIVE = {"0", "no", "n", "false", "negative", "absence", "absent", "no disease", "healthy"}
UCI_GRADES = {"1", "2", "3", "4"}  # `num` counts the narrowed vessels
VALUES_SHOWN = 8


def find_label(table: Table, target: str | None, usual: Sequence[str] = ()) -> int:
    if target:
        return require_column(table, target)
    index = find_column(table, [*usual, *USUAL_NAMES])
    if index is None:
        raise ModelsError(
            f"{table.source}: name the label column with --target. "
            f"The columns are: {', '.join(table.header)}"
        )
    return index


def read_labels(
    table: Table, index: int, positive: Sequence[str] = (), words: dict[str, int] | None = None
) -> np.ndarray:
    """`positive` is the user's choice of values that count as 1; `words` a recipe's own."""
    heading, cells = table.header[index], table.columns[index]
    values = {cell: _canonical(cell) for cell in set(cells) if not is_unknown(cell)}
    seen = set(values.values())
    listed = ", ".join(sorted(seen)[:VALUES_SHOWN]) + ", …" * (len(seen) > VALUES_SHOWN)
    if positive:
        chosen = set(map(_canonical, positive))
        if chosen - seen:
            raise ModelsError(f"--positive must be among the values of {heading}: {listed}")
        meanings = {value: int(value in chosen) for value in seen}
    else:
        grades = UCI_GRADES if plain(heading) == "num" else set()
        meanings = dict.fromkeys(NEGATIVE, 0) | dict.fromkeys(POSITIVE | grades, 1) | (words or {})
        if strange := seen - meanings.keys():
            row = next(row for row, cell in enumerate(cells) if values.get(cell) in strange)
            raise ModelsError(
                f"{table.source}: the label {heading} has the values {listed}, such as "
                f"{cells[row]!r} on line {table.lines[row]}. Correct it, or say which values mean "
                "yes with --positive VALUE, once for each"
            )
    return np.array([meanings[values[cell]] if cell in values else math.nan for cell in cells])


def _canonical(cell: str) -> str:
    """1, 1.0 and 1,00 are one value."""
    text = word(cell)
    whole, _, fraction = text.replace(",", ".").partition(".")
    return whole if is_number(text) and not fraction.strip("0") else text
