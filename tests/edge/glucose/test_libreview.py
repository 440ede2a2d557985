import csv
import io
from datetime import UTC

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import UserError
from edge.glucose import libreview
from edge.glucose.libreview import read_export
from edge.log.moments import find_zone
from tests.edge.glucose.libre import export, row, utc, wearing

BERLIN = find_zone("Europe/Berlin")
MIXED = [
    *wearing("2025-03-14 08:00", range(100, 130)),
    row("14-03-2025 08:07", 181, 1),
    row("14-03-2025 08:09", 175, 2),
    row("14-03-2025 08:10", 0.4, 3),
    row("14-03-2025 08:11", 60, 5),
    row("14-03-2025 08:12", "Fasting", 6),
]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("libre") / "export.csv"

    def read(content, zone=UTC, order=None):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_export(path, zone, order)

    return read


def resaved(text, change=lambda cells, number: cells, **dialect):
    out = io.StringIO()
    rows = csv.reader(text.splitlines())
    csv.writer(out, **dialect).writerows(change(cells, n) for n, cells in enumerate(rows))
    return out.getvalue()


@pytest.mark.parametrize(
    ("name", "count", "first", "mg_dl"),
    [
        ("de_mgdl_a", 1185, "2021-02-14 16:50", None),
        ("de_mgdl_b", 1327, "2021-02-10 17:48", None),
        ("en_mmol", 1454, "2019-12-05 16:25", 113.5),
        ("en_mmol_libre3_short", 55, "2025-06-29 13:00", 108.1),
        ("es_mgdl", 2211, "2020-11-27 21:29", 235),
        ("us_mgdl_2019_utf16", 1598, "2018-04-14 12:12", None),
        ("us_mgdl_pro_a", 1339, "2021-03-20 17:38", 127),
    ],
)
def test_real_exports(data, name, count, first, mg_dl):
    readings = read_export(data / "glucose" / f"{name}.csv", UTC).readings
    assert (len(readings), readings[0].time) == (count, utc(first))
    assert mg_dl in (None, readings[0].mg_dl)


def test_only_glucose_rows_are_readings(read):
    found = read(export(MIXED))
    assert len(found.readings) == 32
    assert [(r.how, r.mg_dl) for r in found.readings[:3]] == [
        ("automatic", 100),
        ("scan", 181),
        ("strip", 175),
    ]
    assert found.fasting_notes == [utc("2025-03-14 08:12")]


RESAVINGS = {
    "semicolons": lambda text: resaved(text, delimiter=";"),
    "quoted": lambda text: resaved(text, quoting=csv.QUOTE_ALL),
    "utf-16": lambda text: text.encode("utf-16"),
    "upper case": str.upper,
    "no title": lambda text: text.partition("\n")[2],
    "a title with a unit": lambda text: "My sugar,in mg/dL\n\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n,,,\n\n"),
    "twice over": lambda text: text + text.partition("\n")[2],
    "columns reversed": lambda text: resaved(text, lambda cells, _: cells[::-1]),
    "a row number": lambda text: resaved(text, lambda cells, n: [n, *cells]),
    "no serial number": lambda text: resaved(text, lambda cells, _: cells[2:]),
    "a numeric serial number": lambda text: text.replace("A1", "1"),
    "exponents": lambda text: text.replace(",0,", ",0.00E+00,").replace(",100,", ",1.00E+02,"),
    "no trailing commas": lambda text: "\n".join(line.rstrip(",") for line in text.splitlines()),
    "another language": lambda text: text.replace("Glucose mg/dL", "глюкоза мг/дл"),
}


@pytest.mark.parametrize("resave", RESAVINGS.values(), ids=RESAVINGS)
def test_a_resaved_file_reads_the_same(read, resave):
    assert read(resave(export(MIXED))).readings == read(export(MIXED)).readings


@pytest.mark.parametrize(
    "time",
    [
        "14-03-2025 17:05",
        "03-14-2025 05:05 PM",
        "3/14/25 5:05 p. m.",
        "14.03.2025 17.05",
        "14. 3. 2025 17:05:00",
        "2025/03/14 17:05",
        "2025-03-14T17:05",
        "2025-03-14T18:05+01:00",
        "14-Mar-2025 17:05",
        "2025-03-14 05:05 午後",
        "2025-03-14 오후 5:05",
        "2025年3月14日 17:05",
    ],
)
def test_spellings_of_a_time(read, time):
    assert read(export([row(time, 99)])).readings[0].time == utc("2025-03-14 17:05")


def test_millimoles_with_a_decimal_comma(read):
    rows = [row("14-03-2025 08:00", '"5,5"'), row("14-03-2025 08:15", "HI")]
    found = read(export(rows, "mmol/L"))
    assert ([reading.mg_dl for reading in found.readings], found.out_of_range) == ([99.1], 1)


