import csv
import io
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from distributed import LocalCluster

from edge.cli import train as command
from models.errors import ModelsError
from models.features import NAMES
from models.runtime import Model
from models.scoring import score_table
from models.training import nested
from models.training.dataset import Reading
from models.training.recipes import RECIPES
from models.training.workbench import Job, train
from tests.models.people import people, save

PERSON = {"age": 60, "sex": 1, "chest_pain": 1}
QUICK = ("logistic", "tree")


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Trains in this process. `families` trims the recipe, and its paper to two splits."""

    def run(table, recipe="ten-classifiers", families=QUICK, out="out", **options):
        whole = RECIPES[recipe]
        paper = whole.paper and replace(whole.paper, splits=min(whole.paper.splits, 2))
        trimmed = replace(whole, families=families or whole.families, paper=paper)
        monkeypatch.setitem(RECIPES, recipe, trimmed)
        path = table if isinstance(table, Path) else save(tmp_path / "table.csv", table)
        options = {"jobs": 1, "trials": 2} | options
        return train(Job(tmp_path / out, recipe, path, **options), print)

    return run


def test_the_command_offers_every_recipe():
    assert list(command.RECIPES) == list(RECIPES)


def test_ten_classifiers_on_all_twelve_features(run, tmp_path):
    outside = save(tmp_path / "outside.csv", people(100, seed=1))
    metrics = run(people(), families=None, trials=1, validate=outside)
    out = tmp_path / "out"
    assert json.loads((out / "metrics.json").read_text()) == metrics
    assert metrics["auc_ci"][0] > 0.75
    assert metrics["validation"]["auc"] > 0.75
    assert metrics["at_recall"]["recall"] == pytest.approx(0.9, abs=0.08)
    assert metrics["effects"][0]["feature"] == "spo2"
    assert len(metrics["models"]) == len(list(out.glob("families/*.onnx"))) == 10
    assert {"sex male", "sex female"} < set(metrics["subgroups"])
    assert not (out / ".search").exists()

    model = Model(out / "model.onnx")
    model.require_device_inputs()
    assert (model.card.uses, model.card.validation["auc"]) == (NAMES, metrics["auc"])
    well, hypoxic = (model.assess(PERSON | {"spo2": spo2}) for spo2 in (98, 88))
    assert hypoxic.probability > well.probability + 0.3
    assert well.range[0] < well.probability < well.range[1]

    report = (out / "report.html").read_text()
    for part in ("PCA", "Confusion", "heat maps", "ROC", "Execution times", "Wilcoxon", "Outside"):
        assert part in report
    assert report.count("src=") == report.count('src="data:') == 5


def test_noise_scores_as_noise(run):
    metrics = run(people(300) | {"Res": people(300, seed=5)["Res"]}, search="grid")
    assert metrics["auc_ci"][0] < 0.5
    assert "not clearly better than chance" in metrics["card"]["notes"][0]


def test_an_interrupted_search_resumes_to_the_same_result(run, tmp_path, monkeypatch):
    run(people(), out="whole", search="bayesian")
    calls, tune = [], nested.tune

    def interrupted_once(*arguments):
        calls.append(arguments[0])
        if len(calls) == 9:
            raise KeyboardInterrupt
        return tune(*arguments)

    monkeypatch.setattr(nested, "tune", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        run(people(), search="bayesian")
    run(people(), search="bayesian")
    assert len(calls) == 2 * 6 + 1  # only the interrupted task ran twice
    for name in ("metrics.json", "model.onnx"):
        assert (tmp_path / "out" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


def test_a_spent_budget_still_gives_a_model_and_says_what_it_skipped(tmp_path):
    script = Path(__file__).parents[3] / "scripts" / "train_export.py"
    options = ["--data", save(tmp_path / "t.csv", people()), "--budget", "0.1", "--jobs", "2"]
    result = subprocess.run(
        [sys.executable, script, *options, "--out", tmp_path], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert "The budget ran out before: Naive Bayes" in result.stderr
    assert Model(tmp_path / "model.onnx").card.family == "logistic"


@pytest.mark.parametrize(("recipe", "family"), [("bedside", None), ("checkup", "tree")])
def test_a_spent_budget_keeps_the_baseline_and_the_family_asked_for(run, recipe, family):
    metrics = run(people(), recipe, families=None, family=family, budget=1e-6)
    assert set(metrics["models"]) == {"logistic", family or "bedside"}


def test_a_dask_cluster_gives_the_same_result(run):
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster:
        spread = run(people(), scheduler=cluster.scheduler_address, out="spread")
        assert cluster.scheduler.n_tasks >= 12
    assert spread == run(people())


def test_another_table_is_scored_by_predict_and_refused_by_the_device(run, tmp_path):
    source = people()
    table = {
        "<b>$x$": source["spo2"],
        "ward": np.array(["a", "b", "c", "d"])[source["chest_pain"] - 1],
    }
    run(table | {"died": source["Res"]}, reading=Reading(target="died"), family="tree")
    model, out = Model(tmp_path / "out/model.onnx"), io.StringIO()
    assert model.card.family == "tree"
    assert "<b>$x$" not in (tmp_path / "out/report.html").read_text()
    with pytest.raises(ModelsError, match=r"cannot supply: .*ward"):
        model.require_device_inputs()
    score_table(save(tmp_path / "new.csv", {"WARD": "Aa", "<b>$x$": [99, 88]}), model, out)
    well, ill = csv.DictReader(io.StringIO(out.getvalue()))
    assert float(well["probability"]) < 0.5 < float(ill["probability"])


def test_other_units_and_codes_than_in_training_get_no_probability(run, tmp_path):
    source = people()
    table = {"days": source["age"] * 365, "grade": source["resting_ecg"], "label": source["Res"]}
    run(table, families=("logistic",))
    new, out = {"days": [20_000, 55, 20_000], "grade": [1, 1, 7]}, io.StringIO()
    score_table(save(tmp_path / "new.csv", new), Model(tmp_path / "out/model.onnx"), out)
    good, years, code = csv.DictReader(io.StringIO(out.getvalue()))
    assert [bool(row["probability"]) for row in (good, years, code)] == [True, False, False]
    assert "days from" in years["reason"]
    assert code["reason"] == "the model covers grade from 0 to 2"


def test_a_new_run_leaves_no_model_of_the_last_and_says_which_hold_rows(run, tmp_path):
    run(people(), families=("logistic", "knn"), trials=1)
    assert "holds rows" in Model(tmp_path / "out/families/knn.onnx").card.notes[-1]
    run(people(), families=("logistic",), trials=1)
    child = Model(tmp_path / "out/model.onnx").assess(PERSON | {"age": 5})
    assert child.reason == "the model covers age from 20 to 90"
    assert [path.name for path in tmp_path.glob("out/families/*")] == ["logistic.onnx"]


def test_hrv_stress_learns_from_analyzes_folders(run, tmp_path):
    random, names = np.random.default_rng(0), [f"night{number}" for number in range(8)]
    for number, name in enumerate(names):
        (tmp_path / "nights" / name).mkdir(parents=True)
        features = {"hr": random.normal(65 + 20 * (number % 2), 4, 8), "sdnn": random.random(8)}
        save(tmp_path / "nights" / name / "hrv.csv", {"time_s": range(8), **features})
    key = {"recording": names, "stress": ["no", "yes"] * 4, "person": "aabbccdd"}
    labels = save(tmp_path / "labels.csv", key)
    metrics = run(tmp_path / "nights", "hrv-stress", ("logistic",), labels=labels)
    assert metrics["card"]["uses"] == ["hr", "sdnn"]
    assert list(metrics["leave_one_person_out"]["each"]) == list("abcd")
    assert metrics["leave_one_person_out"]["auc"] > 0.9


def test_a_large_table_is_searched_on_a_sample(run, data):
    metrics = run(data / "tabular/cardio_train.csv.gz", "checkup", ("logistic",), trials=1)
    assert metrics["rows"] > 69_000
    assert metrics["auc"] > 0.785
    assert any("values of ap_hi are impossible" in note for note in metrics["notes"])


def test_uci_is_scored_pooled_and_by_hospital(run, data):
    tables = data / "tabular"
    metrics = run(tables / "uci", validate=tables / "heart_fedesoriano_918.csv")
    assert metrics["auc"] == pytest.approx(0.88, abs=0.005)
    assert len(metrics["leave_one_site_out"]["each"]) == 4
    assert metrics["validation"]["rows"] < 10  # it holds the same patients


def test_duplicates_explain_the_elastic_net_papers_claim(run, data):
    table = data / "tabular/heart_kaggle_1025.csv"
    metrics = run(table, "elastic-net", ("logistic", "forest"), search="random", trials=1)
    assert metrics["paper"]["best"]["accuracy"] > 0.97
    assert (metrics["rows"], metrics["accuracy"] < 0.87) == (302, True)
    assert metrics["prevalence"] == pytest.approx(138 / 302, abs=1e-5)  # its 0 means disease


def test_one_command_rebuilds_the_bundled_model(run, data, tmp_path):
    run(data / "tabular/uci", "bedside", None)
    rebuilt, bundled = Model(tmp_path / "out/model.onnx"), Model()
    rows = np.column_stack([people()[name] for name in NAMES])
    np.testing.assert_allclose(rebuilt.predict(rows), bundled.predict(rows), atol=1e-4)
    assert rebuilt.card.data_sha256 == bundled.card.data_sha256
