"""From a table to numbers: which columns are inputs, and which rows belong together."""

import hashlib
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from models.errors import ModelsError
from models.features import NAMES, plain
from models.tables.cells import is_number, is_unknown, word
from models.tables.files import Table
from models.tables.inputs import InputReader
from models.tables.names import find_column, find_features, require_column, without_names
from models.training.declarations import Recipe
from models.training.labels import POSITIVE, find_label, read_labels
from models.training.sources import MAX_CELLS

PERSON_NAMES = "person person_id subject subject_id patient patient_id participant recording id"
SITE_NAMES = "site hospital centre center clinic dataset"
BOOKKEEPING = re.compile(
    r"|unnamed\d*|index|uuid|name|simulated|device|"
    + "|".join(map(plain, f"{PERSON_NAMES} {SITE_NAMES}".split()))
)
RECORD_FEATURES = 6  # a table with this many of the 12 is read as a record
ENOUGH_PEOPLE = 3
MAX_CATEGORIES = 30
MAX_INPUTS = 300  # counting each category of a column as one
MOSTLY = 0.7


@dataclass(frozen=True)
class Reading:
    """What the user says about a table."""

    target: str | None = None
    positive: tuple[str, ...] = ()
    group: str | None = None
    codes: str | None = None
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    skip_invalid: bool = False


@dataclass(frozen=True)
class Dataset:
    source: str
    target: str
    features: tuple[str, ...]  # the columns of x
    uses: tuple[str, ...]
    columns: dict[str, tuple[str, ...]]  # as in Card
    x: np.ndarray
    y: np.ndarray
    groups: np.ndarray  # rows of one group never straddle a split
    people: np.ndarray | None = None
    sites: np.ndarray | None = None
    simulated: bool = False
    notes: list[str] = field(default_factory=list)

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            x=self.x[rows],
            y=self.y[rows],
            groups=self.groups[rows],
            people=None if self.people is None else self.people[rows],
            sites=None if self.sites is None else self.sites[rows],
        )

    def noting(self, note: str) -> Self:
        return replace(self, notes=[*self.notes, note])

    def column(self, name: str) -> np.ndarray:
        return self.x[:, self.features.index(name)]

    def sha256(self) -> str:
        """Of the numbers, so that it does not depend on how the table was saved."""
        return hashlib.sha256(self.x.tobytes() + self.y.tobytes()).hexdigest()


def build_dataset(table: Table, recipe: Recipe, reading: Reading) -> Dataset:
    label = find_label(table, reading.target, recipe.targets)
    labels = read_labels(table, label, reading.positive, recipe.label_words)
    notes = []
    if unlabelled := int(np.isnan(labels).sum()):
        notes.append(f"{unlabelled} rows have no {table.header[label]}, and were left out.")
        table, labels = _rows_of(table, ~np.isnan(labels)), labels[~np.isnan(labels)]
    person = require_column(table, reading.group) if reading.group else _find_person(table)
    site = find_column(table, SITE_NAMES.split())
    set_aside = {label, person, site, *(require_column(table, name) for name in reading.drop)}
    if only := {require_column(table, name) for name in reading.only}:
        set_aside |= set(range(len(table.header))) - only
    record, columns = _choose_inputs(table, recipe, reading, set_aside, notes)
    features = (*(NAMES if record else ()), *columns)
    width = len(record) + sum(len(words) if len(words) > 2 else 1 for words in columns.values())
    if width > MAX_INPUTS or width * len(labels) > 2 * MAX_CELLS:
        raise ModelsError(
            f"{table.source} has {width} inputs, counting each category as one, in "
            f"{len(labels):,} rows. The limits are {MAX_INPUTS} inputs and {2 * MAX_CELLS:,} "
            "values: choose fewer with --only or --drop"
        )

    reader = InputReader(table, features, columns, reading.codes, set_aside)
    x, problems = reader.read(table, reading.skip_invalid)
    notes += reader.notes
    if reader.codes.inverts(table.header[label]) and not reading.positive:
        labels = 1 - labels
    marks = _texts(table, find_column(table, ["simulated"]))
    dataset = Dataset(
        source=table.source,
        target=table.header[label],
        features=features,
        uses=(*record, *columns),
        columns=columns,
        x=x,
        y=labels.astype(np.int8),
        groups=np.arange(len(x)),
        people=_texts(table, person),
        sites=_texts(table, site),
        simulated=marks is not None and bool(POSITIVE & set(marks)),
        notes=notes,
    )
    if problems:
        example = f"line {table.lines[min(problems)]}: {problems[min(problems)]}"
        dataset = dataset.take(np.delete(np.arange(len(x)), list(problems)))
        return dataset.noting(f"{len(problems)} invalid rows were left out, such as {example}.")
    return dataset


