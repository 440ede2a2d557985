import contextlib
import gzip

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sensors.errors import SensorsError
from sensors.recordings import open_recording
from tests.sensors.recordings.support import blocks_of, samples, times, wave, write_rows

VALUES = wave(600)
TIMES = np.round(np.arange(600) / 250, 3)
CLEAN = "Time (s),ECG (mV)\n" + "".join(f"{t},{v}\n" for t, v in zip(TIMES, VALUES, strict=True))
SAVED_AS = {
    "clean": CLEAN.encode(),
    "windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n").encode(),
    "utf-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "german": CLEAN.replace(",", ";").replace(".", ",").encode(),
    "spaces": CLEAN.replace(",", "   ").encode(),
    "upper case": CLEAN.upper().encode(),
    "quoted": "".join(f'"{line}"\n' for line in CLEAN.replace(",", '","').splitlines()).encode(),
    "title and footer": f"Müller, bed 4\nExported,2026\n\n{CLEAN}\nTotal,rows\n".encode("cp1252"),
    "empty rows": CLEAN.replace("\n0.4,", "\n,\n\n0.4,").encode(),
    "units row": CLEAN.replace("Time (s),ECG (mV)", "'Elapsed time','MLII'\n's','mV'").encode(),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_gives_the_same_samples_however_it_was_saved(tmp_path, form):
    (tmp_path / "x.csv").write_bytes(SAVED_AS[form])
    blocks = blocks_of(tmp_path / "x.csv")["ecg"]
    np.testing.assert_allclose(samples(blocks), VALUES, atol=1e-6)
    np.testing.assert_allclose(times(blocks), TIMES, atol=1e-6)
    assert blocks[0].unit == "mV"


@pytest.mark.parametrize(
    ("heading", "written", "channel", "unit", "expected"),
    [
        ("ecg_uV", 1500, "ecg", "mV", 1.5),
        ("II [V]", 0.002, "ecg", "mV", 2),
        ("ECG V", 3, "ecg", "", 3),
        ("Temp (°F)", 98.6, "temperature", "°C", 37),
        ("accel_x (m/s²)", 9.80665, "ax", "g", 1),
        ("cuff (kPa)", 16, "cuff", "mmHg", 120.01),
        ("Nasal pressure (cmH2O)", 1, "breath", "Pa", 98.07),
        ("IR", 90000, "ir", "counts", 90000),
    ],
)
def test_units_become_the_blocks_own(tmp_path, heading, written, channel, unit, expected):
    (block,) = blocks_of(write_rows(tmp_path / "x.csv", heading, [written] * 99), rate=100)[channel]
    assert (block.unit, block.samples[0]) == (unit, pytest.approx(expected, abs=0.01))


def test_columns_by_number_with_a_scale_and_offset(tmp_path):
    path = write_rows(tmp_path / "x.dat", None, TIMES, VALUES, [0.2] * 600, separator=" ")
    (block,) = blocks_of(path, {"cuff": "3,scale=400,offset=40"})["cuff"]
    assert (block.unit, block.samples[0], round(block.rate, 6)) == ("mmHg", 120, 250)


def test_the_best_lead_is_chosen_unless_it_is_dead(tmp_path):
    path = write_rows(tmp_path / "x.csv", "AVR,V,II,I", VALUES, VALUES, VALUES, VALUES)
    assert open_recording(path, rate=250).channels == {"ecg": "II"}
    write_rows(path, "AVR,V,II,I", VALUES, VALUES, [0] * 600, VALUES)
    assert open_recording(path, rate=250).channels == {"ecg": "I"}
    assert open_recording(path, {"ecg": "avr"}, 250).channels == {"ecg": "AVR"}


def test_a_lone_signal_is_named_by_its_file_and_may_be_one_line(tmp_path):
    (tmp_path / "monday_ECG.txt").write_text(" ".join(map(str, VALUES)))
    found = blocks_of(tmp_path / "monday_ECG.txt", rate=250)
    np.testing.assert_allclose(samples(found["ecg"]), VALUES, atol=1e-6)


