"""The terms in which a recipe is declared."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

Settings = dict[str, Any]


@dataclass(frozen=True)
class Treatment:
    """What is done to the rows before a model sees them. All of it is fitted on training rows."""

    imputer: str = "mean"  # or "mice"
    outliers: str | None = None  # "z-score", "lof" or "iqr": removed from training rows
    resampler: str | None = None  # "smote", "adasyn", "smote-enn" or "smote-tomek"
    reducer: str | None = None  # "pca" or "elastic-net"

    def __str__(self) -> str:
        steps = ("mice" * (self.imputer == "mice"), self.outliers, self.resampler, self.reducer)
        return " + ".join(filter(None, steps)) or "plain"


@dataclass(frozen=True)
class Derived:
    """A feature computed from others, in any table that has them. Runs on `graph.Array`s."""

    inputs: tuple[str, ...]
    formula: Callable[..., Any]


@dataclass(frozen=True)
class Paper:
    """A paper's own protocol: random splits of rows, with the best model picked on test rows."""

    claim: str
    protocol: str
    why_it_differs: str
    accuracy: float  # claimed
    test_share: float
    splits: int = 1
    treatments: tuple[Treatment, ...] = (Treatment(),)
    treats_before_split: bool = False
    tuned: bool = True
    judged_by: str = "accuracy"
    controls: tuple[str, ...] = ()  # families that the paper lacks, run to explain its figure


@dataclass(frozen=True)
class Recipe:
    name: str
    families: tuple[str, ...]
    paper: Paper | None = None
    treatments: tuple[Treatment, ...] = (Treatment(),)  # searched; a tie goes to the first
    search: str = "random"
    recall: float = 0.9
    # Column names below are compared without case or punctuation.
    targets: tuple[str, ...] = ()
    label_words: dict[str, int] = field(default_factory=dict)
    ignores: tuple[str, ...] = ()
    measures: str = ""  # a pattern for known measurements, which are never dropped as leaks
    orders: dict[str, tuple[str, ...]] = field(default_factory=dict)
    plausible: dict[str, tuple[float, float]] = field(default_factory=dict)
    derived: tuple[Derived, ...] = ()
    all_columns: bool = False  # also use a record table's other columns
    needs_record: bool = False
    overlapping_windows: bool = False
    defaults_to_uci: bool = False
