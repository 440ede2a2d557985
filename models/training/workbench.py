"""One training run, from the user's table to model.onnx, metrics.json and report.html."""

import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from models.card import Card
from models.cluster import workers
from models.errors import ModelsError
from models.features import BY_NAME
from models.runtime import Model
from models.training import bedside
from models.training.cards import describe
from models.training.checks import check
from models.training.dataset import Dataset, Reading, build_dataset
from models.training.declarations import Recipe
from models.training.export import export, milliseconds, unseen_rows
from models.training.families import BEDSIDE, FAMILIES, VOTING, label_of
from models.training.findings import feature_effects, left_out_figures, study_figures
from models.training.nested import Study, leave_one_out, run_study
from models.training.outside import read_outside, score_outside
from models.training.preprocess import Layout
from models.training.protocols import run_protocol
from models.training.recipes import RECIPES
from models.training.report import write_report
from models.training.runner import Runner
from models.training.search import Search
from models.training.sources import load_table
from models.training.splits import assign_folds
from models.training.treatments import Sample
from models.training.uci import fetch_uci

ROWS_A_SECOND = 500  # of a budget: more would not fit in it
MIN_BUDGET_ROWS = 5000
MAX_LEFT_OUT = 30  # sites or people; more are left to the grouped folds
EXPORT_SHARE = 0.88  # of the budget, after which only the chosen model is exported
DECIMALS = 6
CHANCE_NOTE = "On held-out rows it was not clearly better than chance. Do not rely on it."
HOLD_ROWS = {"svm", "knn"}
HOLDS_ROWS_NOTE = "This file holds rows of the training table. Share it only as you would those."


@dataclass(frozen=True)
class Job:
    out: Path
    recipe: str = "ten-classifiers"
    data: Path | None = None
    labels: Path | None = None
    reading: Reading = field(default_factory=Reading)
    validate: Path | None = None
    family: str | None = None
    search: str | None = None
    trials: int = Search.trials
    recall: float | None = None
    seed: int = 0
    budget: float | None = None
    jobs: int | None = None
    scheduler: str | None = None
    meaning: str | None = None
    population: str | None = None


def train(job: Job, tell: Callable[[str], None], started: float | None = None) -> dict[str, Any]:
    """Returns the metrics. `tell` hears each finding; the budget counts from `started`."""
    started = started or time.time()
    recipe = RECIPES[job.recipe]
    forced = BEDSIDE if recipe.needs_record else job.family
    offered = (BEDSIDE,) if recipe.needs_record else recipe.families
    if job.family not in (None, *offered):
        raise ModelsError(f"--family must be one of {', '.join(offered)}")
    as_given, data = _load(job, recipe)
    card = describe(data, recipe, job.meaning, job.population)
    outside = job.validate and read_outside(job.validate, data, card, recipe, job.reading)
    for note in data.notes:
        tell(note)

    layout = Layout.of(data.features, data.uses, data.columns, recipe)
    sample = Sample.of(layout, data.x, data.y, data.groups)
    search = Search(job.search or recipe.search, job.trials, recipe.treatments, job.seed)
    recall = job.recall or recipe.recall
    job.out.mkdir(parents=True, exist_ok=True)
    with workers(job.jobs, job.scheduler) as count:
        identity = (version("cardioedge"), recipe.name, sample.digest, layout, search, forced)
        runner = Runner(job.out / ".search", identity, count, job.budget, started)
        study = run_study(sample, recipe.families, forced, search, recall, runner)
        metrics = study_figures(data, study, recall)
        notes = _budget_notes(recipe, study)
        for unit, keys in (("site", data.sites), ("person", data.people)):
            if keys is not None and 1 < len(set(keys)) <= MAX_LEFT_OUT:
                title = f"Leaving one {unit} out"
                if (found := leave_one_out(title, sample, keys, study, search, runner)) is None:
                    notes.append(f"{title} was skipped: too few of them, or the budget ran out.")
                else:
                    metrics[f"leave_one_{unit}_out"] = left_out_figures(data, keys, found)
        if recipe.paper:
            x = np.column_stack([as_given.column(name) for name in data.features])
            table = Sample.of(layout, x, as_given.y, as_given.groups)
            tuned = {family: final.tuned.settings for family, final in study.finals.items()}
            metrics["paper"] = run_protocol(
                recipe.paper, table, tuned, study.voters, job.seed, runner
            )

    card = msgspec.structs.replace(
        card, threshold=round(study.threshold, DECIMALS), validation=_validation(metrics)
    )
    if metrics["auc_ci"][0] <= 0.5:
        card = msgspec.structs.replace(card, notes=(CHANCE_NOTE, *card.notes))
    timings = _export_all(study, data, card, job, metrics["models"], notes, runner)
    model = Model(job.out / "model.onnx")
    if outside:
        metrics["validation"] = score_outside(outside, model)
        notes += [f"{outside.source}: {note}" for note in outside.notes]
    for note in notes:
        tell(note)
    metrics = _rounded(
        metrics
        | {"effects": feature_effects(data, model.predict, job.seed), "recipe": recipe.name}
        | {"search": search.method, "seed": job.seed, "notes": data.notes + notes}
        | {"card": msgspec.to_builtins(model.card), "model_sha256": model.sha256}
    )
    _write_json(job.out / "metrics.json", metrics)
    _write_json(job.out / "timings.json", _rounded(timings))
    write_report(job.out / "report.html", metrics, timings, model.card, sample, study)
    runner.finish()
    return metrics