def test_an_open_date_order_is_asked_for(read):
    rows = [row("03-04-2025 08:00", 99), row("03-04-2025 08:15", 98)]
    with pytest.raises(UserError, match=r"'03-04-2025 08:00' could be .* --date-order"):
        read(export(rows))
    assert read(export(rows), order="mdy").readings[0].time == utc("2025-03-04 08:00")
    assert read(export(rows, made="25-04-2025 10:00")).readings[0].time == utc("2025-04-03 08:00")


def test_a_night_of_readings_settles_the_date_order(read):
    rows = [row("03-04-2025 23:50", 99), row("03-05-2025 00:05", 98)]
    assert read(export(rows)).readings[0].time == utc("2025-03-04 23:50")


def test_a_title_that_a_spreadsheet_left_alone_settles_nothing(read):
    with pytest.raises(UserError, match="--date-order"):
        read(export([row("3/4/2025 08:00", 99)], made="25-04-2025 10:00"))


@pytest.mark.parametrize("start", ["2025-03-29 22:00", "2025-10-25 22:00"])
@pytest.mark.parametrize("minutes", [5, 15])
@pytest.mark.parametrize("arrange", [list, sorted, reversed])
def test_readings_keep_their_pace_through_a_clock_change(read, start, minutes, arrange):
    rows = wearing(start, range(100, 170), BERLIN, minutes)
    readings = read(export(arrange(rows)), BERLIN).readings
    assert [reading.mg_dl for reading in readings] == list(range(100, 170))
    assert readings[0].time == utc(start)
    assert set(np.diff([reading.time for reading in readings])) == {60 * minutes}


def test_two_meters_each_pass_the_repeated_hour_twice(read):
    rows = wearing("2025-10-25 23:00", range(100, 116), BERLIN)
    other = [line.replace("A1", "B2").replace(",0,1", ",0,2") for line in rows]
    readings = read(export(rows + other), BERLIN).readings
    assert {reading.time - 900 * (reading.mg_dl % 100) for reading in readings} == {
        utc("2025-10-25 23:00")
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "not a LibreView export"),
        ("age,sex\n60,1\n", "not a LibreView export"),
        (bytes(range(256)) * 9, "export.csv"),
        (export([]), "no glucose readings"),
        (export([row("", 99)]), "no column holds a date"),
        (export([*MIXED, row("31-02-2025 08:00", 99)]), "line 38: '31-02-2025 08:00' is not a"),
        (export([*MIXED, row("03-15-2025 08:00", 99)]), "mix day-first and month-first"),
        (export([*MIXED, row("15-03-2025 08:00", 5.5)]), "'5.5' is not a possible .* mg/dL"),
        (export([*MIXED, row("15-03-2025 08:00", "nan")]), "'nan' is not a possible"),
        (export([row("15-03-2025 08:00", "5,5")], "mmol/L"), "line 3: it has two readings"),
        (export([*MIXED, row("15-03-2025 08:00", 255)])[:-8], "ends in the middle"),
        (export([*MIXED, "," * 300]), "over 200 columns"),
    ],
    ids=range(12),
)
def test_a_bad_file_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(UserError, match=cause):
        read(content)


@pytest.mark.parametrize(("limit", "cause"), [("MAX_ROWS", "over 20 rows"), ("MAX_BYTES", "MB")])
def test_limits(read, monkeypatch, limit, cause):
    monkeypatch.setattr(libreview, limit, 20)
    with pytest.raises(UserError, match=cause):
        read(export(MIXED))


@given(st.lists(st.tuples(st.integers(0, 2000), st.text('0159 ,.:-/+"\nTZam', max_size=6))))
def test_a_damaged_file_gives_possible_readings_or_a_message(read, edits):
    text = export(MIXED)
    for at, junk in edits:
        text = text[:at] + junk + text[at + 1 :]
    try:
        readings = read(text, BERLIN).readings
    except UserError as error:
        assert "export.csv" in str(error)
    else:
        assert all(20 <= r.mg_dl <= 900 and 9e8 < r.time < 5e9 for r in readings)


def test_a_file_whose_later_days_come_first_keeps_the_repeated_hour(read):
    rows = wearing("2025-10-25 22:00", range(100, 170), BERLIN)
    assert read(export(rows[40:] + rows[:40]), BERLIN) == read(export(rows), BERLIN)


def test_dates_that_a_spreadsheet_may_have_swapped_are_refused(read):
    later = row("13-03-2025 00:05", 98)
    with pytest.raises(UserError, match=r"spreadsheet .* '2025-12-03 23:50:00'"):
        read(export([row("2025-12-03 23:50:00", 99), later]))
    assert len(read(export([row("2025-03-14 23:50:00", 99), later])).readings) == 2
