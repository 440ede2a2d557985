import numpy as np
import pytest

from edge.signals.breathing import Breathing
from edge.signals.frames import frames_of
from tests.edge.signals.waves import NO_ECG, NO_PULSE, STILL, clock, noise, simulated_frames, values

RATE = 25


def flow(per_minute, seconds):
    return np.sin(2 * np.pi * per_minute / 60 * clock(seconds, RATE))


def run(frames):
    breathing = Breathing()
    return [breathing.step(frame, NO_ECG, NO_PULSE, STILL) for frame in frames]


def breathing_of(wave, unit=""):
    return run(frames_of({"breath": wave}, RATE, {"breath": unit}))


@pytest.mark.parametrize("rate", [5, 8, 15, 30, 50])
@pytest.mark.parametrize("scale", [-1e-3, 1e3])
def test_the_rate_at_any_pace_scale_and_polarity(rate, scale):
    seconds = breathing_of(scale * (flow(rate, 100) + 0.05 * noise(100, rate=RATE)))
    assert values(seconds, "breathing_rate")[60:] == pytest.approx(rate, abs=0.4)
    assert max(second.no_airflow_s for second in seconds) < 10


def test_the_hearts_ripple_is_not_counted():
    seconds = breathing_of(flow(14, 80) + 0.3 * flow(75, 80))
    assert values(seconds, "breathing_rate")[32:] == pytest.approx(14, abs=0.4)


@pytest.mark.parametrize(
    "line",
    [
        noise(300, rate=RATE),
        noise(300, smoothing=15, rate=RATE),
        noise(300, rate=RATE).cumsum(),
        np.round(clock(300, RATE) / 20),
        np.zeros(300 * RATE),
        flow(600, 300),
    ],
    ids=["white noise", "smooth noise", "wander", "drift in steps", "flat", "aliased hum"],
)
def test_no_rate_from(line):
    seconds = breathing_of(line)
    assert np.isnan(values(seconds, "breathing_rate")).all()
    assert not any(second.was_breathing for second in seconds)


@pytest.mark.parametrize("ripple", [0, 0.1], ids=["still", "with the heart's ripple"])
def test_an_apnoea_is_timed_and_shows_no_rate(ripple):
    wave = np.concatenate((flow(15, 60), ripple * flow(66, 40), flow(15, 50)))
    seconds = breathing_of(wave + 0.01 * noise(150, rate=RATE))
    assert seconds[89].no_airflow_s == pytest.approx(30, abs=2)
    assert seconds[89].was_breathing
    assert {second.breathing_rate.reason for second in seconds[72:100]} == {"no_airflow"}
    assert seconds[105].no_airflow_s < 4
    assert seconds[-1].breathing_rate.value == pytest.approx(15, abs=0.3)


def test_shallow_breaths_are_no_apnoea():
    seconds = breathing_of(np.append(flow(15, 60), 0.16 * flow(15, 90)))
    assert max(second.no_airflow_s for second in seconds) < 10
    assert seconds[-1].breathing_rate.value == pytest.approx(15, abs=0.3)


def test_lost_samples_are_no_apnoea():
    wave = flow(15, 120)
    wave[40 * RATE : 70 * RATE] = np.nan
    seconds = breathing_of(wave)
    assert seconds[60].breathing_rate.reason == "no_signal"
    assert max(second.no_airflow_s for second in seconds) < 10


@pytest.mark.parametrize("zero", [-250, 0, 250])
@pytest.mark.parametrize("into_a_breath", [0, 17, 60])
def test_any_zero_drift_and_start_leave_the_rate(zero, into_a_breath):
    wave = (20 * flow(12, 70) + zero + 20 / 60 * clock(70, RATE))[into_a_breath:]
    rates = values(breathing_of(wave, "Pa"), "breathing_rate")
    assert np.isfinite(rates[30:65]).all()
    assert np.nanmax(abs(rates - 12)) < 0.5


def test_drift_alone_gives_no_breaths_through_the_converter():
    steps = [{"cannula": False, "breath_zero": 0.75}, {"over": 1500, "breath_zero": 1.25}]
    seconds = run(simulated_frames(steps, ["mpxv5004dp"], 120))
    assert np.isnan(values(seconds, "breathing_rate")).all()
    assert seconds[-1].no_airflow_s > 100
    assert not seconds[-1].was_breathing
