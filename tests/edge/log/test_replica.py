import random
import shutil

import msgspec
import pytest

from edge.entries import Admission, Event, Note, Value, Vitals
from edge.errors import UserError
from edge.log.changes import append, erase
from edge.log.deleting import reclaim
from edge.log.files import archived, set_aside
from edge.log.kinds import Loss, Tombstone, Waveform
from edge.log.replica import Replica
from edge.log.settings import StorageSettings
from edge.log.store import Log
from edge.log.transfer import Row, collected, mark_collected, page
from edge.log.writer import Writer
from tests.edge.log.support import bytes_in, query, record, stored
from tests.mosquitto import wait_until

ALL = "SELECT * FROM entries"
STORY = [
    Event(500, "fall", "raised", "high"),
    Admission(1000, "Withdrawn7"),
    Note(1100, "secret words"),
    Admission(1500, "P2"),
]


@pytest.fixture
def log(tmp_path):
    with Writer(tmp_path / "device" / "bed.db", "simulated") as writer:
        record(writer, 1, 2500, STORY)
    with Log.open(tmp_path / "device" / "bed.db", write=True) as log:
        yield log


@pytest.fixture
def copy(tmp_path):
    return tmp_path / "collector" / "bed.db"


def pages(log, after=0, until=None):
    while (sent := page(log, after, until, max_bytes=20_000)).through > after:
        yield msgspec.json.decode(msgspec.json.encode(sent.rows), type=list[Row])
        after = sent.through


def catch_up(log, copy):
    with Replica(copy, log.id, log.mode) as replica:
        for first, last in replica.missing(log.last_seq, limit=1000):
            for rows in pages(log, first - 1, last):
                replica.add(rows)
        assert (replica.complete, replica.missing(log.last_seq)) == (log.last_seq, [])


def test_any_order_and_repeats_give_the_same_table(log, copy):
    sent = list(pages(log))
    with Replica(copy, log.id, log.mode) as replica:
        replica.add(sent[1])
        gaps = [(1, sent[0][-1].seq), (sent[2][0].seq, log.last_seq)]
        assert (replica.missing(log.last_seq), replica.complete) == (gaps, 0)
        repeats = sent * 2
        random.Random(1).shuffle(repeats)
        assert sum(map(replica.add, repeats)) == log.last_seq - len(sent[1])
    assert query(copy, ALL) == query(log.path, ALL)


def test_an_erasure_reaches_the_copy_its_archive_and_late_rows(log, copy):
    before = list(pages(log))
    catch_up(log, copy)
    Replica(copy, "another", "simulated").close()
    catch_up(log, copy)
    while reclaim(log, "boot", 0):  # so the copy holds rows that the erasure's ranges leave out
        pass
    erase(log, "Withdrawn7")
    catch_up(log, copy)
    with Replica(copy, log.id, log.mode) as replica:
        assert sum(map(replica.add, before)) == 0
    assert len(archived(copy)) == 2
    assert not any(trace in bytes_in(copy.parent) for trace in (b"Withdrawn7", b"secret words"))
    assert len(stored(copy, Vitals, person="P2")) == 1000


def test_a_pseudonym_can_be_used_again_after_its_erasure(log, copy):
    erase(log, "Withdrawn7")
    append(log, [Admission(0, "Withdrawn7"), Value(0, "age", 40)])
    catch_up(log, copy)
    assert query(copy, ALL) == query(log.path, ALL)


