import subprocess

import pytest

from edge.entries import Admission, Event, Note, Setting, Value, Vitals
from edge.errors import UserError
from edge.log import writer as writer_module
from edge.log.changes import append, erase
from edge.log.files import archived, set_aside
from edge.log.kinds import Waveform
from edge.log.reading import select
from edge.log.state import current_state
from edge.log.store import Log
from edge.log.writer import Writer
from tests.edge.log.support import bytes_in, query, record, stored
from tests.mosquitto import wait_until


@pytest.fixture
def path(tmp_path):
    return tmp_path / "bed.db"


def command(path, *entries, person=None):
    with Log.open(path, write=True) as log:
        append(log, entries, person)


def keys(entries):
    return [entry.key or entry.person for entry in entries]


def test_only_the_devices_settings_pass_to_the_next_person(path):
    command(path, Value(0, "age", 50), Setting(0, "device.led_order", "usual"))
    command(path, Admission(0, "P1"), Value(0, "sex", 1), Setting(0, "limit.spo2_low", 85))
    with Writer(path, "live") as writer:
        assert keys(writer.restored) == ["P1", "device.led_order", "value.sex", "limit.spo2_low"]
    command(path, Admission(0, None))
    with Writer(path, "live") as writer:
        assert keys(writer.restored) == [None, "device.led_order"]


def test_each_stretch_with_nobody_admitted_stands_apart(path):
    with Writer(path, "simulated") as writer:
        record(writer, 1, 30, [Admission(4, "P1"), Admission(15, None), Admission(30, None)])
    with Log.open(path) as log:
        people = log.people()
        assert select(log).person == people[2]  # the last has no data
    seconds = [sum(s.entry.seconds for s in stored(path, Waveform, person=p)) for p in people]
    assert seconds == [4, 11, 15, 0]
    assert people[1] == "P1"


def test_a_running_daemon_hears_of_commands_and_switches_when_it_does(path):
    with Writer(path, "simulated") as writer:
        record(writer, 1, 9)
        wait_until(lambda: stored(path, Vitals))
        record(writer, 10, 12)
        command(path, Admission(0, "P2"))
        assert keys(wait_until(writer.poll)) == ["P2"]
        command(path, Value(0, "diagnosis", 1), person="_first")
        command(path, Value(0, "age", 61))
        [value] = wait_until(writer.poll)
        assert (value.name, 0 <= value.time <= 12) == ("age", True)
        record(writer, 13, 14)
    assert [len(stored(path, Vitals, person=p)) for p in ("_first", "P2")] == [12, 2]


def test_a_leaving_persons_last_entries_are_theirs(tmp_path):
    path, last = tmp_path / "other.db", Event(5, "fall", "ended", "high")
    with Writer(path, "simulated") as writer:
        assert writer.poll(lambda: [last]) == []
        with Log.open(path, write=True) as log:
            append(log, [Admission(0, "P2"), Admission(0, "P3")])
        wait_until(lambda: writer.poll(lambda: [last]))
    assert query(path, "SELECT person FROM entries WHERE kind = 'event'") == [("_first",)]


def test_a_returning_person_gets_their_values_back_but_no_old_alarm(path):
    with Writer(path, "simulated") as writer:
        writer.add([Admission(1, "P1"), Value(1, "age", 60), Event(1, "fall", "raised", "high")])
        writer.add([Admission(2, "P2")])
        wait_until(lambda: stored(path, Admission, person="P2"))
        writer.add([Admission(3, "P1")])
        assert wait_until(writer.poll) == [Value(1, "age", 60)]
    with Log.open(path) as log:
        assert keys(current_state(log)) == ["value.age"]


def test_an_unknown_person_is_refused_and_nothing_is_added(path):
    command(path, Admission(0, "P1"))
    before = query(path, "SELECT * FROM entries")
    with pytest.raises(UserError, match=r"'P9'.*P1"):
        command(path, Value(0, "diagnosis", 1), person="P9")
    assert query(path, "SELECT * FROM entries") == before


def test_erasing_leaves_no_byte_even_while_the_daemon_records(path, monkeypatch):
    monkeypatch.setattr(writer_module, "BATCH_S", 10)
    notes = [Note(second, "secret words") for second in range(110, 900, 7)]
    with Writer(path, "simulated") as writer:
        record(writer, 1, 900, [Admission(100, "Withdrawn7"), *notes])
        wait_until(lambda: len(stored(path, Note)) == len(notes))
        wave = stored(path, Waveform)[5].data[100:140]
        last = query(path, "SELECT max(seq) FROM entries")[0][0]
        with Log.open(path, write=True) as log:
            assert erase(log, "Withdrawn7") > 900
        record(writer, 901, 903, [Note(902, "secret words")])  # before the daemon has heard
        assert keys(wait_until(writer.poll)) == [None]
        record(writer, 904, 905)
        wait_until(lambda: writer.backlog <= 3)
        copy = subprocess.run(["cat", *path.parent.glob("bed.db*")], capture_output=True).stdout
    for left in (copy, bytes_in(path.parent)):
        assert not any(trace in left for trace in (b"Withdrawn7", b"secret words", wave))
    assert len(stored(path, Vitals, person="_first")) == 100
    assert stored(path, Vitals)[0].seq > last


def test_after_a_discharge_the_default_is_who_left_last(path):
    stays = [[Admission(0, name), Value(0, "age", 60)] for name in ("P1", "P2", "P1")]
    empty_bed = [Vitals(1, {"temperature": 21.0}, {"heart_rate": "leads_off"})]
    with Writer(path, "simulated") as writer:
        writer.add([*stays[0], *stays[1], *stays[2], Admission(0, None), *empty_bed])
    with Log.open(path) as log:
        assert select(log).person == "P1"


def test_someone_who_is_only_in_an_earlier_log_is_erased(path):
    command(path, Admission(0, "Withdrawn7"), Value(0, "age", 60))
    set_aside(path, "damaged")
    with Log.open(path, write=True) as log:
        before = bytes_in(path.parent / "archive")
        with pytest.raises(UserError, match="nothing of 'P9'"):
            erase(log, "P9")
        assert archived(path)[0].read_bytes() in before
        assert erase(log, "Withdrawn7") == 2
    assert b"Withdrawn7" not in bytes_in(path.parent)


def test_erasing_names_an_unreadable_log_that_may_hold_the_person(path):
    command(path, Admission(0, "Withdrawn7"))
    earlier = set_aside(path, "damaged")
    earlier.write_bytes(b"\x55" * 100 + earlier.read_bytes()[100:])
    with Log.open(path, write=True) as log, pytest.raises(UserError, match="too damaged"):
        erase(log, "Withdrawn7")


def test_an_admission_made_while_the_log_was_unreadable_stands(path):
    folder, away = path.parent / "data", path.parent / "away"
    command(away / "bed.db", Admission(0, "P1"), Setting(0, "device.led_order", "usual"))
    folder.symlink_to(path.parent / "mounted")
    with Writer(folder / "bed.db", "live") as writer:
        writer.add([Admission(1, "P2")])
        away.rename(path.parent / "mounted")
        assert keys(wait_until(writer.poll)) == ["device.led_order"]
        record(writer, 2, 4)
    assert len(stored(folder / "bed.db", Vitals, person="P2")) == 3
