from datetime import datetime

import edfio
import numpy as np
import pyedflib
import pytest

from edge import api
from edge.entries import Event
from edge.log.writer import Writer
from edge.signals.frames import RATES, Frame, Trace
from tests.edge.exports.stays import STAY_S
from tests.edge.log.support import DAY, NOON, FakeClock, frame, record


def with_pyedflib(path):
    """The start, each signal with NaN at its digital minimum, and the annotations."""
    with pyedflib.EdfReader(str(path)) as file:
        signals = {
            label: np.where(file.readSignal(i, digital=True) == -32768, np.nan, file.readSignal(i))
            for i, label in enumerate(file.getSignalLabels())
        }
        notes = zip(*file.readAnnotations(), strict=True)
        return file.getStartdatetime(), signals, {(t, max(d, 0), str(text)) for t, d, text in notes}


def with_edfio(path):
    file = edfio.read_edf(path)
    signals = {s.label: np.where(s.digital == -32768, np.nan, s.data) for s in file.signals}
    notes = {(a.onset, a.duration or 0, a.text) for a in file.annotations}
    return datetime.combine(file.startdate, file.starttime), signals, notes


readers = pytest.mark.parametrize("read", [with_pyedflib, with_edfio])


def run(path, boot, wall, first, last, entries=(), synced=True):
    with Writer(path, "live", clock=FakeClock(boot, 0, wall, synced)) as writer:
        record(writer, first, last, entries)


@readers
def test_two_readers_find_the_logs_samples_and_events(stay, export, read):
    path = export(stay, "edf")
    start, signals, notes = read(path)
    assert start == datetime(2026, 3, 1, 12)
    assert set(signals) == set(RATES) - {"pleth"}
    for channel, samples in signals.items():
        logged = api.read_waveform(stay, channel).to_numpy()
        assert len(samples) == STAY_S * RATES[channel]
        tolerance = np.ptp(logged[np.isfinite(logged)]) / 60_000 + 1e-5
        np.testing.assert_allclose(samples, logged, atol=tolerance)
    assert {(0, 0, "SIMULATED"), (100, 0, "symptom dizzy")} <= notes
    [(onset, duration)] = [note[:2] for note in notes if note[2] == "alarm leads_off"]
    assert 70 <= onset < 80 and 95 <= onset + duration < 105
    assert b"Anna" not in path.read_bytes()


@readers
def test_a_gap_keeps_what_follows_at_its_true_time(tmp_path, export, read):
    run(tmp_path / "bed.db", "one", NOON, 1, 20)
    run(tmp_path / "bed.db", "two", NOON + 1000, 31, 40, [Event(35, "fall", "raised", "high")])
    _, signals, notes = read(export(tmp_path, "edf"))
    seconds = signals["ecg"].reshape(-1, 250)
    assert len(seconds) == 1040
    assert np.isnan(seconds[20:1030]).all()
    assert seconds[1030] == pytest.approx(frame(31).traces["ecg"].samples, abs=0.003)
    assert notes == {(20, 1010, "gap"), (1035, 5, "alarm fall")}


def test_a_time_range_cuts_to_the_second(stay, export):
    span = ["--from", "2026-03-01 12:00:13", "--to", "2026-03-01 12:00:40"]
    start, part, _ = with_pyedflib(export(stay, "edf", *span))
    assert start == datetime(2026, 3, 1, 12, 0, 13)
    whole = api.read_waveform(stay, "ecg").to_numpy()
    assert part["ecg"] == pytest.approx(whole[13 * 250 : 40 * 250], abs=0.001)


@readers
def test_a_burst_of_alarms_is_kept_whole(tmp_path, export, read):
    kinds = ["asystole", "apnoea", "low_spo2", "fall", "extreme_bradycardia", "leads_off"] * 2
    events = [Event(3, f"{kind}_{n}", "raised", "high") for n, kind in enumerate(kinds)]
    run(tmp_path / "bed.db", "one", NOON, 1, 4, events, synced=False)
    notes = read(export(tmp_path, "edf"))[2]
    assert notes == {(0, 0, "clock never synced"), *((3, 1, f"alarm {e.alarm}") for e in events)}


def test_what_edf_cannot_hold_is_refused(tmp_path, export):
    run(tmp_path / "apart.db", "one", NOON, 1, 5)
    run(tmp_path / "apart.db", "two", NOON + 8 * DAY, 1, 5)
    assert "over a week" in export(tmp_path / "apart.db", "edf", refused=True)
    run(tmp_path / "unset.db", "one", 0, 1, 5, synced=False)
    assert "clock was never set" in export(tmp_path / "unset.db", "edf", refused=True)
    with Writer(tmp_path / "units.db", "replay") as writer:
        writer.add([], frame(1))
        writer.add([], Frame(2, {"ecg": Trace(np.ones(250, np.float32))}))
    assert "unit of ecg changes" in export(tmp_path / "units.db", "edf", refused=True)


def test_replaying_an_export_gives_the_same_vitals_and_alarms(stay, tmp_path, export, cardioedge):
    path = export(stay, "edf", out="stay.edf")
    cardioedge("run", "--replay", path, "--speed", "max", "--broker", "off", "--data-dir", tmp_path)
    logs = (stay, tmp_path / "replay.db")
    live, replayed = (api.read_log(log).reset_index(drop=True) for log in logs)
    within = {"heart_rate": 0.2, "pulse_rate": 0.2, "spo2": 0.2, "breathing_rate": 0.1}
    for vital, tolerance in (within | {"temperature": 0.011, "activity": 0.002}).items():
        assert live[vital].count() > STAY_S / 2
        np.testing.assert_allclose(replayed[vital], live[vital], atol=tolerance, err_msg=vital)
        assert replayed[f"{vital}_reason"].equals(live[f"{vital}_reason"])
    alarms = [api.read_log(log, "events")[["alarm", "state"]].to_numpy().tolist() for log in logs]
    assert alarms[0] == alarms[1] != []
    cuffs = [api.read_log(log, "values").query("source == 'cuff'").value.tolist() for log in logs]
    assert cuffs[1] == pytest.approx(cuffs[0], abs=1) and len(cuffs[0]) == 3
