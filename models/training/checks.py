"""Finds what would make a figure too good: duplicates, leaks and rows that belong together."""

import re
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.stats import entropy
from sklearn.cluster import KMeans
from sklearn.preprocessing import QuantileTransformer
from sklearn.tree import DecisionTreeClassifier

from models.errors import ModelsError
from models.features import plain
from models.tables.cells import is_unknown
from models.training.dataset import Dataset
from models.training.declarations import Recipe
from models.training.metrics import auc
from models.training.preprocess import telling_columns
from models.training.splits import at_most, grouped_splits

MIN_CLASS_ROWS = 10
MIN_CLASS_GROUPS = 3
LEAK_AUC, SUSPECT_AUC = 0.98, 0.92
LEAK_LEAVES = 12
CHECK_ROWS = 20_000
SITES_TO_GROUP_BY = 5  # with fewer, sites are pooled, and also left out one at a time
WINDOW_CLUSTERS = 25
FAR_OUT = 20  # times the spread of the middle 80%


def check(data: Dataset, recipe: Recipe, keep: tuple[str, ...], seed: int) -> Dataset:
    """The dataset made safe to split, with a note for each finding."""
    _require_both_classes(data)
    data = _drop_duplicates(_drop_constants(data))
    _require_both_classes(data)
    data = _drop_leaks(data, "|".join([recipe.measures, *map(plain, keep)]), seed)
    if not data.uses:
        raise ModelsError(" ".join([f"{data.source} has no column to learn from.", *data.notes]))
    data = _group(_note_odd_values(data, recipe), recipe, seed)
    for label in (0, 1):
        if len(np.unique(data.groups[data.y == label])) < MIN_CLASS_GROUPS:
            raise ModelsError(
                f"{data.source}: each class needs {MIN_CLASS_GROUPS} different people, recordings "
                "or distinct rows, so that some can be held out for testing"
            )
    return data


def used_values(data: Dataset) -> np.ndarray:
    return data.x[:, [data.features.index(name) for name in data.uses]]


def row_keys(x: np.ndarray) -> np.ndarray:
    """The same number for rows with the same values."""
    values = np.ascontiguousarray(np.nan_to_num(x, nan=np.inf) + 0.0)  # and −0 is 0
    return np.unique(values.view(f"V{values.strides[0]}").ravel(), return_inverse=True)[1]


def rows_are_distinctive(x: np.ndarray) -> bool:
    """Whether there is so much detail that two people would hardly ever share a row."""
    detail = sum(entropy(np.unique(column, return_counts=True)[1]) for column in x.T)
    return bool(detail > 2 * np.log(len(x)))


def _require_both_classes(data: Dataset) -> None:
    negatives, positives = np.bincount(data.y, minlength=2)
    if min(negatives, positives) < MIN_CLASS_ROWS:
        raise ModelsError(
            f"{data.source}: {data.target} has {positives} distinct positive rows and {negatives} "
            f"negative; training needs at least {MIN_CLASS_ROWS} of each"
        )


def _without(data: Dataset, names: list[str], why: str) -> Dataset:
    """Record features stay in the model's input, unused. Other columns leave it."""
    if not names:
        return data
    features = tuple(n for n in data.features if not (n in names and n in data.columns))
    return replace(
        data,
        features=features,
        x=data.x[:, [data.features.index(name) for name in features]],
        uses=tuple(name for name in data.uses if name not in names),
        columns={name: words for name, words in data.columns.items() if name not in names},
    ).noting(f"Left out {', '.join(names)}: {why}.")


def _drop_constants(data: Dataset) -> Dataset:
    columns = {name: data.column(name) for name in data.uses}
    flat = [name for name, x in columns.items() if len(np.unique(x[~np.isnan(x)])) < 2]
    return _without(data, flat, "empty, or always the same")


def _drop_duplicates(data: Dataset) -> Dataset:
    if not data.uses or not rows_are_distinctive(used_values(data)):
        return data
    _, first = np.unique(2 * row_keys(used_values(data)) + data.y, return_index=True)
    if len(first) == len(data.y):
        return data
    note = f"{len(data.y) - len(first)} duplicate rows were removed; {len(first)} are distinct."
    return data.take(np.sort(first)).noting(note)


