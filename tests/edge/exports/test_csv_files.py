import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.entries import Admission, Value, Vitals
from edge.exports.csv_files import as_text
from edge.log.kinds import TEMPERATURE_SITE
from edge.log.replica import Replica
from edge.log.store import Log
from edge.log.transfer import page
from edge.log.writer import Writer
from tests.edge.exports.stays import STAY_S, rows_of
from tests.edge.log.support import FakeClock, record, stored


def test_each_second_is_a_row_with_its_values_or_their_reasons(stay, export):
    rows = rows_of(export(stay, "csv") / "vitals.csv")
    assert len(rows) == STAY_S
    assert {(row["person"], row["simulated"]) for row in rows} == {("P1", "True")}
    assert rows[59]["time"] == "2026-03-01T12:01:00Z"
    assert float(rows[59]["heart_rate"]) == stored(stay, Vitals)[59].entry.values["heart_rate"]
    assert (rows[85]["heart_rate"], rows[85]["heart_rate_reason"]) == ("", "leads_off")


def test_the_dictionary_explains_every_column_of_every_file(stay, export):
    folder = export(stay, "csv")
    explained = {
        (r["file"], r["column"]) for r in rows_of(folder / "dictionary.csv") if r["meaning"]
    }
    columns = {
        (path.name, column)
        for path in folder.iterdir()
        if path.stem != "dictionary"
        for column in path.read_text("utf-8-sig").splitlines()[0].split(",")
    }
    assert explained == columns
    assert {path.stat().st_mode & 0o077 for path in (folder, *folder.iterdir())} == {0}
    assert [row["mg_dl"] for row in rows_of(folder / "glucose.csv")] == ["104.0"]
    assert "leads_off" in {row["alarm"] for row in rows_of(folder / "events.csv")}
    assert 0 < float(rows_of(folder / "predictions.csv")[-1]["probability"]) < 1


def test_a_note_stays_text(stay, export):
    [note] = rows_of(export(stay, "csv", out="night.csv").with_name("night.notes.csv"))
    assert note["text"] == "'=HYPERLINK(\"x\");' +1 für Anna"


@given(st.text('=+-@;\t\r\n" a1'))
def test_no_part_of_a_cell_can_start_a_formula(text):
    for part in re.split(r"[;\t\r\n]", as_text(text)):
        assert not part.lstrip(' "').startswith(tuple("=+-@"))
    assert as_text(text).replace("'", "") == text


def test_a_time_range_is_in_the_zone_given(stay, export):
    span = ["--from", "2026-03-01 13:01", "--to", "2026-03-01 13:02", "--timezone", "Europe/Berlin"]
    rows = rows_of(export(stay, "csv", *span, out="v.csv"))
    assert [rows[0]["time"], rows[-1]["time"]] == ["2026-03-01T12:01:00Z", "2026-03-01T12:02:00Z"]


def test_an_export_holds_one_person_whom_a_collector_finds(tmp_path, export):
    for device, people in {"a": ("P1", "P2"), "b": ("P3", "P4")}.items():
        with Writer(tmp_path / f"{device}.db", "simulated") as writer:
            writer.add([Admission(0, people[0]), Value(0, "age", 50)])
            record(writer, 1, 30, [Admission(10, people[1])])
    latest = export(tmp_path / "a.db", "csv")
    assert [row["person"] for row in rows_of(latest / "vitals.csv")] == ["P2"] * 20
    assert rows_of(latest / "values.csv") == []
    named = export(tmp_path, "csv", "--person", "P3")
    assert [row["person"] for row in rows_of(named / "vitals.csv")] == ["P3"] * 10
    assert "--device: a, b" in export(tmp_path, "csv", refused=True)
    assert "anything of 'P9'" in export(tmp_path, "csv", "--person", "P9", refused=True)


def test_live_data_is_not_marked_but_a_clock_that_never_synced_is(tmp_path, export):
    site = {TEMPERATURE_SITE: "oral"}
    with Writer(tmp_path / "bed.db", "live", None, FakeClock(synced=False), site) as writer:
        writer.add([Vitals(101, {"temperature": 37.0})])
    [row] = rows_of(export(tmp_path, "csv") / "vitals.csv")
    assert (row["simulated"], row["clock_synced"]) == ("False", "False")
    assert row["temperature_site"] == "oral"


@pytest.mark.parametrize("kind", ["csv", "edf", "fhir", "training"])
def test_a_collector_exports_what_its_device_does(stay, tmp_path, export, kind):
    copy = tmp_path / "collector" / "bed.db"
    with Log.open(stay) as log, Replica(copy, log.id, log.mode) as replica:
        replica.add(page(log, 0, max_bytes=10**9).rows)
    own, collected = (
        export(path, kind, "--include-simulated", out=f"{number}.csv")
        for number, path in enumerate((stay, copy))
    )
    assert own.read_bytes() == collected.read_bytes()


@pytest.mark.parametrize("kind", ["csv", "edf", "fhir"])
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--from", "2027-01-01"], "for that person and time"),
        (["--from", "1/2/2026"], "Write it as"),
        (["--from", "2026-03-02", "--to", "2026-03-01"], "--to must come after"),
        (["--person", "P9"], "nothing of 'P9'"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(stay, tmp_path, export, kind, options, cause):
    assert cause in export(stay, kind, *options, refused=True)
    assert list(tmp_path.iterdir()) == []


def test_a_log_is_never_overwritten(stay, export):
    assert "name of a log" in export(stay, "fhir", out=stay, refused=True)
