"""The real signals that the ECG network learns from, with what is known of their beats."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.ndimage import convolve1d
from scipy.signal import resample_poly

from edge.signals.ecg.conditioning import FRAME_RATE, HIGH_PASS, LOW_PASS, Wave
from scripts.benchmarks import ecg_data
from scripts.benchmarks.ecg_data import Record
from sensors.blocks import Samples

SHAPE_OFFSETS = np.arange(-80, 150)
SHAPE_TIMES = SHAPE_OFFSETS / FRAME_RATE


@dataclass
class Strip:
    leads: Samples  # low-passed, at FRAME_RATE
    beats: Wave  # seconds
    ventricular: Wave  # for each beat: 1, 0, or NaN if unknown
    fibrillation: list[tuple[float, float]] = field(default_factory=list)
    unlabelled: list[tuple[float, float]] = field(default_factory=list)
    height: float | None = None  # of a usual QRS, if it need not be measured
    fold: int | None = None  # None is in every model's training


def _resampled(record: Record) -> Samples:
    leads = resample_poly(record.leads, FRAME_RATE, int(record.rate), axis=1, padtype="edge")
    return convolve1d(leads, LOW_PASS, mode="nearest").astype(np.float32)


def _annotated(record: Record) -> Strip:
    ventricular = np.isin(record.symbols, ecg_data.VENTRICULAR_SYMBOLS).astype(float)
    ventricular[np.isin(record.symbols, ecg_data.UNSCORED_SYMBOLS)] = np.nan
    return Strip(_resampled(record), record.beats, ventricular, record.flutter, fold=record.fold)


def _resting(record: Record) -> Strip:
    """The annotators of these ten seconds left out the first and last beats."""
    strip = _annotated(record)
    strip.leads = np.roll(strip.leads, -1, axis=0)  # lead II first
    strip.unlabelled = [(-1, strip.beats[0] - 0.3), (strip.beats[-1] + 0.4, 99)]
    strip.ventricular[~_typical(strip.leads[0], strip.beats)] = np.nan
    return strip


def _around(lead: Samples, beats: Wave, offsets: np.ndarray) -> Samples:
    return lead.take((beats * FRAME_RATE).round().astype(int)[:, None] + offsets, mode="clip")


def _typical(lead: Samples, beats: Wave) -> np.ndarray:
    """Which beats look like the median one."""
    shapes = _around(lead, beats, np.arange(-25, 30))
    return np.corrcoef(np.median(shapes, axis=0), shapes)[0, 1:] > 0.85


def _machine_labelled(lead: Samples, fold: int | None) -> Strip | None:
    """Beats on which two other detectors agree; anything doubtful is left unlabelled."""
    import neurokit2
    import sleepecg

    first = sleepecg.detect_heartbeats(lead.astype(float), FRAME_RATE) / FRAME_RATE
    upright = lead * np.sign(np.mean(np.diff(lead, 2) ** 3) * -1)
    second = neurokit2.ecg_findpeaks(neurokit2.ecg_clean(upright, FRAME_RATE), FRAME_RATE)
    second = np.array(second["ECG_R_Peaks"]) / FRAME_RATE
    if min(len(first), len(second)) < 8:
        return None
    agreed = np.abs(first[:, None] - second) < 0.1
    if min(agreed.any(1).mean(), agreed.any(0).mean()) < 0.85:
        return None
    beats, offsets = first[agreed.any(1)], np.arange(-20, 21)
    energy = _around(np.gradient(lead) ** 4, beats, offsets) + 1e-30
    beats = beats + energy @ offsets / energy.sum(1) / FRAME_RATE
    doubtful = np.concatenate((first[~agreed.any(1)], second[~agreed.any(0)]))
    unlabelled = [(time - 0.3, time + 0.3) for time in doubtful]
    unlabelled += [(-1, beats[0] - 0.2), (beats[-1] + 0.2, np.inf)]
    intervals = np.diff(beats) / np.median(np.diff(beats))
    unlabelled += [(beats[i] + 0.15, beats[i + 1] - 0.15) for i in np.flatnonzero(intervals > 1.5)]
    unlabelled += [(beats[i] - 0.15, beats[i + 1] + 0.15) for i in np.flatnonzero(intervals < 0.5)]
    ventricular = np.where(_typical(lead, beats), 0, np.nan)
    return Strip(lead[None], beats, ventricular, unlabelled=unlabelled, fold=fold)


def real_strips(data: Path) -> dict[str, list[Strip]]:
    handheld = [
        _machine_labelled(_resampled(record)[0], record.fold)
        for record in ecg_data.cinc2017(data)
        if record.diagnosis != "~"
    ]
    intensive_care = [
        _machine_labelled(lead, None)
        for record in ecg_data.bidmc(data)
        for lead in _resampled(record)
    ]
    return {
        "mitdb": [_annotated(record) for record in ecg_data.mitdb(data)],
        "cpsc2021": [_annotated(record) for record in ecg_data.cpsc2021(data)],
        "ludb": [_resting(record) for record in ecg_data.ludb(data)],
        "cinc2017": [strip for strip in handheld if strip],
        "bidmc": [strip for strip in intensive_care if strip],
    }


def noises(data: Path, rng: Generator) -> dict[str, Samples]:
    found = {n: _resampled(ecg_data.noise(data, n, training=True)) for n in ("em", "ma", "bw")}
    count = 2**20
    hertz = np.fft.rfftfreq(count, 1 / FRAME_RATE).clip(0.1)
    for name, slope in (("white", 0), ("pink", 0.5), ("brown", 1)):
        drawn = np.fft.irfft(np.fft.rfft(rng.standard_normal(count)) / hertz**slope)
        found[name] = np.convolve(drawn, LOW_PASS, "same")[None].astype(np.float32)
    return {
        name: leads / convolve1d(leads[:, ::2], HIGH_PASS).std(1, keepdims=True)
        for name, leads in found.items()
    }


class BeatShapes:
    """Single real beats of unit height, to be set in new rhythms. Each lead weighs the same."""

    def __init__(self, strips: list[Strip], rng: Generator) -> None:
        self._groups: dict[bool, list[Wave]] = {False: [], True: []}
        for strip in strips:
            gaps = np.diff(strip.beats, prepend=np.nan, append=np.nan)
            for ventricular, before in ((False, 0.65), (True, 0.38)):
                apart = (gaps[:-1] > before) & (gaps[1:] > 0.65)
                beats = strip.beats[apart & (strip.ventricular == ventricular)]
                # The previous T wave lies where a ventricular beat has no P wave.
                start = -0.13 if ventricular else -0.28
                taper = np.interp(SHAPE_TIMES, [start, start + 0.04, 0.42, 0.52], [0, 1, 1, 0])
                ends = SHAPE_TIMES.searchsorted([start + 0.02, 0.5])
                for lead in strip.leads if len(beats) >= 3 else ():
                    shapes = _around(lead, rng.choice(beats, 30), SHAPE_OFFSETS)
                    level = [np.interp(SHAPE_TIMES, SHAPE_TIMES[ends], s[ends]) for s in shapes]
                    shapes = (shapes - np.array(level)) * taper
                    heights = np.ptp(shapes[:, np.abs(SHAPE_TIMES) < 0.08], axis=1)
                    clear = heights > 0.6 * np.ptp(shapes, axis=1)
                    if clear.any():
                        self._groups[ventricular].append(shapes[clear] / heights[clear, None])

    def pick(self, rng: Generator, ventricular: bool) -> Wave:
        groups = self._groups[ventricular]
        return np.array(rng.choice(groups[rng.integers(len(groups))]))
