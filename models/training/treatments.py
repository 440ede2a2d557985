"""Prepares training rows: preprocessing, then the papers' outlier rules and resamplers."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Self

import joblib
import numpy as np
from imblearn.combine import SMOTEENN, SMOTETomek
from imblearn.over_sampling import ADASYN, SMOTE
from sklearn.neighbors import LocalOutlierFactor

from models.training.declarations import Treatment
from models.training.preprocess import GRID_STEPS, Layout, Preprocessor
from models.training.splits import at_most

RESAMPLERS = {"smote": SMOTE, "adasyn": ADASYN, "smote-enn": SMOTEENN, "smote-tomek": SMOTETomek}
NEIGHBOUR_ROWS = 20_000  # resamplers and LOF compare every pair of rows
MIN_CLASS_ROWS = 6  # SMOTE draws among five neighbours
Z_LIMIT = 2.75
IQR_FENCE = 1.5
LOF_NEIGHBOURS, LOF_SHARE = 20, 0.2
CONTINUOUS_VALUES = 10
CACHED_CELLS = 500_000


@dataclass(frozen=True)
class Sample:
    """Rows to train on. Equal when their content is, so that preparing them can be cached."""

    layout: Layout
    digest: str
    x: np.ndarray = field(compare=False)
    y: np.ndarray = field(compare=False)
    groups: np.ndarray = field(compare=False)

    @classmethod
    def of(cls, layout: Layout, x: np.ndarray, y: np.ndarray, groups: np.ndarray) -> Self:
        return cls(layout, joblib.hash((x, y, groups)), x, y, groups)

    def take(self, rows: np.ndarray) -> Self:
        digest = joblib.hash((self.digest, np.array(rows)))
        return type(self)(self.layout, digest, self.x[rows], self.y[rows], self.groups[rows])

    def at_most(self, limit: int, seed: int) -> Self:
        return self if len(self.y) <= limit else self.take(at_most(limit, self.y, seed))


@dataclass(frozen=True)
class Prepared:
    preprocessor: Preprocessor
    x: np.ndarray
    y: np.ndarray


def prepare(sample: Sample, treatment: Treatment, seed: int, hide_gaps: bool = True) -> Prepared:
    """Each process does this once for all the candidates and families that share a small fold."""
    if treatment.resampler or treatment.outliers == "lof":
        sample = sample.at_most(NEIGHBOUR_ROWS, seed)
    step = _prepare_cached if sample.x.size <= CACHED_CELLS else _prepare
    return step(sample, treatment, seed, hide_gaps)


def _prepare(sample: Sample, treatment: Treatment, seed: int, hide_gaps: bool) -> Prepared:
    preprocessor = Preprocessor(sample.layout, treatment, seed)
    x, y = preprocessor.fit_transform(sample.x, sample.y, hide_gaps), sample.y
    if treatment.outliers:
        usual = ~_outliers(x, treatment.outliers)
        if _has_enough(y[usual]):
            x, y = x[usual], y[usual]
    if treatment.resampler and _has_enough(y):
        x, y = _resample(x, y, treatment.resampler, seed)
    return Prepared(preprocessor, x, y)


_prepare_cached = lru_cache(maxsize=96)(_prepare)


def _has_enough(y: np.ndarray) -> bool:
    return bool(np.bincount(y, minlength=2).min() >= MIN_CLASS_ROWS)


def _outliers(x: np.ndarray, rule: str) -> np.ndarray:
    if rule == "lof":
        factor = LocalOutlierFactor(LOF_NEIGHBOURS, contamination=LOF_SHARE, algorithm="brute")
        return factor.fit_predict(x) < 0
    # A rare category is not an outlier.
    x = x[:, [len(np.unique(column)) >= CONTINUOUS_VALUES for column in x.T]]
    if rule == "z-score":
        return (np.abs(x - x.mean(axis=0)) > Z_LIMIT * x.std(axis=0)).any(axis=1)
    low, high = np.percentile(x, [25, 75], axis=0).reshape(2, -1)
    fence = IQR_FENCE * (high - low)
    return ((x < low - fence) | (x > high + fence)).any(axis=1)


def _resample(x: np.ndarray, y: np.ndarray, name: str, seed: int) -> tuple[np.ndarray, np.ndarray]:
    try:
        new_x, new_y = RESAMPLERS[name](random_state=seed).fit_resample(x, y)
    except (ValueError, RuntimeError):  # ADASYN refuses classes that are balanced or apart
        return x, y
    on_grid = np.round(new_x * GRID_STEPS) / GRID_STEPS
    return (on_grid.astype(np.float32), new_y) if _has_enough(new_y) else (x, y)
