"""Finds the beats in one unbroken stretch of a lead, from the network's opinion of each step."""

import math
from pathlib import Path
from typing import NamedTuple

from edge.signals.ecg import network
from edge.signals.ecg.conditioning import KEPT, LOW_PASS_DELAY, RATE, Conditioner, Wave
from edge.signals.ecg.network import STEPS, STRIDE
from sensors.blocks import Samples

BEFORE, AFTER = 44, 60  # samples kept around a QRS peak: from before the P wave to the T wave
_CONFIRM = 2  # steps that must follow a peak of the network's output
_CANDIDATES = range(_CONFIRM, STEPS + _CONFIRM)
LAG_S = (network.DELAY + LOW_PASS_DELAY + _CONFIRM * STRIDE) / RATE
REFRACTORY_S = 0.19
_SEARCH = 8  # samples each side of the network's step in which the QRS peak lies
PEAK_SEARCH_S = (_SEARCH + 0.5) / RATE

# Logits that a QRS must pass: in a running rhythm, and where one is due.
USUAL, DUE = -0.3, -1.6
DUE_WITHIN = 0.15  # of the usual interval
SURE = 1.5
RHYTHM_LASTS_S, IN_ARTEFACT_S = 5.0, 2.6  # after the last sure beat
# With no rhythm running, a QRS is held back until it and those just after it make one likely:
# their logits' excess over what noise often reaches must add up to PROOF.
CHANCE, PROOF = 2.0, 1.7
RECENT_S, RECENT_PROOF = 30.0, 0.6  # any likely QRS adds this while a lost rhythm may be back
HELD_S = 2.8
EDGE_S = 0.07  # a QRS this near either end of the signal is cut, and cannot be told from a jolt


class Complex(NamedTuple):
    """A QRS as found, before it is labelled."""

    time: float
    wave: Wave  # BEFORE + AFTER low-passed samples
    height: float  # peak to peak
    certainty: float  # this and the next two are logits
    ventricular: float
    artefact: float


class Scan(NamedTuple):
    """The second that ends LAG_S ago."""

    complexes: list[Complex]
    artefact: float  # the highest logit
    fibrillation: list[float]  # a logit for each step
    rms: float  # of the newest second; 0 for a constant line


class Detector:
    def __init__(self, start: int, first_second: Samples, weights: Path) -> None:
        self._start = start
        self.end = start
        self._conditioner = Conditioner(first_second)
        self._network = network.Network(weights)
        self._logits = [[-math.inf] * STEPS] * network.OUTPUTS  # of the second before
        self._last = self._last_sure = -math.inf
        self._held: list[tuple[Complex, float]] = []  # each with its share of the proof
        self.interval = math.inf
        self._upright = 0.0  # positive while most QRS point up

    def step(self, second: Samples, template: tuple[float, Wave] | None) -> Scan:
        self.end += 1
        before = self._logits
        self._logits = logits = self._network.step(
            self._conditioner.step(second, template)
        ).tolist()
        qrs, _, fibrillation, artefact, _ = logits
        qrs = before[network.QRS][-2 * _CONFIRM :] + qrs
        while self._held and self.end - self._held[0][0].time > HELD_S:
            del self._held[0]
        complexes: list[Complex] = []
        for index in [i for i in _CANDIDATES if DUE < qrs[i] > qrs[i - 1]]:
            if max(qrs[index - _CONFIRM : index + _CONFIRM + 1]) == qrs[index]:
                step = index - 2 * _CONFIRM
                opinion = [row[step] for row in (logits if step >= 0 else before)]
                centre = KEPT - RATE + STRIDE * step - network.DELAY
                complexes += self._judge(centre, opinion, template is not None)
        return Scan(complexes, max(artefact), fibrillation, self._conditioner.gain.rms)

    @property
    def searched_until(self) -> float:
        """Every beat before this time has been given."""
        searched = max(self.end - LAG_S - PEAK_SEARCH_S, self._start)
        return min(searched, self._held[0][0].time) if self._held else searched

    def _time(self, sample: float) -> float:
        return self.end - (KEPT - sample + LOW_PASS_DELAY) / RATE

    def _judge(self, centre: int, logits: list[float], known: bool) -> list[Complex]:
        """The beats that this peak of the output confirms. `known` if the usual QRS is."""
        certainty, ventricular, _, artefact, heartbeat = logits
        time = self._time(centre)
        since = time - self._last
        running = time - self._last_sure <= (IN_ARTEFACT_S if artefact > 0 else RHYTHM_LASTS_S)
        due = running and abs(since / self.interval - 1) < DUE_WITHIN
        if (certainty < USUAL and not due) or since < REFRACTORY_S:
            return []
        peak, offset, height = self._peak(centre)
        peak_time = self._time(peak + offset)
        if peak_time < self._start + EDGE_S or not height:
            return []
        self._last = time
        wave = self._conditioner.smooth[peak - BEFORE : peak + AFTER].copy()
        found = Complex(peak_time, wave, height, certainty, ventricular, artefact)
        if running:
            if certainty > (0 if due else SURE):
                self._last_sure = time
            if certainty > 0:
                self._follow(since)
            return [found]

        proof = max((certainty + heartbeat - max(artefact - 1, 0)) / 2 - CHANCE, 0)
        if known and certainty > SURE and artefact < 0:
            proof = math.inf
        elif known and certainty > 0 and time - self._last_sure < RECENT_S:
            proof += RECENT_PROOF
        elif certainty > 1:
            proof += RECENT_PROOF / 2
        self._held.append((found, proof))
        if sum(share for _, share in self._held) <= PROOF:
            return []
        held, self._held, self._last_sure = self._held, [], time
        if len(held) > 1:
            self._follow(since)
        return [each for each, _ in held]

    def _follow(self, interval: float) -> None:
        if self.interval == math.inf:
            self.interval = interval
        else:
            self.interval *= min(max(interval / self.interval, 0.8), 1.25) ** 0.3

    def _peak(self, centre: int) -> tuple[int, float, float]:
        """The sample of the QRS's main peak, the fraction of a sample beyond, and its height."""
        first = centre - _SEARCH - 3
        wide = self._conditioner.smooth[first : centre + _SEARCH + 4].tolist()
        near = wide[3:-3]
        top, bottom, level = max(near), min(near), (wide[0] + wide[-1]) / 2
        height = max(wide) - min(wide)
        balance = (top + bottom - 2 * level) / height if height else 0.0
        # Where R and S are alike, keeping to one of them keeps the intervals true.
        self._upright += 0.1 * (math.copysign(1, balance + 0.4 * self._upright) - self._upright)
        index = 3 + near.index(top if balance + 0.4 * self._upright > 0 else bottom)
        left, middle, right = wide[index - 1 : index + 2]
        bend = left - 2 * middle + right
        offset = min(max((left - right) / (2 * bend), -0.5), 0.5) if bend else 0.0
        return first + index, offset, height
