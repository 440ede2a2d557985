"""Signals with no beats: which are artefact, and which must be left for the lethal alarms."""

import numpy as np
import pytest

from tests.edge.signals.ecg.drawn import NORMAL, Watched, beating, draw

TIMES = np.arange(60 * 250) / 250
HISS = np.random.default_rng(0).standard_normal(len(TIMES))
HEARTLESS = {
    "white noise": (0.5 * HISS, "poor_signal"),
    "drift": (0.05 * HISS.cumsum(), "poor_signal"),
    "50 Hz": (np.sin(2 * np.pi * 50 * TIMES) + 0.01 * HISS, "poor_signal"),
    "60 Hz": (np.sin(2 * np.pi * 60 * TIMES), "poor_signal"),
    "clipped hum": ((9 * np.sin(2 * np.pi * 59.9 * TIMES)).clip(-2, 2), "poor_signal"),
    "railed": (np.full(len(TIMES), 4.0), "saturated"),
    "flat": (np.zeros(len(TIMES)), "flat"),
    "last bit flickering": (0.005 * (0.3 * HISS).round(), "no_beats"),
    "quiet": (0.01 * HISS, "no_beats"),
}


@pytest.mark.parametrize("name", HEARTLESS)
@pytest.mark.parametrize("heart_s", [0, 20])
def test_no_heart_gives_no_beats_and_says_why(name, heart_s):
    signal, reason = HEARTLESS[name]
    if heart_s:
        signal = np.append(draw(heart_s, (NORMAL, beating(70, heart_s))), signal)
    watched = Watched(signal)
    assert [time for time in watched.times if time > heart_s + 3 * bool(heart_s)] == []
    late = watched.since(heart_s + 8)
    assert not any(second.heart_rate.value or second.fibrillation_s for second in late)
    assert all(second.attached and second.quality < 0.1 for second in late)
    assert watched.seconds[heart_s + 50].heart_rate.reason == reason
    assert watched.seconds[heart_s + 50].noisy == (reason in ("poor_signal", "saturated"))


def test_an_amplifier_that_slides_back_from_overload_is_not_a_quiet_line():
    signal = draw(60, (NORMAL, beating(70, 20))) + 5 * np.exp((20 - TIMES) / 2) * (TIMES > 20)
    noisy = [second.noisy for second in Watched(signal).since(22)]
    assert all(noisy[:4])
    assert not any(noisy[8:])


def test_a_heart_that_stops_while_samples_are_lost_leaves_a_quiet_line():
    signal = 200 * draw(40, (NORMAL, beating(70, 20)))
    signal[5000:5750] = np.nan
    assert not any(second.noisy for second in Watched(signal, unit="").since(27))


@pytest.mark.parametrize("hertz", [3.5, 5, 6.5])
@pytest.mark.parametrize("millivolts", [0.15, 0.8])
def test_fibrillation_is_timed_from_its_onset_and_is_not_noise(hertz, millivolts):
    phase = 2 * np.pi * hertz * TIMES + 2 * np.sin(1.9 * TIMES) + np.sin(5.3 * TIMES)
    waves = millivolts * (
        np.sin(phase) * (1 + 0.3 * np.sin(2.1 * TIMES)) + 0.2 * np.sin(1.6 * phase)
    )
    watched = Watched(draw(60, (NORMAL, beating(70, 20))) + waves * (TIMES > 20))
    assert watched.seconds[20].fibrillation_s == 0
    assert 4 <= watched.seconds[26].fibrillation_s <= 7
    assert {(s.heart_rate.reason, s.noisy) for s in watched.since(26)} == {("fibrillation", False)}


def test_quality_falls_with_noise_and_with_motion():
    signal = draw(60, (NORMAL, beating(70, 60)))
    assert Watched(signal).seconds[60].quality > 0.9
    assert Watched(signal, moving=True).seconds[60].quality <= 0.6
    assert Watched(signal + 0.6 * HISS).seconds[60].quality < 0.5
