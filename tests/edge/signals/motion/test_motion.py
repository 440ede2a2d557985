import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from edge.signals.frames import frames_of
from edge.signals.motion import Motion
from tests.edge.signals.waves import RATE, clock, noise, simulated_frames

AXES = ("ax", "ay", "az")


def body(tilts, forces=((0, 1),), seconds=20):
    """From (time, degrees off upright) and (time, g) corners."""
    tilt = np.radians(np.interp(clock(seconds), *zip(*tilts, strict=True)))
    force = np.interp(clock(seconds), *zip(*forces, strict=True)) + 0.005 * noise(seconds)
    return np.column_stack((0 * tilt, force * np.cos(tilt), force * np.sin(tilt)))


def motion_of(samples, unit="g", upright=None):
    motion = Motion()
    motion.upright = upright
    frames = frames_of(dict(zip(AXES, samples.T, strict=True)), RATE, dict.fromkeys(AXES, unit))
    return [motion.step(frame) for frame in frames]


def falls(seconds):
    return [time for time, second in enumerate(seconds, 1) if second.fall]


DROP = ((8, 1), (8.2, 0.3), (8.5, 0.3), (8.56, 5), (8.7, 1))
FALL = body(((8, 0), (8.5, 90)), DROP)


@pytest.mark.parametrize("seed", range(8))
def test_a_fall_is_raised_once_however_the_sensor_is_turned(seed):
    [time] = falls(motion_of(Rotation.random(rng=seed).apply(FALL)))
    assert 9 < time <= 12


def test_a_fall_in_an_unknown_unit():
    assert falls(motion_of(FALL * 2048, unit=""))


def test_an_unknown_unit_with_gravity_filtered_out_gives_no_activity():
    samples = np.column_stack([0.01 * noise(20, seed=axis) for axis in range(3)])
    assert {second.activity.reason for second in motion_of(samples, unit="")} == {"unknown_scale"}


def test_a_slow_lean_and_a_soft_landing_is_a_faint():
    slump = ((8, 1), (8.2, 0.55), (8.5, 0.55), (8.6, 1.9), (8.8, 1))
    assert falls(motion_of(body(((5, 0), (8, 50), (8.6, 85)), slump)))


def test_a_fall_is_raised_once_the_writhing_stops():
    samples = FALL.copy()
    samples[880:1080, 0] += 0.7 * np.sin(2 * np.pi * 2 * clock(2))
    assert falls(motion_of(samples))


def test_a_fall_out_of_bed_needs_to_know_which_way_is_up():
    samples = body(((0, 90),), DROP)
    assert falls(motion_of(samples, upright=(0, 1, 0)))
    assert not falls(motion_of(samples))


@pytest.mark.parametrize(
    "samples",
    [
        body(((0, 0),), DROP),
        body(((6.5, 0), (7.5, -40), (8, -40), (8.6, 35)), DROP),
        body(((8, 0), (9.5, 90)), ((9.3, 1), (9.5, 1.35), (9.7, 1))),
        body(((8, 90), (9, 180)), ((8.7, 1), (8.8, 0.8), (8.95, 1), (9, 1.9), (9.05, 1))),
    ],
    ids=["a jump", "dropping into a chair", "lying down quickly", "turning in bed"],
)
def test_no_fall_for(samples):
    assert not falls(motion_of(samples))


def test_walking_teaches_which_way_is_up():
    steps = [
        {"posture": "upright"},
        {"at": 5, "lasts": 20, "movement": 0.25},
        {"at": 30, "posture": "reclined"},
        {"at": 40, "posture": "left"},
    ]
    motion = Motion()
    seconds = [motion.step(frame) for frame in simulated_frames(steps, ["mpu6050"], 50)]
    assert seconds[3].posture.reason == "uncalibrated"
    assert [seconds[at].posture.value for at in (27, 37, 47)] == ["upright", "reclined", "lying"]
    assert [seconds[at].moving for at in (3, 15, 47)] == [False, True, False]
    assert seconds[15].activity.value > 10 * seconds[47].activity.value
    assert not falls(seconds)


@pytest.mark.parametrize(
    ("scale", "reason"), [(0, "flat"), (8, "implausible"), (np.nan, "no_signal")]
)
def test_a_chip_that_does_not_feel_gravity_gives_no_activity(scale, reason):
    assert motion_of(body(((0, 0),), seconds=3) * scale)[-1].activity.reason == reason
