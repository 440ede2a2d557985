"""Finds the breaths in half a minute of airflow, nasal pressure or chest movement.

A breath is a rise and a fall, each large enough. Nothing is subtracted from the wave first: drift
and a converter's steps only ever go one way, so they make no breaths and need no zero.
"""

from itertools import pairwise
from typing import NamedTuple

from edge.signals.window import Floats, median

RATE = 25
LONGEST_BREATH_S = 17.0
DEPTH_BLOCK = 8 * RATE  # samples: holds most of even a slow breath


class Turn(NamedTuple):
    time: float  # seconds from the window's start
    level: float
    peak: bool


class Rhythm(NamedTuple):
    period: float
    depth: float
    disorder: float  # how much the breaths differ in length and depth; noise is over 0.25
    breaths: float
    end: float  # the last turn's time
    oddest: float = 1.0  # how many times longer or shorter than usual a counted breath was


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


def rhythm(found: list[Turn], since: float) -> Rhythm | None:
    """Of the breaths after the last long pause. The period is that of those after `since`."""
    for index in range(len(found) - 1, 1, -1):
        if found[index].time - found[index - 2].time > LONGEST_BREATH_S:
            found = found[index:]
            break
    if len(found) < 4:
        return None
    cycles = [after.time - before.time for before, after in zip(found, found[2:], strict=False)]
    swings = [abs(after.level - before.level) for before, after in pairwise(found)]
    # Peaks keep better time than troughs, where the breath rests.
    peaks = [turn.time for turn in found if turn.peak and turn.time > since]
    counted = [after - before for before, after in pairwise(peaks)] if len(peaks) >= 3 else cycles
    period, usual = sum(counted) / len(counted), median(counted)
    oddest = max(max(counted) / usual, usual / min(counted))
    disorder = _scatter(cycles) + _scatter(swings) / 2
    return Rhythm(period, median(swings), disorder, len(found) / 2, found[-1].time, oddest)


def _scatter(values: list[float]) -> float:
    """The mean distance from the median, as a share of it."""
    middle = median(values)
    return sum(abs(value - middle) for value in values) / len(values) / middle
