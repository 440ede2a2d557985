"""Times as people type and read them."""

from datetime import UTC, datetime, tzinfo

from dateutil import parser, tz

from edge.errors import UserError


def find_zone(name: str | None) -> tzinfo:
    """The zone of that name, or this machine's."""
    zone = tz.tzlocal() if name is None else tz.gettz(name)
    if zone is None:
        raise UserError(f"{name!r} is not a time zone. Give one such as Europe/Berlin, or UTC.")
    return zone


def parse_time(text: str, zone: tzinfo | None = None) -> float:
    """Seconds since 1970. A time that names no zone is in `zone`, by default this machine's."""
    try:
        moment = parser.isoparse(text.strip())
        return moment.replace(tzinfo=moment.tzinfo or zone or tz.tzlocal()).timestamp()
    except (ValueError, OverflowError):
        raise UserError(f"Cannot read the time {text!r}. Write it as 2026-03-01 22:00.") from None


def iso(wall: float) -> str:
    """In UTC, to the second."""
    return datetime.fromtimestamp(round(wall), UTC).isoformat().replace("+00:00", "Z")
