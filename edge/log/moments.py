"""Times as people type and read them."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser, tz

from edge.errors import UserError

_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])(0?\d|1[0-4]):?([0-5]\d)?", re.IGNORECASE)


def find_zone(name: str | None) -> tzinfo:
    """The zone of that name or offset, or this machine's."""
    if name is None:
        return tz.tzlocal()
    if fixed := _OFFSET.fullmatch(name.strip()):
        offset = timedelta(hours=int(fixed[2]), minutes=int(fixed[3] or 0))
        return timezone(-offset if fixed[1] == "-" else offset)
    for known in available_timezones():
        if known.casefold() == name.strip().casefold():
            return ZoneInfo(known)
    raise UserError(f"{name!r} is not a time zone. Give one such as Europe/Berlin or UTC+1.")


def parse_time(text: str, zone: tzinfo | None = None) -> float:
    """Seconds since 1970. A time that names no zone is in `zone`, by default this machine's."""
    try:
        moment = parser.isoparse(text.strip())
        placed = moment.replace(tzinfo=moment.tzinfo or zone or tz.tzlocal())
        return placed.astimezone(UTC).timestamp()  # which overflows at a time that `iso` would
    except (ValueError, OverflowError):
        raise UserError(f"Cannot read the time {text!r}. Write it as 2026-03-01 22:00.") from None


def iso(wall: float) -> str:
    """In UTC, to the second."""
    return datetime.fromtimestamp(round(wall), UTC).isoformat().replace("+00:00", "Z")