def _drop_leaks(data: Dataset, trusted: str, seed: int) -> Dataset:
    sample = data.take(at_most(CHECK_ROWS, data.y, seed))
    alone = {name: _auc_alone(sample, name, seed) for name in data.uses}
    dropped = [
        name
        for name in data.columns
        if alone[name] >= LEAK_AUC and not re.fullmatch(trusted, plain(name))
    ]
    for name, area in alone.items():
        if area >= SUSPECT_AUC and name not in dropped:
            data = data.noting(
                f"Possible leak: {name} alone gives an AUC of {area:.2f}. It was kept; if it was "
                "recorded after the outcome, pass --drop."
            )
    return _without(data, dropped, "a leak, since alone it gives the label away (--keep uses it)")


def _auc_alone(data: Dataset, name: str, seed: int) -> float:
    column, scores = data.column(name)[:, None], np.zeros(len(data.y))
    for train, test in grouped_splits(data.y, data.groups, 3, seed):
        tree = DecisionTreeClassifier(max_leaf_nodes=LEAK_LEAVES, random_state=seed)
        scores[test] = tree.fit(column[train], data.y[train]).predict_proba(column[test])[:, -1]
    return auc(data.y, scores)


def _note_odd_values(data: Dataset, recipe: Recipe) -> Dataset:
    telling = telling_columns(used_values(data), data.y)
    for index, name in enumerate(data.uses):
        values = data.column(name)
        unknown = np.isnan(values)
        if index in telling:
            data = data.noting(
                f"Missing {name} tells the label: {data.y[unknown].mean():.0%} are positive where "
                f"it is unknown, {data.y[~unknown].mean():.0%} elsewhere. In training its gaps "
                "get random known values, so that no model can learn this leak."
            )
        if limits := recipe.plausible.get(plain(name)):
            if count := ((values < limits[0]) | (values > limits[1])).sum():
                data = data.noting(
                    f"{count} values of {name} are impossible (outside {limits[0]:g} to "
                    f"{limits[1]:g}). The model treats such values as unknown."
                )
        elif name in data.columns:
            low, high = np.nanpercentile(values, [10, 90])
            far = np.abs(values - (low + high) / 2) > FAR_OUT * (high - low)
            if high > low and far.any():
                data = data.noting(
                    f"{far.sum()} values of {name} lie far from the rest, such as "
                    f"{values[far][0]:g}. Check them for slips and mixed units."
                )
    return data


def _group(data: Dataset, recipe: Recipe, seed: int) -> Dataset:
    keys = [row_keys(used_values(data))]
    if repeats := len(data.y) - keys[0].max() - 1:
        data = data.noting(f"{repeats} rows duplicate another's inputs; they stay in one fold.")
    people = None if data.people is None else _codes(data.people)
    if people is not None and (count := people.max() + 1) < len(people):
        keys.append(people)
        data = data.noting(f"Rows are grouped by person or recording ({count} of them).")
    else:
        data = replace(data, people=None)
    if data.sites is not None and (count := len(set(data.sites))) >= SITES_TO_GROUP_BY:
        keys.append(_codes(data.sites))
        data = data.noting(f"Rows are grouped by site ({count} of them).")
    if recipe.overlapping_windows and people is None:
        keys.append(_clusters(used_values(data), seed))
        data = data.noting(
            "The table names no person, and windows may overlap, so similar windows are grouped. "
            "This only approximates leaving people out: add a person column if you can."
        )
    return replace(data, groups=_connect(keys))


def _codes(names: np.ndarray) -> np.ndarray:
    """Rows that name nobody are each their own."""
    distinct = [f"\0{row}" if is_unknown(name) else name for row, name in enumerate(names)]
    return np.unique(np.array(distinct, object), return_inverse=True)[1]


def _clusters(x: np.ndarray, seed: int) -> np.ndarray:
    scaler = QuantileTransformer(n_quantiles=min(len(x), 100), random_state=seed)
    ranks = np.nan_to_num(scaler.fit_transform(x), nan=0.5)
    return KMeans(min(WINDOW_CLUSTERS, len(x)), random_state=seed).fit_predict(ranks)


def _connect(keys: list[np.ndarray]) -> np.ndarray:
    """One group for rows that share any key, directly or through other rows."""
    count = len(keys[0])
    rows = np.tile(np.arange(count), len(keys))
    firsts = np.concatenate([np.unique(key, return_index=True)[1][_dense(key)] for key in keys])
    links = coo_array((np.ones(len(rows)), (rows, firsts)), shape=(count, count))
    return connected_components(links, directed=False)[1]


def _dense(key: np.ndarray) -> np.ndarray:
    return np.unique(key, return_inverse=True)[1]
