import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.signals.ecg import Ecg
from edge.signals.findings import MotionFindings
from edge.signals.frames import Frame, Trace, frames_of
from tests.edge.signals.ecg.drawn import (
    BLOCKED,
    NARROW,
    NORMAL,
    P_WAVE,
    PACED,
    VENTRICULAR,
    Watched,
    beating,
    draw,
)


@given(
    per_minute=st.floats(25, 250),
    rate=st.sampled_from([125, 128, 250, 360, 500, 1000]),
    gain=st.sampled_from([1, -1, 1e-3, -1e-6, 200, -6e4]),
    offset=st.floats(-20, 20),
    hum_hz=st.sampled_from([0, 50, 60]),
)
def test_every_beat_is_found_at_any_pace_rate_unit_and_hum(per_minute, rate, gain, offset, hum_hz):
    beats = beating(per_minute, 20)
    signal = draw(20, (NORMAL, beats), rate=rate)
    signal += offset + 0.5 * np.sin(2 * np.pi * hum_hz * np.arange(len(signal)) / rate)
    watched = Watched(gain * signal, rate, unit="")
    assert watched.times == pytest.approx(beats, abs=0.012)
    assert set(watched.labels) == {"N"}
    assert watched.seconds[20].heart_rate.value == pytest.approx(per_minute, rel=0.01)


