"""What was last heard from each device, and its line in the ward view."""

from dataclasses import dataclass, field

import msgspec

from edge.display.delay import Delay
from edge.entries import Mode, Priority
from edge.mqtt.messages import AlarmsMessage, Message, StatusMessage, Vital, VitalsMessage
from edge.second import ActiveAlarm

# Devices speak each second. The ward is told each second too, so it knows within 4.5 s.
SILENT_AFTER_S = 3.5
WARD_VITALS = ("heart_rate", "pulse_rate", "spo2", "breathing_rate", "temperature")


class Row(msgspec.Struct, frozen=True):
    device: str
    mode: Mode | None
    person: str | None
    silent: bool
    last_seen_s: float | None  # None if not since this server started
    vitals: dict[str, Vital]  # empty while silent
    temperature_site: str | None
    alarms: tuple[ActiveAlarm, ...]  # while silent, the last that were known
    sound: Priority | None
    silence: str | None
    status: StatusMessage | None
    clock_offset_s: float | None  # the device's clock less ours

    @property
    def needs_attention(self) -> bool:
        return self.silent or bool(self.alarms)


@dataclass
class Bed:
    """Times are on the monotonic clock."""

    device: str
    found: float
    delay: Delay = field(default_factory=Delay)
    vitals: VitalsMessage | None = None
    vitals_at: float | None = None
    alarms: AlarmsMessage | None = None
    alarms_at: float | None = None
    status: StatusMessage | None = None
    clock_offset_s: float | None = None

    def hear(self, message: Message, now: float, wall_time: float) -> None:
        if isinstance(message, VitalsMessage):
            self.vitals, self.vitals_at = message, now
            self.clock_offset_s = round(message.time.timestamp() - wall_time)
        elif isinstance(message, AlarmsMessage):
            self.alarms, self.alarms_at = message, now
        elif isinstance(message, StatusMessage):
            self.status = message

    @property
    def finished(self) -> bool:
        """A simulation or replay that was stopped leaves no patient unwatched."""
        return self.status is not None and self.status.simulated and self.status.stopped

    def row(self, now: float) -> Row:
        offline = self.status is not None and self.status.state == "offline"
        heard = min(self.vitals_at or self.found, self.alarms_at or self.found)
        silent = offline or now - heard > SILENT_AFTER_S
        current = None if silent else self.vitals
        alarms, latest = self.alarms, self.vitals or self.status
        return Row(
            device=self.device,
            mode=latest.mode if latest else None,
            person=self.vitals.bedside.person if self.vitals else None,
            silent=silent,
            last_seen_s=None if self.vitals_at is None else round(now - self.vitals_at),
            vitals={name: getattr(current, name) for name in WARD_VITALS} if current else {},
            temperature_site=current.bedside.temperature_site if current else None,
            alarms=alarms.active if alarms else (),
            sound=alarms.sound if alarms and not silent else None,
            silence=alarms.silence if alarms and not silent else None,
            status=self.status,
            clock_offset_s=self.clock_offset_s,
        )
