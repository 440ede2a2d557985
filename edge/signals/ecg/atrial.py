"""Atrial fibrillation: intervals that follow no pattern, and no P wave that repeats."""

import math
from collections import deque
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np

from edge.signals.ecg import network
from edge.signals.ecg.beats import Found
from edge.signals.ecg.conditioning import RATE, Wave, detrending
from edge.signals.ecg.detector import BEFORE

WINDOW_S = 30
FEWEST_INTERVALS, FEWEST_P_WAVES = 8, 5
MOST_DOUBTFUL = 0.4  # of the beats
LONGEST_PATTERN = 4  # beats
LARGEST_CHANGE = 0.15  # between intervals; a larger one, as around an early beat, counts no more
# Log odds to pass. Finding it under way is likelier than seeing it begin.
UNDER_WAY, BEGUN, GOING_ON = -1.3, 1.0, -1.0
CLEAR_P_WAVE = 0.7  # a likeness that rules it out, however uneven the beats
EVERY_S = 5  # once a whole window has been judged

_P_WAVE = slice(BEFORE - round(0.26 * RATE), BEFORE - round(0.06 * RATE))
_SMOOTHING = np.array(
    [np.convolve(row, [1, 2, 1], "valid") for row in np.eye(BEFORE)[_P_WAVE, _P_WAVE]]
)
_P_SHAPE = _SMOOTHING @ detrending(_SMOOTHING.shape[1])


class Evidence(NamedTuple):
    """What scripts/signal_models/train_atrial.py weighs. All but the last are logarithms."""

    unevenness: float  # the mean change from one interval to the next
    disorder: float  # the change that is left when repeating patterns are allowed for
    interval: float
    p_wave_likeness: float  # the mean correlation between two beats' P waves


class _Seen(NamedTuple):
    time: float
    interval: float | None  # only between two sure beats that are not ventricular
    p_wave: Wave | None  # if it is clean
    doubtful: bool


class RhythmWindow:
    def __init__(self) -> None:
        self._seen: deque[_Seen] = deque()
        self._previous_normal = False

    def add(self, each: Found) -> None:
        beat, normal = each.beat, each.sure and each.beat.label == "N"
        clean = each.sure and each.complex.artefact < 0
        self._seen.append(
            _Seen(
                beat.time,
                beat.interval if normal and self._previous_normal else None,
                each.complex.wave[_P_WAVE] if normal and clean else None,
                not clean,
            )
        )
        self._previous_normal = normal
        while beat.time - self._seen[0].time > WINDOW_S:
            self._seen.popleft()

    def evidence(self) -> tuple[Evidence, int] | None:
        """And the number of intervals behind it. None if the beats are too few or too noisy."""
        logs = [math.log(seen.interval) for seen in self._seen if seen.interval]
        waves = [seen.p_wave for seen in self._seen if seen.p_wave is not None]
        doubtful = sum(seen.doubtful for seen in self._seen) > MOST_DOUBTFUL * len(self._seen)
        if doubtful or len(logs) < FEWEST_INTERVALS or len(waves) < FEWEST_P_WAVES:
            return None
        changes = [
            [abs(a - b) for a, b in zip(logs, logs[lag:], strict=False)]
            for lag in range(1, min(len(logs) // 3, LONGEST_PATTERN) + 1)
        ]
        unevenness = sum(min(change, LARGEST_CHANGE) for change in changes[0]) / len(changes[0])
        shapes, count = np.array(waves).dot(_P_SHAPE), len(waves)
        total = (1 / (np.linalg.norm(shapes, axis=1) + 1e-30)).dot(shapes)
        return Evidence(
            math.log(unevenness + 0.01),
            math.log(min(map(median, changes)) + 0.01),
            median(logs),
            (total.dot(total) - count) / (count * count - count),
        ), len(logs)


class AtrialFibrillation:
    def __init__(self, start: int, weights: Path) -> None:
        self.window = RhythmWindow()
        self._weights = network.load(weights)["atrial"]
        self._settled_from = start + WINDOW_S
        self._needed = UNDER_WAY
        self._verdict: bool | None = None
        self._next = start

    def at(self, time: int) -> bool | None:
        """None while it cannot be judged."""
        if time < self._next:
            return self._verdict
        settled = time > self._settled_from
        self._next = time + (EVERY_S if settled else 1)
        self._verdict = None
        if found := self.window.evidence():
            evidence, count = found
            odds = float(self._weights.dot((*evidence, 1))) - FEWEST_INTERVALS / count
            self._verdict = odds > self._needed and evidence.p_wave_likeness < CLEAR_P_WAVE
            self._needed = GOING_ON if self._verdict else BEGUN if settled else UNDER_WAY
        return self._verdict
