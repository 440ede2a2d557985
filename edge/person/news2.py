"""The National Early Warning Score 2 (Royal College of Physicians, 2017)."""

from collections.abc import Mapping
from math import floor, inf
from typing import Literal

from edge.second import News2

# (highest value in the band, points), ascending.
Bands = tuple[tuple[float, int], ...]
_BANDS: dict[str, Bands] = {
    "breathing_rate": ((8, 3), (11, 1), (20, 0), (24, 2), (inf, 3)),
    "spo2": ((91, 3), (93, 2), (95, 1), (inf, 0)),
    "on_oxygen": ((0, 0), (inf, 2)),
    "systolic": ((90, 3), (100, 2), (110, 1), (219, 0), (inf, 3)),
    "heart_rate": ((40, 3), (50, 1), (90, 0), (110, 1), (130, 2), (inf, 3)),
    "consciousness": ((0, 0), (inf, 3)),
    "temperature": ((35.0, 3), (36.0, 1), (38.0, 0), (39.0, 1), (inf, 2)),
}
_SCALE_2_ON_AIR: Bands = ((83, 3), (85, 2), (87, 1), (inf, 0))
_SCALE_2_ON_OXYGEN: Bands = ((83, 3), (85, 2), (87, 1), (92, 0), (94, 1), (96, 2), (inf, 3))


def _points(name: str, value: float, bands: Bands) -> int:
    steps = 10 if name == "temperature" else 1
    rounded = floor(value * steps + 0.500001) / steps  # halves go up, whatever floats make of them
    return next(points for highest, points in bands if rounded <= highest)


def news2(inputs: Mapping[str, float | None], spo2_scale: int = 1) -> News2:
    """Scores the inputs that are known. A missing one is listed, never taken as 0 points."""
    bands = _BANDS
    if spo2_scale == 2:
        on_oxygen = inputs.get("on_oxygen")
        bands = _BANDS | {"spo2": _SCALE_2_ON_OXYGEN if on_oxygen else _SCALE_2_ON_AIR}
    points = {
        name: _points(name, value, bands[name])
        for name in bands
        if (value := inputs.get(name)) is not None
    }
    missing = tuple(name for name in bands if name not in points)
    total = sum(points.values())
    band: Literal["low", "low-medium", "medium", "high"] | None
    if total >= 7:
        band = "high"
    elif missing:
        band = None
    elif total >= 5:
        band = "medium"
    else:
        band = "low-medium" if 3 in points.values() else "low"
    return News2(total, band, points, missing)
