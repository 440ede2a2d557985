"""Turns a table's cells into a model's input rows, naming every value that cannot be right."""

import math
from collections.abc import Callable, Container, Mapping, Sequence
from functools import partial

import numpy as np

from models.errors import ModelsError
from models.features import BY_NAME, Feature, Unit
from models.tables.cells import is_number, is_unknown, to_number, word
from models.tables.codes import CODES, KAGGLE_NOTE, detect_codes
from models.tables.files import Table
from models.tables.names import find_column, find_features, stated_unit, without_names

ZERO_MEANS_UNKNOWN = ("resting_bp", "cholesterol", "max_heart_rate")  # as in UCI
PROBLEMS_SHOWN = 5

Decoder = Callable[[str], float]


class InputReader:
    """Reads the inputs `features` from a table's chunks, having looked at the first.

    `columns` gives the inputs that are not record features, with their category words.
    The columns at `ignored` are never taken for inputs.
    """

    def __init__(
        self,
        first: Table,
        features: Sequence[str],
        columns: Mapping[str, Sequence[str]],
        codes: str | None = None,
        ignored: Container[int | None] = (),
    ) -> None:
        self._features = features
        self._decoders: dict[str, tuple[int, Decoder]] = {}
        self._zeros: set[str] = set()
        wanted = [name for name in features if name not in columns]
        chosen = codes or (detect_codes(first) if wanted else "uci")
        first = without_names(first, ignored)
        found = find_features(first) if wanted else {}
        self.codes = CODES[chosen]
        self._notes = [KAGGLE_NOTE] if chosen == "kaggle" and not codes else []
        for name in wanted:
            if name in found:
                unit = stated_unit(first.header[found[name]], BY_NAME[name])
                decoder = partial(self._feature, BY_NAME[name], unit, first.decimal)
                self._decoders[name] = found[name], decoder
        for name, words in columns.items():
            if (index := find_column(first, [name])) is not None:
                self._decoders[name] = index, partial(_other, name, words, first.decimal)
        self.present = tuple(self._decoders)

    @property
    def notes(self) -> list[str]:
        """What the reader has decided so far, for the user to check."""
        zeros = f"A 0 in {', '.join(sorted(self._zeros))} is impossible, and was read as unknown."
        return self._notes + [zeros] * bool(self._zeros)

    def read(self, table: Table, skip_invalid: bool = False) -> tuple[np.ndarray, dict[int, str]]:
        """The rows, and what is wrong with each invalid one. Refuses those unless told not to."""
        rows = np.full((len(table.lines), len(self._features)), np.nan, np.float32)
        problems: dict[int, str] = {}
        for name, (index, decoder) in self._decoders.items():
            cells = table.columns[index]
            values, errors = {}, {}
            for cell in set(cells):
                try:
                    values[cell] = math.nan if is_unknown(cell) else decoder(cell)
                except ModelsError as error:
                    values[cell], errors[cell] = math.nan, str(error)
            rows[:, self._features.index(name)] = [values[cell] for cell in cells]
            if errors:
                wrong = {row: errors[cell] for row, cell in enumerate(cells) if cell in errors}
                problems = wrong | problems
        if problems and not skip_invalid:
            raise ModelsError(_describe(table, problems))
        return rows, problems

    def _feature(self, feature: Feature, unit: Unit | None, mark: str | None, cell: str) -> float:
        if not is_number(cell):
            return feature.parse(cell.replace(",", ".") if mark == "," else cell)
        number = to_number(cell, mark)
        if number == 0 and feature.name in ZERO_MEANS_UNKNOWN:
            self._zeros.add(feature.name)
            return math.nan
        if recoded := self.codes.recoded.get(feature.name):
            if number not in recoded:
                raise ModelsError(f"{feature.name} has no code {cell} among the codes named")
            return recoded[number]
        return feature.parse(unit.convert(number) if unit else number)


def _other(name: str, words: Sequence[str], decimal: str | None, cell: str) -> float:
    if words:
        if word(cell) not in words:
            raise ModelsError(f"{name} must be one of {', '.join(words)}, not {cell!r}")
        return words.index(word(cell))
    try:
        return to_number(cell, decimal)
    except ModelsError as error:
        raise ModelsError(f"{name}: {error}") from error


def _describe(table: Table, problems: dict[int, str]) -> str:
    first_rows: dict[str, int] = {}
    for row in sorted(problems):
        first_rows.setdefault(problems[row], row)
    shown = [f"  line {table.lines[row]}: {problem}" for problem, row in first_rows.items()]
    return "\n".join(
        [
            f"{table.source} has values that cannot be right, in {len(problems)} of its rows:",
            *shown[:PROBLEMS_SHOWN],
            "Correct them, or pass --skip-invalid to leave those rows out.",
        ]
    )
