import numpy as np
import pytest

from tests.edge.signals.ecg.drawn import NORMAL, Watched, beating, draw


def test_the_first_rate_comes_in_the_third_second():
    watched = Watched(draw(5, (NORMAL, beating(72, 5))))
    assert watched.seconds[1].heart_rate.reason == "starting"
    assert watched.seconds[3].heart_rate.value == pytest.approx(72, abs=1)


@pytest.mark.parametrize(("before", "after"), [(80, 120), (80, 40), (72, 32), (40, 180), (72, 80)])
@pytest.mark.parametrize("phase", [0.2, 0.5, 0.8])
def test_a_step_is_reached_within_seven_seconds(before, after, phase):
    first = beating(before, 20, phase)
    beats = np.append(first[:-1], beating(after, 30, first[-1]))
    for second in Watched(draw(30, (NORMAL, beats))).since(int(first[-1] + 7)):
        assert second.heart_rate.value == pytest.approx(after, abs=1.5)


def test_the_rate_goes_when_the_beats_do():
    watched = Watched(draw(30, (NORMAL, beating(72, 20))))
    assert {second.heart_rate.reason for second in watched.since(25)} == {"no_beats"}
