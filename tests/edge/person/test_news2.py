import pytest

from edge.person.news2 import news2

WELL = {
    "breathing_rate": 14,
    "spo2": 97,
    "on_oxygen": 0,
    "systolic": 120,
    "heart_rate": 70,
    "consciousness": 0,
    "temperature": 36.8,
}
EDGES = {
    "breathing_rate": {8: 3, 8.5: 1, 11: 1, 12: 0, 20: 0, 21: 2, 24: 2, 25: 3},
    "spo2": {91: 3, 92: 2, 93: 2, 94: 1, 95.4: 1, 95.5: 0},
    "systolic": {90: 3, 91: 2, 100: 2, 101: 1, 110: 1, 111: 0, 219: 0, 220: 3},
    "heart_rate": {40: 3, 41: 1, 50: 1, 51: 0, 90: 0, 91: 1, 110: 1, 111: 2, 130: 2, 131: 3},
    "temperature": {35.0: 3, 35.1: 1, 36.04: 1, 36.1: 0, 38.0: 0, 38.1: 1, 39.0: 1, 39.1: 2},
    "on_oxygen": {1: 2},
    "consciousness": {1: 3},
}


@pytest.mark.parametrize("name", EDGES)
def test_each_band_has_the_published_edges(name):
    assert {value: news2(WELL | {name: value}).total for value in EDGES[name]} == EDGES[name]


def test_scale_2_scores_high_saturation_only_on_oxygen():
    assert news2(WELL | {"spo2": 88}, spo2_scale=2).total == 0
    assert news2(WELL, spo2_scale=2).total == 0
    assert news2(WELL | {"on_oxygen": 1}, spo2_scale=2).points["spo2"] == 3


def test_bands():
    assert news2(WELL).band == "low"
    assert news2(WELL | {"consciousness": 1}).band == "low-medium"
    assert news2(WELL | {"consciousness": 1, "on_oxygen": 1}).band == "medium"


def test_a_missing_input_is_never_scored_as_well():
    score = news2(WELL | {"temperature": None})
    assert (score.band, score.missing) == (None, ("temperature",))
    assert news2({"spo2": 85, "heart_rate": 140, "breathing_rate": 30}).band == "high"
