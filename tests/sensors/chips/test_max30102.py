import numpy as np
import pytest

from sensors.chips.max30102 import DATA
from sensors.settings import LED_ORDER
from tests.sensors.runs import fake_board, run, run_board, stall_once

ALONE = {"fitted": ("max30102",)}


def ratio_of_ratios(result):
    red, ir = (np.log(result.values(channel, 2)).std() for channel in ("red", "ir"))
    return red / ir


@pytest.mark.parametrize("clock", [-0.015, 0.0, 0.015])
def test_times_follow_the_chips_own_oscillator(clock):
    result = run([{"max30102_clock": clock}], 60, **ALONE)
    times = result.times("ir", 20)
    assert (len(times) - 1) / (times[-1] - times[0]) == pytest.approx(100 * (1 + clock), rel=5e-4)
    assert times[-1] == pytest.approx(60, abs=0.02)
    assert not result.gaps("ir")


def test_a_swapped_board_is_corrected_only_when_that_is_stored():
    true = ratio_of_ratios(run([], 15, **ALONE))
    as_wired = run("max30102_swapped", 15, **ALONE)
    corrected = run("max30102_swapped", 15, {LED_ORDER: "swapped"}, **ALONE)
    assert ratio_of_ratios(as_wired) == pytest.approx(1 / true, rel=0.02)
    assert ratio_of_ratios(corrected) == pytest.approx(true, rel=0.02)


@pytest.mark.parametrize("repeats", [False, True])
def test_an_overflow_is_one_gap_as_long_as_the_stall(repeats):
    steps = [{"empty_fifo_repeats": repeats}, {"at": 10, "lasts": 2, "i2c": "stalled"}]
    result = run(steps, 20, **ALONE)
    [(start, end)] = result.gaps("ir")
    assert (start, end) == pytest.approx((10.3, 12.0), abs=0.05)
    assert result.lost("max30102") == pytest.approx((end - start) * 101, abs=3)
    assert result.values("ir").min() > 100_000


def test_a_stall_between_counting_and_reading_is_a_gap_too():
    board = fake_board(**ALONE)
    stall_once(board, 10, DATA, 2)
    [(start, end)] = run_board(board, 20).gaps("ir")
    assert (start, end) == pytest.approx((10.2, 12.2), abs=0.05)


def test_a_delay_that_the_fifo_covers_loses_nothing():
    result = run([{"at": 10.15, "lasts": 0.12, "i2c": "stalled"}], 20, **ALONE)
    assert not result.gaps("ir")


def test_led_currents_follow_the_finger_and_every_step_is_marked():
    result = run("max30102_light", 80, **ALONE)
    for channel in ("red", "ir"):
        for start, end in ((32, 69), (73, 80)):
            assert result.faults(channel, start, end) == {None}
            assert 50_000 < result.values(channel, start, end).mean() < 240_000
        clean = [block for block in result.blocks(channel) if block.fault is None]
        assert max(np.ptp(block.samples) / block.samples.mean() for block in clean) < 0.04


@pytest.mark.parametrize("needs_enabling", [False, True])
@pytest.mark.parametrize(
    ("change", "fault"), [({"finger": False}, "probe_off"), ({"sunlight": True}, "saturated")]
)
def test_no_finger_and_sunlight_are_marked(change, fault, needs_enabling):
    steps = [{"flags_need_enabling": needs_enabling}, {"at": 5.1, "lasts": 5, **change}]
    result = run(steps, 15, **ALONE)
    assert result.faults("ir", 4.95, 9.9) == {fault}
    assert result.faults("ir", 10.5) == {None}


def test_it_is_set_up_again_after_a_brown_out():
    result = run([{"at": 5, "event": "brown_out"}], 10, **ALONE)
    [(start, end)] = result.gaps("ir")
    assert end - start < 2
    assert "the chip lost its settings: check its power" in result.errors("max30102")


def test_a_max30100_is_named():
    assert "MAX30100" in run([{"max30102_id": 0x11}], 1, **ALONE).error("max30102")
