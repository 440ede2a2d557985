"""A fall is a drop, an impact, and a body that then lies still at a new angle.

Every measure is a magnitude or an angle between two readings, so the sensor may be turned any way.
"""

import math
from collections.abc import Sequence

import numpy as np

from edge.signals.window import Floats

Vector = tuple[float, float, float]

RATE = 100
HISTORY_S = 6
# The impact is sought this long ago, which leaves time to see how the body came to rest.
IMPACT_AGO = slice(-3 * RATE, -2 * RATE)
IMPACT_G = 1.7
TURNED_DEGREES = 45
STILL_G = 0.25
# Speed gained on the way down. Rolling over in bed gains next to none, whatever it bumps.
DROP_M_PER_S = 0.3
STANDARD_GRAVITY = 9.81


def angle(one: Sequence[float], other: Sequence[float]) -> float:
    """Between two directions, in degrees."""
    dot = one[0] * other[0] + one[1] * other[1] + one[2] * other[2]
    sizes = math.hypot(*one) * math.hypot(*other)
    return math.degrees(math.acos(max(-1.0, min(1.0, dot / sizes)))) if sizes else 0.0


def is_fall(samples: Floats, upright: Vector | None) -> bool:
    """Whether these seconds (three rows, in g) hold a fall whose impact was 2 to 3 s ago."""
    if samples.shape[1] < 4 * RATE:
        return False
    force = np.sqrt((samples * samples).sum(axis=0))
    impact = len(force) + IMPACT_AGO.start + int(force[IMPACT_AGO].argmax())
    if force[impact] < IMPACT_G:
        return False
    rest = samples[:, -RATE:]
    before = samples[:, : max(RATE // 2, impact - 3 * RATE // 2)].mean(axis=1).tolist()
    after = rest.mean(axis=1).tolist()
    if angle(before, after) < TURNED_DEGREES or math.sqrt(rest.var(axis=1).sum()) > STILL_G:
        return False
    if upright and angle(after, upright) < TURNED_DEGREES:
        return False  # got up
    return _drop_speed(force[max(0, impact - 3 * RATE // 2) : impact]) > DROP_M_PER_S


def _drop_speed(force: Floats) -> float:
    """The most speed gained while the sensor felt less than its weight."""
    speed = (1 - force).cumsum() * STANDARD_GRAVITY / RATE
    return float((speed - np.minimum.accumulate(speed)).max())
