import pytest

from edge.entries import Admission, Event, Minute, Note, Setting, Silence, Span, Value
from edge.errors import UserError
from edge.log.history import diary, episodes, past_alarms, strip, trends
from edge.log.reading import Selection
from edge.log.store import Log
from edge.log.writer import Writer
from tests.edge.log.support import NOON, FakeClock, frame, record

STORY = [
    Minute(20, 20, {"spo2": Span(80, 80, 80, 20)}),
    Event(10, "fall", "raised", "high"),
    Admission(20, "P2"),
    Minute(80, 60, {"spo2": Span(90, 85, 95, 10)}),
    Minute(140, 60, {"spo2": Span(98, 97, 99, 30)}),
    Value(100, "resting_bp", 131, "cuff"),
    Event(60, "low_spo2", "raised", "medium"),
    Event(70, "low_spo2", "changed", "high", "78%"),
    Event(90, "low_spo2", "ended", "high"),
    Event(130, "leads_off", "raised", "low"),
    Note(5, "the person before"),
    Note(30, "slept well"),
    Setting(40, "limit.spo2_low", 88),
    Setting(45, "upright", "0 0 1"),
    Silence(65, "pause", 120),
]


@pytest.fixture
def log(tmp_path):
    with Writer(tmp_path / "bed.db", "simulated", clock=FakeClock()) as writer:
        record(writer, 1, 140, STORY)
    with Log.open(tmp_path / "bed.db") as log:
        yield log


def test_trends_weigh_minutes_by_their_seconds_and_are_the_current_persons(log):
    found = trends(log, 3600, 10)
    assert found.vitals == {"spo2": [(NOON + 140 - 180, 96, 85, 99)]}
    assert found.spots == {"systolic": [(NOON + 100, 131)]}
    assert len(trends(log, 3600, 600).vitals["spo2"]) == 2
    assert trends(log, 3600, 600).totals == {"spo2": Span(96, 85, 99, 40)}


def test_the_diary_is_the_current_persons_newest_first(log):
    assert [line.time - NOON for line in diary(log, 3600, 10)] == [65, 40, 30]
    assert [line.entry for line in diary(log, 3600, 1)] == [Silence(65, "pause", 120)]


def test_alarm_history_has_each_episode_at_its_worst(log):
    active, past = past_alarms(log, 3600, 10)
    assert (active.kind, active.end) == ("leads_off", None)
    assert (past.priority, past.detail) == ("high", "78%")
    assert (past.start, past.end) == (NOON + 60, NOON + 90)


def test_an_alarm_ends_with_its_persons_stay_and_its_strip_is_not_the_next_ones(log):
    [fall] = episodes(log, Selection("_first"))
    assert fall.end == NOON + 20
    with pytest.raises(UserError, match="no such alarm"):
        strip(log, fall.id)


def test_a_strip_is_placed_around_the_alarms_start(log):
    [ecg] = strip(log, past_alarms(log, 3600, 10)[1].id).blocks
    onset = round(-ecg.start * ecg.rate)
    assert ecg.samples[onset:][:250] == pytest.approx(frame(61).traces["ecg"].samples, abs=0.002)


def test_a_stall_ends_though_the_monitors_clock_steps_back(tmp_path):
    with Writer(tmp_path / "bed.db", "simulated", clock=FakeClock()) as writer:
        writer.add([Event(145.5, "pipeline_stalled", "raised", "high")])
        writer.add([Event(145, "pipeline_stalled", "ended", "high")])
    with Log.open(tmp_path / "bed.db") as log:
        [stall] = past_alarms(log, 3600, 10)
    assert stall.start == stall.end == NOON + 145.5
