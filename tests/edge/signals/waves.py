"""Made-up waves with known answers, and the processors run over them."""

from pathlib import Path

import numpy as np
import pytest

from edge.signals.ecg.findings import EcgFindings
from edge.signals.findings import CuffFindings, MotionFindings, PulseFindings
from edge.signals.frames import Framer, frames_of
from edge.signals.pulse import Pulse
from sensors.fake import Scenario, simulated_ticks

DATA = Path(__file__).resolve().parents[4] / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="../shared/data is absent")
RATE = 100
STILL, NO_CUFF, NO_ECG, NO_PULSE = MotionFindings(), CuffFindings(), EcgFindings(), PulseFindings()


def clock(seconds, rate=RATE):
    return np.arange(round(seconds * rate)) / rate


def noise(seconds, smoothing=0, seed=0, rate=RATE):
    """Of unit size, smoothed over that many samples."""
    samples = np.random.default_rng(seed).normal(size=round(seconds * rate))
    if smoothing:
        samples = np.convolve(samples, np.hanning(smoothing), "same")
    return samples / samples.std()


def beats_at(per_minute, seconds):
    return np.arange(0.4, seconds, 60 / per_minute)


def pleth(beats, seconds):
    """A pulse about 1 tall after each beat, with its reflected wave."""
    stretch = min(1.0, np.median(np.diff(beats)) / 0.7)
    since = (clock(seconds)[:, None] - beats).clip(0) / stretch
    forward = (since / 0.15) ** 2 * np.exp(2 - since / 0.075)
    return (forward + 0.25 * np.exp(-(((since - 0.42) / 0.08) ** 2))).sum(axis=1)


def light(wave, ratio, perfusion=0.02, shaken=0.0):
    return {
        "red": 90_000 * np.exp(shaken - ratio * perfusion * wave),
        "ir": 120_000 * np.exp(shaken - perfusion * wave),
    }


def pulse_of(signals, motion=STILL):
    pulse = Pulse()
    return [pulse.step(frame, motion, NO_CUFF) for frame in frames_of(signals, RATE)]


def simulated_frames(scenario, fitted, seconds):
    """Through the real drivers. `scenario` is a list of steps."""
    framer = Framer()
    ticks = simulated_ticks(Scenario(scenario, {"fitted": fitted}), seconds)
    return [frame for tick in ticks for frame in framer.advance(tick)]


def values(seconds, name):
    """NaN where absent."""
    return np.array([getattr(second, name).value for second in seconds], float)
