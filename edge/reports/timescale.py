"""Times as a reader wants them: from a recording's start, or by the clock on the wall."""

import math
from datetime import datetime, timedelta, tzinfo
from typing import Protocol

MOST_TICKS = 9
_HOUR, _DAY = 3600, 86400
_STEPS_S = (
    *(1, 2, 5, 10, 20, 30),
    *(60 * minutes for minutes in (1, 2, 5, 10, 15, 30)),
    *(_HOUR * hours for hours in (1, 2, 3, 6, 12)),
    *(_DAY * days for days in (1, 2, 4, 7, 14, 28, 56)),
)


def duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if round(seconds) < 100:
        return f"{seconds:.0f} s"
    if minutes < 60:
        return f"{minutes} min"
    if minutes < 48 * 60:
        return f"{minutes // 60} h {minutes % 60} min".removesuffix(" 0 min")
    hours = round(minutes / 60)
    return f"{hours // 24} d {hours % 24} h".removesuffix(" 0 h")


def brief(seconds: float) -> str:
    """In one unit, for where there is little room."""
    if seconds < 100 * 60:
        return duration(seconds) if seconds < _HOUR else f"{seconds / 60:.0f} min"
    amount, unit = (seconds / _HOUR, "h") if seconds < 2 * _DAY else (seconds / _DAY, "d")
    return f"{round(amount, 1):g} {unit}"


def _step(start: float, end: float) -> int:
    return next((step for step in _STEPS_S if (end - start) / step <= MOST_TICKS), _STEPS_S[-1])


class Timescale(Protocol):
    def moment(self, time: float) -> str: ...

    def period(self, start: float, end: float) -> str: ...

    def ticks(self, start: float, end: float) -> list[tuple[float, str]]: ...


class Elapsed:
    def moment(self, time: float) -> str:
        minutes, seconds = divmod(round(time), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"

    def period(self, start: float, end: float) -> str:
        return f"{duration(end - start)}; times are h:mm:ss from its start"

    def ticks(self, start: float, end: float) -> list[tuple[float, str]]:
        times = range(math.ceil(start), math.floor(end) + 1, _step(start, end))
        return [(time, self.moment(time)) for time in times]


class WallClock:
    def __init__(self, zone: tzinfo) -> None:
        self._zone = zone

    def moment(self, time: float) -> str:
        return f"{self._local(time):%a %-d %H:%M:%S}"

    def period(self, start: float, end: float) -> str:
        first, last = self._local(start), self._local(end)
        zone = f" {first:%Z}" if first.utcoffset() != last.utcoffset() else ""
        return (
            f"{first:%a %-d %b %Y %H:%M}{zone} to {last:%a %-d %b %Y %H:%M %Z} "
            f"({duration(end - start)})"
        )

    def ticks(self, start: float, end: float) -> list[tuple[float, str]]:
        """Round times on the local clock, also across a change to or from summer time."""
        step = _step(start, end)
        moment = self._local(start).replace(hour=0, minute=0, second=0, microsecond=0)
        moment += timedelta(seconds=step * max(0, (start - moment.timestamp() - _HOUR) // step))
        ticks = {}
        while (time := moment.timestamp()) <= end:
            local = self._local(time)
            clock = f"{local:%H:%M:%S}" if step < 60 else f"{local:%H:%M}"
            if time >= start:
                ticks[time] = f"{local:%a %-d %b}" if clock == "00:00" else clock
            moment += timedelta(seconds=step)
        return list(ticks.items())

    def _local(self, time: float) -> datetime:
        return datetime.fromtimestamp(round(time), self._zone)
