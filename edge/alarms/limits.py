"""Alarm limits, which belong to one person. The defaults are usual for adults."""

from collections.abc import Mapping
from typing import Annotated

import msgspec
from msgspec import Meta

from edge.entries import Entry, Setting
from edge.errors import UserError

_PREFIX = "limit."


class Limits(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    heart_rate_extreme_low: Annotated[float, Meta(ge=20, le=100)] = 40
    heart_rate_low: Annotated[float, Meta(ge=25, le=120)] = 50
    heart_rate_high: Annotated[float, Meta(ge=60, le=220)] = 120
    heart_rate_extreme_high: Annotated[float, Meta(ge=80, le=250)] = 140
    spo2_severe: Annotated[float, Meta(ge=60, le=95)] = 80
    spo2_low: Annotated[float, Meta(ge=70, le=99)] = 90
    breathing_low: Annotated[float, Meta(ge=3, le=25)] = 8
    breathing_high: Annotated[float, Meta(ge=12, le=70)] = 30
    apnoea_s: Annotated[float, Meta(ge=10, le=60)] = 20
    systolic_low: Annotated[float, Meta(ge=50, le=160)] = 90
    systolic_high: Annotated[float, Meta(ge=90, le=250)] = 160
    diastolic_low: Annotated[float, Meta(ge=25, le=100)] = 50
    diastolic_high: Annotated[float, Meta(ge=50, le=150)] = 90
    mean_pressure_low: Annotated[float, Meta(ge=35, le=120)] = 60
    mean_pressure_high: Annotated[float, Meta(ge=60, le=180)] = 110
    temperature_low: Annotated[float, Meta(ge=30, le=38)] = 36
    temperature_high: Annotated[float, Meta(ge=35, le=42)] = 39


_ASCENDING = (
    ("heart_rate_extreme_low", "heart_rate_low"),
    ("heart_rate_low", "heart_rate_high"),
    ("heart_rate_high", "heart_rate_extreme_high"),
    ("spo2_severe", "spo2_low"),
    ("breathing_low", "breathing_high"),
    ("systolic_low", "systolic_high"),
    ("diastolic_low", "diastolic_high"),
    ("mean_pressure_low", "mean_pressure_high"),
    ("temperature_low", "temperature_high"),
)


def changed_limits(limits: Limits, changes: Mapping[str, float | None]) -> Limits:
    """`limits` with `changes` made, or a UserError that names the bad one."""
    fields = msgspec.structs.asdict(limits)
    for name, value in changes.items():
        if name not in fields:
            raise UserError(f"There is no limit {name!r}. The limits are: {', '.join(fields)}.")
        fields[name] = getattr(Limits(), name) if value is None else value
    try:
        result = msgspec.convert(fields, Limits)
    except msgspec.ValidationError as error:
        raise UserError(f"Bad limit: {error}".replace("$.", "")) from error
    for lower, upper in _ASCENDING:
        if fields[lower] >= fields[upper]:
            raise UserError(
                f"{lower} ({fields[lower]:g}) must be below {upper} ({fields[upper]:g})."
            )
    return result


def limit_settings(time: float, changes: Mapping[str, float | None]) -> list[Setting]:
    return [Setting(time, _PREFIX + name, value) for name, value in changes.items()]


def with_setting(limits: Limits, entry: Entry) -> Limits:
    """`limits` after a logged entry, which was checked when it was made."""
    if not (isinstance(entry, Setting) and entry.name.startswith(_PREFIX)):
        return limits
    name = entry.name.removeprefix(_PREFIX)
    level = getattr(Limits(), name) if entry.value is None else float(entry.value)
    return msgspec.structs.replace(limits, **{name: level})
