from dataclasses import replace

import numpy as np
import pytest
from sklearn.impute import IterativeImputer

from models.errors import ModelsError
from models.runtime import Model
from models.training import converters
from models.training.cards import describe
from models.training.classifier import Calibration, Vote, fit_classifier, quiet
from models.training.declarations import Treatment
from models.training.export import TOLERANCE, export, unseen_rows
from models.training.families import FAMILIES
from models.training.preprocess import MICE_ROUNDS, Layout, Preprocessor
from models.training.recipes import RECIPES, TEN_CLASSIFIERS
from models.training.treatments import Sample
from tests.models.people import people

TREATMENTS = {each for recipe in RECIPES.values() for each in recipe.treatments}


@pytest.fixture
def bench(dataset, tmp_path):
    columns = people()
    columns["cholesterol"] = np.where(np.arange(200) % 7, columns["cholesterol"], np.nan)
    data = dataset(columns)
    layout = Layout.of(data.features, data.uses, data.columns, TEN_CLASSIFIERS)
    sample = Sample.of(layout, data.x, data.y, data.groups)
    probes = unseen_rows(data.x, [False] * 12, 0)

    class Bench:
        path = tmp_path / "model.onnx"

        def fit(self, family, treatment=None):
            guess = {name: values[0] for name, values in FAMILIES[family].space.items()}
            model = fit_classifier(family, guess, treatment or Treatment(), sample, 0)
            return replace(model, calibration=Calibration(1.5, -0.2))

        def difference(self, source):
            export(source, describe(data, TEN_CLASSIFIERS, None, None), probes[:5], self.path)
            expected = source.probability(probes)[:, 0]
            assert np.nanstd(expected) > 0.02
            return np.nanmax(np.abs(Model(self.path).predict(probes) - expected))

    return Bench()


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_matches_its_source_on_unseen_rows(bench, family):
    assert bench.difference(bench.fit(family)) < TOLERANCE


@pytest.mark.parametrize("treatment", sorted(TREATMENTS, key=str), ids=str)
def test_every_treatment_exports_in_front_of_trees(bench, treatment):
    vote = Vote((bench.fit("lightgbm", treatment), bench.fit("xgboost", treatment)))
    assert bench.difference(vote) < TOLERANCE


def test_an_export_that_differs_is_not_written(bench, monkeypatch):
    exact = converters._kernel_sum
    monkeypatch.setattr(converters, "_kernel_sum", lambda svm, x: exact(svm, x) + 0.001)
    with pytest.raises(ModelsError, match="differs from its source"):
        bench.difference(bench.fit("svm"))
    assert not list(bench.path.parent.glob("model.*"))


def test_adaboosts_score_is_scikit_learns_wherever_no_member_is_undecided(bench):
    boost = bench.fit("adaboost-forest").estimator
    x = np.random.default_rng(0).normal(size=(200, boost.n_features_in_)).astype(np.float32)
    same = np.isclose(converters.score(boost, x)[:, 0], 2 * boost.decision_function(x))
    assert same.mean() > 0.8


def test_unrolled_mice_imputes_as_scikit_learn_does():
    random = np.random.default_rng(0)
    x = random.normal(size=(300, 1)) + random.normal(size=(300, 3)) / 3
    x[random.random(x.shape) < 0.1] = np.nan
    layout = Layout((0, 1, 2), (), ((-np.inf, np.inf),) * 3, ())
    ours = Preprocessor(layout, Treatment("mice"), 0)
    with quiet():
        matrix = ours.fit_transform(x, np.arange(300) % 2, hide_gaps=False)
        expected = IterativeImputer(max_iter=MICE_ROUNDS, tol=0).fit_transform(x)
    np.testing.assert_allclose(matrix * ours.scale + ours.centre, expected, atol=0.01)
