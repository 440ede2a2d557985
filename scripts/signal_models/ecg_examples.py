"""Training examples: a stretch of a strip as a poor front end on a restless patient gives it."""

from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator
from scipy.signal import butter, lfilter

from edge.signals.ecg import conditioning, network
from edge.signals.ecg.conditioning import FRAME_RATE, HIGH_PASS, QRS_HALF, RATE, GainControl, Wave
from scripts.signal_models.ecg_corpus import Strip
from scripts.signal_models.ecg_synthetic import log_uniform, oscillation, wander
from sensors.blocks import Samples

SECONDS = 10
COUNT = SECONDS * RATE
TIMES = np.arange(COUNT) / RATE
STEP_TIMES = (network.STRIDE * np.arange(SECONDS * network.STEPS) - network.DELAY) / RATE
STEP_SAMPLES = (STEP_TIMES * RATE).round().astype(int).clip(0)

NOISE_ONLY = 0.13
NO_TEMPLATE, STALE_TEMPLATE = 0.25, 0.1
# Noise whose RMS is this share of the QRS height is as likely artefact as not.
ARTEFACT_RATIO = 0.17
BOARD_FILTERS = [butter(2, hertz, "highpass", fs=RATE) for hertz in (0.5, 0.5, 0.7, 1, 2, 4)]
BOARD_FILTERS += [butter(2, hertz, fs=RATE) for hertz in (15, 20, 25, 30)]


