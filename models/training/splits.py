"""Splits that keep each group whole and the classes balanced."""

import numpy as np

Split = tuple[np.ndarray, np.ndarray]  # training rows, test rows


def assign_folds(y: np.ndarray, groups: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Each row's fold. Groups are shuffled, ordered by their share of positives and dealt out."""
    _, group_of = np.unique(groups, return_inverse=True)
    share = np.bincount(group_of, y) / np.bincount(group_of)
    shuffled = np.random.default_rng(seed).permutation(len(share))
    dealt = shuffled[np.argsort(share[shuffled].round(1), kind="stable")]
    fold_of_group = np.empty(len(share), int)
    fold_of_group[dealt] = np.arange(len(share)) % count
    return fold_of_group[group_of]


def leave_each_out(keys: np.ndarray, groups: np.ndarray) -> list[Split]:
    """A split for each key. Rows that share a group with its test rows are not trained on."""
    tests = [keys == key for key in np.unique(keys)]
    return [(np.flatnonzero(~np.isin(groups, groups[t])), np.flatnonzero(t)) for t in tests]


def grouped_splits(y: np.ndarray, groups: np.ndarray, count: int, seed: int) -> list[Split]:
    return leave_each_out(assign_folds(y, groups, count, seed), groups)


def at_most(limit: int, y: np.ndarray, seed: int) -> np.ndarray:
    """Up to `limit` rows, in their order, with the classes in proportion."""
    if len(y) <= limit:
        return np.arange(len(y))
    shuffled = np.random.default_rng(seed).permutation(len(y))
    by_class = shuffled[np.argsort(y[shuffled], kind="stable")]
    return np.sort(by_class[np.linspace(0, len(y) - 1, limit).astype(int)])