def _load(job: Job, recipe: Recipe) -> tuple[Dataset, Dataset]:
    """The table as it came, and as it is safe to train on."""
    if job.data is None and not recipe.defaults_to_uci:
        raise ModelsError(f"The {recipe.name} recipe needs a table: pass --data")
    data = build_dataset(load_table(job.data or fetch_uci(), job.labels), recipe, job.reading)
    if recipe.needs_record:
        if absent := [name for name in bedside.NEEDS if name not in data.uses]:
            raise ModelsError(f"The {recipe.name} recipe needs columns for {', '.join(absent)}")
        if not (covered := bedside.covers(data.x)).all():
            note = f"{(~covered).sum()} rows lack an age from 30 to 80, a sex or a chest pain."
            data = data.take(np.flatnonzero(covered)).noting(f"{note} They were left out.")
    checked = check(data, recipe, job.reading.keep, job.seed)
    affordable = max(MIN_BUDGET_ROWS, ROWS_A_SECOND * (job.budget or np.inf))
    if len(checked.y) > affordable:
        parts = int(np.ceil(len(checked.y) / affordable))
        rows = np.flatnonzero(
            assign_folds(checked.y, np.arange(len(checked.y)), parts, job.seed) == 0
        )
        checked = checked.take(rows).noting(f"To fit the budget, {len(rows):,} rows were sampled.")
    return data, checked


def _budget_notes(recipe: Recipe, study: Study) -> list[str]:
    notes = []
    if skipped := [label_of(family) for family in recipe.families if family not in study.after]:
        notes.append(f"The budget ran out before: {', '.join(skipped)}.")
    if short := [label_of(name) for name, each in study.finals.items() if each.tuned.cut_short]:
        notes.append(f"The budget cut short the search for: {', '.join(short)}.")
    return notes


def _validation(metrics: dict[str, Any]) -> dict[str, float]:
    figures = {name: metrics[name] for name in ("auc", "accuracy", "brier", "prevalence")}
    figures["auc_low"], figures["auc_high"] = metrics["auc_ci"]
    for key in ("leave_one_site_out", "leave_one_person_out"):
        if key in metrics:
            figures[f"{key}_auc"] = metrics[key]["auc"]
    return _rounded(figures)


def _export_all(
    study: Study,
    data: Dataset,
    card: Card,
    job: Job,
    figures: dict[str, Any],
    notes: list[str],
    runner: Runner,
) -> dict[str, dict[str, float]]:
    """Writes families/<family>.onnx, and model.onnx for the chosen one. Returns their timings."""
    folder = job.out / "families"
    folder.mkdir(exist_ok=True)
    for family in (*FAMILIES, VOTING):  # an earlier run's files would pass for this one's
        (folder / f"{family}.onnx").unlink(missing_ok=True)
    categorical = [
        bool(data.columns[name] if name in data.columns else BY_NAME[name].categories)
        for name in data.features
    ]
    probes = unseen_rows(data.x, categorical, job.seed)
    timings, late = {}, []
    for family in [BEDSIDE] if study.chosen == BEDSIDE else study.after:
        if family != study.chosen and runner.has_spent(EXPORT_SHARE):
            late.append(label_of(family))
            continue
        source, path = study.model(family), folder / f"{family}.onnx"
        own = msgspec.structs.replace(card, family=family)
        if HOLD_ROWS & set(study.voters if family == VOTING else [family]):
            own = msgspec.structs.replace(own, notes=(*own.notes, HOLDS_ROWS_NOTE))
        if family != study.chosen:
            validation = _validation(figures[family]["after"])
            own = msgspec.structs.replace(own, threshold=None, validation=validation)
        try:
            figures[family]["export_error"] = export(source, own, probes, path)
        except ModelsError as error:
            if family == study.chosen:
                raise
            notes.append(f"{error}.")
            continue
        timings[family] = (study.finals[family].seconds if family in study.finals else {}) | {
            "python_ms": milliseconds(source.probability, data.x[:1]),
            "onnx_ms": milliseconds(Model(path).predict, data.x[:1]),
        }
    if late:
        notes.append(f"The budget left no time to export: {', '.join(late)}.")
    shutil.copyfile(folder / f"{study.chosen}.onnx", job.out / "model.partial")
    (job.out / "model.partial").replace(job.out / "model.onnx")
    return timings


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_rounded(each) for each in value]
    return float(f"{value:.{DECIMALS}g}") if isinstance(value, float | np.floating) else value


def _write_json(path: Path, content: dict[str, Any]) -> None:
    path.write_bytes(msgspec.json.format(msgspec.json.encode(content)) + b"\n")
