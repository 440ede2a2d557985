"""Alarms for a simulated patient, from the chips' registers to the alarm board."""

import pytest

from edge import commands
from edge.entries import Event
from tests.edge.bedside import Bed

ECG, OXIMETER, CANNULA = ["ad8232"], ["max30102"], ["mpxv5004dp"]


def test_a_well_patient_raises_nothing():
    bed = Bed("normal")
    bed.until(400)
    assert bed.raised() == {}


@pytest.mark.parametrize("fitted", [None, ECG], ids=["six sensors", "ECG alone"])
@pytest.mark.parametrize(
    ("change", "alarm"),
    [
        ({"rhythm": "asystole"}, "asystole"),
        ({"rhythm": "vf"}, "ventricular_fibrillation"),
        ({"rhythm": "vt", "heart_rate": 170}, "ventricular_tachycardia"),
        ({"heart_rate": 45}, "bradycardia"),
        ({"heart_rate": 130}, "tachycardia"),
        ({"heart_rate": 32}, "extreme_bradycardia"),
        ({"heart_rate": 165}, "extreme_tachycardia"),
    ],
)
def test_heart_alarms_come_within_ten_seconds(change, alarm, fitted):
    bed = Bed([{"at": 30, **change}], fitted)
    bed.until(90)
    assert 30 < bed.raised()[alarm] <= 40
    assert not next(a for a in bed.monitor.alarms().active if a.kind == alarm).latched


@pytest.mark.parametrize(("rate", "alarm"), [(32, "extreme_bradycardia"), (130, "tachycardia")])
def test_the_pulse_alone_raises_rate_alarms(rate, alarm):
    bed = Bed([{"at": 30, "heart_rate": rate}], OXIMETER)
    bed.until(50)
    assert alarm in bed.active()


@pytest.mark.parametrize("rate", [30, 35, 45, 72])
def test_a_pulse_that_stops_with_no_ecg_is_a_high_alarm(rate):
    bed = Bed([{"heart_rate": rate}, {"at": 30, "rhythm": "asystole"}], OXIMETER)
    bed.until(55)
    assert bed.active()["pulse_lost"] == "high"


@pytest.mark.parametrize("trouble", [{"leads": "off"}, {"leads": "chatter"}, {"leads": "dry"}])
@pytest.mark.parametrize("fitted", [None, ECG], ids=["six sensors", "ECG alone"])
def test_trouble_with_the_leads_is_one_technical_alarm(trouble, fitted):
    bed = Bed([{"at": 30, "lasts": 40, **trouble}], fitted)
    assert bed.until(60).readings["heart_rate"].value is None
    bed.until(100)
    assert set(bed.raised()) <= {"leads_off", "ecg_unreadable"}
    assert bed.raised()
    assert bed.active() == {}


def test_a_lead_that_stays_off_grows_louder_only_if_nothing_else_watches_the_heart():
    for fitted, priority in ((None, "low"), (ECG, "medium")):
        bed = Bed([{"at": 30, "leads": "off"}], fitted)
        bed.until(120)
        assert bed.active() == {"leads_off": priority}


def test_asystole_outlasts_the_leads_coming_off():
    bed = Bed([{"at": 30, "rhythm": "asystole"}, {"at": 45, "leads": "off"}], ECG)
    assert bed.until(200).alarms.sound == "high"


def test_a_desaturation_alarms_by_its_depth_and_stays_if_the_probe_falls_off():
    steps = [{"at": 20, "spo2": 86}, {"at": 60, "spo2": 65}, {"at": 90, "finger": False}]
    bed = Bed(steps)
    bed.until(55)
    assert bed.active() == {"low_spo2": "medium"}
    assert "order unconfirmed" in bed.until(85).alarms.active[0].detail
    bed.until(150)
    assert bed.active() == {"low_spo2": "high", "probe_off": "low"}


def test_a_patient_who_lives_at_88_sleeps_once_the_limit_is_theirs():
    bed = Bed([{"spo2": 88}])
    bed.command(commands.SetLimits({"spo2_low": 85}))
    bed.until(120)
    assert bed.raised() == {}


def test_a_cuff_on_the_same_arm_raises_no_pulse_alarm():
    bed = Bed([{"cuff_on_probe_arm": True}, {"at": 20, "event": "cuff"}])
    bed.until(120)
    assert bed.raised() == {}


def test_a_cuff_left_inflated_alarms():
    bed = Bed([{"at": 5, "over": 5, "cuff_held": 120}])
    bed.until(200)
    assert bed.active()["cuff_too_long"] == "high"


def test_apnoea_grows_from_a_note_to_a_high_alarm():
    bed = Bed([{"at": 60, "lasts": 45, "breathing_rate": 0}])
    assert bed.until(76).alarms.sound is None
    assert bed.active() == {"apnoea": "low"}
    assert bed.until(86).alarms.sound == "high"
    bed.until(125)
    assert "apnoea" not in bed.active()


@pytest.mark.parametrize("off_at", [0, 60])
def test_a_cannula_off_the_face_is_never_nothing(off_at):
    bed = Bed([{"at": off_at, "cannula": False}])
    for time in range(off_at + 30, 240, 10):
        bed.until(time)
        assert bed.active().keys() & {"apnoea", "no_airflow"}
    assert bed.active() == {"no_airflow": "medium"}


def test_cool_skin_is_no_alarm_but_a_cool_body_is():
    for site, expected in (("skin", {}), ("armpit", {"low_temperature": "medium"})):
        bed = Bed([{"temperature": 34.5}], ["ds18b20"], temperature_site=site)
        bed.until(400)
        assert bed.active() == expected


