"""Runs a paper's own protocol, faults and all, to stand beside the honest figures."""

import time
from functools import partial
from typing import Any

import numpy as np
from sklearn.model_selection import train_test_split

from models.training.classifier import fit_estimator, quiet
from models.training.converters import score
from models.training.declarations import Paper, Settings, Treatment
from models.training.families import VOTING
from models.training.graph import sigmoid
from models.training.metrics import auc, decision_figures
from models.training.nested import Voters
from models.training.runner import Allowance, Runner
from models.training.treatments import NEIGHBOUR_ROWS, Sample, prepare

BUDGET_SHARE = 0.8
MEASURES = ("accuracy", "recall", "f1", "mcc", "auc")
SPREAD = (5, 95)  # percentiles over splits
REPEATED_ROWS = 20_000  # over all splits: a large test set is not noisy, and needs no repeats

Figures = dict[str, dict[str, float]]  # by family, by measure


def run_protocol(
    paper: Paper,
    sample: Sample,
    tuned: dict[str, Settings],
    voters: Voters,
    seed: int,
    runner: Runner,
) -> dict[str, Any]:
    """`sample` is the table as it came, duplicates and all."""
    sample = sample.at_most(NEIGHBOUR_ROWS, seed)
    settings = {family: each if paper.tuned else {} for family, each in tuned.items()}
    splits = min(paper.splits, max(REPEATED_ROWS // len(sample.y), 1))
    tasks = {
        (str(treatment), split): partial(
            _one_split, paper, sample, treatment, settings, voters, seed, split
        )
        for split in range(splits)
        for treatment in paper.treatments
    }
    results = runner.run("The paper's protocol", tasks, BUDGET_SHARE)
    summary: dict[str, Any] = {
        "claim": paper.claim,
        "protocol": paper.protocol,
        "why_it_differs": paper.why_it_differs,
        "claimed_accuracy": paper.accuracy,
        "rows": len(sample.y),
    }
    if not results:
        return summary
    runs: dict[tuple[str, str], list[dict[str, float]]] = {}
    best: dict[int, dict[str, float]] = {}
    for (treatment, split), figures in results.items():
        for family, each in figures.items():
            runs.setdefault((family, treatment), []).append(each)
            leads = split not in best or each[paper.judged_by] > best[split][paper.judged_by]
            if leads and family not in paper.controls:
                best[split] = each
    return summary | {
        "splits": len(best),
        "best": _over_splits(list(best.values()), paper),
        "models": [
            {"family": family, "treatment": treatment, **_over_splits(each, paper)}
            for (family, treatment), each in runs.items()
        ],
    }


def _over_splits(runs: list[dict[str, float]], paper: Paper) -> dict[str, Any]:
    accuracies = np.array([run["accuracy"] for run in runs])
    return {measure: float(np.mean([run[measure] for run in runs])) for measure in MEASURES} | {
        "accuracies": accuracies.tolist(),
        "accuracy_spread": np.percentile(accuracies, SPREAD).tolist(),
        "share_reaching_claim": float((accuracies >= paper.accuracy).mean()),
    }


def _one_split(
    paper: Paper,
    sample: Sample,
    treatment: Treatment,
    settings: dict[str, Settings],
    voters: Voters,
    seed: int,
    split: int,
    allowance: Allowance,
) -> Figures | None:
    with quiet():
        if paper.treats_before_split:
            whole = prepare(sample, treatment, seed, hide_gaps=False)
            train, test = _random_split(whole.y, paper.test_share, seed + split)
            x, y, test_x, test_y = whole.x[train], whole.y[train], whole.x[test], whole.y[test]
        else:
            train, test = _random_split(sample.y, paper.test_share, seed + split)
            part = prepare(sample.take(train), treatment, seed, hide_gaps=False)
            x, y = part.x, part.y
            test_x, test_y = part.preprocessor.transform(sample.x[test]), sample.y[test]
    controls: dict[str, Settings] = {control: {} for control in paper.controls}
    chances = {}
    for family, each in (settings | controls).items():
        if time.time() > allowance.stage_until:
            return None
        chances[family] = sigmoid(score(fit_estimator(family, each, x, y, seed), test_x)[:, 0])
    if voters:
        chances[VOTING] = np.mean([chances[family] for family in voters], axis=0)
    return {
        family: decision_figures(test_y, each >= 0.5) | {"auc": auc(test_y, each)}
        for family, each in chances.items()
    }


def _random_split(y: np.ndarray, test_share: float, seed: int) -> list[np.ndarray]:
    return train_test_split(np.arange(len(y)), test_size=test_share, stratify=y, random_state=seed)
