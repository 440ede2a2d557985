"""Finds the breaths in half a minute of airflow, nasal pressure or chest movement.

A breath is a rise and a fall, each large enough. Nothing is subtracted from the wave first: drift
and a converter's steps only ever go one way, so they make no breaths and need no zero.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from edge.signals.window import Floats, median

RATE = 25
LONGEST_BREATH_S = 16.0
DEPTH_BLOCK = 8 * RATE  # samples: holds most of even a slow breath


class Turn(NamedTuple):
    time: float  # seconds from the window's start
    level: float
    peak: bool


def extremes(wave: Floats) -> list[tuple[int, float]]:
    """Every local top and bottom, with both ends, as (sample number, level)."""
    rising = wave[1:] > wave[:-1]
    at = [0, *((rising[1:] != rising[:-1]).nonzero()[0] + 1).tolist(), len(wave) - 1]
    return list(zip(at, wave[at].tolist(), strict=True))


def turns(points: list[tuple[int, float]], swing: float) -> list[Turn]:
    """The tops and bottoms that the wave both reached and left by more than `swing`."""
    found: list[Turn] = []
    top = bottom = points[0]
    direction = 0
    for point in points:
        level = point[1]
        if level > top[1]:
            top = point
        if level < bottom[1]:
            bottom = point
        if direction >= 0 and top[1] - level > swing:
            if direction:
                found.append(Turn(top[0] / RATE, top[1], True))
            direction, bottom = -1, point
        elif direction <= 0 and level - bottom[1] > swing:
            if direction:
                found.append(Turn(bottom[0] / RATE, bottom[1], False))
            direction, top = 1, point
    return found


def usual_range(wave: Floats) -> float:
    """How far the wave moves in a breath's time, unmoved by one cough or one pause."""
    count = len(wave) // DEPTH_BLOCK
    blocks = wave[-count * DEPTH_BLOCK :].reshape(count, -1) if count else wave[None]
    return median(blocks.max(axis=1) - blocks.min(axis=1))


def swings(found: list[Turn]) -> list[float]:
    return [abs(after.level - before.level) for before, after in pairwise(found)]


def scatter(values: list[float]) -> float:
    """The mean distance from the median, as a share of it."""
    middle = median(values)
    return float(np.abs(np.array(values) - middle).sum()) / len(values) / middle
