from hypothesis import given
from hypothesis import strategies as st

from edge.alarms.board import AlarmBoard
from edge.alarms.verdict import UNKNOWN, Holds
from edge.entries import Event, Silence


class Bench:
    def __init__(self):
        self.board, self.now, self.entries = AlarmBoard(), 0, []

    def hold(self, seconds, **verdicts):
        for _ in range(seconds):
            self.now += 1
            self.entries += self.board.step(self.now, verdicts)
        return self.board.state(self.now)

    def kinds(self):
        return [alarm.kind for alarm in self.board.state(self.now).active]


def test_a_short_dip_raises_nothing_and_a_long_one_does():
    bench = Bench()
    bench.hold(10, low_spo2=Holds())
    assert bench.hold(1).active == ()
    assert bench.hold(10, low_spo2=Holds()).active == ()
    assert bench.hold(1, low_spo2=Holds()).sound == "medium"


def test_a_signal_that_comes_and_goes_still_alarms():
    bench = Bench()
    for _ in range(4):
        bench.hold(3, low_spo2=Holds())
        bench.hold(3, low_spo2=UNKNOWN)
    assert bench.kinds() == ["low_spo2"]


def test_an_alarm_whose_signal_is_lost_keeps_its_priority_until_reset():
    bench = Bench()
    bench.hold(11, low_spo2=Holds(priority="high"))
    state = bench.hold(600, low_spo2=UNKNOWN)
    assert (state.sound, state.active[0].detail) == ("high", "signal lost")
    bench.board.reset(bench.now)
    assert bench.hold(1, low_spo2=UNKNOWN).active == ()


def test_a_grave_alarm_latches_and_a_reset_clears_it_only_once_it_is_over():
    bench = Bench()
    bench.hold(1, asystole=Holds())
    assert bench.board.reset(bench.now) == []
    state = bench.hold(60)
    assert state.active[0].latched
    assert state.sound == "high"
    bench.entries += bench.board.reset(bench.now)
    assert [event.state for event in bench.entries] == ["raised", "latched", "ended"]


def test_a_pause_keeps_the_banner_and_ends_by_itself():
    bench = Bench()
    bench.hold(1, asystole=Holds())
    bench.board.silence(bench.now, "pause", 120, "command")
    state = bench.hold(119, asystole=Holds())
    assert (state.sound, state.silence_left_s, bench.kinds()) == (None, 1, ["asystole"])
    assert bench.hold(1, asystole=Holds()).sound == "high"


def test_a_new_or_worse_alarm_breaks_a_pause():
    for news in ({"low_spo2": Holds(priority="high")}, {"low_spo2": Holds(), "fall": Holds()}):
        bench = Bench()
        bench.hold(11, low_spo2=Holds())
        bench.board.silence(bench.now, "pause", 120, "command")
        assert bench.hold(1, **news).sound == "high"
        assert Silence(bench.now, None, cause="new alarm") in bench.entries


def test_standby_excuses_loose_sensors_but_not_a_fall():
    bench = Bench()
    bench.board.silence(0, "standby", 300, "command")
    assert bench.hold(200, leads_off=Holds(), apnoea=Holds()).active == ()
    assert bench.hold(1, leads_off=Holds(), fall=Holds()).sound == "high"
    bench.hold(110, leads_off=Holds())
    assert bench.kinds() == ["fall", "leads_off"]


def test_a_briefly_lifted_lead_shows_but_makes_no_sound():
    bench = Bench()
    state = bench.hold(8, leads_off=Holds())
    assert (bench.kinds(), state.sound) == (["leads_off"], None)
    assert bench.hold(8, leads_off=Holds()).sound == "low"


def test_a_latched_alarm_survives_a_restart():
    bench = Bench()
    bench.board.restore(Event(-50, "fall", "latched", "high"))
    bench.board.restore(Event(-40, "asystole", "ended", "high"))
    assert bench.hold(30).sound == "high"
    assert bench.kinds() == ["fall"]


@given(st.lists(st.sampled_from([Holds(), Holds(priority="high"), UNKNOWN, None]), max_size=80))
def test_the_logged_events_rebuild_the_board(verdicts):
    bench = Bench()
    for verdict in verdicts:
        bench.hold(2, tachycardia=verdict, asystole=verdict)
    rebuilt = AlarmBoard()
    for event in {event.key: event for event in bench.entries}.values():
        rebuilt.restore(event)
    states = (board.state(bench.now) for board in (bench.board, rebuilt))
    live, restored = ([(a.kind, a.priority) for a in state.active] for state in states)
    assert live == restored
