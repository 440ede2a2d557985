"""Decides what is worth a message. A message names the device and the alarm, never a person."""

from collections.abc import Iterator

from edge.alarms.catalogue import ALARMS, RANK
from edge.entries import Mode, Priority
from edge.mqtt.messages import AlarmsMessage
from edge.notify.sender import Notice
from edge.notify.settings import NotifySettings


def _notice(settings: NotifySettings, mode: Mode, title: str, body: str) -> Iterator[Notice]:
    if mode == "live":
        yield Notice(title, body)
    elif settings.simulated:
        yield Notice(f"[{mode.upper()}] {title}", body)


class UnansweredAlarms:
    """One device's alarms, timed on its own clock. A pause, standby or reset is an answer."""

    def __init__(self, settings: NotifySettings, device: str) -> None:
        self._settings, self._device = settings, device
        self._wait_s = {
            "high": settings.high_after_s,
            "medium": settings.medium_after_s,
            "low": settings.low_after_s,
        }
        self._boot = ""
        self._tick = self._now = 0
        self._since: dict[str, int] = {}  # when each alarm began to go unanswered
        self._told: dict[str, tuple[int, Priority]] = {}
        self._to_call_off = False

    def step(self, alarms: AlarmsMessage) -> Iterator[Notice]:
        if alarms.boot != self._boot:
            self._boot, self._since, self._told = alarms.boot, {}, {}
            self._to_call_off = False  # a restart is no sign that all is well
        # A message comes each second even from a stalled pipeline, whose tick stands still.
        self._now += max(1, alarms.tick - self._tick)
        self._tick, now = alarms.tick, self._now
        answered = alarms.silence is not None and alarms.sound is None
        sounding = {} if answered else {a.kind: a for a in alarms.active if a.kind in ALARMS}
        self._since = {kind: self._since.get(kind, now) for kind in sounding}
        self._told = {kind: told for kind, told in self._told.items() if kind in sounding}
        due = [alarm for alarm in sounding.values() if self._due(alarm.kind, alarm.priority, now)]
        # No all-clear while an alarm that took the place of the one told is still in its wait.
        urgent = any(alarm.priority != "low" for alarm in sounding.values())
        if due:
            self._to_call_off = True
            self._told |= {alarm.kind: (now, alarm.priority) for alarm in due}
            title = ", ".join(ALARMS[alarm.kind].label for alarm in due)
            body = (
                f"A {due[0].priority}-priority alarm on {self._device} has gone unanswered "
                f"for {_span(now - self._since[due[0].kind])}."
            )
            yield from _notice(self._settings, alarms.mode, f"{self._device}: {title}", body)
        elif self._to_call_off and not self._told and not urgent:
            self._to_call_off = False
            outcome = "was silenced" if answered else "has ended"
            title = f"{self._device}: the alarm {outcome}"
            body = f"Alarms still active: {len(alarms.active)}."
            yield from _notice(self._settings, alarms.mode, title, body)

    def _due(self, kind: str, priority: Priority, now: int) -> bool:
        if told := self._told.get(kind):
            worse = RANK[priority] > RANK[told[1]]
            return worse or now - told[0] >= self._settings.repeat_s
        return now - self._since[kind] >= self._wait_s[priority]


class QuietDevices:
    """The collector's view of who has stopped talking. `now` is on its monotonic clock."""

    def __init__(self, settings: NotifySettings, now: float) -> None:
        self._settings = settings
        self._heard: dict[str, tuple[float, Mode]] = {}
        self._unheard_s: dict[str, float] = {}  # while there was a broker to hear it through
        self._quiet: set[str] = set()
        self._stepped = self._broker_seen = now
        self._told_of_broker = False

    def expect(self, device: str, mode: Mode, now: float) -> None:
        """The device exists, but may or may not be running."""
        self._heard.setdefault(device, (now, mode))

    def heard(self, device: str, mode: Mode, now: float) -> Iterator[Notice]:
        self._heard[device], self._unheard_s[device] = (now, mode), 0
        if device in self._quiet:
            self._quiet.remove(device)
            yield from _notice(self._settings, mode, f"{device} is back", "It is reporting again.")

    def step(self, now: float, connected: bool) -> Iterator[Notice]:
        limit = self._settings.quiet_after_s
        before, self._stepped = self._stepped, now
        if not connected:
            if now - self._broker_seen >= limit and not self._told_of_broker:
                self._told_of_broker = True
                body = f"It has heard no device for {_span(limit)}, and cannot pass on alarms."
                yield Notice("The collector has lost its broker", body)
            return
        self._broker_seen = now
        if self._told_of_broker:
            self._told_of_broker = False
            yield Notice("The collector has its broker again", "Alarms are passed on again.")
        for device, (heard, mode) in self._heard.items():
            self._unheard_s[device] = self._unheard_s.get(device, 0) + now - max(before, heard)
            if device not in self._quiet and self._unheard_s[device] >= limit:
                self._quiet.add(device)
                body = f"Nothing has come from it for {_span(now - heard)}."
                yield from _notice(self._settings, mode, f"{device} has gone quiet", body)


def _span(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
