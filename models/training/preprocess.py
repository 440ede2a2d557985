"""From raw inputs with unknowns to a model's matrix. `transform` also runs inside the ONNX file."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.stats import fisher_exact, mode
from sklearn.decomposition import PCA
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.linear_model import ElasticNetCV

from models.features import BY_NAME, plain
from models.training.declarations import Derived, Recipe, Treatment
from models.training.graph import Array, one_if

TELLING_P = 0.01
MICE_ROUNDS = 3
PCA_VARIANCE = 0.95
TRIM = (0.5, 99.5)  # percentiles, so that a few slips cannot move a mean or a scale
MAX_DEVIATIONS = 8.0
# Outputs lie on a grid, so every split point between two of them is exact in float32, and the
# exported trees branch as their sources do.
GRID_STEPS = 2.0**14


@dataclass(frozen=True)
class Layout:
    """What a recipe makes of a dataset's columns. Positions count among the used ones."""

    used: tuple[int, ...]
    nominal: tuple[tuple[int, tuple[int, ...]], ...]  # position, and its codes
    plausible: tuple[tuple[float, float], ...]
    derived: tuple[tuple[Derived, tuple[int, ...]], ...]

    @classmethod
    def of(
        cls,
        features: tuple[str, ...],
        uses: tuple[str, ...],
        columns: dict[str, tuple[str, ...]],
        recipe: Recipe,
    ) -> Self:
        names = [plain(name) for name in uses]
        codes = [
            tuple(range(len(columns[name])) if name in columns else BY_NAME[name].categories)
            for name in uses
        ]
        return cls(
            used=tuple(map(features.index, uses)),
            nominal=tuple(
                (at, codes[at])
                for at, name in enumerate(uses)
                if len(codes[at]) > 2 and columns.get(name) != recipe.orders.get(names[at], ())
            ),
            plausible=tuple(recipe.plausible.get(name, (-np.inf, np.inf)) for name in names),
            derived=tuple(
                (derived, tuple(map(names.index, derived.inputs)))
                for derived in recipe.derived
                if set(derived.inputs) <= set(names)
            ),
        )


def telling_columns(x: np.ndarray, y: np.ndarray) -> list[int]:
    """The columns in which being unknown goes with the label."""
    return [
        at
        for at, unknown in enumerate(np.isnan(x).T)
        if 0 < unknown.sum() < len(y)
        and fisher_exact(np.bincount(2 * unknown + y, minlength=4).reshape(2, 2))[1] < TELLING_P
    ]


class Preprocessor:
    """Fills unknowns, derives features, encodes categories, scales, and perhaps reduces."""

    def __init__(self, layout: Layout, treatment: Treatment, seed: int) -> None:
        self.layout, self.treatment, self.seed = layout, treatment, seed
        self.regressions: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        self.projection: np.ndarray | None = None

    def fit_transform(self, rows: np.ndarray, y: np.ndarray, hide_gaps: bool = True) -> np.ndarray:
        """The training matrix. `hide_gaps` keeps models from learning from telling missingness."""
        x = self._possible(rows.astype(np.float64))
        x[:, np.isnan(x).all(axis=0)] = 0
        self.fill = np.nanmean(np.clip(x, *np.nanpercentile(x, TRIM, axis=0)), axis=0)
        for at, _ in self.layout.nominal:
            self.fill[at] = mode(x[:, at], nan_policy="omit").mode
        random = np.random.default_rng(self.seed)
        for at in telling_columns(x, y) if hide_gaps else ():
            gaps = np.isnan(x[:, at])
            x[gaps, at] = random.choice(x[~gaps, at], gaps.sum())
        if self.treatment.imputer == "mice" and x.shape[1] > 1:
            self._fit_mice(x)
        wide = self._expand(self._impute(x))
        trimmed = np.clip(wide, *np.percentile(wide, TRIM, axis=0))
        binary = np.isin(wide, (0, 1)).all(axis=0)
        spread = np.where(np.ptp(trimmed, axis=0) > 0, trimmed.std(axis=0), wide.std(axis=0))
        self.centre = trimmed.mean(axis=0)
        self.scale = np.where(binary | (np.ptp(wide, axis=0) == 0), 0.5, spread)
        standard = self._standardise(wide)
        self._fit_reducer(standard, y)
        return self._finish(standard)

    def transform(self, rows: Array) -> Array:
        x = self._impute(self._possible(rows.astype(np.float64)))
        return self._finish(self._standardise(self._expand(x)))

    def _possible(self, rows: Array) -> Array:
        x = rows[:, list(self.layout.used)]
        low, high = np.array(self.layout.plausible, np.float64).T.copy()
        return np.where((x < low) | (x > high), np.nan, x) if np.isfinite(low).any() else x

    def _fit_mice(self, x: np.ndarray) -> None:
        """Unrolls the imputer's chain of regressions, for which ONNX has no converter."""
        imputer = IterativeImputer(max_iter=MICE_ROUNDS, tol=0, initial_strategy="mean").fit(x)
        width, nominal = x.shape[1], dict(self.layout.nominal)
        for target, sources, regression in imputer.imputation_sequence_:
            if target not in nominal:  # a code halfway between two categories means nothing
                weights = np.zeros((width, 1))
                weights[sources, 0] = regression.coef_
                only_target = np.eye(width)[target]
                self.regressions.append((only_target, weights, np.array(regression.intercept_)))

    def _impute(self, x: Array) -> Array:
        unknown = np.isnan(x)
        x = np.where(unknown, self.fill, x)
        for only_target, weights, intercept in self.regressions:
            x = x + one_if(unknown) * only_target * (x @ weights + intercept - x)
        return x

    def _expand(self, x: Array) -> Array:
        nominal = dict(self.layout.nominal)
        parts = [x[:, [at for at in range(len(self.layout.used)) if at not in nominal]]]
        parts += [one_if(x[:, [at]] == np.array(codes, float)) for at, codes in nominal.items()]
        for derived, positions in self.layout.derived:
            parts.append(derived.formula(*(x[:, [at]] for at in positions)))
        return np.hstack(parts)

    def _standardise(self, wide: Array) -> Array:
        deviations = (wide - self.centre) / self.scale
        return np.minimum(np.maximum(deviations, -MAX_DEVIATIONS), MAX_DEVIATIONS)

    def _fit_reducer(self, standard: np.ndarray, y: np.ndarray) -> None:
        if self.treatment.reducer == "pca":
            self.projection = PCA(PCA_VARIANCE, svd_solver="full").fit(standard).components_.T
        elif self.treatment.reducer == "elastic-net":
            selected = ElasticNetCV(l1_ratio=0.5, alphas=20, cv=3).fit(standard, y).coef_ != 0
            self.projection = np.eye(len(selected))[:, selected] if selected.any() else None

    def _finish(self, standard: Array) -> Array:
        reduced = standard if self.projection is None else standard @ self.projection
        return (np.floor(reduced * GRID_STEPS + 0.5) / GRID_STEPS).astype(np.float32)
