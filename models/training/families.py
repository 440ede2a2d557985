"""The model families: how each is built, what is searched, and how many rows it can afford."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.ensemble import (
    AdaBoostClassifier,
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from models.training.bedside import Bedside
from models.training.declarations import Settings

ALL_ROWS = 10**9
BASELINE, VOTING, BEDSIDE = "logistic", "voting", "bedside"
TIE_BREAK = 1e-4
EARLY_STOPPING_ROWS = 3000


@dataclass(frozen=True)
class Family:
    label: str
    build: Callable[..., Any]  # with no arguments: the model "before tuning"
    # The first value of each setting is the best guess, from which a search starts.
    space: dict[str, list[Any]] = field(default_factory=dict)
    max_rows: int = ALL_ROWS

    def fit(self, settings: Settings, x: np.ndarray, y: np.ndarray, seed: int) -> Any:
        estimator = self.build(**settings)
        options = estimator.get_params()
        if "random_state" in options:
            estimator.set_params(random_state=seed)
        if isinstance(estimator, MLPClassifier):
            estimator.set_params(early_stopping=len(y) > EARLY_STOPPING_ROWS)
        return estimator.fit(x, y)


class Neighbours(KNeighborsClassifier):
    """Nudges its points apart: ties in distance would be broken differently by ONNX."""

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        self.n_neighbors: int = min(self.n_neighbors, len(y))
        self.points_ = x + np.random.default_rng(0).uniform(-TIE_BREAK, TIE_BREAK, x.shape)
        self.labels_ = y
        return super().fit(self.points_, y)


def _catboost(**settings: Any) -> Any:
    from catboost import CatBoostClassifier  # slow to import, and one recipe uses it

    fixed = {"thread_count": 1, "verbose": False, "allow_writing_files": False, "random_state": 0}
    return CatBoostClassifier(**{"iterations": 150, "border_count": 63} | fixed | settings)


def _adaboost(base: Callable[..., Any], max_depth: int = 8, **settings: Any) -> Any:
    """Boosts small ensembles. A full forest fits every row, and boosting would stop at once."""
    return AdaBoostClassifier(base(n_estimators=9, max_depth=max_depth), n_estimators=8, **settings)


_xgboost = partial(XGBClassifier, n_jobs=1)
_network = partial(MLPClassifier, learning_rate_init=0.01, max_iter=60, n_iter_no_change=5)
_FOREST_SPACE: dict[str, list[Any]] = {
    "min_samples_leaf": [8, 1, 3, 20, 50],
    "max_features": ["sqrt", 0.15, 0.4],
}
_BOOSTED_SPACE: dict[str, list[Any]] = {"max_depth": [3, 1, 6], "learning_rate": [0.5, 1.0]}
_PENALTIES = [1.0, 0.1, 3.0, 10.0]

# In order of cost on the device, cheapest first: a tie goes to the earlier.
FAMILIES = {
    BEDSIDE: Family(
        "Guideline + evidence",
        Bedside,
        {"C": [0.1, 0.01, 0.03, 1.0], "st_ceiling": [3.0, 2.0, 4.0]},
    ),
    BASELINE: Family(
        "Logistic regression",
        partial(LogisticRegression, max_iter=300),
        {"C": [0.1, 0.003, 0.01, 0.03, 0.3, 1.0, 10.0]},
    ),
    "naive-bayes": Family("Naive Bayes", GaussianNB, {"var_smoothing": [0.1, 1e-9, 0.01, 0.5]}),
    "tree": Family(
        "Decision tree",
        DecisionTreeClassifier,
        {"max_depth": [5, 3, 7, 10], "min_samples_leaf": [20, 5, 50, 150]},
    ),
    "perceptron": Family(
        "Neural network, one layer",
        partial(_network, hidden_layer_sizes=(16,)),
        {"alpha": _PENALTIES},
        max_rows=40_000,
    ),
    "neural-network": Family(
        "Neural network",
        partial(_network, hidden_layer_sizes=(64, 32)),
        {"alpha": [*_PENALTIES, 0.01], "hidden_layer_sizes": [(32, 16), (16,), (64, 32)]},
        max_rows=40_000,
    ),
    "lightgbm": Family(
        "LightGBM",
        partial(LGBMClassifier, n_jobs=1, verbose=-1, deterministic=True, force_col_wise=True),
        {
            "num_leaves": [12, 4, 24],
            "n_estimators": [200, 100],
            "learning_rate": [0.05],
            "colsample_bytree": [0.4, 0.7],
            "min_child_samples": [60, 10],
        },
    ),
    "xgboost": Family(
        "XGBoost",
        _xgboost,
        {
            "max_depth": [3, 1, 2, 5],
            "learning_rate": [0.1, 0.05, 0.2],
            "colsample_bytree": [0.4, 0.8],
            "min_child_weight": [5, 1],
        },
    ),
    "catboost": Family("CatBoost", _catboost, {"depth": [5, 3], "learning_rate": [0.08, 0.15]}),
    "gradient-boosting": Family(
        "Gradient boosting",
        GradientBoostingClassifier,
        {
            "max_depth": [2, 1, 3],
            "learning_rate": [0.06, 0.03, 0.12],
            "min_samples_leaf": [20, 5],
            "max_features": ["sqrt"],
        },
        max_rows=20_000,
    ),
    "adaboost": Family(
        "AdaBoost",
        AdaBoostClassifier,
        {"learning_rate": [0.5, 0.2, 1.0], "n_estimators": [50, 25]},
        max_rows=20_000,
    ),
    "extra-trees": Family("Extra trees", ExtraTreesClassifier, _FOREST_SPACE, max_rows=20_000),
    "forest": Family("Random forest", RandomForestClassifier, _FOREST_SPACE, max_rows=20_000),
    "adaboost-xgboost": Family(
        "AdaBoost over XGBoost",
        # AdaBoost's row weights sum to 1, which XGBoost's usual minimums would not let split.
        partial(_adaboost, partial(_xgboost, min_child_weight=0, reg_lambda=1e-3, max_bin=64)),
        _BOOSTED_SPACE,
        max_rows=20_000,
    ),
    "adaboost-extra-trees": Family(
        "AdaBoost over extra trees",
        partial(_adaboost, ExtraTreesClassifier),
        _BOOSTED_SPACE,
        max_rows=20_000,
    ),
    "adaboost-forest": Family(
        "AdaBoost over forests",
        partial(_adaboost, RandomForestClassifier),
        _BOOSTED_SPACE,
        max_rows=20_000,
    ),
    "svm": Family(
        "Support vector machine",
        SVC,
        {"C": [1.0, 0.3, 3.0, 10.0], "gamma": [0.01, 0.003, 0.03, 0.1]},
        max_rows=3000,
    ),
    "knn": Family(
        "Nearest neighbours",
        partial(Neighbours, algorithm="brute"),
        {"n_neighbors": [31, 9, 17, 51, 81], "weights": ["distance", "uniform"]},
        max_rows=3000,
    ),
    "nearest-neighbour": Family("One nearest neighbour", partial(Neighbours, n_neighbors=1)),
}


def label_of(family: str) -> str:
    return "Voting" if family == VOTING else FAMILIES[family].label


def cost_of(family: str) -> int:
    return [*FAMILIES, VOTING].index(family)
