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

USUAL_TIMES = np.arange(-3 * QRS_HALF, QRS_HALF + 2) / RATE

NOISE_ONLY = 0.12
SLOWED = 0.07  # played at down to a third of the speed, for the broad beats of a failing heart
NO_TEMPLATE, STALE_TEMPLATE = 0.22, 0.07
# Noise whose RMS is this share of the QRS height is as likely artefact as not.
ARTEFACT_RATIO = 0.17
BOARD_FILTERS = [butter(2, hertz, "highpass", fs=RATE) for hertz in (0.5, 0.5, 0.7, 1, 2, 4)]
BOARD_FILTERS += [butter(2, hertz, fs=RATE) for hertz in (15, 20, 25, 30)]


def _blend(rng: Generator, count: int) -> Wave:
    """Weights that make a new lead out of `count` recorded ones."""
    weights = np.zeros(count)
    weights[0 if rng.random() < 0.45 else rng.integers(count)] = 1
    if count > 1 and rng.random() < 0.4:
        weights[rng.integers(1, count)] += rng.uniform(-0.9, 0.9)
    return weights


def _stretch(
    rng: Generator, leads: Samples, blend: Wave, speed: float, at: float | None = None
) -> tuple[Wave, float]:
    """A random stretch that holds the time `at`, and when it starts."""
    span = int(SECONDS * speed * FRAME_RATE) + 2
    latest = max(leads.shape[1] - span, FRAME_RATE // 2)
    first = int(rng.integers(latest))
    if at is not None:
        first = min(max(int(at * FRAME_RATE - rng.uniform(0.1, 0.85) * span), 0), latest)
    lead = blend @ leads[:, first : first + span]
    signal = np.interp(TIMES * speed * FRAME_RATE, np.arange(len(lead)), lead)
    return signal - signal[0], first / FRAME_RATE


def _usual_beat(strip: Strip, blend: Wave, speed: float, start: float) -> Wave | None:
    """The mean of the normal beats around `start`, up to the end of their QRS."""
    normal = strip.beats[strip.ventricular == 0]
    index = int(normal.searchsorted(start))
    normal = normal[max(index - 6, 0) : index + 4]
    if len(normal) < 3:
        return None
    samples = ((normal[:, None] + USUAL_TIMES * speed) * FRAME_RATE).round().astype(int)
    return blend @ strip.leads[:, samples.clip(0, strip.leads.shape[1] - 1)].mean(1)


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
        leads, speed = self.noises[name], log_uniform(self.rng, 0.75, 1.35)
        noise = _stretch(self.rng, leads, _blend(self.rng, len(leads)), speed)[0]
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
            noise = 0.6 * self._recorded(rng.choice(["white", "pink", "brown"]))
        elif kind < 0.89:  # a loose electrode: steps that decay, and lone spikes
            jolts = rng.standard_normal(COUNT) * (rng.random(COUNT) < log_uniform(rng, 2e-3, 3e-2))
            noise = lfilter([1, 2, 1], [1, -1 + log_uniform(rng, 0.003, 0.5)], jolts)
            noise += 0.02 * rng.standard_normal(COUNT)
        elif kind < 0.94:  # an amplifier thrown from rail to rail
            swings = wander(rng, COUNT, SECONDS * log_uniform(rng, 2, 30))
            noise = (swings * log_uniform(rng, 1, 10)).clip(-1, 1) * 3 * _bursts(rng)
        elif alone:  # slow sway, or hum aliased by an uneven clock
            hertz = log_uniform(rng, 0.2, 1.8) if rng.random() < 0.5 else rng.uniform(10, 62)
            noise = oscillation(rng, COUNT, RATE, hertz, rng.random() ** 2)
        else:  # tremor, or brushing teeth
            noise = 0.6 * oscillation(rng, COUNT, RATE, log_uniform(rng, 1.5, 12), rng.random())
        if rng.random() < 0.3:
            noise = (noise - noise.mean()) * (_bursts(rng) + 0.03) * 1.5
        return noise

    def _heart(self, targets: Samples, weights: Samples, slowed: bool) -> tuple[Wave, Wave | None]:
        """A clean signal with QRS of unit height, and its usual beat. Fills in the targets."""
        rng = self.rng
        strips = self.sources[rng.choice(len(self.sources), p=[s for s, _ in self.sources])][1]
        strip = strips[rng.integers(len(strips))]
        slowed &= not strip.fibrillation
        speed = log_uniform(rng, 0.3, 0.75) if slowed else log_uniform(rng, 0.8, 1.25)
        rare = strip.beats[strip.ventricular == 1] if rng.random() < 0.25 else []
        blend, at = _blend(rng, len(strip.leads)), rng.choice(rare) if len(rare) > 2 else None
        signal, start = _stretch(rng, strip.leads, blend, speed, at)
        chosen = slice(*strip.beats.searchsorted((start - 0.1, start + SECONDS * speed)))
        beats, labels = (strip.beats[chosen] - start) / speed, strip.ventricular[chosen]
        source_times = start + STEP_TIMES * speed

        height = strip.height
        if height is None:
            around = (
                (beats[:, None] * RATE + np.arange(-7, 8) / speed).astype(int).clip(0, COUNT - 1)
            )
            heights = np.ptp(signal[around], axis=1) if len(beats) else [np.ptp(signal)]
            height = float(sorted(heights)[len(heights) // 2]) + 1e-6
        if len(beats):
            distances = np.abs(STEP_TIMES[:, None] - beats) * network.STEPS
            nearest = distances.argmin(1)
            targets[:, network.QRS] = (1.75 - distances.min(1)).clip(0, 1)
            targets[:, network.VENTRICULAR] = np.nan_to_num(labels)[nearest]
            weights[:, network.VENTRICULAR] = targets[:, network.QRS] * ~np.isnan(labels)[nearest]
            weights[:, network.VENTRICULAR] *= not slowed
            targets[:, network.HEARTBEAT] = distances.min(1) < 1.5 * network.STEPS
        if strip.fibrillation:
            targets[:, network.FIBRILLATION] = _within(source_times, strip.fibrillation)
            targets[:, network.HEARTBEAT] *= 1 - targets[:, network.FIBRILLATION]
        weights *= 1 - _within(source_times, strip.unlabelled)[:, None]
        usual = _usual_beat(strip, blend, speed, start)
        return signal / height, None if usual is None else usual / height

    def _views(self, signal: Wave, usual: Wave | None) -> Samples:
        rng, gain = self.rng, GainControl()
        seconds = _high_pass(signal).reshape(SECONDS, RATE)
        views = np.zeros((conditioning.VIEWS, COUNT), np.float32)
        views[0] = np.concatenate([second * gain(second, 1.0) for second in seconds])
        size = np.exp(rng.normal(0, 0.12))
        if usual is not None and rng.random() > STALE_TEMPLATE:
            self._qrs = usual[: len(usual) - rng.integers(3)][-len(self._qrs) :]
        elif usual is not None:
            size = log_uniform(rng, 0.25, 4)
        if rng.random() > NO_TEMPLATE:
            qrs = size * (self._qrs + rng.normal(0, 0.012 * rng.random(), len(self._qrs)))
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
        if alone := rng.random() < NOISE_ONLY:
            signal, usual = np.zeros(COUNT), None
            noise = log_uniform(rng, 0.005, 2) * self._noise(alone=True)
            weights[:, network.QRS] = 2
        else:
            slowed = rng.random() < SLOWED
            signal, usual = self._heart(targets, weights, slowed)
            if rng.random() < 0.2:
                signal *= np.exp(0.4 * wander(rng, COUNT, rng.uniform(1, 8)))
            loud = rng.random() < (0.25 if targets[:, network.FIBRILLATION].any() else 0.44)
            loud &= not slowed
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
            signal = lfilter(*board, signal - signal[0])
            usual = None if usual is None else lfilter(*board, usual - usual[0])
        if rng.random() < 0.12:
            signal = (signal - signal.mean()).clip(-rng.uniform(0.4, 2), rng.uniform(0.4, 2))
        if rng.random() < (0.2 if usual is None else 0.04):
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
        views = self._views(signal, usual)
        if alone:  # with no QRS to measure it against, any noise is artefact
            targets[views[1, STEP_SAMPLES] == 0, network.ARTEFACT] = 1
        return views, targets, weights