def test_a_short_disk_drops_old_routine_waveforms_and_the_copy_keeps_them(log, copy):
    catch_up(log, copy)
    waves = query(copy, "SELECT * FROM entries WHERE kind = 'waveform'")
    Writer(log.path, "simulated").close()
    assert not stored(log.path, Tombstone, person="")
    with Writer(log.path, "simulated", StorageSettings(reserve_mb=10**9)):
        wait_until(lambda: stored(log.path, Tombstone, person=""))
    first = stored(log.path, Waveform, person="_first")
    kept = {s.entry.time - i for s in first for i in range(s.entry.seconds)}
    assert set(range(440, 531)) <= kept <= set(range(420, 550))
    [loss] = (s.entry for s in stored(log.path, Loss, person="_first"))
    assert (loss.time, loss.seconds, loss.deleted) == (1000, 1000, True)
    assert loss.count == sum(row[1] == "_first" for row in waves) - len(first)
    assert stored(log.path, Waveform)[-1].entry.time == 2500
    assert len(stored(log.path, Vitals, person="_first")) == 1000
    catch_up(log, copy)
    assert query(copy, "SELECT * FROM entries WHERE kind = 'waveform'") == waves


def test_what_was_deleted_before_collection_is_not_missing(log, copy):
    reclaim(log, "boot", 0)
    with Replica(copy, log.id, log.mode) as replica:
        first = page(log, 0, 300)
        replica.add(first.rows)
        assert replica.complete >= first.through == 300
    catch_up(log, copy)
    assert query(copy, ALL) == query(log.path, ALL)


def test_a_restored_backup_overwrites_nothing(log, copy, tmp_path):
    log.scalar("PRAGMA wal_checkpoint(TRUNCATE)")
    shutil.copy(log.path, tmp_path / "backup.db")
    append(log, [Note(0, "after the backup")])
    catch_up(log, copy)
    with Log.open(tmp_path / "backup.db", write=True) as backup:
        append(backup, [Note(0, "after restoring")])
        with Replica(copy, backup.id, backup.mode) as replica:
            replica.add(page(backup, backup.last_seq - 1).rows)
        catch_up(backup, copy)
    assert query(archived(copy)[0], ALL) == query(log.path, ALL)
    assert query(copy, ALL) == query(tmp_path / "backup.db", ALL)


@pytest.mark.parametrize(
    "entry",
    [
        '{"kind":"unknown","time":1}',
        '{"kind":"vitals","time":1e300,"values":{}}',
        '{"kind":"tombstone","time":1,"ranges":[[1,999999]]}',
        '{"kind":"waveform","time":1,"seconds":1,"channels":{"ecg":["",1,3,1,0,0,{}]}}',
        "[" * 100_000 + "]" * 100_000,
    ],
    ids=range(5),
)
def test_a_malformed_row_spoils_nothing(copy, entry):
    good = Row(1, "P1", "boot", msgspec.Raw('{"kind":"note","time":1}'))
    with Replica(copy, "id", "live") as replica:
        with pytest.raises(UserError, match="Entry 2 is malformed"):
            replica.add([good, Row(2, "", "boot", msgspec.Raw(entry), b"abc")])
        assert replica.last_seq == 0


def test_a_copy_and_a_devices_own_log_are_not_confused(log, copy):
    with pytest.raises(UserError, match="device's own log"):
        Replica(log.path, "other", "live")
    catch_up(log, copy)
    with Log.open(copy, write=True) as held:
        with pytest.raises(UserError, match="collector's copy"):
            append(held, [Value(0, "age", 60)])
        assert erase(held, "Withdrawn7") > 0
    assert b"Withdrawn7" not in bytes_in(copy.parent)


def test_only_this_logs_collected_mark_is_taken(log):
    for log_id, seq in [(log.id, 40), ("other", 50), (log.id, 10**9)]:
        mark_collected(log.path, log_id, seq)
    assert collected(log) == 40


def test_an_erasure_from_an_earlier_log_reaches_the_collectors_earlier_copy(log, copy):
    catch_up(log, copy)
    log.close()
    set_aside(log.path, "damaged")
    with Writer(log.path, "simulated") as writer:
        record(writer, 1, 2)
    with Log.open(log.path, write=True) as new:
        erase(new, "Withdrawn7")
        catch_up(new, copy)
    assert b"secret words" not in bytes_in(copy.parent.parent)
