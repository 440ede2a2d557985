import pytest

from edge.reports.desaturations import Desaturations


def count(*levels):
    """Of (SpO2, seconds) in turn, where None is a gap."""
    dips, time = Desaturations(), 0
    for spo2, seconds in levels:
        for second in range(seconds if spo2 else 0):
            dips.add(time + second, spo2)
        time += seconds
    return dips


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ([(96, 120), (93, 10), (96, 60)], 1),
        ([(96, 120), (93, 9), (96, 60)], 0),
        ([(96, 120), (93.5, 60), (96, 60)], 0),
        ([(96, 120), *[(92, 20), (96, 20)] * 30], 30),
        ([(96, 120), *[(93, 12), (93.6, 3)] * 4], 1),
        ([(96, 120), (90, 3600)], 1),
        ([(96, 120), (None, 600), (90, 600)], 0),
        ([(90, 3600)], 0),
    ],
)
def test_a_dip_is_three_points_for_ten_seconds(levels, expected):
    assert count(*levels).count == expected


def test_time_under_90_is_as_a_screen_showed_it():
    assert count((89.8, 100), (89.2, 30)).low_seconds == 30
