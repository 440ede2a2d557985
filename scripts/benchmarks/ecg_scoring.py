"""Runs the live ECG code over a recording, and scores beats as AAMI EC57 does."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from edge.signals.ecg import Ecg, network
from edge.signals.ecg.conditioning import Wave
from edge.signals.ecg.findings import Beat, EcgFindings
from edge.signals.findings import MotionFindings
from edge.signals.frames import frames_of
from scripts.benchmarks import ecg_data
from scripts.benchmarks.ecg_data import Record
from sensors.blocks import Unit

TOLERANCE_S = 0.15
LEARNING_S = 300  # of a long record, which are not scored for labels
# The noise stress test: at -6 dB record 118, whose QRS are 2.755 mV tall, gets 5.91 x `em`.
STRESS_GAIN_PER_MV = 5.91 / 2.755
STRESS_SPELL_S = 120


@dataclass
class Run:
    seconds: list[EcgFindings]
    beats: list[Beat]

    @property
    def times(self) -> Wave:
        return np.array([beat.time for beat in self.beats])


def run(signal: ArrayLike, rate: float, unit: Unit = "mV", weights: Path = network.WEIGHTS) -> Run:
    ecg, still = Ecg(diagnostic_bandwidth=True, weights=weights), MotionFindings()
    seconds = [ecg.step(frame, still) for frame in frames_of({"ecg": signal}, rate, {"ecg": unit})]
    return Run(seconds, [beat for second in seconds for beat in second.beats] + [*ecg.finish()])


def run_unseen(record: Record) -> Run:
    """With the network that was trained without this patient."""
    return run(record.leads[0], record.rate, weights=ecg_data.weights_without(record.fold))


@dataclass(frozen=True)
class Counts:
    hits: int = 0
    missed: int = 0
    false: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.hits + other.hits, self.missed + other.missed, self.false + other.false)

    @property
    def f1(self) -> float:
        return 200 * self.hits / max(2 * self.hits + self.missed + self.false, 1)

    @property
    def sensitivity(self) -> float:
        return 100 * self.hits / max(self.hits + self.missed, 1)

    @property
    def predictivity(self) -> float:
        return 100 * self.hits / max(self.hits + self.false, 1)


def within(times: Wave, spans: list[tuple[float, float]]) -> np.ndarray:
    inside = np.zeros(len(times), bool)
    for start, end in spans:
        inside |= (start <= times) & (times <= end)
    return inside


def pairs(reference: Wave, found: Wave) -> tuple[list[int], list[int]]:
    """The indices of the beats that match, one to one."""
    matched: tuple[list[int], list[int]] = [], []
    i = j = 0
    while i < len(reference) and j < len(found):
        if abs(reference[i] - found[j]) <= TOLERANCE_S:
            matched[0].append(i)
            matched[1].append(j)
            i, j = i + 1, j + 1
        elif reference[i] < found[j]:
            i += 1
        else:
            j += 1
    return matched


def score_beats(record: Record, times: Wave) -> Counts:
    times = times[~within(times, record.flutter)]
    hits = len(pairs(record.beats, times)[0])
    return Counts(hits, len(record.beats) - hits, len(times) - hits)


def score_ventricular(record: Record, found: Run) -> Counts:
    times, matched = found.times, np.full(len(found.beats), "none")
    theirs, ours = pairs(record.beats, times)
    matched[ours] = record.symbols[theirs]
    called = np.array([beat.label == "V" for beat in found.beats], bool) & (times > LEARNING_S)
    called &= ~within(times, record.flutter) & ~np.isin(matched, ecg_data.UNSCORED_SYMBOLS)
    hits = int((called & np.isin(matched, ecg_data.VENTRICULAR_SYMBOLS)).sum())
    real = np.isin(record.symbols[record.beats > LEARNING_S], ecg_data.VENTRICULAR_SYMBOLS).sum()
    return Counts(hits, int(real) - hits, int(called.sum()) - hits)


def stressed(record: Record, noise: Wave, snr_db: float) -> Record:
    """With noise two minutes on and two off from minute five, scaled to this patient's QRS."""
    signal = record.leads[0]
    peaks = (record.beats[np.isin(record.symbols, list("NLR/"))][:300] * record.rate).astype(int)
    half = round(0.05 * record.rate)
    around = signal.take(peaks[:, None] + np.arange(-half, half + 1), mode="clip")
    gain = np.median(np.ptp(around, axis=1)) * STRESS_GAIN_PER_MV * 10 ** (-(snr_db + 6) / 20)
    since = np.arange(len(signal)) / record.rate - LEARNING_S
    on = (since > 0) & (since % (2 * STRESS_SPELL_S) < STRESS_SPELL_S)
    added = np.zeros(len(signal))
    added[on] = gain * np.resize(noise - noise.mean(), on.sum())
    return replace(record, leads=(signal + added)[None])


def excerpt(record: Record, start: float, end: float) -> Record:
    kept = (record.beats >= start) & (record.beats < end)
    return replace(
        record,
        leads=record.leads[:, int(start * record.rate) : int(end * record.rate)],
        beats=record.beats[kept] - start,
        symbols=record.symbols[kept],
        flutter=[(first - start, last - start) for first, last in record.flutter],
    )
