import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.errors import ModelsError
from models.features import FEATURES, parse_value


@pytest.mark.parametrize(
    ("name", "given", "value"),
    [
        ("sex", "Male", 1),
        ("chest_pain", "Non-anginal pain", 3),
        ("chest_pain", "none", 4),
        ("resting_ecg", "LVH", 2),
        ("age", "60", 60),
        ("spo2", "97 %", 97),
        ("st_depression", "-1.5", -1.5),
        ("temperature", "98.6 F", 37),
        ("cholesterol", "5 mmol/L", 193.35),
    ],
)
def test_values_are_read(name, given, value):
    assert parse_value(name, given) == pytest.approx(value)


@pytest.mark.parametrize(
    ("name", "given", "cause"),
    [
        ("age", 200, "age must be from 1 to 120 years"),
        ("age", "nan", "age must be"),
        ("age", "60 days", "age must be"),
        ("chest_pain", 0, "chest_pain must be one of typical"),
        ("sex", 0.5, "sex must be one of"),
        ("cholesterol", 5.2, "looks like mmol/L"),
        ("temperature", 98.6, "looks like °F"),
        ("pulse", 60, "not a feature"),
    ],
)
def test_bad_values_are_refused_by_name(name, given, cause):
    with pytest.raises(ModelsError, match=cause):
        parse_value(name, given)


@given(st.sampled_from(FEATURES), st.text() | st.floats())
def test_anything_is_in_range_or_refused(feature, given):
    try:
        assert feature.low <= feature.parse(given) <= feature.high
    except ModelsError as error:
        assert feature.name in str(error)
