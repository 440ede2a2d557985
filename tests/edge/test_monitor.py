from dataclasses import replace

import numpy as np
import pytest

from edge import commands
from edge.entries import Admission, Minute, Prediction, Setting
from edge.errors import UserError
from edge.hardware_checks import CUFF_CHECKED_MMHG
from edge.monitor import Monitor
from edge.person.prediction import Score
from models.runtime import Model
from sensors.blocks import Tick
from sensors.fake import simulated_ticks
from tests.edge.bedside import Bed

MAN_OF_60 = commands.Enter({"age": 60, "sex": "male", "chest_pain": "typical"})


@pytest.fixture(scope="module")
def scorer():
    model = Model()
    return lambda known: Score(model.assess(known), model.card, model.sha256)


def run(ticks):
    monitor = Monitor()
    return [second for tick in ticks for second in monitor.advance(tick)] + list(monitor.finish())


@pytest.mark.parametrize(
    "truth",
    [
        {"heart_rate": 72, "spo2": 97, "breathing_rate": 15, "temperature": 36.6},
        {"heart_rate": 48, "spo2": 88, "breathing_rate": 9, "temperature": 38.9},
        {"heart_rate": 125, "spo2": 70, "breathing_rate": 28, "temperature": 35.2},
    ],
)
@pytest.mark.parametrize(("systolic", "diastolic"), [(120, 80), (165, 95)])
def test_the_simulated_patient_is_measured_truly(truth, systolic, diastolic):
    bed = Bed([truth | {"systolic": systolic, "diastolic": diastolic}, {"at": 5, "event": "cuff"}])
    bed.monitor.restore([Setting(0, CUFF_CHECKED_MMHG, 300)])
    shown = {name: reading.value for name, reading in bed.until(110).readings.items()}
    expected = truth | {"pulse_rate": truth["heart_rate"]}
    for name, value in expected.items():
        assert shown[name] == pytest.approx(value, abs=0.1 if name == "temperature" else 2), name
    assert (shown["systolic"], shown["diastolic"]) == pytest.approx((systolic, diastolic), abs=5)


def test_results_do_not_depend_on_how_the_stream_is_cut():
    ticks = list(simulated_ticks("vt", 70))
    blocks = tuple(block for tick in ticks for block in tick.blocks)
    whole = run([Tick(ticks[-1].time, blocks, ticks[-1].sensors)])
    assert [s.entries for s in run(ticks)] == [s.entries for s in whole]


def test_with_no_sensor_every_value_is_absent_with_a_reason():
    readings = run(Tick(time) for time in np.arange(0, 5, 0.25))[-1].readings.values()
    assert {(r.value, r.reason) for r in readings} == {(None, "no_sensor"), (None, "not_measured")}


def test_a_flat_ecg_is_asystole_unless_a_good_pulse_contradicts_it():
    def flattened(block):
        flat = block.channel == "ecg" and block.start > 30
        return replace(block, samples=np.zeros_like(block.samples)) if flat else block

    ticks = list(simulated_ticks("normal", 60))
    for channels, expected in (({"ecg", "red", "ir"}, "ecg_unreadable"), ({"ecg"}, "asystole")):
        seconds = run(
            Tick(tick.time, tuple(flattened(b) for b in tick.blocks if b.channel in channels))
            for tick in ticks
        )
        assert {alarm.kind for second in seconds for alarm in second.alarms.active} == {expected}


def test_the_prediction_names_what_it_needs_then_follows_changes_and_minutes(scorer):
    bed = Bed([], scorer=scorer)
    assert bed.until(1).prediction.needs == ("age", "sex", "chest_pain")
    bed.until(20)
    bed.command(MAN_OF_60)
    prediction = bed.until(21).prediction
    assert prediction.range[0] <= prediction.probability <= prediction.range[1]
    assert prediction.inputs["age"].source == "entered"
    assert prediction.inputs["temperature"].reason == "skin_site"
    assert not prediction.inputs["spo2"].used
    bed.until(150)
    assert [e.time for e in bed.entries if isinstance(e, Prediction)][-3:] == [21, 81, 141]


