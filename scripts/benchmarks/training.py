"""Times our search against GridSearchCV, and one prediction in ONNX against its source.

    python -m scripts.benchmarks.training FOLDER_OF_UCI_TABLES

Both searches tune the ten families of `ten-classifiers` over the same grids and the same three
inner folds, on one core, and are scored on the same outer folds. Neither pays for voting, which
averages the other nine.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
import numpy as np
from sklearn.model_selection import GridSearchCV

from models.runtime import Model
from models.training.cards import describe
from models.training.checks import check
from models.training.classifier import Classifier, Vote, quiet
from models.training.dataset import Dataset, Reading, build_dataset
from models.training.declarations import Treatment
from models.training.export import export, milliseconds, unseen_rows
from models.training.families import FAMILIES, VOTING
from models.training.metrics import auc
from models.training.nested import OUTER_FOLDS
from models.training.preprocess import Layout
from models.training.recipes import RECIPES, TEN_CLASSIFIERS
from models.training.search import INNER_FOLDS, Search, tune
from models.training.sources import load_table
from models.training.splits import grouped_splits
from models.training.treatments import Sample, prepare

NINE = [family for family in TEN_CLASSIFIERS.families if family != VOTING]


def grid_search(family: str, sample: Sample) -> Classifier:
    """The usual way, given the advantage of rows that are preprocessed only once."""
    rows = prepare(sample, Treatment(), 0)
    estimator = FAMILIES[family].build()
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=0)
    folds = grouped_splits(sample.y, sample.groups, INNER_FOLDS, 0)
    search = GridSearchCV(estimator, FAMILIES[family].space, scoring="roc_auc", cv=folds)
    with quiet():
        return Classifier(rows.preprocessor, search.fit(rows.x, rows.y).best_estimator_)


def our_search(method: str, family: str, sample: Sample) -> Classifier:
    return tune(family, sample, Search(method)).model


def time_search(name: str, search: Callable[[str, Sample], Classifier], sample: Sample) -> None:
    areas, started = [], time.process_time()
    for train, test in grouped_splits(sample.y, sample.groups, OUTER_FOLDS, 0):
        members = tuple(search(family, sample.take(train)) for family in NINE)
        models: list[Classifier | Vote] = [*members, Vote(members)]
        areas.append([auc(sample.y[test], each.probability(sample.x[test])) for each in models])
    seconds, means = time.process_time() - started, np.mean(areas, axis=0)
    print(f"{name:14} {seconds:7.1f} {means.max():10.4f} {means.mean():10.4f}", flush=True)


def time_predictions(data: Dataset, sample: Sample) -> None:
    card = describe(data, TEN_CLASSIFIERS, None, None)
    probes = unseen_rows(data.x, [True] * len(data.features), 0)
    families = {name for recipe in RECIPES.values() for name in recipe.families}
    tuned = {
        family: tune(family, sample, Search(trials=1)).model
        for family in FAMILIES
        if family in families - {"bedside"}
    }
    vote = Vote(tuple(tuned[family] for family in NINE))
    sources: list[tuple[str, Classifier | Vote]] = [*tuned.items(), (VOTING, vote)]
    print(f"\n{'One row':22} {'source ms':>9} {'ONNX ms':>9} {'error':>8}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.onnx"
        for family, source in sources:
            error = export(source, card, probes, path)
            slow = milliseconds(source.probability, data.x[:1])
            fast = milliseconds(Model(path).predict, data.x[:1])
            print(f"{family:22} {slow:9.3f} {fast:9.3f} {error:8.0e}")


@click.command(help=__doc__)
@click.argument("table", type=click.Path(exists=True, path_type=Path))
def main(table: Path) -> None:
    recipe = TEN_CLASSIFIERS
    data = check(build_dataset(load_table(table), recipe, Reading()), recipe, (), 0)
    layout = Layout.of(data.features, data.uses, data.columns, recipe)
    sample = Sample.of(layout, data.x, data.y, data.groups)
    print(f"{'Search':14} {'CPU s':>7} {'best AUC':>10} {'mean AUC':>10}")
    time_search("GridSearchCV", grid_search, sample)
    for method in ("random", "bayesian", "grid"):
        time_search(method, partial(our_search, method), sample)
    time_predictions(data, sample)


if __name__ == "__main__":
    main()
