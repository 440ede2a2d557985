import numpy as np
import pytest

from tests.edge.signals.ecg.drawn import (
    NARROW,
    NORMAL,
    VENTRICULAR,
    Watched,
    beating,
    draw,
    fibrillating,
)

STEADY = beating(70, 89)
BREATHING = STEADY + 0.08 * np.sin(STEADY * 2 * np.pi / 5)
EVERY_FOURTH = np.arange(len(STEADY)) % 4 == 3
OTHER_RHYTHMS = {
    "sinus arrhythmia": [(NORMAL, BREATHING)],
    "no P wave in this lead": [(NARROW, STEADY + 0.04 * np.sin(STEADY * 2 * np.pi / 5))],
    "early atrial beats": [(NORMAL, STEADY - 0.25 * EVERY_FOURTH)],
    "early ventricular beats": [
        (NORMAL, STEADY[~EVERY_FOURTH]),
        (VENTRICULAR, STEADY[EVERY_FOURTH] - 0.35),
    ],
}


def verdicts(watched, since=0):
    return {second.atrial_fibrillation for second in watched.since(since)}


@pytest.mark.parametrize("seed", range(5))
def test_it_is_called_within_a_short_strip(seed):
    assert verdicts(Watched(draw(30, (NARROW, fibrillating(30, seed)))), 15) == {True}


@pytest.mark.parametrize("name", OTHER_RHYTHMS)
def test_other_uneven_rhythms_are_not_called(name):
    assert verdicts(Watched(draw(90, *OTHER_RHYTHMS[name]))) == {None, False}


def test_an_episode_is_followed_from_start_to_end():
    sinus = np.append(beating(70, 60), beating(70, 200, 140.4))
    watched = Watched(draw(200, (NORMAL, sinus), (NARROW, 60 + fibrillating(80))))
    shown = [watched.seconds[time].atrial_fibrillation for time in (60, 95, 140, 175)]
    assert shown == [False, True, True, False]


def test_a_noisy_strip_is_declined():
    assert verdicts(Watched(draw(30, (NORMAL, beating(70, 30)), noise=0.6))) == {None}