def test_one_column_with_decimal_commas_and_a_stated_rate(tmp_path):
    cells = [str(value).replace(".", ",") for value in VALUES]
    (block,) = blocks_of(write_rows(tmp_path / "x.csv", "Sample rate: 512 Hz\nECG", cells))["ecg"]
    assert block.rate == 512
    np.testing.assert_allclose(block.samples, VALUES, atol=1e-6)


def test_thousands_are_not_taken_for_decimals(tmp_path):
    path = write_rows(tmp_path / "x.csv", "red,ir", ['"987"', '"1,012"'] * 50, [5] * 100)
    assert list(blocks_of(path, rate=25)["red"][0].samples[:2]) == [987, 1012]


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("red", ["51.000", "51.074"], [51000, 51074]),
        ("ecg", ["987", "1.012"], [987, 1012]),
        ("ecg", ["1.650", "1.012"], [1.65, 1.012]),
    ],
)
def test_points_set_off_thousands_only_where_they_must(tmp_path, name, cells, expected):
    path = write_rows(tmp_path / "x.csv", f"ms;{name}", range(0, 400, 4), cells * 50, separator=";")
    assert list(blocks_of(path)[name][0].samples[:2]) == pytest.approx(expected)


def test_dates_are_read_below_a_row_of_dashes(tmp_path):
    stamps = [f"2026-03-14 10:00:{time:06.3f}" for time in TIMES]
    path = write_rows(tmp_path / "x.csv", "Timestamp,ecg\n,-", stamps, VALUES)
    np.testing.assert_allclose(samples(blocks_of(path)["ecg"]), VALUES, atol=1e-6)


@pytest.mark.parametrize("lost", ["", '""', "NaN", "!"])
def test_lost_samples_keep_their_place_without_a_time_column(tmp_path, lost):
    cells = [*VALUES[:100], *[lost] * 50, *VALUES[150:]]
    found = samples(blocks_of(write_rows(tmp_path / "x.csv", "ecg", cells), rate=250)["ecg"])
    assert len(found) == 600
    assert list(np.flatnonzero(np.isnan(found))) == list(range(100, 150))


def test_a_channel_may_start_late(tmp_path):
    path = write_rows(tmp_path / "x.csv", "ecg,pleth", VALUES, [""] * 500 + list(VALUES[:100]))
    assert np.isfinite(samples(blocks_of(path, rate=250)["pleth"])).sum() == 100


def test_what_was_assumed_or_left_out_is_noted(tmp_path):
    def notes(header):
        path = write_rows(tmp_path / "x.csv", header, VALUES, VALUES)
        return " ".join(open_recording(path, rate=50).notes)

    assert "taken as mmHg" in notes("cuff,other")
    assert "Name red and ir" in notes("LEDC1,ACCX")
    assert not notes("cuff (kPa),other")


@pytest.mark.parametrize("bad", ["#DIV/0!", "inf", "about 0"])
def test_a_bad_cell_does_not_make_the_first_row_a_header(tmp_path, bad):
    path = write_rows(tmp_path / "x.csv", "time,ecg", TIMES, [bad, *VALUES[1:]])
    np.testing.assert_allclose(samples(blocks_of(path)["ecg"]), [np.nan, *VALUES[1:]], atol=1e-6)


def test_line_noise_is_a_lost_sample_and_is_noted(tmp_path):
    path = write_rows(tmp_path / "x.csv", "ecg", [*VALUES[:300], "4\x0012", *VALUES[301:]])
    assert "line 302" in open_recording(path, rate=250).notes[0]
    assert np.isnan(samples(blocks_of(path, rate=250)["ecg"])[300])


