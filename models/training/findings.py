"""Gathers a study's figures, as metrics.json holds them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.stats import wilcoxon

from models.features import BY_NAME
from models.tables.names import feature_named
from models.training.dataset import Dataset
from models.training.families import BASELINE, label_of
from models.training.metrics import (
    Z_95,
    auc,
    auc_influence,
    decision_figures,
    net_benefit,
    standard_error,
    summarise,
)
from models.training.nested import Study
from models.training.splits import at_most

CALIBRATION_BINS = 10
DECISION_THRESHOLDS = np.arange(2, 92, 2) / 100
AGE_BANDS = 3
EFFECT_ROWS, EFFECT_POINTS = 100, 9


def study_figures(data: Dataset, study: Study, recall: float) -> dict[str, Any]:
    y, selected = data.y, study.selected
    models = {name: _family_figures(data, study, name) for name in study.after}
    gain = auc_influence(y, selected) - auc_influence(y, study.before[BASELINE])
    return {
        **summarise(y, selected, data.groups),
        "model": study.chosen,
        "fold_choices": study.fold_choices,
        "baseline": models[BASELINE]["before"]
        | {
            "auc_gain": auc(y, selected) - auc(y, study.before[BASELINE]),
            "auc_gain_margin": Z_95 * standard_error(gain, data.groups),
        },
        "at_recall": {"wanted": recall, "threshold": study.threshold}
        | decision_figures(y, study.flagged),
        "models": models,
        "wilcoxon": _wilcoxon(models),
        "calibration": _calibration(y, selected),
        "decision_curve": [
            {
                "threshold": threshold,
                "model": net_benefit(y, selected >= threshold, threshold),
                "everyone": net_benefit(y, np.ones(len(y)), threshold),
            }
            for threshold in DECISION_THRESHOLDS
        ],
        "subgroups": {
            name: summarise(y[rows], selected[rows], data.groups[rows])
            for name, rows in _subgroups(data).items()
            if rows.any()
        },
    }


def left_out_figures(data: Dataset, keys: np.ndarray, chances: np.ndarray) -> dict[str, Any]:
    each = {
        str(key): summarise(data.y[keys == key], chances[keys == key], np.flatnonzero(keys == key))
        for key in np.unique(keys)
    }
    areas = [figures["auc"] for figures in each.values() if figures["auc"] is not None]
    mean = float(np.mean(areas)) if areas else None
    return summarise(data.y, chances, keys) | {"mean_auc": mean, "each": each}


def feature_effects(
    data: Dataset, predict: Callable[[np.ndarray], np.ndarray], seed: int
) -> list[dict[str, Any]]:
    """Partial dependence: the mean probability as one input is set for everyone. Largest first."""
    people = data.x[at_most(EFFECT_ROWS, data.y, seed)]
    effects = []
    for name in data.uses:
        known = data.column(name)[~np.isnan(data.column(name))]
        shares = np.linspace(0.05, 0.95, EFFECT_POINTS)
        words = _words(data, name)
        values = np.unique(known if words else np.quantile(known, shares, method="nearest"))
        rows = np.tile(people, (len(values), 1))
        rows[:, data.features.index(name)] = np.repeat(values, len(people))
        means = predict(rows).reshape(len(values), -1).mean(axis=1)
        effects.append(
            {
                "feature": name,
                "values": [words[int(value)] for value in values] if words else values.tolist(),
                "probabilities": means.tolist(),
                "size": float(np.ptp(means)),
            }
        )
    return sorted(effects, key=lambda effect: -np.nan_to_num(effect["size"]))


def _family_figures(data: Dataset, study: Study, name: str) -> dict[str, Any]:
    final = study.finals.get(name)
    return {
        "label": label_of(name),
        "settings": final.tuned.settings if final else {"members": list(study.voters)},
        "treatment": str(final.tuned.treatment) if final else "",
        "before": summarise(data.y, study.before[name], data.groups),
        "after": summarise(data.y, study.after[name], data.groups),
    }


def _wilcoxon(models: dict[str, Any]) -> dict[str, float]:
    """The signed-rank test of the families' accuracies after tuning against before."""
    gains = [each["after"]["accuracy"] - each["before"]["accuracy"] for each in models.values()]
    statistic, p_value = wilcoxon(gains) if any(gains) else (0.0, 1.0)
    return {"statistic": statistic, "p_value": p_value, "mean_gain": float(np.mean(gains))}


def _calibration(y: np.ndarray, chances: np.ndarray) -> list[dict[str, float]]:
    return [
        {"predicted": chances[rows].mean(), "observed": y[rows].mean(), "rows": len(rows)}
        for rows in np.array_split(np.argsort(chances, kind="stable"), CALIBRATION_BINS)
    ]


def _words(data: Dataset, name: str) -> dict[int, str]:
    if name in data.columns:
        return dict(enumerate(data.columns[name]))
    return {code: words[0] for code, words in BY_NAME[name].categories.items()}


def _subgroups(data: Dataset) -> dict[str, np.ndarray]:
    """The rows of each sex, and of three bands of age."""
    groups = {}
    for name in data.uses:
        feature = feature_named(name.lower().removesuffix("_category"))
        values, words = data.column(name), _words(data, name)
        known = np.unique(values[~np.isnan(values)])
        if feature is BY_NAME["sex"]:
            bands = [known[at : at + 1] for at in range(min(len(known), AGE_BANDS))]
        elif feature is BY_NAME["age"]:
            cuts = np.nanquantile(values, np.arange(1, AGE_BANDS) / AGE_BANDS)
            bands = [band for band in np.split(known, np.searchsorted(known, cuts)) if len(band)]
        else:
            continue
        for band in bands:
            ends = dict.fromkeys(words.get(int(end), f"{end:g}") for end in (band[0], band[-1]))
            groups[f"{name} {' to '.join(ends)}"] = (values >= band[0]) & (values <= band[-1])
    return groups