def _stretch(
    rng: Generator, leads: Samples, speed: float, at: float | None = None
) -> tuple[Wave, float]:
    """A random blend of the leads that holds the time `at`, and when it starts."""
    span = int(SECONDS * speed * FRAME_RATE) + 2
    latest = max(leads.shape[1] - span, FRAME_RATE // 2)
    first = int(rng.integers(latest))
    if at is not None:
        first = min(max(int(at * FRAME_RATE - rng.uniform(0.1, 0.85) * span), 0), latest)
    piece = leads[:, first : first + span]
    lead = piece[0 if rng.random() < 0.45 else rng.integers(len(piece))]
    if len(piece) > 1 and rng.random() < 0.4:
        lead = lead + rng.uniform(-1, 1) * piece[rng.integers(1, len(piece))] * 0.9
    signal = np.interp(TIMES * speed * FRAME_RATE, np.arange(len(lead)), lead)
    return signal - signal[0], first / FRAME_RATE


def _high_pass(signal: Wave) -> Wave:
    return np.convolve(signal - signal[:12].mean(), HIGH_PASS)[:COUNT]


def _bursts(rng: Generator) -> Wave:
    knots = np.sort(rng.uniform(-1, SECONDS + 1, rng.integers(2, 7)))
    on = (knots.searchsorted(TIMES) % 2).astype(float)
    return np.convolve(on, np.full(15, 1 / 15), "same")


def _within(times: Wave, spans: list[tuple[float, float]], margin: float = 0.0) -> Wave:
    inside = np.zeros(len(times))
    for start, end in spans:
        if end + margin > times[0] and start - margin < times[-1]:
            inside[(times > start - margin) & (times < end + margin)] = 1
    return inside


@dataclass
class Examples:
    rng: Generator
    sources: list[tuple[float, list[Strip]]]  # each with its share
    noises: dict[str, Samples]  # recorded, at FRAME_RATE, scaled to unit RMS after the high-pass
    # The last patient's usual QRS, which stands in for one that is out of date.
    _qrs: Wave = field(default_factory=lambda: np.bartlett(2 * QRS_HALF + 1) ** 4)

    def _recorded(self, name: str) -> Wave:
        noise = _stretch(self.rng, self.noises[name], log_uniform(self.rng, 0.78, 1.28))[0]
        return noise[:: self.rng.choice([1, 1, 1, 1, -1])] * self.rng.choice([-1, 1])

    def _noise(self, alone: bool) -> Wave:
        """Artefact of about unit size."""
        rng, kind = self.rng, self.rng.random()
        if kind < 0.55:
            noise = self._recorded("em")
            if rng.random() < 0.3:
                noise = 0.7 * (noise + self._recorded(rng.choice(["em", "ma"])))
        elif kind < 0.69:
            noise = 0.7 * self._recorded("ma")
        elif kind < 0.74:
            noise = self._recorded("bw")
        elif kind < 0.84:
            noise = _stretch(rng, self.noises[rng.choice(["white", "pink", "brown"])], 1)[0] * 0.6
        elif kind < 0.89:  # a loose electrode: steps that decay, and lone spikes
            jolts = rng.standard_normal(COUNT) * (rng.random(COUNT) < log_uniform(rng, 2e-3, 3e-2))
            noise = lfilter([1, 2, 1], [1, -1 + log_uniform(rng, 0.003, 0.5)], jolts)
            noise += 0.02 * rng.standard_normal(COUNT)
        elif kind < 0.94:  # an amplifier thrown from rail to rail
            swings = wander(rng, COUNT, SECONDS * log_uniform(rng, 2, 30))
            noise = (swings * log_uniform(rng, 1, 10)).clip(-1, 1) * 3 * _bursts(rng)
        elif alone:  # slow sway, or hum aliased by an uneven clock
            hertz = log_uniform(rng, 0.2, 1.8) if rng.random() < 0.5 else rng.uniform(10, 45)
            noise = oscillation(rng, COUNT, RATE, hertz, rng.random() ** 2)
        else:  # tremor, or brushing teeth
            noise = 0.6 * oscillation(rng, COUNT, RATE, log_uniform(rng, 1.5, 12), rng.random())
        if rng.random() < 0.3:
            noise = (noise - noise.mean()) * (_bursts(rng) + 0.03) * 1.5
        return noise

    def _heart(self, targets: Samples, weights: Samples) -> tuple[Wave, Wave]:
        """A clean signal with QRS of unit height, and its normal beats. Fills in the targets."""
        rng = self.rng
        strips = self.sources[rng.choice(len(self.sources), p=[s for s, _ in self.sources])][1]
        strip = strips[rng.integers(len(strips))]
        speed = log_uniform(rng, 0.8, 1.25)
        rare = strip.beats[strip.ventricular == 1] if rng.random() < 0.2 else []
        signal, start = _stretch(
            rng, strip.leads, speed, rng.choice(rare) if len(rare) > 9 else None
        )
        chosen = slice(*strip.beats.searchsorted((start - 0.1, start + SECONDS * speed)))
        beats, labels = (strip.beats[chosen] - start) / speed, strip.ventricular[chosen]
        source_times = start + STEP_TIMES * speed

        height = strip.height
        if height is None:
            around = ((beats * RATE).astype(int)[:, None] + np.arange(-7, 8)).clip(0, COUNT - 1)
            heights = np.ptp(signal[around], axis=1) if len(beats) else [np.ptp(signal)]
            height = float(sorted(heights)[len(heights) // 2]) + 1e-6
        if len(beats):
            distances = np.abs(STEP_TIMES[:, None] - beats) * network.STEPS
            nearest = distances.argmin(1)
            targets[:, network.QRS] = (1.75 - distances.min(1)).clip(0, 1)
            targets[:, network.VENTRICULAR] = np.nan_to_num(labels)[nearest]
            weights[:, network.VENTRICULAR] = targets[:, network.QRS] * ~np.isnan(labels)[nearest]
            targets[:, network.HEARTBEAT] = distances.min(1) < 1.5 * network.STEPS
        if strip.fibrillation:
            targets[:, network.FIBRILLATION] = _within(source_times, strip.fibrillation)
            targets[:, network.HEARTBEAT] *= 1 - targets[:, network.FIBRILLATION]
        weights *= 1 - _within(source_times, strip.unlabelled)[:, None]
        return signal / height, beats[(labels == 0) & (beats > 0.3) & (beats < SECONDS - 0.3)]

    def _views(self, signal: Wave, clean: Wave, normal_beats: Wave) -> Samples:
        rng, gain = self.rng, GainControl()
        seconds = _high_pass(signal).reshape(SECONDS, RATE)
        views = np.zeros((conditioning.VIEWS, COUNT), np.float32)
        views[0] = np.concatenate([second * gain(second, 1.0) for second in seconds])
        size = np.exp(rng.normal(0, 0.12))
        if len(normal_beats) >= 3 and rng.random() > STALE_TEMPLATE:
            offsets = np.arange(-QRS_HALF, QRS_HALF + 1) + rng.integers(-1, 2)
            self._qrs = clean[(normal_beats * RATE).round().astype(int)[:, None] + offsets].mean(0)
        elif len(normal_beats) >= 3 or rng.random() < 0.3:
            size = log_uniform(rng, 0.25, 4)
        if rng.random() > NO_TEMPLATE:
            qrs = size * (self._qrs + rng.normal(0, 0.012, len(self._qrs)))
            slope_gain, matched = conditioning.template_filters(qrs)
            views[1, 1:] = slope_gain * np.diff(signal)
            views[2] = np.convolve(signal - signal[0], matched[::-1])[:COUNT]
            if rng.random() < 0.2:
                views[1:, : RATE * rng.integers(2, 7)] = 0
        return views

    def draw(self) -> tuple[Samples, Samples, Samples]:
        """The network's input, its targets, and the weight of each target."""
        rng = self.rng
        targets = np.zeros((len(STEP_TIMES), network.OUTPUTS), np.float32)
        weights = np.ones_like(targets)
        weights[:, network.VENTRICULAR] = 0
        if rng.random() < NOISE_ONLY:
            clean, normal_beats = np.zeros(COUNT), np.empty(0)
            signal = log_uniform(rng, 0.005, 2) * self._noise(alone=True)
            weights[:, network.QRS] = 2
            targets[:, network.ARTEFACT] = 1
        else:
            clean, normal_beats = self._heart(targets, weights)
            signal = clean.copy()
            if rng.random() < 0.2:
                signal *= np.exp(0.4 * wander(rng, COUNT, rng.uniform(1, 8)))
            loud = rng.random() < (0.25 if targets[:, network.FIBRILLATION].any() else 0.52)
            size = rng.uniform(0.22, 0.85) ** 2 if loud else log_uniform(rng, 0.001, 0.06)
            noise = size * self._noise(alone=False)
            if rng.random() < 0.08:
                noise += log_uniform(rng, 0.3, 3) * self._noise(alone=False) * _bursts(rng)
            noise += log_uniform(rng, 0.0003, 0.02) * rng.standard_normal(COUNT)
            power = np.convolve(_high_pass(noise) ** 2, np.full(75, 1 / 75), "same")[STEP_SAMPLES]
            targets[:, network.ARTEFACT] = 1 / (1 + (ARTEFACT_RATIO**2 / (power + 1e-9)) ** 2)
            signal += noise

        if rng.random() < 0.35:
            board = BOARD_FILTERS[rng.integers(len(BOARD_FILTERS))]
            signal, clean = lfilter(*board, [signal - signal[0], clean])
        if rng.random() < 0.12:
            signal = (signal - signal.mean()).clip(-rng.uniform(0.4, 2), rng.uniform(0.4, 2))
        if rng.random() < (0.04 if len(normal_beats) else 0.1):
            step = signal.std() * log_uniform(rng, 0.1, 2) + 1e-9
            signal = (signal / step).round() * step
        if rng.random() < 0.2:  # the recording ends, or samples are lost
            first = rng.integers(COUNT // 2, COUNT - RATE)
            last = COUNT if rng.random() < 0.7 else first + rng.integers(5, RATE // 2)
            signal[first:last] = signal[first]
        still = (
            np.convolve(np.abs(np.diff(signal, prepend=np.inf)) > 1e-9, np.ones(13), "same") == 0
        )
        targets[still[STEP_SAMPLES], network.QRS : network.ARTEFACT] = 0
        weights[still[STEP_SAMPLES], network.VENTRICULAR :] = 0
        weights[STEP_TIMES < 0] = 0
        return self._views(signal, clean, normal_beats), targets, weights
