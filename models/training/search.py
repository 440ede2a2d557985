"""Tunes one family on training rows alone, racing candidates over the inner folds.

Every candidate runs on the first fold, and only the best few go on to the others. That costs
under half of a full cross-validated search, and seldom drops the winner.
"""

import time
from dataclasses import dataclass, replace

import numpy as np
from sklearn.model_selection import ParameterGrid

from models.errors import ModelsError
from models.training.classifier import Calibration, Classifier, fit_classifier
from models.training.declarations import Settings, Treatment
from models.training.families import ALL_ROWS, BEDSIDE, FAMILIES
from models.training.metrics import auc, auc_influence, standard_error
from models.training.splits import Split, assign_folds, grouped_splits
from models.training.treatments import Sample

INNER_FOLDS = 3
FINALISTS = 2
SEARCH_ROWS = 12_000  # candidates of a larger table race on a sample
HOLD_OUT_FOLDS = 8  # of a large table, one part in this many calibrates and compares models
MAX_TIE = 0.005  # of AUC
FEW_CASES = 100  # rows of the rarer class, below which the best of several is mostly the luckiest


@dataclass(frozen=True)
class Search:
    method: str = "random"  # or "grid" or "bayesian"
    trials: int = 8
    treatments: tuple[Treatment, ...] = (Treatment(),)
    seed: int = 0


@dataclass(frozen=True)
class Tuned:
    model: Classifier
    settings: Settings
    treatment: Treatment
    # Calibrated probabilities of training rows, each from a model that had not seen it.
    held_out: np.ndarray
    held_out_rows: np.ndarray
    cut_short: bool


def tune(family: str, sample: Sample, search: Search, deadline: float = np.inf) -> Tuned:
    """Picks a treatment, then settings, and fits and calibrates the winner."""
    race = _Race(family, sample.at_most(SEARCH_ROWS, search.seed), search, deadline)
    tuned = (_fit_large if len(sample.y) > SEARCH_ROWS else _fit_small)(race, race.winner(), sample)
    if family == BEDSIDE:  # which must not learn the training patients' prevalence
        calibration = Calibration()
    else:
        calibration = Calibration.fit(tuned.held_out, sample.y[tuned.held_out_rows])
    model = replace(tuned.model, calibration=calibration)
    return replace(tuned, model=model, held_out=calibration(tuned.held_out))


def _fit_small(race: "_Race", settings: Settings, sample: Sample) -> Tuned:
    rows = np.concatenate([test for _, test in race.splits])
    scores = np.concatenate([race.scores(settings, at) for at in range(len(race.splits))])
    model = fit_classifier(race.family, settings, race.treatment, sample, race.search.seed)
    return Tuned(model, settings, race.treatment, scores, rows, race.cut_short)


def _fit_large(race: "_Race", settings: Settings, sample: Sample) -> Tuned:
    """A sample favours small models, so its winner must beat the best guess on all rows too."""
    seed, entrants = race.search.seed, [(settings, race.treatment)]
    guess = (race.guess, race.search.treatments[0])
    if guess not in entrants and FAMILIES[race.family].max_rows == ALL_ROWS and not race.cut_short:
        entrants.append(guess)
    held = assign_folds(sample.y, sample.groups, HOLD_OUT_FOLDS, seed) == 0
    rows, rest = np.flatnonzero(held), sample.take(np.flatnonzero(~held))
    fitted = []
    for entrant in entrants:
        model = fit_classifier(race.family, *entrant, rest, seed)
        scores = model.score(sample.x[rows])[:, 0]
        fitted.append(Tuned(model, *entrant, scores, rows, race.cut_short))
    return max(fitted, key=lambda each: auc(sample.y[rows], each.held_out))


