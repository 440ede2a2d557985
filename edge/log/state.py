"""A person's state: the latest entry of each key, with its time on another boot's clock."""

from pathlib import Path

from edge.entries import Admission, Entry, Mode
from edge.log.clock import Clock
from edge.log.kinds import DEVICE, Anchor, pseudonym
from edge.log.rows import at, decode
from edge.log.store import DamagedLog, Log
from edge.log.timeline import Timeline, read_anchor

# Without a synced clock at both ends, nobody knows how long the device was switched off.
UNKNOWN_AGE_S = 30 * 86400


class Translator:
    """Puts entries of any boot on the clock of `boot`, on which it is now `now.time`."""

    def __init__(self, log: Log, boot: str, now: Anchor, live: bool) -> None:
        self._timeline = Timeline(log)
        if live and not now.synced and (own := self._timeline[boot]).synced:
            now = Anchor(now.time, own.wall(now.time), True)  # it was, earlier in this boot
        self._boot, self._now, self._live = boot, now, live

    def __call__(self, entry: Entry, boot: str) -> Entry:
        if boot == self._boot:
            return entry
        clock = self._timeline[boot]
        age = max(self._now.wall - clock.wall(entry.time), 0)
        if self._live and not (clock.synced and self._now.synced):
            age += UNKNOWN_AGE_S
        return at(entry, self._now.time - age)


def latest_entries(log: Log, person: str, translate: Translator) -> list[Entry]:
    """The person's and the device's, oldest first. Alarms do not outlast a stay."""
    admitted = log.scalar(
        "SELECT max(seq) FROM entries WHERE person = ? AND kind = 'admission'", person
    )
    rows = [
        log.db.execute(
            "SELECT seq, kind, boot, body FROM entries WHERE person = ? AND key = ? "
            "ORDER BY seq DESC LIMIT 1",
            (owner, key),
        ).fetchone()
        for owner in (DEVICE, person)
        for key in log.distinct("key", "person = ?", owner)
    ]
    return [
        translate(decode(body), boot)
        for seq, kind, boot, body in sorted(rows)
        if kind != "event" or seq > (admitted or 0)
    ]


def salvaged_state(path: Path, mode: Mode, boot: str, clock: Clock) -> tuple[str, list[Entry]]:
    """A damaged log's person, with their admission and state. It reads as few pages as it can."""
    with Log.open(path) as log:
        if log.is_replica or log.mode not in (None, mode):
            raise DamagedLog(f"{path} is not this monitor's.")
        live, person = mode == "live", log.person
        now = read_anchor(clock, 0) if live else Anchor(0, clock.wall(), True)
        state = latest_entries(log, person, Translator(log, boot, now, live))
    return person, [Admission(now.time, pseudonym(person)), *state]


def current_state(log: Log, person: str | None = None, clock: Clock | None = None) -> list[Entry]:
    """The state of a person, by default the current one. Each time is minus the age in seconds."""
    clock = clock or Clock()
    timeline = Timeline(log)
    if log.simulated:
        now = Anchor(clock.monotonic(), max(clock.wall(), timeline.end()), True)
    else:
        now = read_anchor(clock, timeline.end(clock.boot))
    translate = Translator(log, "" if log.simulated else clock.boot, now, not log.simulated)
    entries = latest_entries(log, person or log.person, translate)
    return [at(entry, entry.time - now.time) for entry in entries]
