"""Causal filters and gain control: what the network sees of a lead, in training and live.

It sees three views: the lead at a steady gain; its slope, measured against the patient's usual
QRS; and how much of that QRS it holds. The last two are zero until the usual QRS is known.
"""

import math
from collections import deque

import numpy as np
from numpy.typing import NDArray

from edge.signals.frames import RATES
from sensors.blocks import Samples

Wave = NDArray[np.float64]

FRAME_RATE = RATES["ecg"]
RATE = FRAME_RATE // 2  # enough for what the low-pass leaves
KEPT = 3 * RATE  # low-passed samples from which beats are cut
VIEWS = 3
QRS_HALF = 12  # samples each side of its peak that hold a QRS

# Half gain at 40 Hz and a thousandth from 49 Hz, so neither mains frequency needs a notch.
_HALF = 26
LOW_PASS = np.sinc(2 * 40 / FRAME_RATE * np.arange(-_HALF, _HALF + 1)) * np.kaiser(2 * _HALF + 1, 6)
LOW_PASS /= LOW_PASS.sum()
LOW_PASS_DELAY = _HALF // 2  # samples at RATE

# A sample less the fading mean of the last half second: a 1 Hz high-pass that forgets a step.
HIGH_PASS = -np.exp(-np.arange(64) / (0.16 * RATE))
HIGH_PASS /= -HIGH_PASS.sum()
HIGH_PASS[0] += 1
_HIGH_PASS_REVERSED = HIGH_PASS[::-1].copy()

# Motion artefact is mostly slow, so a QRS is matched on its curvature and a little of its slope.
_WHITEN = np.convolve([1, -1], [1, -0.6])
_WHITEN_TWICE = np.convolve(_WHITEN, _WHITEN[::-1])
_TAPER = np.hanning(2 * QRS_HALF + 3)[1:-1] ** 0.5

GAIN_MEMORY_S = 4
_ROUNDING = 1e-6  # of the offset: all that float32 leaves of a constant line


def detrending(count: int) -> Wave:
    """The matrix that takes the best straight line out of `count` samples."""
    line = np.vander(np.arange(count), 2)
    return np.eye(count) - line @ np.linalg.pinv(line)


def template_filters(qrs: Wave) -> tuple[float, Wave]:
    """The gain for the slope view, and a matched filter that gives 2 on this QRS."""
    matched = np.convolve(qrs, _WHITEN_TWICE, "valid") * _TAPER[2:-2]
    matched -= matched.mean()
    return 2 / np.abs(np.diff(qrs)).max(), matched * (2 / matched.dot(qrs[2:-2]))


class GainControl:
    """Brings any unit to one scale. Averaging roots keeps a jolt from hiding the next beats."""

    def __init__(self) -> None:
        self._roots: deque[float] = deque(maxlen=GAIN_MEMORY_S)
        self.rms = 0.0  # of the last second

    def __call__(self, second: Wave, offset: float) -> float:
        self.rms = math.sqrt(second.dot(second) / RATE)
        if self.rms <= _ROUNDING * abs(offset):
            self.rms = 0.0
            return 0.0
        self._roots.append(math.sqrt(self.rms))
        return 0.5 * (len(self._roots) / sum(self._roots)) ** 2


class Conditioner:
    """Filters one unbroken stretch of a lead, a second at a time."""

    def __init__(self, first_second: Samples) -> None:
        # Starting from the mean of whole mains cycles keeps hum from looking like a step.
        offset = float(first_second[: FRAME_RATE // 10].mean())
        self._raw = np.full(len(LOW_PASS) - 1 + FRAME_RATE, offset)
        self.smooth = np.full(KEPT, offset)  # low-passed only, LOW_PASS_DELAY samples late
        self.gain = GainControl()
        self._views = np.zeros((VIEWS, RATE), np.float32)

    def step(self, second: Samples, template: tuple[float, Wave] | None) -> Samples:
        """The views of the next second. `template` is from `template_filters`."""
        smooth, views = self.smooth, self._views
        self._raw[:-FRAME_RATE] = self._raw[FRAME_RATE:]
        self._raw[-FRAME_RATE:] = second
        smooth[:-RATE] = smooth[RATE:]
        smooth[-RATE:] = np.correlate(self._raw, LOW_PASS)[::2]
        level = np.correlate(smooth[1 - RATE - len(HIGH_PASS) :], _HIGH_PASS_REVERSED)
        views[0] = level * self.gain(level, smooth.item(-1))
        if template:
            slope_gain, matched = template
            views[1] = (smooth[-RATE:] - smooth[-RATE - 1 : -1]) * slope_gain
            views[2] = np.correlate(smooth[1 - RATE - len(matched) :], matched)
        else:
            views[1:] = 0
        return views