def first_among_ties(
    scores: list[np.ndarray], y: np.ndarray, groups: np.ndarray, wary: bool = False
) -> int:
    """The first whose AUC is within one standard error of the best, and within MAX_TIE.

    If `wary`, or with few cases, a lead must be over two standard errors to count.
    """
    few = np.bincount(y, minlength=2).min() < FEW_CASES
    errors, limit = (2, np.inf) if wary or few else (1, MAX_TIE)
    areas = [auc(y, each) for each in scores]
    best = auc_influence(y, scores[int(np.argmax(areas))])
    return next(
        at
        for at, each in enumerate(scores)
        if max(areas) - areas[at]
        <= min(errors * standard_error(best - auc_influence(y, each), groups), limit)
    )


class _Race:
    def __init__(self, family: str, sample: Sample, search: Search, deadline: float) -> None:
        self.family, self.sample, self.search, self.deadline = family, sample, search, deadline
        self.space = FAMILIES[family].space
        self.guess = {name: values[0] for name, values in self.space.items()}
        self.splits: list[Split] = [
            (train, test)
            for train, test in grouped_splits(sample.y, sample.groups, INNER_FOLDS, search.seed)
            if len(np.unique(sample.y[train])) == 2
        ]
        if not self.splits:
            raise ModelsError("Too few people or sites have each class to tune a model on")
        self.treatment = search.treatments[0]
        self.cut_short = False
        self._scores: dict[tuple[str, Treatment, int], np.ndarray] = {}

    def winner(self) -> Settings:
        self._choose_treatment()
        tried = self._bayesian() if self.search.method == "bayesian" else self._listed()
        finalists = sorted(tried, key=lambda settings: -self._auc(settings, 0))[:FINALISTS]
        # One fold is a noisy judge, so the best guess always gets a full hearing.
        finalists = [self.guess, *(each for each in finalists if each != self.guess)]
        if len(finalists) == 1 or self._out_of_time():
            return self.guess
        folds = range(len(self.splits))
        return max(finalists, key=lambda settings: sum(self._auc(settings, at) for at in folds))

    def scores(self, settings: Settings, fold: int) -> np.ndarray:
        key = (repr(sorted(settings.items())), self.treatment, fold)
        if key not in self._scores:
            train, test = self.splits[fold]
            rows, seed = self.sample.take(train), self.search.seed
            model = fit_classifier(self.family, settings, self.treatment, rows, seed)
            self._scores[key] = model.score(self.sample.x[test])[:, 0]
        return self._scores[key]

    def _auc(self, settings: Settings, fold: int) -> float:
        return auc(self.sample.y[self.splits[fold][1]], self.scores(settings, fold))

    def _out_of_time(self) -> bool:
        self.cut_short = time.time() > self.deadline
        return self.cut_short

    def _choose_treatment(self) -> None:
        scores = []
        for treatment in self.search.treatments:
            self.treatment = treatment
            scores.append(self.scores(self.guess, 0))
            if self._out_of_time():
                break
        test = self.splits[0][1]
        best = first_among_ties(scores, self.sample.y[test], self.sample.groups[test])
        self.treatment = self.search.treatments[best]

    def _listed(self) -> list[Settings]:
        others = [each for each in ParameterGrid(self.space) if each != self.guess]
        if self.search.method == "random":
            order = np.random.default_rng(self.search.seed).permutation(len(others))
            others = [others[at] for at in order[: self.search.trials - 1]]
        tried = [self.guess]
        for settings in others:
            if self._out_of_time():
                break
            self.scores(settings, 0)
            tried.append(settings)
        return tried

    def _bayesian(self) -> list[Settings]:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = optuna.samplers.TPESampler(seed=self.search.seed, n_startup_trials=4)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        study.enqueue_trial(dict.fromkeys(self.space, 0))
        tried: list[Settings] = []
        while len(study.trials) < self.search.trials and not self._out_of_time():
            trial = study.ask()
            settings = {
                name: values[trial.suggest_categorical(name, range(len(values)))]
                for name, values in self.space.items()
            }
            study.tell(trial, self._auc(settings, 0))
            if settings not in tried:
                tried.append(settings)
        return tried
