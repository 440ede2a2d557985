import contextlib
import gzip
import tempfile
import tracemalloc

import edfio
import numpy as np
import pytest
import wfdb
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from sensors.errors import SensorsError
from sensors.recordings import open_recording, recording_stem
from tests.sensors.recordings.support import blocks_of, samples, times, wave, write_rows

VALUES = wave(2500)


def write_wfdb(folder, names=("V1", "MLII"), values=VALUES, name="r"):
    signals = np.stack([-values, values][-len(names) :], axis=1)
    units, formats = ["mV"] * len(names), ["16"] * len(names)
    wfdb.wrsamp(name, 250, units, list(names), signals, fmt=formats, write_dir=str(folder))
    return folder / f"{name}.hea"


def write_edf(folder, values=VALUES, annotations=(), equipment="X"):
    signals = [
        edfio.EdfSignal(1000 * values, 250, label="ECG II", physical_dimension="uV"),
        edfio.EdfSignal(values[::10], 25, label="Resp nasal"),
        edfio.EdfSignal(values[::250], 1, label="Pleth"),
    ]
    recording = edfio.Recording(equipment_code=equipment)
    edfio.Edf(signals, recording=recording, annotations=annotations).write(folder / "r.edf")
    return folder / "r.edf"


def write_matlab(folder, values=VALUES):
    savemat(folder / "m.mat", {"ecg": values, "Fs": 250, "comment": "text"})
    return folder / "m.mat"


def write_csv(folder, values=VALUES):
    return write_rows(folder / "r.csv", "time,ecg", np.arange(len(values)) / 250, values)


WRITERS = [write_wfdb, write_edf, write_matlab, write_csv]


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("write", WRITERS)
def test_each_format_gives_the_same_ecg(tmp_path, write, packed):
    path = write(tmp_path)
    for file in list(tmp_path.iterdir()) if packed else ():
        file.with_name(file.name + ".gz").write_bytes(gzip.compress(file.read_bytes()))
        file.unlink()
    blocks = blocks_of(f"{path}.gz" if packed else path)["ecg"]
    np.testing.assert_allclose(samples(blocks), VALUES, atol=1e-3)
    np.testing.assert_allclose(times(blocks), np.arange(2500) / 250, atol=1e-6)


@given(st.floats(0.01, 12))
def test_ticks_keep_their_promise_at_any_length(tmp_path_factory, seconds):
    delivered = 0
    with open_recording(write_edf(tmp_path_factory.getbasetemp())) as recording:
        for tick in recording.ticks(seconds):
            delivered += sum(len(b.samples) for b in tick.blocks if b.channel == "ecg")
            assert delivered == pytest.approx(250 * tick.time + 0.5, abs=0.501)
    assert (tick.time, delivered) == (10, 2500)


@pytest.mark.parametrize(
    ("write", "least"), [(write_wfdb, 540_000), (write_edf, 810_000), (write_csv, 270_000)]
)
def test_memory_does_not_grow_with_length(tmp_path, write, least):
    peaks = []
    for count in (least, 2 * least):
        path = write(tmp_path, values=wave(count))
        tracemalloc.start()
        with open_recording(path) as recording:
            assert sum(1 for _ in recording.ticks(60)) == count / 250 / 60
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + 1e6