@pytest.mark.parametrize(
    ("scenario", "alarm"),
    [("fall", "fall"), ("af", "atrial_fibrillation"), ("fever", "high_temperature")],
)
def test_other_conditions(scenario, alarm):
    bed = Bed(scenario)
    bed.until(400)
    assert alarm in bed.raised()
    assert bed.ever_high() <= {alarm}


def test_a_failed_sensor_is_named_and_the_others_go_on():
    bed = Bed([{"at": 20, "lasts": 30, "unplugged": ["max30102"]}])
    second = bed.until(45)
    assert [(a.kind, a.detail) for a in second.alarms.active] == [("sensor_failed", "max30102")]
    assert second.readings["spo2"].reason == "sensor_fault"
    assert second.readings["heart_rate"].value == pytest.approx(72, abs=2)
    assert bed.until(80).readings["spo2"].value == pytest.approx(97, abs=2)
    assert bed.active() == {}


def test_a_standby_ends_once_the_sensors_are_back_and_outlasts_a_pause():
    bed = Bed([{"at": 30, "lasts": 60, "leads": "off", "finger": False, "cannula": False}])
    bed.until(25)
    bed.command(commands.Standby(900))
    bed.command(commands.Pause(30))
    assert bed.until(40).alarms.silence == "pause"
    assert bed.until(110).alarms.silence == "standby"
    assert bed.until(140).alarms.silence is None
    assert bed.raised() == {}


@pytest.mark.parametrize(("others_at", "alarm"), [(65, "no_airflow"), (90, "apnoea")])
def test_taking_every_sensor_off_is_no_apnoea_unless_breathing_had_stopped(others_at, alarm):
    bed = Bed([{"at": 60, "cannula": False}, {"at": others_at, "leads": "off", "finger": False}])
    bed.until(110)
    assert bed.active().keys() == {alarm, "leads_off", "probe_off"}
    assert bed.ever_high() == {alarm} - {"no_airflow"}


@pytest.mark.parametrize(
    ("rate", "alarm"), [(32, "extreme_bradycardia"), (165, "extreme_tachycardia")]
)
def test_the_pulse_raises_extreme_rates_while_the_ecg_is_unreadable(rate, alarm):
    bed = Bed([{"at": 20, "leads": "dry"}, {"at": 40, "heart_rate": rate}], ECG + OXIMETER)
    bed.until(65)
    assert bed.active()[alarm] == "high"


def test_a_loose_lead_is_a_chime_again_once_the_probe_is_back():
    bed = Bed([{"at": 20, "leads": "off"}, {"at": 20, "lasts": 80, "finger": False}])
    assert bed.until(95).alarms.sound == "medium"
    bed.until(150)
    assert bed.active() == {"leads_off": "low"}


def test_a_restart_does_not_calm_a_loose_lead_while_the_heart_is_unwatched():
    bed = Bed([{"leads": "off"}], ECG)
    bed.monitor.restore([Event(-5, "leads_off", "changed", "medium")])
    bed.until(70)
    assert bed.active() == {"leads_off": "medium"}


def test_apnoea_outlasts_a_restart_until_breaths_return():
    bed = Bed([{"lasts": 50, "breathing_rate": 0}], CANNULA)
    bed.monitor.restore([Event(-5, "apnoea", "changed", "high")])
    assert all(bed.until(time).alarms.sound == "high" for time in range(1, 50))
    bed.until(70)
    assert bed.active() == {}


def test_apnoea_outlasts_a_glitch_of_its_sensor():
    bed = Bed([{"at": 40, "breathing_rate": 0}, {"at": 70, "lasts": 3, "unplugged": ["adc"]}])
    assert all(bed.until(time).alarms.sound == "high" for time in range(65, 110))


def test_a_cannula_known_to_be_off_is_apnoea_again_only_if_the_spo2_falls():
    steps = [{"at": 40, "cannula": False}, {"at": 180, "lasts": 3, "finger": False}]
    bed = Bed([*steps, {"at": 210, "spo2": 85}], CANNULA + OXIMETER)
    assert all(bed.until(time).alarms.sound == "medium" for time in range(170, 210))
    bed.until(245)
    assert bed.active()["apnoea"] == "high"


def test_an_inflated_cuff_still_alarms_when_its_sensor_fails():
    steps = [{"at": 5, "over": 5, "cuff_held": 120}, {"at": 195, "unplugged": ["bmp180"]}]
    bed = Bed(steps, ["bmp180"])
    bed.until(210)
    assert bed.active() == {"cuff_too_long": "high", "sensor_failed": "low"}


@pytest.mark.parametrize(("slows", "usual_by"), [(True, 140), (False, 430)])
def test_the_usual_limits_return_when_the_heart_has_slowed_after_exercise(slows, usual_by):
    recovery = [{"at": 70, "over": 60, "heart_rate": 90}] if slows else []
    bed = Bed([{"at": 10, "over": 20, "heart_rate": 155}, *recovery], ECG)
    bed.until(5)
    bed.command(commands.StartExercise())
    bed.until(60)
    bed.command(commands.StopExercise("completed"))
    assert bed.until(usual_by).bedside.limits["heart_rate_high"] == 120
    assert all(time >= 420 for time in bed.raised().values())
    assert ("extreme_tachycardia" in bed.active()) is not slows


@pytest.mark.parametrize(("off_at", "expected"), [(0, {}), (30, {"thermometer_off": "low"})])
def test_a_thermometer_alarms_only_if_it_was_in_use(off_at, expected):
    bed = Bed([{"at": off_at, "thermometer": False}], ["ds18b20"])
    bed.until(200)
    assert bed.active() == expected
