"""Scores every row of a table, as a stream."""

import csv
import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import TextIO

import numpy as np

from models.card import Card
from models.errors import ModelsError
from models.runtime import Model
from models.tables.cells import is_number
from models.tables.files import Table, read_chunks
from models.tables.inputs import InputReader

BATCH_ROWS = 1000  # neighbour and kernel models hold a row of distances for each
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def score_table(
    path: Path,
    model: Model,
    out: TextIO,
    assumed: Mapping[str, float] = {},
    codes: str | None = None,
    skip_invalid: bool = False,
) -> list[str]:
    """Writes the table as CSV with each row's probability. Returns notes for the user."""
    card = model.card
    chunks = read_chunks(path)
    first = next(chunks)
    reader = InputReader(first, card.features, card.columns, codes)
    absent = absent_inputs(first, card, [*reader.present, *assumed])
    added = ["probability", *["range_low", "range_high"] * model.gives_range, "reason"]
    writer = csv.writer(out, lineterminator="\n")
    unanswered = total = 0
    for table in chain([first], chunks):
        rows, problems = reader.read(table, skip_invalid)
        for name, value in assumed.items():
            if name in card.uses:
                column = rows[:, card.features.index(name)]
                column[np.isnan(column)] = value
        if table is first:  # only now, so that a refused table prints nothing
            kept = [f"input_{name}" if name in added else name for name in table.header]
            writer.writerow(_as_text(kept) + added)
        cells = zip(*map(_as_text, table.columns), strict=True)
        for row, answer in zip(cells, _answers(model, rows, problems), strict=True):
            writer.writerow([*row, *answer])
            unanswered += not answer[0]
        total += len(rows)
    notes = [f"{card.meaning}. Population: {card.population}.", *reader.notes]
    if card.simulated:
        notes.append("This model was trained on simulated rows.")
    if absent:
        notes.append(f"The table has no column for {', '.join(absent)}.")
    if unanswered:
        notes.append(f"{unanswered} of {total} rows have no probability: see the reason column.")
    return notes


def absent_inputs(table: Table, card: Card, present: Sequence[str]) -> list[str]:
    """The record features that a table lacks. It must have all of a model's other inputs."""
    absent = [name for name in card.uses if name not in present]
    if len(absent) == len(card.uses) or any(name in card.columns for name in absent):
        raise ModelsError(f"{table.source} lacks columns that the model uses: {', '.join(absent)}")
    return absent


def probabilities(model: Model, rows: np.ndarray) -> np.ndarray:
    starts = range(0, len(rows), BATCH_ROWS)
    return np.concatenate([model.predict(rows[at : at + BATCH_ROWS]) for at in starts])


def decline_reasons(card: Card, rows: np.ndarray) -> Iterator[str | None]:
    for row in rows.tolist():
        pairs = zip(card.features, row, strict=True)
        declined = card.declines({name: value for name, value in pairs if not math.isnan(value)})
        yield declined.reason if declined else None


def _answers(model: Model, rows: np.ndarray, problems: dict[int, str]) -> Iterator[list[str]]:
    numbers = probabilities(model, rows)[:, None]
    if model.gives_range:
        numbers = np.hstack([numbers, model.ranges(rows)])
    reasons = decline_reasons(model.card, rows)
    for index, (answer, declined) in enumerate(zip(numbers.tolist(), reasons, strict=True)):
        reason = problems.get(index) or declined
        if not reason and not 0 <= answer[0] <= 1:
            reason = "the model gave no probability for these values"
        if reason:
            yield [""] * len(answer) + _as_text([reason])
        else:
            yield [f"{number:.6f}" for number in answer] + [""]


def _as_text(cells: Sequence[str]) -> list[str]:
    """Keeps a spreadsheet from running a cell as a formula."""
    return [
        f"'{cell}" if cell.startswith(FORMULA_STARTS) and not is_number(cell) else cell
        for cell in cells
    ]
