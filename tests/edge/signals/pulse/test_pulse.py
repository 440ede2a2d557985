import numpy as np
import pytest

from edge.signals.findings import MotionFindings
from edge.signals.frames import Frame
from edge.signals.pulse import Pulse
from tests.edge.signals.waves import (
    NO_CUFF,
    RATE,
    STILL,
    beats_at,
    clock,
    light,
    noise,
    pleth,
    pulse_of,
    simulated_frames,
    values,
)

NO_PULSE_IN = {
    "white noise": noise(120),
    "smooth noise": noise(120, smoothing=25),
    "drift": noise(120).cumsum(),
    "hum": np.sin(2 * np.pi * 60 * clock(120)) + 0.01 * noise(120),
    "flat": np.full(120 * RATE, 3.0),
    "rail to rail": np.sign(noise(120, smoothing=60)),
    "clicks": 1.0 * (noise(120) > 2.2),
    "even clicks": 1.0 * (np.arange(120 * RATE) % 80 == 0),
    "steps": ((noise(120) > 2.2) * noise(120, seed=1)).cumsum(),
}


def pulse_times(seconds):
    return np.array([time for second in seconds for time in second.pulses])


@pytest.mark.parametrize("rate", [25, 40, 72, 120, 180, 240])
@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_the_rate_at_any_pace_and_scale(rate, scale):
    wave = pleth(beats_at(rate, 30), 30) + 0.02 * noise(30)
    assert values(pulse_of({"pleth": scale * wave}), "pulse_rate")[10:] == pytest.approx(rate, 0.02)


def test_each_pulse_is_reported_once_at_its_upstroke():
    beats = beats_at(75, 40)
    times = pulse_times(pulse_of({"pleth": pleth(beats, 40)}))
    assert times[times > 6] == pytest.approx(beats[(beats > 5.9) & (beats < 39.6)] + 0.06, abs=0.04)


def test_an_irregular_pulse_reads_its_mean_rate():
    beats = np.random.default_rng(3).uniform(0.45, 1.0, 100).cumsum()
    rates = values(pulse_of({"pleth": pleth(beats, 60)}), "pulse_rate")[10:]
    assert np.isfinite(rates).mean() > 0.9
    assert np.nanmean(rates) == pytest.approx(60 / np.diff(beats[beats < 60]).mean(), abs=3)


@pytest.mark.parametrize("early_height", [0.35, 0.5, 0.7])
def test_bigeminy_counts_its_weak_early_pulses(early_height):
    beats = beats_at(36, 40)
    wave = pleth(beats, 40) + early_height * pleth(beats + 0.55, 40) + 0.01 * noise(40)
    assert values(pulse_of({"pleth": wave}), "pulse_rate")[10:] == pytest.approx(72, abs=1)


@pytest.mark.parametrize("name", NO_PULSE_IN)
def test_no_rate_and_no_good_pulse_from(name):
    for second in pulse_of({"pleth": NO_PULSE_IN[name]}):
        assert second.pulse_rate.reason
        assert not second.good
        assert not second.pulses


@pytest.mark.parametrize("name", NO_PULSE_IN)
def test_a_pulse_that_gives_way_to_noise_soon_stops_being_good(name):
    seconds = pulse_of({"pleth": np.append(pleth(beats_at(75, 20), 20), NO_PULSE_IN[name] / 3)})
    assert seconds[19].good
    assert not any(second.good for second in seconds[23:])
    assert np.isnan(values(seconds, "pulse_rate")[25:]).all()


def test_a_known_pulse_is_good_again_within_five_seconds_of_artefact():
    wave = pleth(beats_at(80, 45), 45)
    wave[20 * RATE : 32 * RATE] = 5 * noise(12, smoothing=30)
    seconds = pulse_of({"pleth": wave})
    assert not seconds[30].good
    assert all(second.good for second in seconds[36:])
    assert values(seconds, "pulse_rate")[36:] == pytest.approx(80, abs=2)


@pytest.mark.parametrize("new", [32, 130, 200])
def test_a_step_in_rate_shows_within_ten_seconds(new):
    beats = np.append(beats_at(72, 20), 20 + beats_at(new, 15))
    rates = values(pulse_of({"pleth": pleth(beats, 35)}), "pulse_rate")
    assert rates[29:] == pytest.approx(new, rel=0.05)


def test_single_lost_samples_cost_no_reading():
    wave = pleth(beats_at(72, 30), 30)
    wave[::61] = np.nan
    assert values(pulse_of({"pleth": wave}), "pulse_rate")[5:] == pytest.approx(72, abs=1)


def test_no_interval_spans_lost_samples():
    wave = pleth(beats_at(72, 30), 30)
    wave[1530:1730] = np.nan
    rates = values(pulse_of({"pleth": wave}), "pulse_rate")[5:]
    assert np.isnan(rates).sum() <= 4
    assert rates[np.isfinite(rates)] == pytest.approx(72, abs=1)


@pytest.mark.parametrize(
    "fault",
    [{"lasts": 2, "i2c": "stalled"}, {"transmission": 0.2}, {"transmission": 3}],
    ids=["FIFO overflow", "LEDs turned up", "LEDs turned down"],
)
def test_the_chips_upsets_add_no_beat(fault):
    pulse, frames = Pulse(), simulated_frames([{"at": 15, **fault}], ["max30102"], 40)
    seconds = [pulse.step(frame, STILL, NO_CUFF) for frame in frames]
    assert np.diff(pulse_times(seconds)).min() > 0.7
    assert np.nanmax(abs(values(seconds, "pulse_rate") - 72)) < 4
    assert np.nanmax(abs(values(seconds, "spo2") - 97)) < 2
    assert seconds[-1].good


def test_reasons():
    assert Pulse().step(Frame(1, {}), STILL, NO_CUFF).pulse_rate.reason == "no_sensor"
    one_colour = pulse_of({"pleth": pleth(beats_at(72, 10), 10)})
    assert one_colour[0].pulse_rate.reason == "starting"
    assert one_colour[-1].spo2.reason == "one_wavelength"
    assert one_colour[-1].perfusion_index.reason == "unknown_scale"
    assert pulse_of({"pleth": np.ones(10 * RATE)})[-1].pulse_rate.reason == "flat"
    assert pulse_of({"ir": 900 + noise(10)})[-1].pulse_rate.reason == "probe_off"
    shaken = pulse_of(light(noise(10, smoothing=25), 1.0), MotionFindings(moving=True))
    assert shaken[-1].spo2.reason == "motion"
