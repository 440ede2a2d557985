import numpy as np
import pytest

from edge.analysis import run
from edge.analysis.run import Options, analyze
from edge.monitor import Monitor
from models.training.sources import load_table
from sensors.recordings import open_recording
from tests.edge.analysis.recordings import column, table, write_ecg, write_strip

FILES = {"beats.csv", "vitals.csv", "events.csv", "hrv.csv", "report.html"}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_the_files_have_their_fixed_names_and_columns(tmp_path, out):
    analyze(write_strip(tmp_path / "r.csv"), out, Options())
    assert {path.name for path in out.iterdir()} == FILES
    assert (out / "events.csv").read_text() == "start_s,end_s,kind,priority\n"
    assert list(table(out, "beats")[0]) == ["time_s", "label"]
    assert {row["label"] for row in table(out, "beats")} == {"N"}
    assert list(column(out, "vitals", "time_s")) == list(range(1, 11))
    last = table(out, "vitals")[-1]
    assert float(last["heart_rate"]) == pytest.approx(75, abs=1)
    assert (last["pulse_rate"], last["spo2"], last["breathing_rate"]) == ("", "", "")
    assert last["spo2_reason"] == "no_sensor"


@pytest.mark.parametrize("seconds", [3, 9.4, 10, 10.7])
def test_no_beat_is_lost_at_either_end(tmp_path, out, seconds):
    beats = np.linspace(0.2, seconds - 0.15, round(seconds / 0.8))
    analyze(write_ecg(tmp_path / "r.csv", beats, seconds), out, Options())
    assert column(out, "beats", "time_s") == pytest.approx(beats, abs=0.02)
    assert len(table(out, "vitals")) == int(seconds)


def test_vitals_are_those_shown_live(tmp_path, out):
    path = write_ecg(tmp_path / "r.csv", np.cumsum(np.linspace(1, 0.6, 90)), 70)
    analyze(path, out, Options())
    monitor = Monitor()
    with open_recording(path) as recording:
        live = [
            s.readings["heart_rate"].value for t in recording.ticks() for s in monitor.advance(t)
        ]
    assert sum(value is not None for value in live) > 60
    np.testing.assert_array_equal(column(out, "vitals", "heart_rate")[:69], np.array(live, float))


def test_an_alarm_ends_with_its_cause_or_with_the_recording(tmp_path, out):
    beats = [*np.arange(0.4, 20.1, 0.8), *np.arange(30, 50.1, 0.8)]
    result = analyze(write_ecg(tmp_path / "r.csv", beats, 58.5), out, Options())
    first, second = (row for row in table(out, "events") if row["kind"] == "asystole")
    assert 23 <= float(first["start_s"]) <= 28 and 30 <= float(first["end_s"]) <= 40
    assert 53 <= float(second["start_s"]) <= 58
    assert (second["end_s"], second["priority"]) == ("58.5", "high")
    assert "gravest: asystole" in result.summary
    assert "<b>Asystole</b>" in (out / "report.html").read_text()


def test_hrv_is_of_each_five_minutes_and_ready_for_training(tmp_path, out):
    intervals = 0.8 + 0.04 * np.sin(2 * np.pi * np.arange(500) / 5)
    out.mkdir()
    analyze(write_ecg(tmp_path / "r.csv", np.cumsum(intervals), 400), out / "r", Options())
    assert list(column(out / "r", "hrv", "time_s")) == [300, 400]
    assert column(out / "r", "hrv", "sdnn") == pytest.approx(1000 * intervals.std(), rel=0.05)
    (tmp_path / "labels.csv").write_text("recording,stress\nr,1\n")
    assert {"rmssd", "lf_hf", "stress"} <= set(load_table(out, tmp_path / "labels.csv").header)


def test_a_cuff_with_no_reading_says_why(tmp_path, out):
    (tmp_path / "r.csv").write_text("cuff (mmHg)\n" + "0.1\n0.2\n" * 500)
    summary = analyze(tmp_path / "r.csv", out, Options(rate=50)).summary
    assert "no blood pressure (no deflation found)" in summary


def test_a_files_name_stays_text_in_the_page(tmp_path, out):
    analyze(write_strip(tmp_path / "<img src=x>.csv"), out, Options())
    assert "<img" not in (out / "report.html").read_text()


def test_a_failure_leaves_earlier_results_whole(tmp_path, out, monkeypatch):
    analyze(write_strip(tmp_path / "r.csv"), out, Options())
    before = {path: path.read_bytes() for path in out.iterdir()}
    monkeypatch.setattr(run, "render", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        analyze(write_ecg(tmp_path / "r.csv", [1, 2], 3), out, Options())
    assert {path: path.read_bytes() for path in out.iterdir()} == before
    assert {path.name for path in tmp_path.iterdir()} == {"r.csv", "out"}


AXES = {"ax": "1", "ay": "2", "az": "3"}


@pytest.mark.parametrize(
    ("pattern", "options", "found"),
    [
        ("ecg/af/cinc2017/A00125.mat", Options(), "heart rate 7"),
        ("ecg/cpsc2019/data_00014.mat", Options(rate=500), "13 beats"),
        ("ecg/st/ludb/100.hea", Options(), "heart rate 6"),
        ("ecg/ad8232/khoalysvan*", Options(), "no heart rate"),
        ("ppg/bidmc/bidmc_02_Signals*", Options(), "pulse rate 9"),
        ("ppg/red_ir/max30102/*28_superb*", Options({"red": "1", "ir": "2"}, 25), "SpO2 9"),
        ("breathing/*.mat", Options(), "breathing rate 1"),
        ("motion/sisfall/SA01/F01*", Options(AXES, 200), "gravest: fall"),
        ("cuff/cuff05*", Options({"cuff": "3,scale=400,offset=40"}), " mmHg"),
        ("alarms/a345l.hea", Options(), "gravest: asystole"),
    ],
)
def test_each_kind_of_public_recording(data, out, pattern, options, found):
    assert found in analyze(min(data.glob(pattern)), out, options).summary
