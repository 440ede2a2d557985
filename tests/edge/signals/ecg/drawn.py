"""ECGs drawn from Gaussian waves, with known beats, and a way to run them."""

import numpy as np

from edge.signals.ecg import Ecg
from edge.signals.findings import MotionFindings
from edge.signals.frames import frames_of

# Each wave is its height in mV, and its centre and width in seconds.
P_WAVE = ((0.13, -0.16, 0.022),)
NARROW = ((-0.1, -0.025, 0.008), (1.1, 0, 0.011), (-0.25, 0.028, 0.009), (0.3, 0.27, 0.045))
NORMAL = P_WAVE + NARROW
VENTRICULAR = ((-1.4, 0, 0.032), (0.2, 0.07, 0.03), (0.5, 0.26, 0.06))
BLOCKED = (*P_WAVE, (0.8, -0.025, 0.02), (0.9, 0.025, 0.022), (-0.3, 0.3, 0.05))
PACED = ((1.0, -0.07, 0.003), (-1.0, 0, 0.028), (0.4, 0.3, 0.06))


def beating(per_minute, end, start=0.4):
    return np.arange(start, end - 0.15, 60 / per_minute)


def fibrillating(end, seed=0):
    times = np.cumsum(0.38 + np.random.default_rng(seed).gamma(3, 0.11, int(3 * end)))
    return times[times < end - 0.15]


def draw(seconds, *trains, rate=250, noise=0.01):
    """Each train is a shape and the times of its beats."""
    times = np.arange(round(seconds * rate)) / rate
    signal = noise * np.random.default_rng(1).standard_normal(len(times))
    for shape, beats in trains:
        gaps = np.diff(beats, append=np.inf)
        gaps[-1] = gaps[-2] if len(gaps) > 1 else 1
        for beat, before, after in zip(beats, np.append(gaps[0], gaps[:-1]), gaps, strict=True):
            near = slice(*times.searchsorted((beat - 0.4, beat + 0.7)))
            for height, centre, width in shape:
                gap = before if centre < 0 else after
                squeeze = min(gap / 0.8, 1) ** 0.6 if abs(centre) > 0.1 else 1
                offsets = (times[near] - beat) / squeeze - centre
                signal[near] += height * np.exp(-0.5 * (offsets / width) ** 2)
    return signal


class Watched:
    def __init__(self, signal, rate=250, unit="mV", moving=False, diagnostic=True):
        ecg, motion = Ecg(diagnostic), MotionFindings(moving=moving)
        frames = frames_of({"ecg": signal}, rate, {"ecg": unit})
        self.seconds = {frame.time: ecg.step(frame, motion) for frame in frames}
        self.beats = [beat for each in self.seconds.values() for beat in each.beats]
        self.beats += ecg.finish()
        self.times = [beat.time for beat in self.beats]
        self.labels = "".join(beat.label for beat in self.beats)

    def since(self, time):
        return [each for end, each in self.seconds.items() if end >= time]
