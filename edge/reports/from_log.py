"""One person's night or week, from a device's log or a collector's copy."""

import math
from collections.abc import Sequence
from datetime import tzinfo
from pathlib import Path

from edge.alarms.catalogue import ALARMS
from edge.entries import Hrv, Minute, Note, Prediction, Silence, Vitals
from edge.errors import UserError
from edge.exports.output import private_output
from edge.exports.sites import Sites
from edge.glucose.summary import summarise
from edge.log.history import episodes, spots, waveforms_between
from edge.log.kinds import Glucose, is_named
from edge.log.reading import Selection, extent, read
from edge.log.store import Log
from edge.reports.digest import BY_SECOND_S, Digest, Episode
from edge.reports.page import Heading, render
from edge.reports.strips import Excerpt, Window
from edge.reports.timescale import WallClock

DAY_S = 86400
DEFAULT_DAYS = 7
MAX_DAYS = 92
UNSYNCED = "The device's clock had not been set by a time server, so clock times may be wrong."


def write_report(
    log: Log, selection: Selection, out: Path, zone: tzinfo, last_s: float | None = None
) -> str:
    """Writes the page, readable only by its owner, and returns the period that it covers."""
    selection = _bounded(log, selection, last_s)
    digest, synced = digest_of(log, selection)

    def excerpts(windows: Sequence[Window]) -> list[Excerpt]:
        return [Excerpt(waveforms_between(log, selection.person, *window)) for window in windows]

    heading = Heading(
        title=selection.person if is_named(selection.person) else "Unnamed person",
        source=f"Device {log.path.stem}",
        mode=log.mode or "live",
        notes=[] if synced else [UNSYNCED],
    )
    clock = WallClock(zone)
    page = render(heading, digest, clock, excerpts)
    with private_output(out, "utf-8") as file:
        file.write(page)
    return clock.period(digest.start, digest.end)


def _bounded(log: Log, selection: Selection, last_s: float | None) -> Selection:
    """An open end goes as far as the data does, and an open start at most a week before the end."""
    person, start, end = selection
    recorded = extent(log, selection, Vitals, Minute) or extent(log, selection, Glucose)
    if recorded is None:
        raise UserError(f"{log.path.name} holds no readings of this person in that time.")
    end = end if math.isfinite(end) else recorded[1]
    if last_s:
        start = end - last_s
    elif math.isinf(start):
        start = max(recorded[0] - 1, end - DEFAULT_DAYS * DAY_S)
    if end - start > MAX_DAYS * DAY_S:
        raise UserError(f"A report covers at most {MAX_DAYS} days. Choose a shorter time.")
    return Selection(person, min(start, end - 1), end)


def digest_of(log: Log, selection: Selection) -> tuple[Digest, bool]:
    """The digest, and whether every time in it came from a clock that had been set."""
    person, start, end = selection
    # An entry at the very start is of the time before it.
    inside = Selection(person, start + 1e-3, end + 1e-3)
    digest, synced = Digest(start, end, extent(log, inside, Vitals) is not None), True
    last_seq = log.last_seq
    for stored in read(log, inside, Minute, Hrv, Silence, Note, Prediction):
        digest.add(stored.wall, stored.entry)
        synced, last_seq = synced and stored.synced, stored.seq
    # Each second is needed only for a short trend, and to find desaturations.
    if digest.span <= BY_SECOND_S or digest.measured_s("spo2"):
        for second in read(log, inside, Vitals):
            digest.add(second.wall, second.entry)
            synced &= second.synced
    digest.spots.update(spots(log, selection))
    digest.temperature_site = Sites(log).at(last_seq)
    digest.glucose = summarise(log, selection)
    last_seen = (extent(log, selection, Vitals, Minute) or (start, end))[1]
    digest.episodes = [
        Episode(a.kind, a.priority, a.start, a.end or max(a.start, last_seen), a.detail)
        for a in episodes(log, selection)
        if a.kind in ALARMS
    ]
    return digest, synced
