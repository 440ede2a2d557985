"""Scores every row of a table, as a stream."""

import csv
import math
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import TextIO

import numpy as np

from models.card import NO_PROBABILITY, Card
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
        answers = _answers(model, rows, problems)
        writer.writerows(zip(*map(_as_text, table.columns), *answers, strict=True))
        unanswered += answers[0].count("")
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


def decline_reasons(card: Card, rows: np.ndarray) -> list[str]:
    """Why each row has no answer, or "". The card is asked once for each kind of row."""
    unbounded = (-math.inf, math.inf)
    low, high = np.array([card.valid.get(name, unbounded) for name in card.features]).T
    kinds = (np.isnan(rows) + 2 * ((rows < low) | (rows > high))).astype(np.uint8, order="C")
    _, firsts, kind_of = np.unique(
        kinds.view(f"V{kinds.shape[1]}").ravel(), return_index=True, return_inverse=True
    )
    reasons = []
    for row in rows[firsts].tolist():
        pairs = zip(card.features, row, strict=True)
        declined = card.declines({name: value for name, value in pairs if not math.isnan(value)})
        reasons.append(declined.reason or "" if declined else "")
    return [reasons[kind] for kind in kind_of.tolist()]


def _answers(model: Model, rows: np.ndarray, problems: dict[int, str]) -> list[list[str]]:
    """The added columns: the probability, perhaps its range, and the reason for its absence."""
    chances = probabilities(model, rows)
    reasons = decline_reasons(model.card, rows)
    for index in np.flatnonzero(~((chances >= 0) & (chances <= 1))).tolist():
        reasons[index] = reasons[index] or NO_PROBABILITY
    for index, problem in problems.items():
        reasons[index] = problem
    numbers = [chances, *(model.ranges(rows).T if model.gives_range else ())]
    columns = [
        ["" if why else f"{value:.6f}" for value, why in zip(each.tolist(), reasons, strict=True)]
        for each in numbers
    ]
    return [*columns, _as_text(reasons)]


def _as_text(cells: list[str]) -> list[str]:
    """Keeps a spreadsheet from running a cell as a formula."""
    quoted = {
        cell: f"'{cell}"
        for cell in set(cells)
        if cell.startswith(FORMULA_STARTS) and not is_number(cell)
    }
    return [quoted.get(cell, cell) for cell in cells] if quoted else cells
