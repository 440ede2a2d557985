import numpy as np
import pytest

from models.errors import ModelsError
from models.features import NAMES
from models.training.classifier import fit_classifier
from models.training.dataset import Reading, build_dataset
from models.training.declarations import Treatment
from models.training.metrics import auc
from models.training.preprocess import Layout
from models.training.recipes import RECIPES, TEN_CLASSIFIERS
from models.training.sources import load_table
from models.training.splits import grouped_splits
from models.training.treatments import Sample
from tests.models.people import people, save


def other_table(count=200):
    random = np.random.default_rng(0)
    return {
        "age": random.integers(12_000, 24_000, count),
        "colour": random.choice(["Red", "green", "blue "], count),
        "outcome": random.choice(["Yes", "No"], count),
    }


def noted(data, text):
    return any(text in note for note in data.notes)


def straddlers(data, keys):
    splits = grouped_splits(data.y, data.groups, 5, 0)
    return [key for train, test in splits for key in set(keys[train]) & set(keys[test])]


def test_the_devices_own_export_uses_all_twelve(dataset):
    columns = {f"V{at}": values for at, values in enumerate(people().values(), 1) if at <= 12}
    labels = [*people()["Res"][:-7], *[""] * 7]
    data = dataset({"person": range(200), **columns, "Res": labels, "simulated": [1] * 200})
    assert (data.uses, data.columns, data.simulated, len(data.y)) == (NAMES, {}, True, 193)
    assert noted(data, "7 rows have no Res")


def test_another_table_is_not_taken_for_a_record(dataset):
    data = dataset(other_table(), target="OUTCOME")
    assert data.columns == {"age": (), "colour": ("blue", "green", "red")}


def test_unclear_labels_are_named(dataset):
    with pytest.raises(ModelsError, match="--target"):
        dataset(other_table())
    with pytest.raises(ModelsError, match=r"blue, green, red.*--positive"):
        dataset(other_table(), target="colour")
    red = dataset(other_table(), target="colour", positive=("red",))
    assert red.y.sum() == (other_table()["colour"] == "Red").sum()
    with pytest.raises(ModelsError, match="at least 10 of each"):
        dataset(people() | {"Res": [0] * 200})


def test_a_stray_word_among_numbers_is_named(dataset):
    with pytest.raises(ModelsError, match="line 201: age: 'old'"):
        dataset(other_table() | {"age": [*range(199), "old"]}, target="outcome")


def test_copied_rows_are_removed(dataset):
    data = dataset({name: np.tile(values, 3) for name, values in people().items()})
    assert len(data.y) == 200
    assert noted(data, "400 duplicate rows")


def test_rows_alike_by_chance_are_kept_in_one_fold(dataset):
    data = dataset(
        {name: people(600)[name] for name in ("sex", "chest_pain", "resting_ecg", "Res")}
    )
    assert len(data.y) == 600
    assert straddlers(data, np.array([row.tobytes() for row in data.x], object)) == []


@pytest.mark.parametrize("column", ["Subject ID", "hospital"])
def test_a_person_or_site_never_straddles_a_split(dataset, column):
    keys = np.arange(200) % 20
    assert straddlers(dataset(people() | {column: keys}), keys) == []


def test_a_leaking_column_is_dropped_unless_kept(dataset):
    table = other_table()
    table["bill"] = 1000 * (table["outcome"] == "Yes") + np.arange(200)
    data = dataset(table, target="outcome")
    assert "bill" not in data.features
    assert noted(data, "bill: a leak")
    assert "bill" in dataset(table, target="outcome", keep=("bill",)).uses


def test_telling_missingness_is_named_and_cannot_be_learned(dataset):
    random = np.random.default_rng(0)
    ill = random.integers(0, 2, 600)
    level = np.where((ill == 1) & (random.random(600) < 0.7), np.nan, random.normal(size=600))
    data = dataset({"level": level, "noise": random.normal(size=600), "Res": ill})
    assert noted(data, "Missing level tells the label")
    layout = Layout.of(data.features, data.uses, data.columns, TEN_CLASSIFIERS)
    train = Sample.of(layout, data.x[:300], data.y[:300], data.groups[:300])
    model = fit_classifier("forest", {"min_samples_leaf": 8}, Treatment(), train, 0)
    assert auc(data.y[300:], model.probability(data.x[300:])[:, 0]) < 0.7  # the leak gives 0.85


def test_kaggles_codes_are_found_whichever_columns_are_used(data):
    table, recipe = load_table(data / "tabular/heart_kaggle_1025.csv"), RECIPES["ten-classifiers"]
    whole = build_dataset(table, recipe, Reading())
    part = build_dataset(table, recipe, Reading(only=("age", "restecg")))
    assert (part.y == whole.y).all()
    angina = build_dataset(table, recipe, Reading(target="exang"))
    assert (angina.y == whole.column("exercise_angina")).all()
    assert (part.column("resting_ecg") == whole.column("resting_ecg")).all()


def test_too_many_inputs_are_refused(dataset):
    wide = {f"x{number}": range(20) for number in range(301)}
    with pytest.raises(ModelsError, match=r"301 inputs.*--only"):
        dataset(wide | {"label": [0, 1] * 10})


def test_the_limit_on_cells_counts_a_whole_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("models.training.sources.MAX_CELLS", 4000)
    for name in "ab":
        save(tmp_path / f"{name}.csv", people())
    with pytest.raises(ModelsError, match=r"b.csv passes the limit of 4,000 cells"):
        load_table(tmp_path)
