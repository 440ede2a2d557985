import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from edge.log.waveforms import pack, unpack
from edge.signals.frames import Frame, Trace


@given(arrays(np.float32, 50), st.sampled_from(["Pa", ""]))
def test_any_samples_come_back_within_half_a_step(samples, unit):
    frames = [Frame(1 + i, {"breath": Trace(samples[25 * i :][:25], unit)}) for i in range(2)]
    waveform, data = pack(frames)
    back, present = unpack(waveform, data)["breath"], np.abs(samples) < 1e30
    assert np.array_equal(np.isnan(back), ~present)
    error = np.abs(back[present].astype(float) - samples[present])
    assert (error <= waveform.channels["breath"].step / 2).all()


def test_a_tiny_signal_of_unknown_scale_keeps_its_shape():
    samples = (1e-5 * np.sin(np.arange(100) / 9)).astype(np.float32)
    back = unpack(*pack([Frame(1, {"pleth": Trace(samples)})]))["pleth"]
    assert back == pytest.approx(samples, abs=1e-8)


def test_an_idle_cuff_and_lost_samples_take_no_room_but_faults_are_kept():
    traces = {
        "cuff": Trace(np.full(50, 0.4, np.float32), "mmHg"),
        "ecg": Trace(np.full(250, np.nan, np.float32), "mV", "leads_off", False),
    }
    waveform, data = pack([Frame(7, traces)])
    assert data == b""
    assert list(waveform.channels) == ["ecg"]
    assert waveform.channels["ecg"].faults == {0: "leads_off"}


def test_steady_movement_gets_coarse_steps_but_one_still_second_keeps_them_fine():
    jogging = Trace(np.sin(np.arange(100, dtype=np.float32) / 5), "g")
    still = Trace(np.zeros(100, np.float32), "g")
    for last, step in [(jogging, 2**-6), (still, 2**-8)]:
        waveform, _ = pack([Frame(1, {"ax": jogging}), Frame(2, {"ax": last})])
        assert waveform.channels["ax"].step == step
