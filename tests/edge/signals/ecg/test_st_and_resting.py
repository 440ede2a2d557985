import numpy as np
import pytest

from tests.edge.signals.ecg.drawn import (
    BLOCKED,
    NARROW,
    NORMAL,
    Watched,
    beating,
    draw,
    fibrillating,
)


def st_level(millimetres, per_minute=70, **options):
    plateau = [(millimetres / 25, centre, 0.02) for centre in np.arange(0.06, 0.2, 0.02)]
    signal = draw(30, (NORMAL, beating(per_minute, 30)))
    for beat in beating(per_minute, 30):
        signal += draw(30, (plateau, [beat]), noise=0)
    wander = 0.3 * np.sin(np.arange(len(signal)) / 250 * 1.3)
    return Watched(signal + wander, **options).seconds[30].st_level


@pytest.mark.parametrize("millimetres", [-3, -1, 1, 2])
@pytest.mark.parametrize("per_minute", [60, 140])
def test_a_known_shift_is_measured_through_baseline_wander(millimetres, per_minute):
    change = st_level(millimetres, per_minute).value - st_level(0, per_minute).value
    assert change == pytest.approx(millimetres, abs=0.4)


def test_st_needs_a_fit_front_end_and_true_millivolts():
    assert st_level(1, diagnostic=False).reason == "front_end_unfit"
    assert st_level(1, unit="").reason == "unknown_scale"


def resting_verdicts(shape, beats, **options):
    seconds = Watched(draw(320, (shape, beats)), **options).seconds
    return {time: s.resting_ecg for time, s in seconds.items() if s.resting_ecg is not None}


@pytest.mark.parametrize(
    ("shape", "beats", "expected"),
    [(NORMAL, beating(70, 320), 0), (BLOCKED, beating(70, 320), 1), (NARROW, fibrillating(320), 1)],
    ids=["normal", "wide QRS", "atrial fibrillation"],
)
def test_v7_comes_once_after_five_clean_minutes(shape, beats, expected):
    [(time, verdict)] = resting_verdicts(shape, beats).items()
    assert (time >= 300, verdict) == (True, expected)


def test_v7_is_not_measured_in_motion_or_after_effort():
    assert resting_verdicts(NORMAL, beating(70, 320), moving=True) == {}
    assert resting_verdicts(NORMAL, beating(135, 320)) == {}
