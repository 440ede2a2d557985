import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from edge.entries import Admission, Entry, Event, Note, Setting, Value, Vitals
from edge.errors import UserError
from edge.log.changes import append
from edge.log.files import archived
from edge.log.history import waveforms_between
from edge.log.kinds import Waveform
from edge.log.reading import log_of
from edge.log.rows import decode
from edge.log.session import Session
from edge.log.store import DamagedLog, Log
from edge.log.waveforms import unpack
from edge.log.writer import Writer
from edge.settings import Settings
from tests.edge.log.support import NOON, frame, query, record, stored


def test_plain_sqlite_reads_it_and_only_its_owner_may(tmp_path):
    path = tmp_path / "data" / "bed.db"
    with Writer(path, "simulated") as writer:
        record(writer, 1, 20)
        assert {file.stat().st_mode & 0o077 for file in (path.parent, *path.parent.iterdir())} == {
            0
        }
    [(body,)] = query(path, "SELECT body FROM entries WHERE kind = 'vitals' AND time = 3")
    assert json.loads(body)["values"] == {"heart_rate": 70}
    assert query(path, "SELECT strict FROM pragma_table_list('entries')") == [(1,)]


def test_the_daemon_does_not_load_pandas_and_others_still_can():
    code = "import sys, edge.log.writer; assert 'pandas' not in sys.modules; import pandas"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("change", "cause"),
    [("PRAGMA user_version = 2", "newer"), ("PRAGMA application_id = 7", "another program")],
)
def test_a_file_that_is_not_ours_to_change_is_refused_untouched(tmp_path, change, cause):
    path = tmp_path / "bed.db"
    Log.open(path, write=True).close()
    query(path, change)
    before = path.read_bytes()
    with pytest.raises(UserError, match=cause):
        Writer(path, "live")
    assert path.read_bytes() == before


@pytest.mark.parametrize("intact_bytes", [0, 2048])
def test_a_corrupt_log_is_set_aside_and_recording_goes_on(tmp_path, intact_bytes):
    path = tmp_path / "bed.db"
    with Writer(path, "simulated") as writer:
        record(writer, 1, 20)
    damaged = path.read_bytes()[:intact_bytes].ljust(path.stat().st_size, b"\x55")
    path.write_bytes(damaged)
    with Writer(path, "simulated") as writer:
        assert writer.fault is None
        record(writer, 1, 5)
    assert [earlier.read_bytes() for earlier in archived(path)] == [damaged]
    assert len(stored(path, Vitals)) == 5


def test_damage_while_recording_keeps_the_person_and_their_limits(tmp_path, monkeypatch):
    path = tmp_path / "bed.db"
    with Log.open(path, write=True) as log:
        append(log, [Value(0, "age", 40), Admission(0, "P1"), Setting(0, "limit.spo2_low", 85)])

    def damaged(session, records):
        monkeypatch.undo()
        raise DamagedLog("a page is unreadable")

    with Writer(path, "simulated") as writer:
        monkeypatch.setattr(Session, "commit", damaged)
        with writer._changed:  # so that the value is still waiting when the damage is found
            record(writer, 1, 20, [Value(1, "age", 61)])
    assert len(archived(path)) == 1
    assert len(stored(path, Vitals, person="P1")) == 20
    assert [s.entry.value for s in stored(path, Setting, Value, person="P1")] == [85, 61]


def test_first_samples_fix_the_mode(tmp_path):
    path = tmp_path / "bed.db"
    with Log.open(path, write=True) as log:
        append(log, [Value(0, "age", 60)])
    Writer(path, "live").close()
    with Writer(path, "replay") as writer:
        assert writer.restored[-1].value == 60
        assert -writer.restored[-1].time < 3600
        record(writer, 1, 2)
    with pytest.raises(UserError, match="holds replayed data"):
        Writer(path, "live")


def test_one_daemon_at_a_time(tmp_path):
    with Writer(tmp_path / "bed.db", "live"), pytest.raises(UserError, match="Another monitor"):
        Writer(tmp_path / "bed.db", "live")
    Writer(tmp_path / "bed.db", "live").close()


