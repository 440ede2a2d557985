"""A fall is a drop, an impact, and a body that then lies still at a new angle.

Every measure is a magnitude or an angle between two readings, so the sensor may be turned any way.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from edge.signals.window import Floats, bell

Vector = tuple[float, float, float]

RATE = 100
HISTORY_S = 10
# The impact is sought this long ago, which leaves time to see how the body came to rest.
IMPACT_AGO = slice(-4 * RATE, -3 * RATE // 2)
IMPACT_G = 1.5
TURNED_DEGREES = 60  # sitting back in a low chair turns the waist by 50
HELD_DEGREES = 15  # from one second to the next, in a posture and not on the way to one
UPRIGHT_DEGREES, LYING_DEGREES = 30, 65
STILL_G = 0.3
# A falling body is lighter on the way down, and loses speed on landing: a slump shows more of
# the first, a trip more of the second. Turning in bed has little of either.
SLUMP_G, SLUMP_M_PER_S = 0.7, 0.45
TRIP_M_PER_S = 0.7
FREE_FALL_G, FLOOR_G = 0.5, 3.0
LANDING_G = 1.1  # clear of 1 g, whatever the chip's offsets
STANDARD_GRAVITY = 9.81


def angle(one: Sequence[float], other: Sequence[float]) -> float:
    """Between two directions, in degrees."""
    dot = one[0] * other[0] + one[1] * other[1] + one[2] * other[2]
    sizes = math.hypot(*one) * math.hypot(*other)
    return math.degrees(math.acos(max(-1.0, min(1.0, dot / sizes)))) if sizes else 0.0


def is_fall(samples: Floats, upright: Vector | None) -> bool:
    """Whether these seconds (three rows, in g) hold a fall whose impact was a few seconds ago."""
    if samples.shape[1] < 5 * RATE:
        return False
    force = np.sqrt((samples * samples).sum(axis=0))
    impact = len(force) + IMPACT_AGO.start + int(force[IMPACT_AGO].argmax())
    if force[impact] < IMPACT_G:
        return False
    rest = samples[:, -RATE:]
    if math.sqrt(rest.var(axis=1).sum()) > STILL_G:
        return False
    lightest = np.convolve(force[max(0, impact - RATE) : impact], bell(3.0), "valid").min()
    speed = (force[impact - RATE // 2 : impact + RATE // 2] - LANDING_G).cumsum()
    landing = (speed - np.minimum.accumulate(speed)).max() * STANDARD_GRAVITY / RATE
    slump = lightest < SLUMP_G and landing > SLUMP_M_PER_S
    if not slump and landing < TRIP_M_PER_S:
        return False
    *seconds, after = samples.reshape(3, -1, RATE).mean(axis=2).T.tolist()
    if upright:
        tilt = angle(after, upright)
        if tilt < UPRIGHT_DEGREES:
            return False  # still on their feet
        if tilt > LYING_DEGREES and lightest < FREE_FALL_G and force[impact] > FLOOR_G:
            return True  # out of bed, lying before and after
    return _turned(seconds[: impact // RATE], after) > TURNED_DEGREES


def _turned(seconds: list[Vector], after: Vector) -> float:
    """A faint can start with a slow lean, so any posture held in these seconds is "before".

    The passing lean of someone who sits down is not.
    """
    held = [now for then, now in pairwise(seconds) if angle(then, now) < HELD_DEGREES]
    return max(angle(before, after) for before in (seconds[0], *held))
