import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from models.training.metrics import net_benefit, summarise, threshold_for_recall
from models.training.search import first_among_ties

RANDOM = np.random.default_rng(0)
Y = RANDOM.integers(0, 2, 400)
CHANCES = (1 / (1 + np.exp(0.5 - Y - RANDOM.normal(size=400)))).round(2)
ROWS = np.arange(400)


def test_the_auc_and_its_interval_agree_with_a_bootstrap():
    figures = summarise(Y, CHANCES, ROWS)
    draws = np.random.default_rng(1).integers(400, size=(400, 400))
    areas = [roc_auc_score(Y[rows], CHANCES[rows]) for rows in draws]
    assert figures["auc"] == pytest.approx(roc_auc_score(Y, CHANCES))
    assert figures["auc_ci"] == pytest.approx(np.percentile(areas, [2.5, 97.5]), abs=0.01)


def test_repeating_a_persons_rows_does_not_narrow_the_interval():
    repeated = summarise(np.tile(Y, 5), np.tile(CHANCES, 5), np.tile(ROWS, 5))
    assert repeated["auc_ci"] == pytest.approx(summarise(Y, CHANCES, ROWS)["auc_ci"])


def test_a_few_right_answers_are_not_certainty():
    assert summarise(Y[:5], Y[:5] * 1.0, ROWS[:5])["accuracy_ci"][0] < 0.6


def test_the_threshold_reaches_the_recall():
    assert 0.9 <= (CHANCES[Y == 1] >= threshold_for_recall(Y, CHANCES, 0.9)).mean() < 0.92


def test_net_benefit():
    assert net_benefit(np.array([1, 0, 0, 1]), np.array([1, 1, 0, 0]), 0.2) == 0.1875


def test_a_tie_goes_to_the_first_and_a_clear_win_does_not():
    slightly_better = np.where(ROWS == 0, Y, CHANCES)
    assert first_among_ties([CHANCES, slightly_better], Y, ROWS) == 0
    assert first_among_ties([CHANCES, CHANCES + Y / 10], Y, ROWS) == 1


@pytest.mark.parametrize(("cases", "winner"), [(30, 0), (150, 1)])
def test_a_lead_that_rests_on_two_rows_is_a_tie_only_among_few_cases(cases, winner):
    y = (cases > ROWS).astype(int)
    plain = np.where(ROWS < 2, -1.0, y)  # misses two cases
    assert first_among_ties([plain, y * 1.0], y, ROWS) == winner
    assert first_among_ties([CHANCES, y * 1.0], y, ROWS) == 1
    assert first_among_ties([plain, y * 1.0], y, ROWS, wary=True) == 0
