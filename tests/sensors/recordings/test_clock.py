from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from sensors.errors import SensorsError
from sensors.recordings import open_recording
from sensors.recordings.clock import stretches
from tests.sensors.recordings.support import blocks_of, times, wave, write_rows

# Sixty seconds at 125 Hz, of which the 20th to the 25th are lost.
TRUE = np.delete(np.arange(7500) / 125, slice(2500, 3125))
RANDOM = np.random.default_rng(1)


def dated(layout):
    start = datetime(2026, 2, 1, 23, 59, 30)
    return [(start + timedelta(seconds=time)).strftime(layout) for time in TRUE]


STAMPS = {  # heading, stamps, and how far a sample may then be from its true time
    "seconds": ("time", TRUE.round(3), 1e-5),
    "milliseconds": ("time", (1000 * TRUE + 777).round().astype(int), 1e-5),
    "microseconds": ("t", (1e6 * TRUE).round().astype(int), 1e-5),
    "epoch ms": ("timestamp", (1000 * TRUE).round().astype(int) + 1_700_000_000_000, 1e-4),
    "epoch ns": ("timestamp", (1e9 * TRUE).round().astype(int) + 1_700_000_000 * 10**9, 1e-4),
    "rounded": ("Time [s]", TRUE.round(2), 2e-4),
    "whole seconds": ("Time [s]", np.floor(TRUE + 1e-9), 0.02),
    "jitter": ("time_s", (TRUE + RANDOM.uniform(0, 0.007, len(TRUE))).round(5), 1e-3),
    "bursts": ("time_s", np.ceil(TRUE * 5 + 1e-6) / 5 + np.arange(len(TRUE)) % 25 * 1e-5, 5e-3),
    "ISO": ("when", dated("%Y-%m-%dT%H:%M:%S.%f+01:00"), 1e-4),
    "day first": ("Date", dated("%d/%m/%Y %H:%M:%S.%f"), 1e-4),
    "month first": ("Date", dated("%m/%d/%Y %I:%M:%S.%f %p"), 1e-4),
    "clock": ("time", dated("%H:%M:%S.%f"), 1e-4),
}


@pytest.mark.parametrize("form", STAMPS)
def test_stamps_give_the_true_times_and_the_true_gap(tmp_path, form):
    heading, stamps, tolerance = STAMPS[form]
    path = write_rows(tmp_path / "x.csv", f"{heading},ecg", stamps, wave(len(TRUE)))
    found = times(blocks_of(path)["ecg"])
    np.testing.assert_allclose(found, TRUE, atol=tolerance)
    assert np.sum(np.diff(found) > 0.009) == 1


@example([(400, 1.0), (400, 2.0), (400, 2.0)])  # more gap than signal
@given(st.lists(st.tuples(st.integers(400, 70_000), st.floats(0.03, 5000)), min_size=1, max_size=5))
def test_every_gap_is_found_wherever_it_falls(runs):
    steps = np.concatenate([[gap, *[0.004] * (count - 1)] for count, gap in runs])
    true = np.cumsum(steps) - steps[0]
    pieces = list(stretches(lambda first, stop: true[first:stop], len(true), None))
    found = np.concatenate([p.start + np.arange(p.stop - p.first) / p.rate for p in pieces])
    np.testing.assert_allclose(found, true, atol=1e-5)


def test_a_drifting_rate_is_followed(tmp_path):
    true = np.cumsum(np.linspace(0.0038, 0.0042, 30_000)) - 0.0038
    path = write_rows(tmp_path / "x.csv", "time,ecg", true.round(6), wave(len(true)))
    np.testing.assert_allclose(times(blocks_of(path)["ecg"]), true, atol=0.002)  # half a sample


def test_a_half_written_first_line_is_no_gap(tmp_path):
    stamps = [509, *(55_530_509 + 4000 * np.arange(1000))]
    path = write_rows(tmp_path / "x.csv", None, stamps, wave(1001))
    assert open_recording(path, {"ecg": "2"}).duration == pytest.approx(4)


def test_the_stamps_outrank_a_wrong_rate_unless_switched_off(tmp_path):
    path = write_rows(tmp_path / "x.csv", "time_ms,ecg", np.arange(1000), wave(1000))
    recording = open_recording(path, rate=500)
    assert recording.duration == pytest.approx(1)
    assert "--rate 500 was not used" in recording.notes[0]
    assert open_recording(path, {"time": "none"}, 500).duration == 2


@pytest.mark.parametrize(
    ("stamps", "message"),
    [
        (TRUE[::-1], "run backwards"),
        (np.concatenate((TRUE, TRUE)), "goes back by 59.99.* row 6876"),
        (TRUE + 4e6 * (TRUE > 30), "limit is 31"),
        (TRUE // 50 * 50, "hardly changes"),
    ],
)
def test_impossible_stamps_are_refused(tmp_path, stamps, message):
    path = write_rows(tmp_path / "x.csv", "time (s),ecg", stamps, wave(len(stamps)))
    with pytest.raises(SensorsError, match=message):
        open_recording(path)
