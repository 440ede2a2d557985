import pytest
from click.testing import CliRunner

from edge.cli import main
from edge.entries import Admission, Value
from edge.glucose.summary import summarise
from edge.log.changes import append
from edge.log.history import trends
from edge.log.kinds import Glucose
from edge.log.moments import find_zone
from edge.log.reading import Selection
from edge.log.replica import Replica
from edge.log.state import current_state
from edge.log.store import Log
from tests.edge.glucose.libre import export, row, utc, wearing
from tests.edge.log.support import FakeClock, query, stored

MORNING = wearing("2026-02-27 06:00", [130, 128, 110, 150, 190])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "bed.db"


@pytest.fixture
def run(tmp_path):
    def run(rows, *options, unit="mg/dL", zone="UTC", code=0):
        (tmp_path / "libre.csv").write_text(export(rows, unit))
        arguments = ["import", "glucose", tmp_path / "libre.csv", "--timezone", zone, *options]
        arguments += ["--data-dir", tmp_path, "--device", "bed"]
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    return run


def fasting_sugar(path):
    with Log.open(path) as log:
        state = current_state(log)
    return next((e.value for e in state if e.key == "value.fasting_sugar"), None)


def test_repeats_and_overlaps_add_nothing_twice(run, path):
    assert "Added 3 readings" in run(MORNING[:3])
    assert "Added 2 readings" in run(MORNING[1:])
    assert "5 were there already" in run(MORNING)
    assert "Added 0" in run(wearing("2026-02-27 06:00", [7.2, 7.1, 6.1]), unit="mmol/L")
    assert "5 were first imported in another time zone" in run(MORNING, zone="Asia/Tokyo")
    assert [s.entry.mg_dl for s in stored(path, Glucose)] == [130, 128, 110, 150, 190]


def test_equal_readings_in_the_repeated_hour_are_each_kept_once(run, path):
    rows = wearing("2025-10-25 23:00", [100] * 16, find_zone("Europe/Berlin"))
    for part in (rows[:7], rows, rows[8:]):
        run(part, zone="Europe/Berlin")
    walls = [s.wall - utc("2025-10-25 23:00") for s in stored(path, Glucose)]
    assert walls == list(range(0, 16 * 900, 900))


@pytest.mark.parametrize(
    ("note", "options", "expected"),
    [
        ("", [], None),
        ("not fasting", [], None),
        ("Nüchtern", [], 1),
        ("", ["--fasting", "2026-02-27 06:31"], 0),
    ],
)
def test_v6_is_set_only_from_a_reading_known_to_be_fasting(run, path, note, options, expected):
    run([*MORNING, row("27-02-2026 06:02", note, 6)], *options)
    assert fasting_sugar(path) == expected


def test_an_old_fasting_reading_does_not_replace_a_newer_value(run, path):
    with Log.open(path, write=True) as log:
        append(log, [Value(0, "fasting_sugar", 0)], clock=FakeClock())
    assert "V6 is unchanged" in run(MORNING, "--fasting", "2026-02-27 06:00")
    assert fasting_sugar(path) == 0


def test_readings_go_to_the_person_named_or_admitted(run, path):
    with Log.open(path, write=True) as log:
        append(log, [Admission(0, "P1"), Admission(0, "P2")])
    run(MORNING[:2], "--person", "P1")
    assert "for P2" in run(MORNING[2:])
    assert [len(stored(path, Glucose, person=person)) for person in ("P1", "P2")] == [2, 3]


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        ([*MORNING, row("27-02-2026 09:00", "?")], [], "line 8"),
        (MORNING, ["--fasting", "2026-02-27 12:00"], "no reading within 15 minutes"),
        (MORNING, ["--fasting", "9999-12-31T23:59-14:00"], "Cannot read the time"),
        (MORNING, ["--person", "M\udcfcller"], "nothing of"),
        (MORNING, ["--person", "P9"], "nothing of 'P9'"),
        (MORNING, ["--timezone", "Mars/Olympus"], "not a time zone"),
        (MORNING, ["--timezone", ""], "not a time zone"),
        (MORNING, ["--date-order", "mdy"], "not in the order mdy"),
    ],
)
def test_bad_input_changes_nothing(run, path, rows, options, cause):
    assert cause in run(rows, *options, code=1)
    assert not path.exists()
    run(MORNING[:1])
    before = query(path, "SELECT * FROM entries")
    assert cause in run(rows, *options, code=1)
    assert query(path, "SELECT * FROM entries") == before


def test_time_in_range_weighs_automatic_readings_by_their_time(run, path):
    every_five_minutes = wearing("2026-02-27 12:00", [50, 50, 50], minutes=5)
    run(
        [
            *wearing("2026-02-27 06:00", [70, 180, 181]),
            *every_five_minutes,
            row("27-02-2026 06:05", 400, 1),
        ]
    )
    with Log.open(path, write=True) as log:
        append(log, [Value(0, "age", 60)], clock=FakeClock())
        summary = summarise(log, Selection(log.person))
        assert len(trends(log, 7 * 86400, 100).spots["glucose"]) == 7
    assert (summary.in_range, summary.high, summary.very_low) == (0.5, 0.25, 0.25)
    assert summary.mean == (70 + 180 + 181 + 50) / 4


def test_a_collectors_copy_takes_no_import(run, path):
    Replica(path, "id", "live").close()
    assert "Import on the device" in run(MORNING, code=1)


def test_the_hour_that_spring_skips_is_not_doubled_by_another_zone(run):
    rows = wearing("2025-03-30 01:30", range(100, 140, 5))
    run(rows, zone="UTC+1")
    assert "Added 0" in run(rows, zone="Europe/Berlin")


def test_a_fasting_reading_over_a_year_old_is_said_to_have_expired(run):
    output = run(wearing("2021-02-19 07:30", [130]), "--fasting", "2021-02-19 07:30")
    assert "over a year old" in output
