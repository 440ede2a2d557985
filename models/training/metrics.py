"""Figures of merit, with confidence intervals that respect groups of rows."""

from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.metrics import brier_score_loss, confusion_matrix, precision_recall_fscore_support

Z_95 = 1.96
NEGLIGIBLE = 1e-20


def auc(y: np.ndarray, scores: np.ndarray) -> float:
    """0.5 where a class is absent, so that such a fold favours no candidate."""
    positives, negatives = int(y.sum()), int((y == 0).sum())
    if not positives or not negatives:
        return 0.5
    return float((rankdata(scores)[y == 1].mean() - (positives + 1) / 2) / negatives)


def auc_influence(y: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each row's part in the AUC's error (DeLong, 1988). Subtract two for a paired test."""
    ranks, influence = rankdata(scores), np.zeros(len(y))
    if 0 < y.sum() < len(y):
        for members, sign in ((y == 1, 1), (y == 0, -1)):
            outranked = (ranks[members] - rankdata(scores[members])) / (~members).sum()
            influence[members] = sign * (outranked - outranked.mean()) / members.sum()
    return influence


def standard_error(influence: np.ndarray, groups: np.ndarray) -> float:
    """Sums within groups first, since a person's rows are not independent (Obuchowski, 1997)."""
    totals = np.bincount(np.unique(groups, return_inverse=True)[1], influence)
    return float(np.sqrt((totals**2).sum() * len(totals) / max(len(totals) - 1, 1)))


def threshold_for_recall(y: np.ndarray, scores: np.ndarray, recall: float) -> float:
    if not y.any():
        return 0.0
    return float(np.quantile(scores[y == 1], 1 - recall, method="lower"))


def decision_figures(y: np.ndarray, decided: np.ndarray) -> dict[str, Any]:
    precision, recall, f1, _ = precision_recall_fscore_support(
        y, decided, labels=[0, 1], zero_division=0
    )
    return {
        "accuracy": float((decided == y).mean()),
        "precision": precision[1],
        "recall": recall[1],
        "f1": f1[1],
        "mcc": float(np.corrcoef(y, decided)[0, 1]) if y.std() and decided.std() else 0.0,
        "negative_class": {"precision": precision[0], "recall": recall[0], "f1": f1[0]},
        "confusion": confusion_matrix(y, decided, labels=[0, 1]).tolist(),
    }


def summarise(y: np.ndarray, probabilities: np.ndarray, groups: np.ndarray) -> dict[str, Any]:
    """Decisions are cut at 0.5. With one class only there is no AUC."""
    correct = (probabilities >= 0.5) == y
    area = auc(y, probabilities) if 0 < y.sum() < len(y) else None
    return {
        "auc": area,
        "auc_ci": None
        if area is None
        else _interval(area, auc_influence(y, probabilities), groups),
        **decision_figures(y, probabilities >= 0.5),
        "accuracy_ci": _interval(correct.mean(), (correct - correct.mean()) / len(y), groups),
        "brier": brier_score_loss(y, probabilities, labels=[0, 1]),
        "mean_probability": float(probabilities.mean()),
        "prevalence": float(y.mean()),
        "rows": len(y),
    }


def net_benefit(y: np.ndarray, decided: np.ndarray, threshold: float) -> float:
    """True positives a person, less false ones weighed by the threshold's odds (Vickers, 2006)."""
    return float(np.mean(decided * np.where(y == 1, 1, -threshold / (1 - threshold))))


def _interval(value: float, influence: np.ndarray, groups: np.ndarray) -> list[float]:
    """Wilson's interval for a share with this standard error: never empty, even at 1."""
    variance = standard_error(influence, groups) ** 2
    count = value * (1 - value) / variance if variance > NEGLIGIBLE else len(np.unique(groups))
    pull = Z_95**2 / count
    margin = np.sqrt(pull * value * (1 - value) + pull**2 / 4)
    return [float((value + pull / 2 + side * margin) / (1 + pull)) for side in (-1, 1)]