def test_reading_commands_take_the_only_log(tmp_path):
    Log.open(tmp_path / "a.db", write=True).close()
    assert log_of(Settings(data_dir=tmp_path)).name == "a.db"
    Log.open(tmp_path / "b.db", write=True).close()
    assert log_of(Settings("b", tmp_path)).name == "b.db"
    with pytest.raises(UserError, match="--device: a, b"):
        log_of(Settings(data_dir=tmp_path))


@pytest.fixture
def format_1(tmp_path):
    """A released format's file is never made again. A later format adds its own."""
    return Path(shutil.copy(Path(__file__).with_name("format_1.sqlite"), tmp_path / "bed.db"))


def test_the_kept_log_has_this_formats_schema_and_every_kind_of_entry(format_1, tmp_path):
    Log.open(tmp_path / "new.db", write=True).close()
    for question in ("SELECT sql FROM sqlite_schema ORDER BY name", "PRAGMA user_version"):
        assert query(format_1, question) == query(tmp_path / "new.db", question)
    kinds = {type(decode(body)) for (body,) in query(format_1, "SELECT body FROM entries")}
    assert kinds == set(Entry.__subclasses__())


def test_a_log_of_format_1_is_read_and_continued(format_1):
    path = format_1
    with Writer(path, "simulated") as writer:
        assert writer.restored[0] == Admission(0, "P1")
        assert [e.value for e in writer.restored if isinstance(e, Value)] == [60]
        record(writer, 1, 1)
    assert len(stored(path, Vitals)) == 21
    assert [s.wall - NOON for s in stored(path, Event)] == [12]
    assert stored(path, Note)[0].entry.text == "slept well"
    first, _, last, _ = (unpack(s.entry, s.data) for s in stored(path, Waveform))
    assert first["ecg"][:250] == pytest.approx(frame(1).traces["ecg"].samples, abs=0.002)
    assert last["ir"].tolist() == [100_000 + n * n for n in range(100)]
    assert np.isnan(last["ecg"]).all()


def test_damage_found_at_start_keeps_the_person_and_limits_that_can_be_read(tmp_path):
    path = tmp_path / "bed.db"
    with Writer(path, "simulated") as writer:
        writer.add([Admission(0, "P1"), Setting(0, "limit.spo2_low", 85)])
        record(writer, 1, 100)
    [(leaf,)] = query(
        path,
        "SELECT pageno FROM dbstat WHERE name = 'entries' AND pagetype = 'leaf' "
        "ORDER BY path DESC LIMIT 1",
    )
    with path.open("r+b") as file:
        file.seek((leaf - 1) * 2048)
        file.write(b"\x55" * 2048)
    with Writer(path, "simulated") as writer:
        assert (writer.restored[0].person, writer.restored[-1].value) == ("P1", 85)
        record(writer, 1, 5)
    assert len(archived(path)) == 1
    assert len(stored(path, Vitals, Setting, person="P1")) == 6


@pytest.mark.parametrize("junk", [b"#", b"\xff"])
@pytest.mark.parametrize("spoilt", [b'"wall"', b'"age"'])
def test_a_spoilt_byte_inside_an_entry_is_damage_too(tmp_path, spoilt, junk):
    path = tmp_path / "bed.db"
    with Writer(path, "simulated") as writer:
        record(writer, 1, 2, [Value(1, "age", 60)])
    path.write_bytes(path.read_bytes().replace(spoilt, junk + spoilt[1:]))
    with pytest.raises(DamagedLog):
        stored(path, Value)
    with Writer(path, "simulated") as writer:
        record(writer, 1, 5)
    assert (len(archived(path)), len(stored(path, Vitals))) == (1, 5)


def test_spoilt_samples_are_damage(format_1):
    query(format_1, "UPDATE entries SET data = zeroblob(length(data)) WHERE kind = 'waveform'")
    with pytest.raises(DamagedLog), Log.open(format_1) as log:
        waveforms_between(log, "P1", NOON, NOON + 20)


def test_a_monitor_that_also_tried_a_simulation_reads_its_own_log(tmp_path):
    settings = Settings(data_dir=tmp_path)
    for mode in ("simulated", "live"):
        with Writer(settings.log_path(mode), mode) as writer:
            record(writer, 1, 1)
        assert log_of(settings) == settings.log_path(mode)
