"""QRS width and ST level, measured on the median of the latest normal beats."""

from collections import deque
from typing import NamedTuple

import numpy as np

from edge.signals.ecg.conditioning import RATE, Wave
from edge.signals.ecg.detector import BEFORE, Complex

BEATS, FEWEST_BEATS = 16, 6
OLDEST_S = 30.0
STALE_S = 10.0
EVERY_S = 5
FAST_RATE = 130  # above it the ST level is read 60 ms after the J point, not 80
LARGEST_ERROR = 0.04  # standard error of the ST level, as a share of the QRS height

_FINE = 4  # the median beat is interpolated to this many points a sample
_FINE_RATE = RATE * _FINE
_ONSET_SLOPE, _END_SLOPE = 0.07, 0.12  # shares of the steepest slope, under which the QRS is over
_TAIL = round(0.01 * _FINE_RATE)  # that cardiologists include beyond those points, at each end
_CALM = round(0.016 * _FINE_RATE)  # for at least this long, unlike the tip of a Q or S wave


class Measures(NamedTuple):
    onset: float  # of the QRS, in seconds from its peak
    j_point: float
    st_level: float | None  # in the trace's unit; None if the beats disagree

    @property
    def qrs_width(self) -> float:
        return self.j_point - self.onset


def _interpolated(beat: Wave) -> Wave:
    """Band-limited, once the line between its ends is set aside."""
    count = len(beat)
    ends = (0, count - 1), beat[[0, -1]]
    level = beat - np.interp(np.arange(count), *ends)
    fine = np.fft.irfft(np.fft.rfft(level), count * _FINE) * _FINE
    return fine + np.interp(np.arange(count * _FINE) / _FINE, *ends)


def _first_calm(slopes: Wave, limit: float) -> int:
    """Where the slopes, which run outwards from the QRS, first stay under the limit."""
    steepest = np.lib.stride_tricks.sliding_window_view(slopes, _CALM).max(1)
    return int(np.argmax(steepest <= max(limit, 1.3 * steepest.min())))


def measure(waves: Wave, rate: float) -> Measures:
    """`waves` holds a beat in each row, as the detector cuts them."""
    waves = waves - waves[:, BEFORE - 16 : BEFORE + 24].mean(1, keepdims=True)
    beat = _interpolated(np.sort(waves, axis=0)[len(waves) // 4 : -len(waves) // 4].mean(0))
    peak, slopes = BEFORE * _FINE, np.abs(np.gradient(beat))
    rise = slopes[peak : peak - round(0.14 * _FINE_RATE) : -1]
    fall = slopes[peak : peak + round(0.17 * _FINE_RATE)]
    flank = round(0.05 * _FINE_RATE)
    up, down = int(rise[:flank].argmax()), int(fall[:flank].argmax())
    steepest = max(rise[up], fall[down])
    onset = peak - up - _first_calm(rise[up:], _ONSET_SLOPE * steepest) - _TAIL
    j_point = peak + down + _first_calm(fall[down:], _END_SLOPE * steepest) + _TAIL

    at = j_point + round((0.06 if rate > FAST_RATE else 0.08) * _FINE_RATE)
    junction = onset - _CALM // 2
    level = beat[at - _FINE : at + _FINE + 1].mean() - beat[onset - _CALM : onset + 1].mean()
    each = waves[:, at // _FINE] - waves[:, junction // _FINE]
    agree = each.std() / len(each) ** 0.5 <= LARGEST_ERROR * np.ptp(beat[onset : j_point + 1])
    return Measures(
        (onset - peak) / _FINE_RATE, (j_point - peak) / _FINE_RATE, float(level) if agree else None
    )


class AveragedBeat:
    def __init__(self) -> None:
        self._beats: deque[Complex] = deque(maxlen=BEATS)
        self._measures: Measures | None = None
        self._measured = -STALE_S

    def add(self, found: Complex) -> None:
        self._beats.append(found)

    def at(self, time: float, rate: float) -> Measures | None:
        """Measured when asked for, but no more often than it can change."""
        beats = self._beats
        while beats and time - beats[0].time > OLDEST_S:
            beats.popleft()
        if len(beats) < FEWEST_BEATS or time - beats[-1].time > STALE_S:
            return None
        if time - self._measured >= EVERY_S:
            self._measured = time
            self._measures = measure(np.array([found.wave for found in beats]), rate)
        return self._measures
