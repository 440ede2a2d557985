"""Nested cross-validation: tuning, calibration, threshold and choice of model in every fold."""

import time
from dataclasses import dataclass
from functools import partial

import numpy as np

from models.errors import ModelsError
from models.training.classifier import Classifier, Vote, fit_classifier
from models.training.families import BASELINE, VOTING, cost_of
from models.training.metrics import auc, threshold_for_recall
from models.training.runner import Allowance, Runner
from models.training.search import SEARCH_ROWS, Search, Tuned, first_among_ties, tune
from models.training.splits import Split, grouped_splits, leave_each_out
from models.training.treatments import Sample

OUTER_FOLDS, OUTER_FOLDS_IF_LARGE = 5, 3
SEARCH_SHARE, LEAVE_OUT_SHARE = 0.6, 0.7  # of the budget, by which each stage ends
PANEL_SIZES = (3, 5)  # tried for voting, beside all the families

Voters = tuple[str, ...]  # none if the recipe has no voting


@dataclass(frozen=True)
class Outcome:
    """One family in one split."""

    tuned: Tuned
    before: np.ndarray  # the test rows' probabilities before tuning
    after: np.ndarray
    seconds: dict[str, float]  # of CPU


@dataclass(frozen=True)
class Study:
    """Every row's probability is from models that never saw it, nor its group."""

    before: dict[str, np.ndarray]
    after: dict[str, np.ndarray]
    selected: np.ndarray  # by the family that each fold chose for itself
    flagged: np.ndarray  # at the threshold that each fold chose for the wanted recall
    fold_choices: list[str]
    # From all rows:
    finals: dict[str, Outcome]
    voters: Voters
    chosen: str
    threshold: float

    def model(self, family: str) -> Classifier | Vote:
        if family == VOTING:
            return Vote(tuple(self.finals[voter].tuned.model for voter in self.voters))
        return self.finals[family].tuned.model


def run_study(
    sample: Sample,
    families: tuple[str, ...],
    forced: str | None,
    search: Search,
    recall: float,
    runner: Runner,
) -> Study:
    """`forced` is the family to export whatever the scores say."""
    count = len(sample.y)
    folds = OUTER_FOLDS if count <= SEARCH_ROWS else OUTER_FOLDS_IF_LARGE
    splits = grouped_splits(sample.y, sample.groups, folds, search.seed)
    everything = (np.arange(count), np.arange(0))
    members = [family for family in families if family != VOTING]
    essential = set(members) if forced == VOTING else {BASELINE, forced or BASELINE}
    members.sort(key=lambda family: family not in essential)  # these run whatever the budget
    required = len(essential)
    found = _run_splits(
        "Searching", sample, members, [*splits, everything], search, runner, SEARCH_SHARE, required
    )
    votes = VOTING in families and len(found) > 1
    names = [*found, *[VOTING] * votes]
    before = {name: np.zeros(count) for name in names}
    after = {name: np.zeros(count) for name in names}
    selected, flagged, choices = np.zeros(count), np.zeros(count, bool), []
    for fold, (train, test) in enumerate(splits):
        outcomes = {family: each[fold] for family, each in found.items()}
        choice, threshold, voters = _choose(outcomes, sample.take(train), votes, forced, recall)
        for family, outcome in outcomes.items():
            before[family][test], after[family][test] = outcome.before, outcome.after
        if votes:
            before[VOTING][test] = np.mean([each.before for each in outcomes.values()], axis=0)
            after[VOTING][test] = np.mean([outcomes[voter].after for voter in voters], axis=0)
        selected[test] = after[choice][test]
        flagged[test] = selected[test] >= threshold
        choices.append(choice)
    finals = {family: each[-1] for family, each in found.items()}
    chosen, threshold, voters = _choose(finals, sample, votes, forced, recall)
    return Study(before, after, selected, flagged, choices, finals, voters, chosen, threshold)


def leave_one_out(
    title: str, sample: Sample, keys: np.ndarray, study: Study, search: Search, runner: Runner
) -> np.ndarray | None:
    """The chosen family's probabilities, tuned afresh without each site or person.

    None if the budget ran out, or if some site or person holds nearly all of one class.
    """
    splits = leave_each_out(keys, sample.groups)
    for train, _ in splits:
        y, groups = sample.y[train], sample.groups[train]
        if any(len(np.unique(groups[y == label])) < 2 for label in (0, 1)):
            return None
    members = list(study.voters) if study.chosen == VOTING else [study.chosen]
    found = _run_splits(title, sample, members, splits, search, runner, LEAVE_OUT_SHARE, 0)
    if len(found) < len(members):
        return None
    probabilities = np.zeros(len(keys))
    for fold, (_, test) in enumerate(splits):
        probabilities[test] = np.mean([each[fold].after for each in found.values()], axis=0)
    return probabilities


def _run_splits(
    title: str,
    sample: Sample,
    families: list[str],
    splits: list[Split],
    search: Search,
    runner: Runner,
    share: float,
    required_families: int,
) -> dict[str, list[Outcome]]:
    """The families that finished in every split."""
    if any(len(np.unique(sample.y[train])) < 2 for train, _ in splits):
        raise ModelsError("Too few people or sites have each class to hold some out for testing")
    folds = range(len(splits))
    tasks = {
        (family, fold): partial(_evaluate, family, sample, splits[fold], search)
        for family in families
        for fold in folds
    }
    results = runner.run(title, tasks, share, required_families * len(splits))
    return {
        family: [results[family, fold] for fold in folds]
        for family in families
        if all((family, fold) in results for fold in folds)
    }


def _evaluate(
    family: str, sample: Sample, split: Split, search: Search, allowance: Allowance
) -> Outcome:
    train, test = sample.take(split[0]), sample.x[split[1]]
    started = time.thread_time()
    tuned = tune(family, train, search, allowance.search_until)
    seconds = {"tuning": time.thread_time() - started}
    if not len(test) and len(train.y) > SEARCH_ROWS:  # too dear to fit only for its time
        return Outcome(tuned, np.empty(0), np.empty(0), seconds)
    untuned = fit_classifier(family, {}, search.treatments[0], train, search.seed)
    seconds["fit_before_tuning"] = time.thread_time() - started - seconds["tuning"]
    before, after = (
        model.probability(test)[:, 0] if len(test) else np.empty(0)
        for model in (untuned, tuned.model)
    )
    return Outcome(tuned, before, after, seconds)


def _choose(
    outcomes: dict[str, Outcome], train: Sample, votes: bool, forced: str | None, recall: float
) -> tuple[str, float, Voters]:
    """The cheapest family that ties with the best on held-out training rows, its threshold, and
    the families that vote."""
    held_out = {family: outcome.tuned.held_out for family, outcome in outcomes.items()}
    rows = next(iter(outcomes.values())).tuned.held_out_rows
    y, groups = train.y[rows], train.groups[rows]
    names = sorted(held_out, key=cost_of)
    choice = forced or names[first_among_ties([held_out[name] for name in names], y, groups)]
    voters: Voters = ()
    if votes:
        ranked = sorted(held_out, key=lambda family: -auc(y, held_out[family]))
        panels = [tuple(ranked[:size]) for size in (*PANEL_SIZES, len(ranked))]
        means = [np.mean([held_out[voter] for voter in panel], axis=0) for panel in panels]
        best = first_among_ties(means, y, groups)
        voters, held_out[VOTING] = panels[best], means[best]
        # The panel was picked on these same rows, which flatters it.
        if not forced and first_among_ties([held_out[choice], means[best]], y, groups, wary=True):
            choice = VOTING
    return choice, threshold_for_recall(y, held_out[choice], recall), voters