@given(seed=st.integers(0, 10_000), size=st.floats(0, 1), lost=st.floats(0, 0.02))
def test_beats_come_in_order_within_three_seconds_and_as_promised(seed, size, lost):
    rng = np.random.default_rng(seed)
    signal = draw(20, (NORMAL, beating(rng.uniform(25, 200), 20, rng.uniform(0, 9))))
    signal += size * np.convolve(rng.standard_normal(len(signal)), np.hanning(9) / 3, "same")
    signal[(rng.random(len(signal) // 50) < lost).repeat(50)] = np.nan
    watched, searched = Watched(signal), 0
    assert np.all(np.diff(watched.times) > 0)
    for time, second in watched.seconds.items():
        assert all(max(searched, time - 3) <= beat.time < time for beat in second.beats)
        assert searched <= second.searched_until <= time
        assert 0 <= second.quality <= 1
        searched = second.searched_until


@pytest.mark.parametrize("seconds", [10, 9.6])
def test_the_first_and_last_beats_of_a_strip_are_found(seconds):
    beats = np.linspace(0.12, seconds - 0.12, 13)
    assert Watched(draw(seconds, (NORMAL, beats))).times == pytest.approx(beats, abs=0.01)


@pytest.mark.parametrize("shape", [NORMAL, BLOCKED, PACED], ids=["normal", "blocked", "paced"])
def test_a_lone_beat_after_a_pause_is_found(shape):
    beats = np.append(beating(70, 20), [26, 37])
    watched = Watched(draw(40, (shape, beats)))
    assert watched.times == pytest.approx(beats, abs=0.04)
    assert not any(second.noisy for second in watched.since(5))


@pytest.mark.parametrize("per_minute", [25, 40])
def test_the_slow_broad_beats_of_a_failing_heart_are_found(per_minute):
    beats = beating(70, 20)
    watched = Watched(draw(20, (NORMAL, beats)), rate=250 * per_minute / 70)
    assert watched.times == pytest.approx(beats * 70 / per_minute, abs=0.04)


def test_p_waves_that_go_on_alone_are_not_beats():
    watched = Watched(draw(60, (NORMAL, beating(70, 20)), (P_WAVE, beating(70, 60, 20.1))))
    assert max(watched.times) < 20
    assert not any(second.noisy or second.heart_rate.value for second in watched.since(26))


def test_a_t_wave_taller_than_the_qrs_is_not_counted():
    beats = beating(80, 20)
    signal = draw(20, ((*NORMAL, (1.0, 0.27, 0.045)), beats))
    assert Watched(signal).times == pytest.approx(beats, abs=0.01)


@pytest.mark.parametrize("gain", [0.1, 10])
def test_beats_are_found_again_after_the_signal_changes_size(gain):
    beats = beating(70, 40)
    signal = draw(40, (NORMAL, beats))
    signal[5000:] *= gain
    late = [time for time in Watched(signal).times if time > 23]
    assert late == pytest.approx(beats[beats > 23], abs=0.01)


def test_no_interval_spans_lost_samples():
    signal = draw(20, (NORMAL, beating(60, 20)))
    signal[2550:2650] = np.nan
    intervals = [beat.interval for beat in Watched(signal).beats[1:]]
    assert intervals.count(None) == 1
    assert [each for each in intervals if each] == pytest.approx([1] * 17, abs=0.01)


@pytest.mark.parametrize("shape", [NORMAL, BLOCKED, PACED], ids=["normal", "blocked", "paced"])
@pytest.mark.parametrize("run_rate", [120, 160, 190])
def test_a_fast_wide_run_is_ventricular_and_the_usual_beats_are_not(shape, run_rate):
    usual = beating(70, 30)
    run = beating(run_rate, 60, usual[-1] + 0.48)
    polarity = -1 if shape is PACED else 1
    ectopic = [(polarity * height, centre, width) for height, centre, width in VENTRICULAR]
    watched = Watched(draw(60, (shape, usual), (ectopic, run)))
    assert watched.labels[5:] == "N" * (len(usual) - 5) + "V" * len(run)


def test_bigeminy_is_labelled_and_gives_a_steady_rate():
    normal = beating(40, 39.5)
    watched = Watched(draw(40, (NORMAL, normal), (VENTRICULAR, normal + 0.48)))
    assert watched.labels == "NV" * len(normal)
    assert [s.heart_rate.value for s in watched.since(12)] == pytest.approx([80] * 29, abs=1)


def test_a_fast_narrow_run_is_not_ventricular():
    usual = beating(70, 20)
    signal = draw(30, (NORMAL, usual), (NARROW, beating(180, 30, usual[-1] + 0.45)))
    assert set(Watched(signal).labels) == {"N"}


def test_peeking_shows_the_newest_beat_and_changes_nothing():
    signal = draw(12, (NORMAL, beating(60, 12, 0.7)))
    ecg, beats = Ecg(), []
    for frame in frames_of({"ecg": signal}, 250, {"ecg": "mV"}):
        found = ecg.step(frame, MotionFindings())
        beats += found.beats
        assert found.peek().beats[-1].time == pytest.approx(frame.time - 0.3, abs=0.01)
    assert [*beats, *ecg.finish()] == Watched(signal).beats


def test_a_lead_that_comes_off_gives_up_its_last_beat_and_the_reason():
    ecg, still = Ecg(), MotionFindings()
    for frame in frames_of({"ecg": draw(8, (NORMAL, beating(60, 8, 0.7)))}, 250):
        ecg.step(frame, still)
    off = ecg.step(Frame(9, {"ecg": Trace(np.zeros(250, np.float32), "", "leads_off")}), still)
    assert [beat.time for beat in off.beats] == pytest.approx([7.7], abs=0.01)
    assert (off.attached, off.heart_rate.reason) == (False, "leads_off")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [np.nan, 1e30, -1e9])
@pytest.mark.parametrize("count", [1, 100, 600])
def test_absurd_samples_do_no_lasting_harm(value, count):
    beats = beating(70, 40)
    signal = draw(40, (NORMAL, beats))
    signal[2600 : 2600 + count] = value
    watched = Watched(signal)
    assert [time for time in watched.times if time > 23] == pytest.approx(
        beats[beats > 23], abs=0.01
    )
    assert watched.seconds[40].heart_rate.value == pytest.approx(70, abs=1)
    assert all(0 <= second.quality <= 1 for second in watched.since(0))
