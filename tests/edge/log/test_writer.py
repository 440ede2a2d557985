import os
import resource
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest

from edge.entries import Admission, Event, Hrv, Setting, Value, Vitals
from edge.errors import UserError
from edge.log import writer as writer_module
from edge.log.changes import append
from edge.log.history import waveforms_between
from edge.log.kinds import Loss, Waveform
from edge.log.store import Log
from edge.log.writer import Writer
from tests.edge.log.support import NOON, FakeClock, frame, query, record, stored
from tests.mosquitto import wait_until

ALARM = Event(300, "asystole", "raised", "high")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "bed.db"


@contextmanager
def blocked(path):
    with closing(sqlite3.connect(path, 60, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def full_disk():
    """No file of this process can be written to."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def seconds_of_waveform(path, person=None):
    return sum(s.entry.seconds for s in stored(path, Waveform, person=person))


def test_every_sample_is_stored_at_its_time(path):
    with Writer(path, "simulated", clock=FakeClock()) as writer:
        record(writer, 1, 25)
        record(writer, 31, 40)
    with Log.open(path) as log:
        unit, samples = waveforms_between(log, log.person, NOON + 24, NOON + 31)["ecg"]
    assert unit == "mV"
    assert samples[:250] == pytest.approx(frame(25).traces["ecg"].samples, abs=0.002)
    assert np.isnan(samples[250:-250]).all()
    assert samples[-250:] == pytest.approx(frame(31).traces["ecg"].samples, abs=0.002)


def test_a_kill_loses_no_alarm_and_under_ten_seconds(path):
    code = f"""
import os, pathlib
from tests.edge.log.test_writer import *
writer = Writer(pathlib.Path({str(path)!r}), "live")
record(writer, 290, 326, [ALARM])
wait_until(lambda: writer.backlog < 10)
os.kill(os.getpid(), signal.SIGKILL)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == -signal.SIGKILL
    assert query(path, "PRAGMA integrity_check") == [("ok",)]
    assert [s.entry for s in stored(path, Event)] == [ALARM]
    assert seconds_of_waveform(path) > 37 - 10


def test_alarms_are_committed_at_once_and_vitals_wait(path, monkeypatch):
    monkeypatch.setattr(writer_module, "BATCH_S", 3600)
    with Writer(path, "live") as writer:
        record(writer, 298, 299)
        assert not stored(path, Vitals)
        record(writer, 300, 300, [ALARM])
        wait_until(lambda: stored(path, Event))
        assert seconds_of_waveform(path) == 3


def test_a_stalled_pipeline_leaves_nothing_uncommitted(path, monkeypatch):
    monkeypatch.setattr(writer_module, "BATCH_S", 2)
    with Writer(path, "live") as writer:
        record(writer, 1, 1)
        assert wait_until(lambda: seconds_of_waveform(path)) == 1


def test_a_blocked_database_loses_nothing(path):
    with Writer(path, "live") as writer:
        with blocked(path):
            record(writer, 1, 600, [ALARM])
            wait_until(lambda: writer._failing_since)
            assert writer.backlog > 600
        assert writer.fault is None
    assert (seconds_of_waveform(path), len(stored(path, Vitals))) == (600, 600)


def test_on_overflow_routine_waveforms_go_first_and_the_loss_is_logged(path, monkeypatch):
    monkeypatch.setattr(writer_module, "BACKLOG_BYTES", 370_000)
    with Writer(path, "live") as writer, writer._changed:  # its thread is stuck, as on a hung disk
        record(writer, 1, 700, [ALARM])
    kept = {s.entry.time - i for s in stored(path, Waveform) for i in range(s.entry.seconds)}
    [loss] = stored(path, Loss)
    assert len(stored(path, Vitals)) == 700
    assert kept >= {*range(240, 331), *range(650, 701)}
    assert 1 not in kept
    assert (loss.entry.what, loss.entry.time - loss.entry.seconds) == ("waveform", 0)


def test_a_simulation_waits_for_the_disk_instead(path, monkeypatch):
    monkeypatch.setattr(writer_module, "BACKLOG_BYTES", 60_000)
    monkeypatch.setattr(writer_module, "SIMULATION_BACKLOG_BYTES", 20_000)
    with Writer(path, "simulated") as writer:
        record(writer, 1, 2000)
    assert (seconds_of_waveform(path), stored(path, Loss)) == (2000, [])


@pytest.mark.parametrize("from_the_start", [False, True])
def test_a_full_disk_is_a_fault_and_recording_resumes(path, from_the_start):
    with Log.open(path, write=True) as log:
        append(log, [Admission(0, "P1"), Setting(0, "limit.spo2_low", 85)])
    writer = None if from_the_start else Writer(path, "live")
    with full_disk():
        writer = writer or Writer(path, "live")
        record(writer, 290, 310, [ALARM])
        wait_until(lambda: writer.fault)
    assert writer.restored[0].person == "P1"
    assert writer.restored[1].value == 85
    wait_until(lambda: writer.fault is None)
    assert writer.poll() == []
    writer.close()
    assert seconds_of_waveform(path, "P1") == 21


@contextmanager
def read_only(folder):
    """Root may write anything, so for the while it is somebody else."""
    modes = {path: path.stat().st_mode for path in (folder, *folder.iterdir())}
    user = os.geteuid()
    for path in modes:
        path.chmod(0o555)
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)
        for path, mode in modes.items():
            path.chmod(mode)


def test_a_read_only_disk_is_a_fault_but_the_limits_apply_and_nothing_is_lost():
    with tempfile.TemporaryDirectory() as folder:  # pytest's are closed to other users
        path = Path(folder, "bed.db")
        with Writer(path, "live") as writer:
            writer.add([Admission(0, "P1"), Setting(0, "limit.spo2_low", 85)])
        with read_only(path.parent):
            writer = Writer(path, "live")
            record(writer, 290, 310, [ALARM])
            assert "bed.db" in wait_until(lambda: writer.fault)
            assert writer.restored[-1].value == 85
        wait_until(lambda: writer.fault is None)
        writer.close()
        assert len(stored(path, Vitals, Event, person="P1")) == 22


def test_a_folder_that_cannot_be_made_stops_nothing(tmp_path):
    (tmp_path / "data").touch()
    with Writer(tmp_path / "data" / "bed.db", "live") as writer:
        record(writer, 1, 12)
        assert "data" in writer.fault
        (tmp_path / "data").unlink()
    assert seconds_of_waveform(tmp_path / "data" / "bed.db") == 12


def test_closing_says_what_was_never_stored(tmp_path):
    (tmp_path / "data").touch()
    writer = Writer(tmp_path / "data" / "bed.db", "live")
    writer.add([ALARM])
    with pytest.raises(UserError, match="1 entries could not be stored"):
        writer.close()


def test_an_unreadable_entry_is_a_loss_and_numpy_numbers_are_fine(path):
    with Writer(path, "simulated") as writer:
        writer.add([Hrv(1, {"sdnn": float("nan")}), Value(1, "spo2", np.float32(97))])
    assert [s.entry for s in stored(path, Hrv, Value, Loss)] == [
        Value(1, "spo2", 97),
        Loss(1, "hrv", 0, 1),
    ]


def test_settings_from_the_file_are_logged_when_they_change(path):
    for site in ("skin", "skin", "oral"):
        Writer(path, "simulated", device_settings={"device.site": site}).close()
    assert [s.entry.value for s in stored(path, Setting, person="")] == ["skin", "oral"]
