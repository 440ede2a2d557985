"""A fitted model with its preprocessing and calibration: raw rows in, probabilities out."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from models.training.bedside import Bedside
from models.training.converters import score
from models.training.declarations import Settings, Treatment
from models.training.families import BEDSIDE, FAMILIES
from models.training.graph import Array, sigmoid
from models.training.preprocess import Preprocessor
from models.training.splits import at_most
from models.training.treatments import Sample, prepare

MIN_SLOPE = 0.01  # calibration never reverses a ranking
CALIBRATION_PENALTY = 3.0  # keeps the slope finite when the classes separate


@dataclass(frozen=True)
class Calibration:
    """Platt scaling of a score."""

    slope: float = 1.0
    intercept: float = 0.0

    @classmethod
    def fit(cls, scores: np.ndarray, y: np.ndarray) -> Self:
        if y.min() == y.max():
            return cls()
        fitted = LogisticRegression(C=CALIBRATION_PENALTY).fit(scores[:, None], y)
        if fitted.coef_.item() < MIN_SLOPE:
            return cls(MIN_SLOPE, float(np.log(y.mean() / (1 - y.mean()))))
        return cls(fitted.coef_.item(), fitted.intercept_.item())

    def __call__(self, scores: Array) -> Array:
        return sigmoid(scores * self.slope + self.intercept)


@dataclass(frozen=True)
class Classifier:
    preprocessor: Preprocessor | None  # the bedside model reads the raw record
    estimator: Any
    calibration: Calibration = Calibration()

    def score(self, rows: Array) -> Array:
        if self.preprocessor is None:
            return self.estimator.logit(rows.astype(np.float64))
        return score(self.estimator, self.preprocessor.transform(rows))

    def probability(self, rows: Array) -> Array:
        """A column. For `graph.Tensor` rows, this builds the ONNX graph."""
        return self.calibration(self.score(rows))


@dataclass(frozen=True)
class Vote:
    """The mean of its members' probabilities."""

    members: tuple[Classifier, ...]

    def probability(self, rows: Array) -> Array:
        return sum(member.probability(rows) for member in self.members) / len(self.members)


def fit_classifier(
    family: str, settings: Settings, treatment: Treatment, sample: Sample, seed: int
) -> Classifier:
    """Not yet calibrated."""
    if family == BEDSIDE:
        return Classifier(None, Bedside(**settings).fit(sample.x, sample.y))
    with quiet():
        prepared = prepare(sample.at_most(FAMILIES[family].max_rows, seed), treatment, seed)
    return Classifier(
        prepared.preprocessor, fit_estimator(family, settings, prepared.x, prepared.y, seed)
    )


def fit_estimator(family: str, settings: Settings, x: np.ndarray, y: np.ndarray, seed: int) -> Any:
    rows = at_most(FAMILIES[family].max_rows, y, seed)
    with quiet():
        return FAMILIES[family].fit(settings, x[rows], y[rows], seed)


@contextmanager
def quiet() -> Iterator[None]:
    """A candidate that has not converged is judged by its score, like any other."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "Duplicate values are leading")
        yield
