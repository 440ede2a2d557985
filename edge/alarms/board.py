"""The life of alarms: delays, latching, pause and standby, and what should sound."""

from collections.abc import Container
from dataclasses import dataclass

from edge.alarms.catalogue import ALARMS, RANK
from edge.alarms.silences import Mode, Silences
from edge.alarms.verdict import UNKNOWN, Holds, Verdict, Verdicts
from edge.entries import Entry, Event, Priority
from edge.second import ActiveAlarm, AlarmState

# A lead that is lifted and put back, or a short pause in breathing, wakes nobody.
LOW_PRIORITY_QUIET_S = 10
# A signal that comes and goes still adds up to an alarm's delay, unless it stays away this long.
FORGET_DELAY_AFTER_S = 30
SOUND_TEST_S = 3
SIGNAL_LOST = "signal lost"


@dataclass(slots=True)
class _Raised:
    since: float
    priority: Priority
    detail: str
    latched: bool = False
    clear_s: int = 0
    unknown_s: int = 0


@dataclass(slots=True)
class _Waiting:
    seconds: int = 0
    last: float = 0.0


class AlarmBoard:
    def __init__(self) -> None:
        self._raised: dict[str, _Raised] = {}
        self._waiting: dict[str, _Waiting] = {}
        self._silences = Silences()
        self._test_until = float("-inf")

    @property
    def raised(self) -> Container[str]:
        return self._raised

    def restore(self, event: Event) -> None:
        """An alarm that was up before a restart stays until its signal or a reset ends it."""
        if event.state != "ended" and event.alarm in ALARMS:
            latched = event.state == "latched"
            self._raised[event.alarm] = _Raised(event.time, event.priority, event.detail, latched)

    def step(self, now: float, verdicts: Verdicts) -> list[Entry]:
        """Takes one second's verdicts."""
        entries: list[Entry] = [*self._silences.step(now, verdicts)]
        given = {kind for kind, verdict in verdicts.items() if isinstance(verdict, Holds)}
        for kind in sorted(given.union(self._raised, self._waiting)):
            entries += self.judge(now, kind, verdicts.get(kind))
        return entries

    def judge(self, now: float, kind: str, verdict: Verdict) -> list[Entry]:
        if self._silences.standing_by and not ALARMS[kind].in_standby:
            verdict = None
        if isinstance(verdict, Holds):
            return self._holds(now, kind, verdict)
        waiting = self._waiting.get(kind)
        if waiting and (verdict is None or now - waiting.last > FORGET_DELAY_AFTER_S):
            del self._waiting[kind]
        alarm = self._raised.get(kind)
        if alarm is None or alarm.latched:
            return []
        if verdict is UNKNOWN and alarm.priority != "low":
            alarm.unknown_s += 1
            return []
        alarm.clear_s += 1
        alarm.unknown_s = 0
        if alarm.clear_s < ALARMS[kind].clear_s:
            return []
        if ALARMS[kind].latches:
            alarm.latched = True
            return [Event(now, kind, "latched", alarm.priority, alarm.detail)]
        return [self._end(now, kind)]

    def _holds(self, now: float, kind: str, verdict: Holds) -> list[Entry]:
        priority = verdict.priority or ALARMS[kind].priority
        alarm = self._raised.get(kind)
        if alarm and not alarm.latched:
            alarm.clear_s = alarm.unknown_s = 0
            alarm.detail = verdict.detail
            if ALARMS[kind].technical and verdict.priority == "low" != alarm.priority:
                alarm.priority = "low"
                return [Event(now, kind, "changed", "low", alarm.detail)]
            # Any other keeps its highest priority, so a value on a boundary cannot flap.
            if RANK[priority] <= RANK[alarm.priority]:
                return []
            alarm.priority = priority
            return [Event(now, kind, "changed", priority, alarm.detail), *self._break_pause(now)]
        waiting = self._waiting.setdefault(kind, _Waiting())
        waiting.seconds += 1
        waiting.last = now
        if waiting.seconds <= ALARMS[kind].delay_s:
            return []
        del self._waiting[kind]
        self._raised[kind] = _Raised(now, priority, verdict.detail)
        return [Event(now, kind, "raised", priority, verdict.detail), *self._break_pause(now)]

    def _break_pause(self, now: float) -> list[Entry]:
        return [*self._silences.end(now, "new alarm", "pause")]

    def _end(self, now: float, kind: str, detail: str = "") -> Event:
        return Event(now, kind, "ended", self._raised.pop(kind).priority, detail)

    def silence(self, now: float, mode: Mode, seconds: float, cause: str) -> list[Entry]:
        return [*self._silences.start(now, mode, seconds, cause)]

    def resume(self, now: float, cause: str) -> list[Entry]:
        return [*self._silences.end(now, cause, "pause", "standby")]

    def reset(self, now: float) -> list[Entry]:
        """Ends the alarms that nothing measured still supports."""
        done = [kind for kind, alarm in self._raised.items() if alarm.latched or alarm.unknown_s]
        return [self._end(now, kind, "reset") for kind in done]

    def end_all(self, now: float, detail: str) -> list[Entry]:
        self._waiting.clear()
        ended = [self._end(now, kind, detail) for kind in list(self._raised)]
        return [*ended, *self.resume(now, detail)]

    def test_sound(self, now: float) -> None:
        self._test_until = now + SOUND_TEST_S

    def state(self, now: float) -> AlarmState:
        active = [
            ActiveAlarm(
                kind,
                spec.label,
                alarm.priority,
                spec.technical,
                max(0.0, round(now - alarm.since, 1)),
                SIGNAL_LOST if alarm.unknown_s else alarm.detail,
                alarm.latched or alarm.unknown_s > 0,
            )
            for kind, spec in (ALARMS.items() if self._raised else ())
            if (alarm := self._raised.get(kind))
        ]
        active.sort(key=lambda alarm: -RANK[alarm.priority])
        audible = (a for a in active if a.priority != "low" or a.age_s >= LOW_PRIORITY_QUIET_S)
        silence = self._silences.mode
        return AlarmState(
            tuple(active),
            None if silence == "pause" else next((a.priority for a in audible), None),
            silence,
            self._silences.left_s(now),
            now < self._test_until,
        )
