"""Errands from a collector's outbox to a device, through a real Mosquitto."""

import base64
import hashlib
import random
import shutil

import pytest

from edge.entries import Admission, Value
from edge.errors import UserError
from edge.log.changes import erase
from edge.log.deleting import digest
from edge.log.state import current_state
from edge.log.store import Log
from edge.mqtt.errands.messages import PART_BYTES
from edge.mqtt.errands.outbox import Outbox
from edge.settings import Settings
from edge.ward import changes
from scripts.fault_run.compare import query
from tests.edge.mqtt.parts import (
    Listener,
    bytes_in,
    collecting,
    device,
    notes,
    wait_for_copy,
    write,
)
from tests.mosquitto import wait_until

ERRAND = "cardioedge/bed/command/errand"
MODEL = random.Random(1).randbytes(3 * PART_BYTES + 7)


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "home" / "bed.db"
    write(path, [Admission(0, "stays"), *notes("kept", 5), Admission(0, "leaves")])
    write(path, notes("secret", 50))
    return path


@pytest.fixture
def ward(mosquitto, path, tmp_path):
    """A collector's folder with a whole copy, after which both sides have stopped."""
    with device(mosquitto.url, path), collecting(mosquitto.url, tmp_path / "ward"):
        wait_for_copy(path, tmp_path / "ward")
    return tmp_path / "ward"


def deliver(mosquitto, path, ward, **options):
    with device(mosquitto.url, path, **options), collecting(mosquitto.url, ward):
        wait_until(lambda: not Outbox(ward).waiting())
        wait_for_copy(path, ward)


def ask(collector, name, errand, **options):
    collector.send(ERRAND, {"id": name, "client": "me", "errand": errand}, **options)
    return collector.first("reply/errand/me", id=name)


def part(offset, data, whole=MODEL):
    fields = {"errand": "model", "sha256": hashlib.sha256(whole).hexdigest(), "size": len(whole)}
    return fields | {"offset": offset, "data": base64.b64encode(data).decode()}


def test_an_erasure_at_the_collector_reaches_a_device_that_was_offline(
    mosquitto, path, ward, monkeypatch
):
    changes.erase(Settings(data_dir=ward), "leaves")
    assert b"secret" not in bytes_in(ward)
    assert b"leaves" not in bytes_in(ward)
    write(path, notes("secret, and not yet collected", 50))
    inserted, insert = [], Log.insert

    def spy(log, records):
        inserted.extend(records := list(records))
        insert(log, records)

    monkeypatch.setattr(Log, "insert", spy)
    deliver(mosquitto, path, ward)
    assert inserted
    assert "leaves" not in {record.person for record in inserted}  # not even for a moment
    for folder in (path.parent, ward):
        assert b"secret" not in bytes_in(folder)
        assert b"leaves" not in bytes_in(folder)
        assert b"kept" in bytes_in(folder)


def test_an_erasure_that_the_device_cannot_do_lets_nothing_back(mosquitto, path, ward, monkeypatch):
    def fail(*_):
        raise UserError("The disk is read-only.")

    changes.erase(Settings(data_dir=ward), "leaves")
    write(path, notes("secret, and not yet collected", 50))
    monkeypatch.setattr("edge.mqtt.errands.runner.erase_everywhere", fail)
    [errand] = Outbox(ward).waiting()["bed"]
    with device(mosquitto.url, path), collecting(mosquitto.url, ward):
        wait_until(lambda: Outbox(ward).refusal(errand))
        write(path, notes("secret still", 5))
        wait_until(
            lambda: (
                write(path, [Admission(0, "next"), *notes("welcome", 1)])
                or b"welcome" in bytes_in(ward)
            )
        )
    assert b"secret" not in bytes_in(ward)


def test_a_backup_does_not_bring_back_somebody_erased(mosquitto, path, ward, tmp_path):
    restored = tmp_path / "restored" / "bed.db"
    restored.parent.mkdir()
    shutil.copy(path, restored)
    changes.erase(Settings(data_dir=ward), "leaves")
    deliver(mosquitto, path, ward)
    write(restored, [Admission(0, "next"), *notes("welcome", 5)])
    with device(mosquitto.url, restored), collecting(mosquitto.url, ward):
        wait_until(lambda: b"secret" not in bytes_in(restored.parent))
        wait_for_copy(restored, ward)
        write(restored, [Admission(0, "leaves"), *notes("enrolled again", 1)])
        wait_for_copy(restored, ward)
    assert b"secret" not in bytes_in(ward)
    assert b"welcome" in bytes_in(ward)
    assert b"enrolled again" in bytes_in(ward)


