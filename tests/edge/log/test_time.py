import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.entries import Value, Vitals
from edge.log.kinds import Anchor
from edge.log.moments import find_zone, parse_time
from edge.log.state import UNKNOWN_AGE_S
from edge.log.timeline import BootClock
from edge.log.writer import Writer
from tests.edge.log.support import DAY, NOON, FakeClock, record, stored
from tests.mosquitto import wait_until


@pytest.fixture
def path(tmp_path):
    return tmp_path / "bed.db"


def anchors(path):
    return len(stored(path, Anchor, person=""))


@pytest.mark.parametrize("error", [DAY, -DAY, -NOON + 200])
def test_entries_from_before_the_sync_get_their_true_time(path, error):
    clock = FakeClock(wall=NOON + error, synced=False)
    with Writer(path, "live", clock=clock) as writer:
        record(writer, 101, 109)
        assert not wait_until(lambda: stored(path, Vitals))[0].synced
        clock.time, clock.offset, clock.is_synced = 110, NOON - 100, True
        record(writer, 110, 120)
    assert [(s.wall - NOON, s.synced) for s in stored(path, Vitals)] == [
        (second, True) for second in range(1, 21)
    ]


@pytest.mark.parametrize("step", [DAY, -DAY])
def test_a_step_away_from_the_synced_time_changes_nothing(path, step):
    clock = FakeClock()
    with Writer(path, "live", clock=clock) as writer:
        record(writer, 101, 110)
        clock.time, clock.offset, clock.is_synced = 110, clock.offset + step, False
        wait_until(lambda: anchors(path) > 1)
        record(writer, 111, 120)
    assert [s.wall - NOON for s in stored(path, Vitals)] == list(range(1, 21))


def test_an_unsynced_boot_is_marked_and_follows_the_one_before(path):
    with Writer(path, "live", clock=FakeClock()) as writer:
        record(writer, 101, 110)
    behind = FakeClock("boot2", 20, NOON - 1800, synced=False)
    with Writer(path, "live", clock=behind) as writer:
        record(writer, 21, 22)
    assert [(s.wall - NOON, s.synced) for s in stored(path, Vitals)][-3:] == [
        (10, True),
        (31, False),
        (32, False),
    ]


def test_a_value_ages_across_a_reboot_and_an_unknown_age_is_old(path):
    with Writer(path, "live", clock=FakeClock()) as writer:
        writer.add([Value(100, "spo2", 97)])
    with Writer(path, "live", clock=FakeClock("boot2", 30, NOON + 7200)) as writer:
        assert writer.restored[-1].time == 30 - 7200
    clock = FakeClock("boot3", 30, NOON + 7300, synced=False)
    with Writer(path, "live", clock=clock) as writer:
        assert writer.restored[-1].time < -UNKNOWN_AGE_S
        clock.offset, clock.is_synced = NOON + 9000 - 30, True
        assert wait_until(writer.poll) == [Value(30 - 9000, "spo2", 97)]


def test_fast_simulations_do_not_overlap(path):
    for _ in range(2):
        with Writer(path, "simulated", clock=FakeClock()) as writer:
            record(writer, 1, 50)
    assert [s.wall - NOON for s in stored(path, Vitals)] == list(range(1, 101))


def test_weeks_of_drift_offline_are_spread_between_the_syncs():
    clock = BootClock([Anchor(0, NOON, True), Anchor(20 * DAY, NOON + 20 * DAY + 80, True)])
    assert [clock.wall(d * DAY) - NOON - d * DAY for d in (0, 10, 20)] == pytest.approx([0, 40, 80])


@given(
    st.lists(st.tuples(st.integers(0, 10**6), st.floats(-100, 100), st.booleans()), min_size=1),
    st.integers(0, 10**6),
)
def test_a_second_stays_a_second_whatever_the_anchors(readings, time):
    clock = BootClock([Anchor(at, NOON + at + error, synced) for at, error, synced in readings])
    assert clock.wall(time + 1) - clock.wall(time) == pytest.approx(1, abs=0.001)
    assert clock.time(clock.wall(time)) == pytest.approx(time, abs=0.001)


@pytest.mark.parametrize(
    ("zone", "hours"), [("europe/berlin", 1), ("UTC", 0), ("UTC+1", 1), ("-03:30", -3.5)]
)
def test_a_typed_time_is_in_the_zone_given_unless_it_names_its_own(zone, hours):
    assert parse_time("2026-03-01 12:00", find_zone(zone)) == NOON - 3600 * hours
    assert parse_time("2026-03-01T12:00Z", find_zone(zone)) == NOON