def _find_person(table: Table) -> int | None:
    """With too few people to split by, a finer column, such as the recording, is taken."""
    found = [find_column(table, [name]) for name in PERSON_NAMES.split()]
    counts = {at: min(len(set(table.columns[at])), ENOUGH_PEOPLE) for at in found if at is not None}
    return max((at for at in counts if counts[at] > 1), key=counts.__getitem__, default=None)


def _choose_inputs(
    table: Table, recipe: Recipe, reading: Reading, set_aside: set[int | None], notes: list[str]
) -> tuple[tuple[str, ...], dict[str, tuple[str, ...]]]:
    """The record features that the table has, and its other inputs with their category words."""
    kept = {require_column(table, name) for name in (*reading.keep, *reading.only)}
    ignored = set(map(plain, recipe.ignores))
    candidates = {
        index
        for index, heading in enumerate(table.header)
        if index not in set_aside
        and (
            index in kept
            or not (BOOKKEEPING.fullmatch(plain(heading)) or plain(heading) in ignored)
        )
    }
    found = find_features(without_names(table, set_aside))
    words = {at: _category_words(table.columns[at], recipe, table.header[at]) for at in candidates}
    usable = {at: each for at, each in sorted(words.items()) if each is not None}
    others = usable.keys() - set(found.values())
    if others and len(found) < RECORD_FEATURES and not recipe.needs_record:
        found, others = {}, set(usable)  # its "age" or "cholesterol" may be in any unit
    elif not recipe.all_columns:
        others &= kept
    columns = {table.header[at]: each for at, each in usable.items() if at in others}
    if twice := [heading for heading in columns if table.header.count(heading) > 1]:
        raise ModelsError(f"{table.source} has two columns named {twice[0]!r}")
    inputs = {*found.values(), *map(table.header.index, columns)}
    unused = [name for i, name in enumerate(table.header) if name and i not in inputs | set_aside]
    if unused:
        notes.append(f"Not used as inputs: {', '.join(unused)}. (--keep COLUMN uses one.)")
    return tuple(name for name in NAMES if name in found), columns


def _category_words(cells: list[str], recipe: Recipe, heading: str) -> tuple[str, ...] | None:
    """No words for a column of numbers; None for free text."""
    counts = {cell: count for cell, count in Counter(cells).items() if not is_unknown(cell)}
    numbers = sum(count for cell, count in counts.items() if is_number(cell))
    if numbers >= MOSTLY * sum(counts.values()):
        return ()  # the reader names any stray word
    words = set(map(word, counts))
    order = recipe.orders.get(plain(heading), ())
    if words <= set(order):
        return order
    return tuple(sorted(words)) if len(words) <= MAX_CATEGORIES else None


def _rows_of(table: Table, wanted: np.ndarray) -> Table:
    rows = np.flatnonzero(wanted).tolist()
    columns = [[cells[row] for row in rows] for cells in table.columns]
    return replace(table, columns=columns, lines=[table.lines[row] for row in rows])


def _texts(table: Table, index: int | None) -> np.ndarray | None:
    return None if index is None else np.array([word(c) for c in table.columns[index]], object)
