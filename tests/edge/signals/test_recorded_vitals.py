"""The processors on real people's recordings. The benchmark scores them all; this takes a few."""

import numpy as np
import pytest

from edge.signals.breathing import Breathing
from edge.signals.cuff import Cuff
from edge.signals.frames import Framer, frames_of
from edge.signals.motion import Motion
from edge.signals.pulse import Pulse, calibration
from scripts.benchmarks import vitals_data
from sensors.recordings import open_recording
from tests.edge.signals.waves import DATA, NO_CUFF, NO_ECG, NO_PULSE, STILL, needs_data, values

pytestmark = needs_data


def frames(name, channels=None, rate=None):
    framer = Framer()
    with open_recording(DATA / name, channels, rate) as recording:
        yield from (frame for tick in recording.ticks(60) for frame in framer.advance(tick))
    yield from framer.finish()


def pulse_in(name, channels=None, rate=None):
    pulse = Pulse()
    return [pulse.step(frame, STILL, NO_CUFF) for frame in frames(name, channels, rate)]


def breathing_in(name):
    breathing = Breathing()
    return [breathing.step(frame, NO_ECG, NO_PULSE, STILL) for frame in frames(name)]


@pytest.mark.parametrize("number", ["02", "09", "32"])
def test_icu_rates_match_the_monitor_and_the_annotator(number):
    stem = f"ppg/bidmc/bidmc_{number}"
    monitor = np.genfromtxt(DATA / f"{stem}_Numerics.csv", delimiter=",", skip_header=1)[10:481, 1]
    marks = np.genfromtxt(DATA / f"{stem}_Breaths.csv", delimiter=",", skip_header=1)[:, 0] / 125
    counted = vitals_data.window_rates(marks[np.isfinite(marks)], 32, 480)
    pulse = values(pulse_in(f"{stem}_Signals.csv.gz"), "pulse_rate")[9:480]
    breathing = values(breathing_in(f"{stem}_Signals.csv.gz"), "breathing_rate")[31:480]
    assert np.isfinite(pulse).mean() > 0.95 < np.isfinite(breathing).mean()
    assert np.nanmean(abs(pulse - monitor)) < 1.5
    assert np.nanmean(abs(breathing - counted)) < 0.25


@pytest.mark.parametrize("record", ["a345l", "a385l", "a442s", "a449l", "f543l", "f544s"])
def test_no_good_pulse_contradicts_a_true_arrest(record):
    assert not any(second.good for second in pulse_in(f"alarms/{record}.hea")[296:300])


@pytest.mark.parametrize("record", ["a624s", "a631l", "f593l", "f642s"])
def test_a_good_pulse_contradicts_a_false_arrest(record):
    assert all(second.good for second in pulse_in(f"alarms/{record}.hea")[290:300])


def test_a_tremor_is_no_racing_pulse():
    assert not (values(pulse_in("alarms/t504s.hea"), "pulse_rate")[290:300] > 200).any()


def test_each_max30102_capture_is_believable_or_declined():
    for path in (DATA / "ppg/red_ir/max30102").glob("*.csv"):
        seconds = pulse_in(path, {"red": "1", "ir": "2"}, 25)
        rates, spo2 = values(seconds, "pulse_rate"), values(seconds, "spo2")
        if path.stem.endswith(("ambi", "whitecoverlay")):
            assert np.isnan([rates, spo2]).all(), path.name
        else:
            assert np.isfinite(rates).mean() > 0.5, path.name
            assert 50 < np.nanmin(rates) <= np.nanmax(rates) < 140, path.name
            assert np.nanmin(spo2) > 90, path.name


def test_the_ratio_follows_a_reference_oximeter_through_hypoxia():
    clips = [
        calibration.Reference(path, None, float(path.name.split("-")[1]))
        for path in (DATA / "ppg/red_ir/hypoxia").glob("*.csv")
    ]
    points = [
        p for p in calibration.measure(clips, {"red": "LEDC2", "ir": "LEDC1"}, None) if p.ratio
    ]
    assert len(points) >= 27
    assert (
        calibration.fit([p.ratio for p in points], [p.reference.spo2 for p in points]).error < 3.5
    )


def test_the_one_apnoea_in_a_sleep_on_cpap():
    still = [s.no_airflow_s for s in breathing_in("breathing/20250110_000715_BRP.edf.gz")]
    assert max(still[:6190]) < 10
    assert max(still[6190:6215]) == pytest.approx(17, abs=2)


def test_acted_falls_and_daily_activities():
    units, wrong = dict.fromkeys(("ax", "ay", "az"), "g"), []
    for name, samples in vitals_data.sisfall(DATA).items():
        motion, seconds = Motion(), frames_of(dict(zip(units, samples.T, strict=True)), 100, units)
        if sum(motion.step(frame).fall for frame in seconds) != name.startswith("F"):
            wrong.append(name)
    assert wrong == []


def test_every_real_deflation_is_read():
    for pressure, systolic, diastolic in vitals_data.deflations(DATA):
        cuff = Cuff()
        seconds = [*map(cuff.step, frames_of({"cuff": pressure}, 1000)), cuff.finish()]
        [reading] = [second.result for second in seconds if second.result]
        assert (reading.systolic, reading.diastolic) == pytest.approx((systolic, diastolic), abs=11)