def test_a_person_who_never_reached_the_copy_is_erased_by_device(mosquitto, path, ward):
    write(path, [Admission(0, "brief"), *notes("unseen", 5)])
    changes.erase(Settings(data_dir=ward, device="bed"), "brief")
    deliver(mosquitto, path, ward)
    assert b"unseen" not in bytes_in(path.parent) + bytes_in(ward)
    assert b"secret" in bytes_in(ward)


def test_a_repeated_erasure_spares_a_later_stay_and_a_retained_one_is_refused(mosquitto, path):
    errand = {"errand": "erase", "id": "once", "person": digest("once", "leaves")}
    with device(mosquitto.url, path), Listener(mosquitto.url) as collector:
        assert "retained" in ask(collector, "a", errand, retain=True)["error"]
        assert b"secret" in bytes_in(path.parent)
        assert ask(collector, "b", errand)["ok"]
        write(path, [Admission(0, "leaves"), *notes("second stay", 1)])
        assert ask(collector, "c", errand)["ok"]
    assert b"secret" not in bytes_in(path.parent)
    assert query(path, "SELECT count(*) FROM entries WHERE kind = 'note'") == [(6,)]


def test_the_latest_diagnosis_is_stored_under_a_discharged_person(mosquitto, path, ward):
    for value in (0, 1):
        changes.diagnose(Settings(data_dir=ward), "stays", [Value(0, "diagnosis", value)])
    deliver(mosquitto, path, ward)
    with Log.open(ward / "bed.db") as log:
        values = {
            person: [e.value for e in current_state(log, person) if isinstance(e, Value)]
            for person in log.people()
        }
    assert values == {"stays": [1], "leaves": []}


def test_a_diagnosis_of_someone_erased_on_the_device_is_dropped(mosquitto, path, ward):
    changes.diagnose(Settings(data_dir=ward), "leaves", [Value(0, "diagnosis", 1)])
    with Log.open(path, write=True) as log:
        erase(log, "leaves")
    deliver(mosquitto, path, ward)
    assert b"diagnosis" not in bytes_in(path.parent) + bytes_in(ward)


def test_a_model_arrives_whole_and_the_newest_wins(mosquitto, path, ward, tmp_path):
    for content in (b"older", MODEL):
        (tmp_path / "model.onnx").write_bytes(content)
        Outbox(ward).add_model(["bed"], tmp_path / "model.onnx")
    deliver(mosquitto, path, ward, model=path.with_suffix(".onnx"))
    [received] = path.parent.glob("*onnx*")
    assert received.read_bytes() == MODEL
    assert not list((ward / "outbox").iterdir())


def test_a_model_resumes_after_a_restart_and_a_damaged_one_is_not_used(mosquitto, path):
    model = path.with_suffix(".onnx")
    with Listener(mosquitto.url) as collector:
        with device(mosquitto.url, path, model=model):
            assert ask(collector, "a", part(0, b"abc", b"abcdef"))["resume_at"] == 3
        with device(mosquitto.url, path, model=model):
            assert ask(collector, "b", part(0, b"abc", b"abcdef"))["resume_at"] == 3
            assert "past" in ask(collector, "c", part(3, b"defg", b"abcdef"))["error"]
            assert "damaged" in ask(collector, "d", part(3, b"xyz", b"abcdef"))["error"]
    assert not list(path.parent.glob("*onnx*"))


def test_a_refused_model_shows_and_holds_up_nothing(mosquitto, path, ward, tmp_path):
    (tmp_path / "model.onnx").write_bytes(MODEL)
    outbox = Outbox(ward)
    outbox.add_model(["bed"], tmp_path / "model.onnx")
    [errand] = outbox.waiting()["bed"]
    with device(mosquitto.url, path), collecting(mosquitto.url, ward):
        assert "settings name a model" in wait_until(lambda: outbox.refusal(errand))
        outbox.add_erasure("bed", "leaves")
        wait_until(lambda: outbox.waiting() == {"bed": [errand]})
        wait_for_copy(path, ward)
    assert b"secret" not in bytes_in(ward)
