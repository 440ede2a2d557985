import math

import msgspec
import onnx
import pytest

from models.card import METADATA_KEY
from models.errors import ModelsError
from models.runtime import BUNDLED, Model

ANGINA = {"age": 60, "sex": 1, "chest_pain": 1}
ANGINA |= {"resting_bp": 150, "cholesterol": 260, "fasting_sugar": 1}


@pytest.fixture(scope="module")
def model():
    return Model()


def with_card(path, **changes):
    graph = onnx.load(BUNDLED)
    card = msgspec.structs.replace(Model().card, **changes)
    onnx.helper.set_model_props(graph, {METADATA_KEY: msgspec.json.encode(card).decode()})
    onnx.save(graph, path)
    return path


@pytest.mark.parametrize(
    ("values", "expected", "tolerance"),
    [
        ({"age": 45, "sex": 1, "chest_pain": 4}, 0.02, 0.001),
        ({"age": 60, "sex": 1, "chest_pain": 4}, 0.056, 0.001),
        ({"age": 60, "sex": 0, "chest_pain": 4}, 0.014, 0.001),
        (ANGINA, 0.30, 0.01),
        (ANGINA | {"max_heart_rate": 120, "exercise_angina": 1, "st_depression": 2}, 0.80, 0.05),
        (ANGINA | {"max_heart_rate": 150, "exercise_angina": 0, "st_depression": 0}, 0.14, 0.03),
    ],
)
def test_the_example_patients(model, values, expected, tolerance):
    assert model.assess(values).probability == pytest.approx(expected, abs=tolerance)


def test_without_what_it_needs_it_names_them(model):
    assessment = model.assess({"age": 60, "sex": math.nan, "spo2": 97})
    assert (assessment.probability, assessment.needs) == (None, ("sex", "chest_pain"))


def test_it_declines_an_age_that_the_guideline_does_not_cover(model):
    assessment = model.assess(ANGINA | {"age": 85})
    assert assessment.probability is None
    assert "30 to 80" in assessment.reason


def test_the_range_narrows_as_risk_factors_become_known(model):
    person = {"age": 55, "sex": 0, "chest_pain": 2}
    wide = model.assess(person).range
    narrow = model.assess(
        person | {"resting_bp": 120, "cholesterol": 180, "fasting_sugar": 0}
    ).range
    assert wide[0] == narrow[0] < narrow[1] < wide[1]


def test_an_effect_is_the_change_that_a_finding_made(model):
    tested = model.assess(ANGINA | {"st_depression": 2, "spo2": 80})
    change = tested.probability - model.assess(ANGINA).probability
    assert tested.effects["st_depression"] == pytest.approx(change)
    assert change > 0.1
    assert "spo2" not in tested.effects


def test_the_device_refuses_other_inputs_by_name(tmp_path, model):
    features = (*model.card.features[:-1], "bmi")
    other = Model(with_card(tmp_path / "m.onnx", features=features, columns={"bmi": ()}))
    with pytest.raises(ModelsError, match="cannot supply: bmi"):
        other.require_device_inputs()


def test_bad_files_are_named(tmp_path):
    (tmp_path / "text.onnx").write_text("hello")
    bare = onnx.load(BUNDLED)
    del bare.metadata_props[:]
    onnx.save(bare, tmp_path / "bare.onnx")
    with_card(tmp_path / "narrow.onnx", features=("age",))
    causes = {"gone": "no such", "text": "not a usable", "bare": "no model card", "narrow": "1 col"}
    for name, cause in causes.items():
        with pytest.raises(ModelsError, match=f"{name}.onnx.*{cause}"):
            Model(tmp_path / f"{name}.onnx")