def test_a_file_past_a_limit_is_refused_before_it_is_read(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(9 << 30)
    with pytest.raises(SensorsError, match="over the limit of 8 GB"):
        open_recording(tmp_path / "huge.csv")
    (tmp_path / "bomb.csv.gz").write_bytes(gzip.compress(b"0\n" * (4 << 20)) * 2000)
    with pytest.raises(SensorsError, match="200 times its size"):
        open_recording(tmp_path / "bomb.csv.gz")


@pytest.mark.parametrize(("days", "message"), [(20, "holds only 20 s"), (40, "limit is 31")])
def test_stray_times_do_not_make_weeks_of_nothing(tmp_path, days, message):
    stamps = np.concatenate([start + np.arange(2500) / 250 for start in (0, days * 86400)])
    with pytest.raises(SensorsError, match=message):
        open_recording(write_rows(tmp_path / "r.csv", "time,ecg", stamps, wave(5000)))


def test_scratch_files_go_on_closing_and_on_refusal(tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    open_recording(write_csv(tmp_path)).close()
    with pytest.raises(SensorsError):
        open_recording(write_csv(tmp_path), {"ecg": "none"})
    assert not list((tmp_path / "scratch").iterdir())


@pytest.mark.parametrize("name", ["r", "r.hea", "r.dat", "r.atr"])
def test_a_wfdb_record_goes_by_any_of_its_names(tmp_path, name):
    write_wfdb(tmp_path)
    (tmp_path / "r.atr").touch()
    assert open_recording(tmp_path / name).channels == {"ecg": "MLII"}
    assert recording_stem(tmp_path / name) == "r"


@pytest.mark.parametrize("first_line", ["r 1 250 2500", "r 1 250"])
def test_a_bare_wfdb_header_means_an_ecg(tmp_path, first_line):
    write_wfdb(tmp_path, ["x"]).write_text(f"{first_line}\nr.dat 16\n")
    assert len(samples(blocks_of(tmp_path / "r")["ecg"])) == 2500


def test_wfdb_segments_are_joined_with_their_gaps(tmp_path):
    write_wfdb(tmp_path, name="a")
    write_wfdb(tmp_path, ["MLII"], name="b")
    layout = "layout 2 250 0\n~ 0 200/mV 16 0 0 0 0 V1\n~ 0 200/mV 16 0 0 0 0 MLII\n"
    (tmp_path / "layout.hea").write_text(layout)
    (tmp_path / "m.hea").write_text("m/4 2 250 5500\nlayout 0\na 2500\n~ 500\nb 2500\n")
    expected = np.concatenate((VALUES, np.full(500, np.nan), VALUES))
    np.testing.assert_allclose(samples(blocks_of(tmp_path / "m")["ecg"]), expected, atol=1e-3)
    (tmp_path / "m.hea").write_text("m/4 2 250 500005000\nlayout 0\na 2500\n~ 500000000\nb 2500\n")
    with pytest.raises(SensorsError, match="holds only 20 s"):
        open_recording(tmp_path / "m")


def test_a_missing_wfdb_signal_file_is_named(tmp_path):
    header = write_wfdb(tmp_path)
    (tmp_path / "r.dat").unlink()
    with pytest.raises(SensorsError, match=r"r\.dat is missing"):
        open_recording(header)


@pytest.mark.parametrize(
    ("write", "name"), [(write_wfdb, "r.dat"), (write_edf, "r.edf"), (write_matlab, "m.mat")]
)
def test_a_truncated_file_is_refused(tmp_path, write, name):
    path = write(tmp_path)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:4000])
    with pytest.raises(SensorsError, match="truncated"):
        open_recording(path)


def test_a_signal_too_slow_to_be_a_waveform_is_left_out(tmp_path):
    assert open_recording(write_edf(tmp_path)).channels == {"ecg": "ECG II", "breath": "Resp nasal"}


def test_edf_gaps_stay_at_their_true_times(tmp_path):
    path = write_edf(tmp_path, wave(1000), [edfio.EdfAnnotation(0, None, "room for longer times")])
    content = path.read_bytes().replace(b"EDF+C", b"EDF+D")
    for old, new in (
        (b"+3\x14\x14\0\0\0\0", b"+61.5\x14\x14\0"),
        (b"+2\x14\x14\0\0\0\0", b"+60.5\x14\x14\0"),
    ):
        content = content.replace(old, new)
    path.write_bytes(content)
    assert [(b.start, b.end) for b in blocks_of(path)["ecg"]] == [(0, 2), (60.5, 62.5)]
    path.write_bytes(content.replace(b"+61.5", b"+01.5"))
    with pytest.raises(SensorsError, match="back in time"):
        open_recording(path)


