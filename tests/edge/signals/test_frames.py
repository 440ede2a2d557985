from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.signals.frames import Framer, frames_of
from sensors.blocks import Block, SensorState, Tick


def joined(frames, channel="ecg"):
    return np.concatenate([frame.traces[channel].samples for frame in frames])


def framed(ticks):
    framer = Framer()
    return [frame for tick in ticks for frame in framer.advance(tick)] + list(framer.finish())


@given(
    rate=st.sampled_from([25, 125, 247.3, 250, 360, 1000]),
    cuts=st.lists(st.floats(0.001, 0.999), max_size=30),
)
def test_frames_do_not_depend_on_how_the_stream_is_cut(rate, cuts):
    samples = np.random.default_rng(0).normal(size=int(6 * rate)).astype(np.float32)
    samples[int(2 * rate) : int(2.5 * rate)] = np.nan
    edges = sorted({0, len(samples), *(int(cut * len(samples)) for cut in cuts)})
    ticks = [
        Tick(b / rate, (Block("ecg", a / rate, rate, samples[a:b]),)) for a, b in pairwise(edges)
    ]
    whole = joined(frames_of({"ecg": samples}, rate))
    np.testing.assert_allclose(joined(framed(ticks)), whole, atol=1e-3)


@pytest.mark.parametrize("rate", [125, 250, 360, 1000])
def test_a_wave_keeps_its_shape_and_time(rate):
    frames = frames_of({"ecg": np.sin(2 * np.pi * 5 * np.arange(4 * rate) / rate)}, rate)
    expected = np.sin(2 * np.pi * 5 * np.arange(1000) / 250)
    np.testing.assert_allclose(joined(frames)[5:-5], expected[5:-5], atol=0.01)


def test_a_fast_tone_does_not_fold_into_the_signal():
    frames = frames_of({"ecg": np.sin(2 * np.pi * 240 * np.arange(4000) / 1000)}, 1000)
    assert np.abs(joined(frames)[10:-10]).max() < 0.01


def test_time_between_blocks_is_a_gap():
    ones = np.ones(250, np.float32)
    frames = framed([Tick(3.5, (Block("ecg", 0, 250, ones), Block("ecg", 2.5, 250, ones)))])
    assert [frame.traces["ecg"].complete for frame in frames] == [True, False, False, False]
    np.testing.assert_array_equal(
        np.isnan(joined(frames))[:875], np.repeat([0, 1, 0], [250, 375, 250])
    )


def test_a_fault_marks_only_the_seconds_that_it_touches():
    spans = [(0, 300, None), (1.2, 200, "leads_off"), (2, 250, None)]
    blocks = tuple(
        Block("ecg", t, 250, np.ones(n, np.float32), "mV", fault) for t, n, fault in spans
    )
    faults = [frame.traces["ecg"].fault for frame in framed([Tick(3, blocks)])]
    assert faults == [None, "leads_off", None]


def test_a_failed_sensor_gives_empty_traces_with_its_fault():
    sensors = {"max30102": SensorState(("red", "ir"), "no answer")}
    trace = framed([Tick(0, (), sensors), Tick(1.5, (), sensors)])[0].traces["ir"]
    assert trace.fault == "sensor_fault"
    assert np.isnan(trace.samples).all()


def test_a_temperature_is_held_briefly_and_then_lost():
    block = Block("temperature", 0.5, 1, np.array([36.5], np.float32), "°C")
    held = joined(framed([Tick(1, (block,)), Tick(10)]), "temperature")
    assert held[0] == held[4] == 36.5
    assert np.isnan(held[-1])


@pytest.mark.parametrize("rate", [250, 1000])
def test_infinite_samples_are_lost_ones(rate):
    samples = np.zeros(2 * rate, np.float32)
    samples[rate // 2 : rate // 2 + 10] = np.inf
    first, second = frames_of({"ecg": samples}, rate)
    assert (first.traces["ecg"].complete, second.traces["ecg"].complete) == (False, True)
    assert not np.isinf(first.traces["ecg"].samples).any()
    assert np.isinf(samples).any()


def test_a_loss_shorter_than_a_frames_sample_is_no_gap():
    breath = np.ones(375)
    breath[60] = breath[300:320] = np.nan
    assert [f.traces["breath"].complete for f in frames_of({"breath": breath}, 125)] == [1, 1, 0]
