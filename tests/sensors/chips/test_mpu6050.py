import numpy as np
import pytest

from sensors.chips.mpu6050 import DATA
from tests.sensors.runs import fake_board, run, run_board, stall_once

ALONE = {"fitted": ("mpu6050",)}
UPRIGHT = {"posture": "upright"}


def assert_upright_throughout(result):
    for axis, g in (("ax", 0), ("ay", 1), ("az", 0)):
        assert np.abs(result.values(axis) - g).max() < 0.06


@pytest.mark.parametrize("identity", [0x68, 0x70, 0x72, 0x98])
def test_clones_work(identity):
    result = run([{"mpu6050_id": identity, **UPRIGHT}], 5, mpu6050_address=0x69, **ALONE)
    assert len(result.values("ay")) > 450
    assert_upright_throughout(result)


@pytest.mark.parametrize("identity", [0x00, 0xFF])
def test_a_stuck_bus_is_no_clone(identity):
    result = run([{"mpu6050_id": identity}], 3, **ALONE)
    assert f"{identity:#04x}" in result.error("mpu6050")
    assert not result.blocks("ax")


def test_the_range_holds_a_fall():
    assert np.abs(run("fall", 33, **ALONE).values("az")).max() > 4


@pytest.mark.parametrize("clock", [-0.05, 0.01])
def test_times_follow_the_chips_own_oscillator(clock):
    times = run([{"mpu6050_clock": clock}], 60, **ALONE).times("ax", 20)
    assert (len(times) - 1) / (times[-1] - times[0]) == pytest.approx(100 * (1 + clock), rel=1e-3)


@pytest.mark.parametrize("steps", ["mpu6050_reset", [{"at": 33, "event": "brown_out"}]])
def test_it_runs_again_within_five_seconds_of_a_reset_to_sleep(steps):
    result = run(steps, 40, **ALONE)
    [(_, resumed)] = result.gaps("az")
    assert 33 < resumed < 38
    assert result.values("az").min() > 0.6
    assert result.error("mpu6050") is None


@pytest.mark.parametrize("identity", [0x68, 0x70])
@pytest.mark.parametrize("register", [0x72, DATA])
@pytest.mark.parametrize("seconds", [0.9, 2.0])
def test_an_overflow_never_shifts_the_axes(identity, register, seconds):
    board = fake_board([{"mpu6050_id": identity, **UPRIGHT}], **ALONE)
    stall_once(board, 5, register, seconds)
    result = run_board(board, 10)
    assert len(result.gaps("ax")) == 1
    assert_upright_throughout(result)
