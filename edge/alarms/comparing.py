"""Compares a value with a person's limits."""

from collections.abc import Container, Mapping
from dataclasses import dataclass

from edge.alarms.limits import Limits
from edge.alarms.verdict import UNKNOWN, Holds, Verdict, Verdicts
from sensors.blocks import SensorState


@dataclass(frozen=True, slots=True)
class Context:
    """What the rules need beside the signals."""

    limits: Limits
    raised: Container[str]
    sensors: Mapping[str, SensorState]
    body_temperature: bool  # the probe is at a site that reads the body, not the skin
    led_order_unconfirmed: bool


def _under(value: float | None, limit: float, unit: str, decimals: int = 0) -> Verdict:
    """Compares the value as it is shown, so that a screen never says 90 < 90."""
    if value is None:
        return UNKNOWN
    shown = round(value, decimals)
    return Holds(f"{shown:g}{unit}") if shown < limit else None


def _over(value: float | None, limit: float, unit: str, decimals: int = 0) -> Verdict:
    if value is None:
        return UNKNOWN
    shown = round(value, decimals)
    return Holds(f"{shown:g}{unit}") if shown > limit else None


def outside(
    kinds: tuple[str, str],
    value: float | None,
    limits: tuple[float, float],
    hysteresis: float,
    raised: Container[str],
    unit: str,
    decimals: int = 0,
) -> Verdicts:
    (low_kind, high_kind), (low, high) = kinds, limits
    return {
        low_kind: _under(value, low + hysteresis * (low_kind in raised), unit, decimals),
        high_kind: _over(value, high - hysteresis * (high_kind in raised), unit, decimals),
    }
