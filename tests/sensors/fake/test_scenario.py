import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensors.errors import SensorsError
from sensors.fake import Scenario, load_scenario, scenario_names, simulated_ticks
from sensors.fake.patient import Patient
from sensors.fake.state import State

MANUAL = Path(__file__).parents[3] / "docs/simulator.md"


@pytest.mark.parametrize("name", scenario_names())
def test_bundled_scenarios_run_and_are_in_the_manual(name):
    assert load_scenario(name).description
    assert list(simulated_ticks(name, 1))[-1].blocks
    assert f"`{name}`" in MANUAL.read_text()


def test_the_manual_has_every_field_and_examples_that_run(tmp_path):
    manual = MANUAL.read_text()
    assert [name for name in State.__struct_fields__ if f"`{name}`" not in manual] == []
    (tmp_path / "own.toml").write_text(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1])
    assert load_scenario(tmp_path / "own.toml").truth(60).spo2 == 84
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {})


def test_steps_ramp_hold_and_are_undone():
    scenario = Scenario(
        [{"at": 10, "over": 10, "lasts": 30, "spo2": 80, "rhythm": "af"}, {"spo2": 90}]
    )
    times = (0, 10, 15, 20, 39, 45, 99)
    assert [scenario.truth(time).spo2 for time in times] == [90, 90, 85, 80, 80, 85, 90]
    assert [scenario.truth(time).rhythm for time in (9.9, 10, 39.9, 40)] == [
        *("sinus", "af", "af", "sinus")
    ]


@given(
    st.lists(
        st.fixed_dictionaries(
            {"at": st.integers(0, 20), "over": st.integers(0, 9), "spo2": st.integers(50, 100)}
        ),
        max_size=5,
    ),
    st.integers(0, 25),
)
def test_the_patient_is_made_from_the_values_that_truth_gives(steps, start):
    scenario, times = Scenario(steps), start + np.arange(10.0) + 0.25
    made = np.broadcast_to(scenario.curve("spo2", times), times.shape)
    assert made == pytest.approx([scenario.truth(time).spo2 for time in times])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[steps]]\nheartrate = 60", "step 1: .*`heartrate`"),
        ("[[steps]]\n[[steps]]\nspo2 = 101", "step 2: .*spo2"),
        ("[[steps]]\nspo2 = nan", "spo2"),
        ("[[steps]]\nat = -1", "at"),
        ("[[steps]]\nrhythm = 'jazz'", "jazz"),
        ("[[steps]]\nunplugged = ['kettle']", "kettle"),
        ("[[steps]]\nat = 9\nsystolic = 70", "at 9 s systolic"),
        ("[[steps]]\nat = 9\nmax30102_clock = 0.01", "only at the start"),
        ("[sensors]\nadc = 'none'", "sensors.*adc"),
        ("[[step]]", "`step`"),
        ("steps = [", "Invalid"),
        pytest.param("a = " + "[" * 5000, "", id="deep"),
        pytest.param("#" * (2 << 20), "limit of 1 MB", id="large"),
    ],
)
def test_bad_files_are_refused_by_name(tmp_path, text, cause):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(SensorsError, match=f"bad.toml: .*{cause}"):
        load_scenario(tmp_path / "bad.toml")


def test_an_unknown_name_lists_the_known():
    with pytest.raises(SensorsError, match=r"asistole: .*asystole"):
        load_scenario("asistole")


def beats_of(**values):
    patient, beats = Patient(Scenario([values])), []
    for _ in range(30):
        patient.next_stretch()
        beats += patient.heart.beats
    return np.diff([beat.time for beat in beats]), "".join(beat.label for beat in beats)


@pytest.mark.parametrize("rhythm", ["sinus", "af", "pvc", "bigeminy", "vt"])
@pytest.mark.parametrize("rate", [15, 72, 300])
def test_every_rhythm_keeps_the_true_mean_rate(rhythm, rate):
    intervals, _ = beats_of(rhythm=rhythm, heart_rate=rate)
    assert 60 / intervals.mean() == pytest.approx(rate, rel=0.06 if rhythm == "af" else 0.01)


def test_rhythms_differ_as_they_should():
    assert 0.005 < beats_of()[0].std() < 0.03 < 0.12 < beats_of(rhythm="af")[0].std()
    assert beats_of(rhythm="bigeminy")[1].startswith("NNVNVNV")
    assert beats_of(rhythm="vf")[1] == beats_of(rhythm="asystole")[1] == ""


@pytest.mark.parametrize(
    ("lasts", "rhythms"),
    [
        (30, ["vt", "af", "af", "sinus"]),
        (5, ["vt", "af", "sinus", "sinus"]),
        (None, ["vt", "af", "af", "af"]),
    ],
)
def test_of_overlapping_steps_the_latest_in_force_shows(lasts, rhythms):
    steps = [{"at": 10, "lasts": 20, "rhythm": "vt"}, {"at": 15, "lasts": lasts, "rhythm": "af"}]
    assert [Scenario(steps).truth(time).rhythm for time in (12, 17, 35, 50)] == rhythms