def test_nothing_passes_to_the_next_person(scorer):
    bed = Bed([{"at": 10, "event": "fall"}], scorer=scorer)
    for command in (commands.Admit("P1"), MAN_OF_60, commands.SetLimits({"spo2_low": 85})):
        bed.command(command)
    assert bed.until(40).alarms.active
    bed.command(commands.Admit("P2"))
    second = bed.until(41)
    assert (second.bedside.person, second.bedside.values) == ("P2", {})
    assert second.bedside.limits["spo2_low"] == 90
    assert (second.alarms.active, second.prediction.probability) == ((), None)
    assert second.readings["heart_rate"].value is None
    assert [e.seconds for e in bed.entries if isinstance(e, Minute)] == [40]


def test_a_refused_command_changes_nothing():
    bed = Bed([])
    for command in (
        commands.Enter({"age": 60, "cholesterol": 5}),
        commands.SetLimits({"heart_rate_low": 60, "spo2_low": 75}),
    ):
        with pytest.raises(UserError, match=r"cholesterol|spo2_low"):
            bed.command(command)
    bedside = bed.until(1).bedside
    assert (bedside.values, bedside.limits["heart_rate_low"]) == ({}, 50)


def test_a_bmp180_gives_a_pressure_only_once_it_agrees_with_the_dial():
    hold = {"at": 70, "over": 5, "lasts": 20, "cuff_held": 180}
    bed = Bed([{"at": 5, "event": "cuff"}, hold, {"at": 120, "event": "cuff"}])
    assert bed.until(65).readings["systolic"].reason == "cuff_unchecked"
    bed.until(85)
    with pytest.raises(UserError, match="must agree"):
        bed.command(commands.CheckCuff(200))
    bed.command(commands.CheckCuff(180))
    assert bed.until(190).readings["systolic"].value == pytest.approx(120, abs=5)


@pytest.mark.parametrize(
    ("highpass_hz", "outcome", "expected"),
    [
        (0.05, "completed", {"max_heart_rate": 150, "exercise_angina": 1, "st_depression": 2}),
        (0.5, "symptoms", {"max_heart_rate": 150, "exercise_angina": 1}),
        (0.05, "abandoned", {}),
    ],
)
def test_an_exercise_test_fills_v8_to_v10(highpass_hz, outcome, expected):
    effort = {"at": 60, "over": 60, "heart_rate": 150, "st_shift": -2}
    bed = Bed([effort], ["ad8232"], ecg_highpass_hz=highpass_hz)
    bed.until(55)
    bed.command(commands.StartExercise())
    assert bed.until(170).bedside.exercise.seconds == 115
    assert bed.raised() == {}
    bed.command(commands.StopExercise(outcome, angina=True))
    values = bed.until(171).bedside.values
    assert values.keys() == expected.keys()
    for name, value in expected.items():
        assert values[name] == pytest.approx(value, abs=0.5 if name == "st_depression" else 2)


def test_v7_comes_only_after_five_clean_minutes_at_rest():
    bed = Bed([])
    assert "resting_ecg" not in bed.until(290).bedside.values
    assert bed.until(330).bedside.values["resting_ecg"] == 0


def test_a_log_that_opens_late_adds_to_what_was_entered_meanwhile():
    bed = Bed([], ["ds18b20"])
    bed.command(commands.SetLimits({"spo2_low": 85}))
    earlier = [Setting(-9, "limit.spo2_low", 88), Setting(-9, "limit.heart_rate_low", 45)]
    bed.monitor.recognise([Admission(0, "P1"), *earlier])
    bedside = bed.until(1).bedside
    assert bedside.person == "P1"
    assert (bedside.limits["spo2_low"], bedside.limits["heart_rate_low"]) == (85, 45)


def test_a_new_model_answers_without_waiting_for_the_minute(scorer):
    bed = Bed([], ["ds18b20"], scorer)
    assert bed.until(5).prediction is None
    bed.monitor.predict_again()
    assert bed.until(6).prediction
