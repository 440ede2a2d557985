"""Wall time, derived from clock anchors."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import cast

from edge.log.clock import Clock
from edge.log.kinds import DEVICE, WALL_BOOT, Anchor
from edge.log.rows import decode
from edge.log.store import Log

# Two synced anchors that differ by more than a crystal can drift cannot both be right.
DRIFT = 200e-6
SLACK_S = 2.0


class BootClock:
    """Maps one boot's time to wall time and back. Both always rise together.

    The latest synced anchor is believed, and with it the earlier ones that agree with it. A boot
    that never synced has only its latest anchor.
    """

    def __init__(self, anchors: Sequence[Anchor]) -> None:
        synced = sorted((anchor for anchor in anchors if anchor.synced), key=lambda a: a.time)
        self.synced = bool(synced)
        believed = [synced[-1] if synced else max(anchors, key=lambda anchor: anchor.time)]
        for anchor in reversed(synced):
            elapsed = believed[-1].time - anchor.time
            error = abs(believed[-1].wall - anchor.wall - elapsed)
            # Anchors close together are skipped, or a small step would bend the time between.
            if elapsed * DRIFT * 3 > SLACK_S and error <= SLACK_S + DRIFT * elapsed:
                believed.append(anchor)
        self._times = [anchor.time for anchor in reversed(believed)]
        self._walls = [anchor.wall for anchor in reversed(believed)]

    def wall(self, time: float) -> float:
        return _convert(time, self._times, self._walls)

    def time(self, wall: float) -> float:
        return _convert(wall, self._walls, self._times)


def _convert(value: float, source: list[float], target: list[float]) -> float:
    after = bisect_right(source, value)
    before = max(after - 1, 0)
    rate = 1.0
    if 0 < after < len(source):
        rate = (target[after] - target[before]) / (source[after] - source[before])
    return target[before] + (value - source[before]) * rate


class Timeline:
    """The clocks of a log's boots, as they are known now."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._clocks = {WALL_BOOT: BootClock([Anchor(0, 0, True)])}

    def __getitem__(self, boot: str) -> BootClock:
        if boot not in self._clocks:
            rows = self._log.db.execute(
                "SELECT body FROM entries WHERE person = ? AND kind = 'anchor' AND boot = ?",
                (DEVICE, boot),
            )
            # A collector may hold entries whose anchor has yet to arrive.
            anchors = [cast(Anchor, decode(body)) for (body,) in rows] or [Anchor(0, 0, False)]
            self._clocks[boot] = BootClock(anchors)
        return self._clocks[boot]

    def end(self, before_boot: str | None = None) -> float:
        """The wall time of the last thing recorded, or of the last before a boot began."""
        begun = self._log.scalar(
            "SELECT min(seq) FROM entries WHERE person = ? AND kind = 'anchor' AND boot = ?",
            DEVICE,
            before_boot,
        )
        row = self._log.db.execute(
            "SELECT boot, time FROM entries WHERE seq < ? AND boot != ? ORDER BY seq DESC LIMIT 1",
            (begun or self._log.last_seq + 1, WALL_BOOT),
        ).fetchone()
        return self[row[0]].wall(row[1]) if row else 0.0


def read_anchor(clock: Clock, previous_end: float) -> Anchor:
    """The clocks now. An unsynced one cannot put this boot before the end of the previous."""
    time, wall, synced = clock.monotonic(), clock.wall(), clock.synced()
    return Anchor(time, wall if synced else max(wall, previous_end + time), synced)


def simulated_anchor(clock: Clock, previous_end: float) -> Anchor:
    """A simulation may outrun the wall clock. The next one then starts where it ended."""
    return Anchor(0, max(clock.wall(), previous_end), True)
