"""Real recordings, each read by the network that was trained without its patient."""

import pytest

from scripts.benchmarks import ecg_data
from scripts.benchmarks.ecg_scoring import Counts, run, run_unseen, score_beats, score_ventricular


def test_beats_and_labels_of_a_holter_record_with_much_ectopy(data):
    [record] = [each for each in ecg_data.mitdb(data) if each.name == "208"]
    found = run_unseen(record)
    assert score_beats(record, found.times).f1 > 99.5
    assert score_ventricular(record, found).f1 > 97


def test_beats_of_hard_short_strips(data):
    counts = (score_beats(each, run_unseen(each).times) for each in ecg_data.cpsc2019(data))
    assert sum(counts, Counts()).f1 > 96.5


@pytest.mark.parametrize("name", ["em", "ma", "bw"])
def test_recorded_noise_gives_no_rate_and_no_fibrillation(data, name):
    noise = ecg_data.noise(data, name, training=False)
    found = run(noise.leads[0], noise.rate)
    assert len(found.beats) == 0
    assert not any(s.heart_rate.value or s.fibrillation_s >= 4 for s in found.seconds)


def test_smooth_flutter_that_the_network_only_suspects_is_fibrillation(data):
    [record] = [each for each in ecg_data.mitdb(data) if each.name == "207"]
    found = run(record.leads[0][: round(262 * record.rate)], record.rate)
    assert max(second.fibrillation_s for second in found.seconds[253:]) >= 4
