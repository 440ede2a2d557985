"""Atrial fibrillation: intervals that follow no pattern, and no P wave that repeats."""

from collections import deque
from typing import NamedTuple

from edge.signals.ecg.conditioning import RATE, Wave
from edge.signals.ecg.detector import BEFORE

WINDOW_S = 30.0
EVERY_S = 2
FEWEST_INTERVALS = 8
_P_WAVE = slice(BEFORE - round(0.26 * RATE), BEFORE - round(0.06 * RATE))
DUMP = None


class _Seen(NamedTuple):
    time: float
    interval: float | None  # only between two sure beats that are not ventricular
    atrial: Wave | None  # the stretch that holds a P wave, if it is clean
    doubtful: bool


class AtrialFibrillation:
    def __init__(self) -> None:
        self._seen: deque[_Seen] = deque()
        self._previous_normal = False
        self._verdict: bool | None = None

    def add(self, each) -> None:
        beat, found, sure, typical = each
        normal = sure and beat.label == "N"
        interval = beat.interval if normal and self._previous_normal else None
        self._previous_normal = normal
        self._seen.append(
            _Seen(
                beat.time,
                interval,
                found.wave[_P_WAVE] if typical else None,
                not sure or beat.interval is None,
            )
        )
        if DUMP is not None:
            DUMP.append((beat, found, sure, typical))

    def at(self, time: int) -> bool | None:
        while self._seen and time - self._seen[0].time > WINDOW_S:
            self._seen.popleft()
        return self._verdict