@pytest.mark.parametrize("equipment", ["cardioedge", "other"])
def test_only_our_own_edf_marks_faults_and_lost_samples(tmp_path, equipment):
    path = write_edf(tmp_path, VALUES, [edfio.EdfAnnotation(2, 3, "leads_off ecg")], equipment)
    blocks, ours = blocks_of(path)["ecg"], equipment == "cardioedge"
    assert [(b.start, b.end, b.fault) for b in blocks if b.fault] == [(2, 5, "leads_off")] * ours
    assert np.isnan(samples(blocks)).any() == ours


@settings(max_examples=150)
@given(
    st.sampled_from([write_wfdb, write_edf, write_matlab]),
    st.lists(st.tuples(st.floats(0, 0.999), st.sampled_from(b"0129 -.x\n\0\xff")), max_size=6),
)
def test_a_damaged_header_is_read_or_refused(tmp_path_factory, write, changes):
    path = write(tmp_path_factory.mktemp("fuzz"))
    content = bytearray(path.read_bytes())
    for place, byte in changes:
        content[int(place * min(len(content), 1280))] = byte
    path.write_bytes(content)
    with contextlib.suppress(SensorsError):
        assert all(np.all(np.diff(times(blocks)) > 0) for blocks in blocks_of(path).values())


@pytest.mark.parametrize("kind", [0, 8])
def test_a_matlab_file_that_crashes_scipy_is_refused(tmp_path, kind):
    path = write_matlab(tmp_path)
    content = bytearray(path.read_bytes())
    content[content.index(b"ecg") + 4] = kind  # the type of its numbers
    path.write_bytes(content)
    with pytest.raises(SensorsError, match="MATLAB file"):
        open_recording(path)


AXES = {axis: f"{column},scale=0.00390625" for column, axis in enumerate(("ax", "ay", "az"), 1)}


@pytest.mark.parametrize(
    ("pattern", "channels", "rate", "expected", "true_rate"),
    [
        ("ecg/mitdb/114.hea", {}, None, {"ecg": "MLII"}, 360),
        ("ecg/st/ludb/7", {}, None, {"ecg": "ii"}, 500),
        ("ecg/cpsc2019/data_*.mat", {}, 500, {"ecg": "ecg"}, 500),
        ("ecg/ad8232/kaiserbi*", {}, None, {"ecg": "signal 2"}, 316),
        ("ecg/ad8232/vinicius*", {}, None, {"ecg": "valor_ADC"}, 976.6),
        ("alarms/a345l.mat", {}, None, {"ecg": "II", "pleth": "PLETH"}, 250),
        ("breathing/*BRP*", {}, None, {"breath": "Flow.40ms"}, 25),
        ("breathing/*.mat", {}, None, {"breath": "resp"}, 1000),
        ("cuff/*.gz", {"cuff": "3,scale=400,offset=40"}, None, {"cuff": "signal 3"}, 1000),
        ("motion/sisfall/SA01/*", AXES, 200, {"ay": "signal 2"}, 200),
        ("ppg/bidmc/*Signals*", {}, None, {"ecg": "II", "pleth": "PLETH", "breath": "RESP"}, 125),
        ("ppg/red_ir/hypoxia/*", {"ir": "LEDC1", "red": "LEDC2"}, 64, {"red": "LEDC2"}, 64),
        ("ppg/red_ir/max30102/*", {"red": "1", "ir": "2"}, 25, {"ir": "signal 2"}, 25),
        ("ppg/red_ir/*pi_ir.txt", {}, 25, {"ir": "signal 1"}, 25),
    ],
)
def test_public_recordings(data, pattern, channels, rate, expected, true_rate):
    path = min(data.glob(pattern), default=data / pattern)
    assert open_recording(path, channels, rate).channels.items() >= expected.items()
    found = times(blocks_of(path, channels, rate)[next(iter(expected))])
    assert (len(found) - 1) / found[-1] == pytest.approx(true_rate, rel=2e-3)
    assert np.diff(found).max() < 1.05 / true_rate


def test_raw_light_in_an_edf_is_judged_by_its_physical_values(tmp_path):
    lights = [edfio.EdfSignal(1e5 + 900 * VALUES, 100, label=name) for name in ("red", "ir")]
    edfio.Edf(lights).write(tmp_path / "r.edf")
    assert blocks_of(tmp_path / "r.edf").keys() == {"red", "ir"}
