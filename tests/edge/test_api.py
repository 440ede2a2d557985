from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

from edge import api
from edge.entries import Admission, Event, Vitals
from edge.exports.tables import TABLES
from edge.log.writer import Writer
from sensors.fake import Scenario, simulated_ticks
from tests.edge.log.support import FakeClock, frame, record


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("api") / "bed.db"
    with Writer(path, "simulated", clock=FakeClock()) as writer:
        record(writer, 1, 30, [Admission(10, "P1"), Event(15, "fall", "raised", "high")])
        writer.add([Vitals(41, {"spo2": 97.0}, {"heart_rate": "leads_off"})], frame(41))
    return path


@pytest.fixture(scope="module")
def ecg():
    """Its rate, and 50 s in which a heart beats at 60 and stops at 30 s."""
    steps = [{"heart_rate": 60}, {"at": 30, "rhythm": "asystole"}]
    ticks = simulated_ticks(Scenario(steps, {"fitted": ["ad8232"]}), 50)
    blocks = [block for tick in ticks for block in tick.blocks]
    return blocks[-1].rate, np.concatenate([block.samples for block in blocks])


@pytest.mark.parametrize("rows_at_once", [7, 1000])
def test_a_log_as_a_frame(path, monkeypatch, rows_at_once):
    monkeypatch.setattr(api, "ROWS_AT_ONCE", rows_at_once)
    vitals = api.read_log(path)
    assert (len(vitals), vitals.index[0]) == (21, pd.Timestamp("2026-03-01 12:00:11Z"))
    assert (vitals.heart_rate.mean(), vitals.spo2.dtype, vitals.simulated.all()) == (
        70,
        float,
        True,
    )
    assert vitals.heart_rate_reason.str.upper().dropna().tolist() == ["LEADS_OFF"]


def test_people_tables_and_times(path):
    assert api.people(path) == ["_first", "P1"]
    assert len(api.read_log(path, person="_first")) == 10
    start = datetime(2026, 3, 1, 12, 0, 20, tzinfo=UTC)
    assert len(api.read_log(str(path), start=start, end="2026-03-01 13:00:24+01:00")) == 5
    sizes = {table: len(api.read_log(path, table)) for table in TABLES}
    assert sizes == dict.fromkeys(TABLES, 0) | {"vitals": 21, "events": 1}


def test_a_waveform_has_its_times_and_gaps(path):
    samples = api.read_waveform(path, "ecg")
    assert samples.attrs == {"unit": "mV", "rate": 250, "simulated": True}
    assert samples["2026-03-01 12:00:30":"2026-03-01 12:00:39"].isna().tolist() == [True] * 2500
    last = samples["2026-03-01 12:00:40":].to_numpy()
    assert last == pytest.approx(frame(41).traces["ecg"].samples, abs=0.002)


def test_the_monitor_over_arrays(ecg):
    rate, samples = ecg
    vitals, beats, events = api.run_monitor({"ecg": samples}, rate)
    assert vitals.set_index("time_s").heart_rate.loc[25] == pytest.approx(60, abs=2)
    assert 27 <= len(beats) <= 31 and beats.time_s.max() < 31
    assert 30 < events.query("alarm == 'asystole'").time_s.min() <= 40
    in_microvolts = api.run_monitor({"ecg": list(1000.0 * samples)}, {"ecg": rate}, {"ecg": "uV"})
    assert in_microvolts.beats.time_s.tolist() == pytest.approx(beats.time_s.tolist(), abs=0.005)


def test_lost_samples_give_no_number(ecg):
    rate, samples = ecg
    samples = np.where(np.arange(len(samples)) > 15 * rate, np.inf, samples)
    vitals, _, events = api.run_monitor({"ecg": samples}, rate)
    assert vitals.query("time_s > 20").heart_rate.isna().all()
    assert "asystole" not in set(events.alarm)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda path: api.read_log(path.with_name("other.db")), "no log at"),
        (lambda path: api.read_log(path, "pulse"), "The tables are"),
        (lambda path: api.read_log(path, person="P9"), "nothing of 'P9'"),
        (lambda path: api.read_waveform(path, "ir"), "no ir"),
        (lambda path: api.read_waveform(path, "ecg", start="2027-01-01"), "no ecg"),
        (lambda _: api.run_monitor({}, 250), "at least one"),
        (lambda _: api.run_monitor({"eeg": [0]}, 250), "no channel 'eeg'"),
        (lambda _: api.run_monitor({"ecg": [0]}, {"ir": 100}), "rate of ecg"),
        (lambda _: api.run_monitor({"ecg": [0]}, "250"), "as a number"),
        (lambda _: api.run_monitor(np.zeros(9), 250), "by channel"),
        (lambda _: api.run_monitor({"ecg": [0]}, 250, {"ECG": "uV"}), "no channel 'ECG'"),
        (lambda _: api.run_monitor({"ecg": [0]}, 1), "40 to 20,000"),
        (lambda _: api.run_monitor({"ecg": [[0, 1]]}, 250), "one row"),
        (lambda _: api.run_monitor({"ecg": ["high"]}, 250), "only numbers"),
        (lambda _: api.run_monitor({"ecg": [0]}, 250, {"ecg": "mmHg"}), "no unit of ecg"),
    ],
)
def test_mistakes_are_named(path, call, cause):
    with pytest.raises(api.UserError, match=cause):
        call(path)


def test_a_series_brings_its_own_unit():
    series = pd.Series([98.6] * 90)
    series.attrs["unit"] = "°F"
    vitals = api.run_monitor({"temperature": series}, 1).vitals
    assert vitals.temperature.iloc[-1] == pytest.approx(37)
