"""A researcher's commands at the collector, with real daemons, Mosquitto and TLS."""

import csv
import hashlib
import shutil
import sqlite3
from contextlib import closing

import onnx
import pytest
from click.testing import CliRunner

from edge.cli import main
from edge.entries import Admission, Event, Vitals
from edge.log.clock import Clock
from edge.log.replica import Replica
from edge.log.store import Log
from edge.log.transfer import page
from edge.mqtt.errands.outbox import Outbox
from models.runtime import BUNDLED
from scripts.fault_run.compare import held_through, last_seq
from scripts.fault_run.rig import Rig
from tests.conftest import require_program
from tests.edge.mqtt.parts import bytes_in, collecting, device, notes, write
from tests.mosquitto import wait_until


def run(folder, line, *more, fails=False):
    result = CliRunner().invoke(main, [*line.split(), *map(str, more), "--data-dir", str(folder)])
    assert bool(result.exit_code) == fails, result.output
    return result.output


def rows(output):
    return [line.split() for line in output.splitlines()[2:]]


def copy(source, to):
    with Log.open(source) as log, Replica(to, log.id, "live") as replica:
        replica.add(page(log, 0).rows)


@pytest.fixture
def ward(tmp_path):
    """Two homes' copies. The pseudonym `twice` is in both."""
    fall = [Event(0, "fall", state, "high") for state in ("raised", "ended")]
    lead = [Event(0, "leads_off", "raised", "low")]
    for home, person, events in (("a", "P1", fall), ("b", "P2", lead)):
        entries = [Admission(0, "twice"), Admission(0, person), Vitals(0, {"spo2": 97}), *events]
        write(tmp_path / f"{home}.db", [*entries, *notes(f"secret of {person}", 1)])
        copy(tmp_path / f"{home}.db", tmp_path / "ward" / f"{home}.db")
    return tmp_path / "ward"


def test_alarms_are_listed_with_a_time_that_other_commands_take(ward):
    [(home, _, person, start, _, kind, *_)] = rows(run(ward, "ward alarms"))
    assert (home, person, kind) == ("a", "P1", "fall")
    assert "fall" in run(ward, "ward alarms --from", start)
    assert "none" in run(ward, "ward alarms --person P2")
    assert rows(run(ward, "ward alarms --kind leads_off"))[0][:3] == ["b", "live", "P2"]


@pytest.mark.parametrize("synced", [True, False])
def test_times_from_a_clock_that_was_never_set_are_marked(tmp_path, monkeypatch, synced):
    monkeypatch.setattr(Clock, "synced", lambda _: synced)
    entries = [Admission(0, "P1"), Vitals(0, {"spo2": 97}), Event(0, "fall", "raised", "high")]
    write(tmp_path / "a.db", entries)
    copy(tmp_path / "a.db", tmp_path / "ward" / "a.db")
    for table in ("alarms", "people"):
        assert ("unsynced" in run(tmp_path / "ward", f"ward {table}")) != synced


def test_what_a_device_left_with_is_shown_as_still_to_come(mosquitto, ward, tmp_path):
    write(tmp_path / "a.db", notes("not collected", 6))
    with device(mosquitto.url, tmp_path / "a.db"):
        pass
    behind = last_seq(tmp_path / "a.db") - last_seq(ward / "a.db")
    with collecting(mosquitto.url, ward):
        wait_until(lambda: rows(run(ward, "ward status"))[0][4] == str(behind))


def test_erasing_finds_the_person_and_shows_as_waiting(ward):
    assert "a erases its own" in run(ward, "patient erase P1 --yes")
    assert b"P1" not in b"".join(path.read_bytes() for path in ward.glob("a.db*"))
    assert [row[-1] == "erase" for row in rows(run(ward, "ward status"))] == [True, False]
    assert "twice" not in run(ward, "ward status")  # who was there before has not come back
    assert [row[2] for row in rows(run(ward, "ward people"))] == ["twice", "twice", "P2"]


def test_a_person_who_is_only_in_an_archive_is_erased(ward, tmp_path):
    write(tmp_path / "new card" / "a.db", [Admission(0, "P3")])
    copy(tmp_path / "new card" / "a.db", ward / "a.db")
    assert b"secret of P1" in bytes_in(ward)
    run(ward, "patient erase P1 --yes")
    assert b"secret of P1" not in bytes_in(ward)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("patient erase P9 --yes", "No copy holds 'P9'"),
        ("patient erase twice --yes", "twice is on a, b"),
        ("patient set --person P1 --age 60", "only --diagnosis"),
        ("patient admit P3", "on the device"),
        ("patient admit P3 --device not-yet-seen", "on the device"),
        ("ward alarms --person P9", "No copy holds 'P9'"),
        (f"ward rollout {__file__}", "not a usable ONNX model"),
        (f"ward rollout {BUNDLED} --only c*", "No device matches"),
    ],
)
def test_what_is_refused_changes_nothing(ward, line, cause):
    assert cause in run(ward, line, fails=True)
    assert not Outbox(ward).waiting()
    assert sorted(path.name for path in ward.glob("*.db")) == ["a.db", "b.db"]
    assert b"secret of P1" in bytes_in(ward)


def test_a_copy_from_a_newer_version_is_not_passed_over(ward):
    with closing(sqlite3.connect(ward / "b.db")) as db:
        db.execute("PRAGMA user_version = 99")
    assert "newer cardioedge" in run(ward, "patient erase twice --yes", fails=True)


def test_a_diagnosis_a_model_and_an_erasure_reach_a_running_daemon(tmp_path):
    require_program("mosquitto")
    model = onnx.load(shutil.copy(BUNDLED, tmp_path / "new.onnx"))
    model.doc_string = "retrained"
    onnx.save(model, tmp_path / "new.onnx")
    sha256 = hashlib.sha256((tmp_path / "new.onnx").read_bytes()).hexdigest()
    with Rig(tmp_path, ["home"]) as rig:
        run(rig.homes, "patient admit Subject7 --device home")
        run(rig.homes, "patient set --age 60 --sex male --chest-pain typical --device home")
        rig.collector()
        daemon = rig.daemon("home", "--simulate", "--speed", 10)
        wait_until(lambda: held_through(rig.copy("home")) > 20, 300)

        run(rig.ward, "patient set --person Subject7 --diagnosis yes")
        run(rig.ward, "ward rollout", tmp_path / "new.onnx")
        wait_until(lambda: sha256[:12] in run(rig.ward, "ward status"), 300)
        run(rig.ward, "export --format training --include-simulated --out", tmp_path / "t.csv")
        [row] = csv.DictReader((tmp_path / "t.csv").read_text().splitlines())
        assert (row["person"], row["Res"]) == ("Subject7", "1")

        run(rig.ward, "patient erase Subject7 --yes")
        wait_until(lambda: not Outbox(rig.ward).waiting(), 300)
        daemon.stop()
        rig.wait_for_collector(["home"])
        wait_until(lambda: b"Subject7" not in bytes_in(rig.homes) + bytes_in(rig.ward))
