"""Validation on a table that took no part in training."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from models.card import Card
from models.errors import ModelsError
from models.runtime import Model
from models.scoring import absent_inputs, decline_reasons, probabilities
from models.tables.inputs import InputReader
from models.tables.names import find_column
from models.training.checks import row_keys, rows_are_distinctive, used_values
from models.training.dataset import Dataset, Reading
from models.training.declarations import Recipe
from models.training.labels import find_label, read_labels
from models.training.metrics import summarise
from models.training.sources import load_table

PATTERNS_COMPARED = 50
MIN_KNOWN_SHARE = 0.5


@dataclass(frozen=True)
class Outside:
    source: str
    x: np.ndarray
    y: np.ndarray
    seen: np.ndarray  # also in the training table
    notes: list[str]


def read_outside(
    path: Path, data: Dataset, card: Card, recipe: Recipe, reading: Reading
) -> Outside:
    table = load_table(path)
    label = find_column(table, [data.target])
    if label is None:  # another source's table: our options say nothing of it
        label = find_label(table, None, recipe.targets)
        reading = replace(reading, positive=(), codes=None)
    y = read_labels(table, label, reading.positive, recipe.label_words)
    reader = InputReader(table, card.features, card.columns, reading.codes)
    absent = absent_inputs(table, card, reader.present)
    x, problems = reader.read(table, reading.skip_invalid)
    usable = ~np.isnan(y) & np.array([not reason for reason in decline_reasons(card, x)])
    usable[list(problems)] = False
    if not usable.any():
        raise ModelsError(f"{table.source} has no labelled row that the model can score")
    if reader.codes.inverts(table.header[label]) and not reading.positive:
        y = 1 - y
    notes = reader.notes
    if absent:
        notes.append(f"It has no column for {', '.join(absent)}.")
    if not usable.all():
        notes.append(f"{(~usable).sum()} rows have no label or cannot be scored.")
    seen = _also_in(used_values(replace(data, x=x[usable])), used_values(data))
    if seen.any():
        notes.append(
            f"{seen.sum()} of its {len(seen)} rows are also in the training table, so it is not "
            "an independent test. Only the others count."
        )
    return Outside(table.source, x[usable], y[usable].astype(np.int8), seen, notes)


def score_outside(outside: Outside, model: Model) -> dict[str, Any]:
    """The figures are of new rows only; `with_training_rows` has those of the whole table."""
    y, chances, keys = outside.y, probabilities(model, outside.x), row_keys(outside.x)
    new = ~outside.seen
    figures: dict[str, Any] = {"auc": None}
    if new.any():
        figures = summarise(y[new], chances[new], keys[new])
    if not new.all():
        figures["with_training_rows"] = summarise(y, chances, keys)
    return {"table": outside.source, **figures, "notes": outside.notes}


def _also_in(rows: np.ndarray, training: np.ndarray) -> np.ndarray:
    """A training row's unknowns match anything: copies of a table often fill them in."""
    seen = np.zeros(len(rows), bool)
    if not rows_are_distinctive(training):
        return seen
    patterns, of_row, counts = np.unique(
        ~np.isnan(training), axis=0, return_inverse=True, return_counts=True
    )
    for at in np.argsort(-counts, kind="stable")[:PATTERNS_COMPARED]:
        known = patterns[at] & ~np.isnan(rows).all(axis=0)
        if known.mean() >= MIN_KNOWN_SHARE:
            keys = row_keys(np.vstack([rows, training[of_row == at]])[:, known])
            seen |= np.isin(keys[: len(rows)], keys[len(rows) :])
    return seen
