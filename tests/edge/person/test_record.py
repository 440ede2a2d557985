import pytest

from edge.entries import Input
from edge.errors import UserError
from edge.person.record import Record
from edge.person.values import DAY_S, LIFETIMES_S, VALUES, checked_values
from edge.readings import Reading, absent


def record_of(*timed_values):
    record = Record()
    for time, values in timed_values:
        for value in checked_values(time, values):
            record.add(value)
    return record


def test_every_value_has_a_lifetime():
    assert LIFETIMES_S.keys() == VALUES.keys()


def test_a_value_carries_its_source_and_age_then_expires():
    record = record_of((10, {"resting_bp": 130, "sex": "female"}))
    assert record.features(70, {})["resting_bp"] == Input(130, "entered", 60)
    later = record.features(31 * DAY_S, {})
    assert later["resting_bp"] == Input(None, reason="expired")
    assert later["sex"].value == 0
    assert later["age"] == Input(None, reason="not_measured")


def test_a_resting_pulse_is_not_the_peak_of_an_exercise_test():
    features = record_of((0, {"heart_rate": 72})).features(1, {"heart_rate": Reading(72)})
    assert features["max_heart_rate"].value is None


def test_a_live_reading_comes_first_and_its_absence_keeps_its_reason():
    record = record_of((0, {"spo2": 93}))
    assert record.features(5, {"spo2": Reading(97.2)})["spo2"] == Input(97, "oximeter", 0)
    assert record.features(5, {"spo2": absent("probe_off")})["spo2"].source == "entered"
    assert Record().features(5, {"spo2": absent("probe_off")})["spo2"].reason == "probe_off"


def test_a_new_systolic_is_not_shown_with_an_old_diastolic():
    record = record_of((0, {"resting_bp": 120, "diastolic_bp": 80}), (50, {"resting_bp": 150}))
    shown = record.spot_readings(60)
    assert (shown["systolic"], shown["diastolic"].value) == (Reading(150, taken=50), None)
    assert record.spot_readings(2 * DAY_S)["systolic"].reason == "expired"


def test_withdrawing_a_value_withdraws_what_came_with_it():
    entered = {"resting_bp": 120, "diastolic_bp": 80, "fasting_glucose": 150}
    record = record_of((0, entered), (9, {"resting_bp": None, "fasting_glucose": None}))
    assert record.current(10) == {}


def test_only_a_fasting_glucose_sets_v6():
    assert "fasting_sugar" not in record_of((0, {"glucose": 200})).current(0)
    assert record_of((0, {"fasting_glucose": "7 mmol/L"})).current(0)["fasting_sugar"] == 1


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"age": 400}, "age"),
        ({"age": float("nan")}, "age"),
        ({"cholesterol": 5.2}, "mmol/L"),
        ({"weight": 70}, "weight"),
        ({"resting_bp": 80, "diastolic_bp": 120}, "diastolic_bp"),
        ({"diastolic_bp": 80}, "resting_bp"),
    ],
)
def test_bad_values_are_refused_by_name(values, named):
    with pytest.raises(UserError, match=named):
        checked_values(0, values)
