import numpy as np
import pytest

from edge.readings import Reading
from edge.signals.breathing import Breathing
from edge.signals.ecg.findings import Beat, EcgFindings
from edge.signals.findings import MotionFindings
from edge.signals.frames import Frame
from tests.edge.signals.waves import (
    NO_ECG,
    NO_PULSE,
    STILL,
    beats_at,
    clock,
    noise,
    pleth,
    pulse_of,
    values,
)


def derived(ecgs, pulses, motion=STILL):
    breathing = Breathing()
    pairs = enumerate(zip(ecgs, pulses, strict=True), 1)
    return [breathing.step(Frame(now, {}), ecg, pulse, motion) for now, (ecg, pulse) in pairs]


def from_qrs_heights(heights, motion=STILL):
    """One beat a second."""
    ecgs = [
        EcgFindings(Reading(60), (Beat(now + 0.2, "N", 1.0, height),))
        for now, height in enumerate(heights)
    ]
    return derived(ecgs, [NO_PULSE] * len(ecgs), motion)


def swayed(per_minute, seconds, rate=1):
    return 1 + 0.08 * np.sin(2 * np.pi * per_minute / 60 * clock(seconds, rate))


@pytest.mark.parametrize("rate", [11, 16, 24])
def test_from_the_qrs_height(rate):
    seconds = from_qrs_heights(swayed(rate, 70) + 0.01 * noise(70, rate=1))
    assert values(seconds, "breathing_rate")[40:] == pytest.approx(rate, abs=0.5)
    assert seconds[-1].breathing_rate.derived_from == "ecg"


def test_from_the_pulses_height():
    pulses = pulse_of({"pleth": pleth(beats_at(80, 60), 60) * swayed(18, 60, 100)})
    rate = derived([NO_ECG] * 60, pulses)[-1].breathing_rate
    assert (rate.value, rate.derived_from) == (pytest.approx(18, abs=0.5), "pulse")


def test_a_change_of_rate_is_followed():
    seconds = from_qrs_heights(np.append(swayed(12, 100), swayed(22, 60)))
    assert values(seconds, "breathing_rate")[140:] == pytest.approx(22, abs=0.5)


def test_it_ends_when_the_sway_does_and_never_claims_an_apnoea():
    seconds = from_qrs_heights(np.append(swayed(15, 60), np.ones(60)))
    assert np.isnan(values(seconds, "breathing_rate")[95:]).all()
    assert not any(second.no_airflow_s for second in seconds)


def test_random_sway_is_seldom_a_rate():
    rates = values(from_qrs_heights(1 + 0.05 * noise(3000, rate=1)), "breathing_rate")
    assert np.isfinite(rates).mean() < 0.1


def test_blood_pressure_waves_are_not_breaths():
    assert from_qrs_heights(swayed(6, 70))[-1].breathing_rate.reason == "weak_signal"


def test_movement_and_absent_sensors_are_named():
    moving = from_qrs_heights(swayed(15, 50), MotionFindings(moving=True))
    assert moving[-1].breathing_rate.reason == "motion"
    assert derived([NO_ECG], [NO_PULSE])[0].breathing_rate.reason == "no_sensor"


@pytest.mark.parametrize(("per_minute", "believed"), [(10, False), (16, True)])
def test_intervals_alone_show_only_quicker_breathing(per_minute, believed):
    """Old Holter tapes flutter ten times a minute."""
    ecgs = [
        EcgFindings(Reading(60), (Beat(now + 0.2, "N", interval, 1.0),))
        for now, interval in enumerate(swayed(per_minute, 70))
    ]
    rates = values(derived(ecgs, [NO_PULSE] * 70), "breathing_rate")[40:]
    assert rates == pytest.approx(per_minute if believed else np.nan, abs=0.5, nan_ok=not believed)


@pytest.mark.parametrize("pulse_rate", [72, 84, 96])
def test_a_pulse_with_no_sway_gives_no_rate_from_the_sampling(pulse_rate):
    pulses = pulse_of({"pleth": pleth(beats_at(pulse_rate, 70), 70)})
    assert np.isnan(values(derived([NO_ECG] * 70, pulses), "breathing_rate")).all()