@pytest.mark.parametrize(
    ("content", "channels", "rate", "message"),
    [
        (b"", {}, None, "empty"),
        (b"time,ecg\n", {}, None, "no row of numbers"),
        (b"ecg\n1\n2\n3\n", {}, None, "--rate HZ"),
        (b"ecg\n1\n2\n3\n", {}, 1, "40 to 20,000"),
        (b"ecg\n1\n2\n3\n", {}, float("nan"), "--rate must be"),
        (b"a,b\n1,2\n3,1\n", {}, 250, "1 a, 2 b.*--channel"),
        (b"1,2\n3,1\n2,7\n", {}, None, r"2 \(1 to 7\).*--channel.*--rate HZ"),
        (b"a,b\n1,2\n3,1\n", {"ecg": "0"}, 250, "no signal '0'"),
        (b"a,a\n1,2\n3,1\n", {"ecg": "a"}, 250, "several signals"),
        (b"a\n1\n2\n", {"eeg": "a"}, 250, "no channel 'eeg'"),
        (b"a\n1\n2\n", {"ecg": "a,unit=mmHg"}, 250, "no unit of ecg"),
        (b"a\n1\n2\n", {"ecg": "a,scale=x"}, 250, "must be numbers"),
        (b"a\n1\n2\n", {"ecg": "a,gain=2"}, 250, "only unit="),
        (b"time,ecg\n1,5\n2,6\n3,5\n", {}, None, "unknown unit"),
        (b"ecg\n" + b"1\n2\nlow\n" * 50, {}, 250, "'low' on line 4"),
        (b"ecg\tx\n" + b"1,234\t1\n" * 50, {}, 250, "decimal mark or"),
        (gzip.compress(CLEAN.encode())[:-40], {}, None, "truncated"),
        (bytes(range(256)) * 40, {}, 250, "not text"),
        (b"1" * 5_000_000, {}, 250, "a line is over"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_gets_its_cause(tmp_path, content, channels, rate, message):
    (tmp_path / "x.csv").write_bytes(content)
    with pytest.raises(SensorsError, match=f"x.csv: .*{message}"):
        open_recording(tmp_path / "x.csv", channels, rate)


TOKENS = [
    "ecg",
    "time",
    "t (ms)",
    "0",
    "1",
    "2.5",
    "-3",
    "1e300",
    "1,5",
    "nan",
    "inf",
    '"',
    "10:00",
]
TOKENS += ["2026-01-01T10:00:00", "1/2/26 9:00:01", ",", ",", ";", "\t", " ", "\n", "\n", "\n", "é"]


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(TOKENS), max_size=40).map("".join),
    st.integers(1, 3),
    st.sampled_from([None, 250]),
    st.sampled_from([{}, {"ecg": "1"}, {"ecg": "2", "time": "1"}]),
)
@example("\n", 1, None, {})
def test_any_text_is_read_or_refused(tmp_path_factory, text, repeats, rate, channels):
    path = tmp_path_factory.getbasetemp() / "fuzz.csv"
    path.write_text(text * repeats)
    with contextlib.suppress(SensorsError):
        for blocks in blocks_of(path, channels, rate).values():
            assert np.all(np.diff(times(blocks)) > 0)
            assert not np.isinf(samples(blocks)).any()


def test_light_that_swings_about_zero_is_a_pulse_wave(tmp_path):
    path = write_rows(tmp_path / "x.csv", "red,ir", VALUES / 2, VALUES)
    with open_recording(path, rate=100) as recording:
        assert recording.channels == {"pleth": "ir"}
        assert "SpO2 needs raw counts" in recording.notes[0]
    np.testing.assert_allclose(samples(blocks_of(path, rate=100)["pleth"]), -VALUES, atol=1e-6)


def test_green_light_is_a_pulse_wave_and_a_missing_axis_is_named(tmp_path):
    path = write_rows(tmp_path / "x.csv", "PPG_green,ax,ay", VALUES, VALUES, VALUES)
    with open_recording(path, rate=100) as recording:
        assert recording.channels["pleth"] == "PPG_green"
        assert recording.notes == ["Movement was not read: it needs az too."]


def test_a_slower_sensor_may_fill_only_some_rows(tmp_path):
    rows = np.arange(600)
    breath = [row if row % 10 == 0 and not 300 < row < 400 else "" for row in rows]
    path = write_rows(tmp_path / "x.csv", "ecg,breath", VALUES, breath)
    expected = np.where((rows > 300) & (rows < 400), np.nan, rows.clip(max=590))
    np.testing.assert_allclose(samples(blocks_of(path, rate=250)["breath"]), expected)
