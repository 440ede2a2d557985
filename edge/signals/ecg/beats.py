"""Turns seconds of samples into labelled beats, with no interval across a gap or bad signal."""

import math
from collections import deque
from copy import deepcopy
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge.signals.ecg.conditioning import FRAME_RATE, QRS_HALF, RATE
from edge.signals.ecg.detector import BEFORE, EDGE_S, LAG_S, SURE, Complex, Detector, Scan
from edge.signals.ecg.findings import Beat, Peek
from edge.signals.ecg.morphology import Morphology
from edge.signals.window import across_losses
from sensors.blocks import Samples

BRIDGED_SAMPLES = 6  # a loss no longer than this cannot hide a QRS
# Under artefact, an interval this far from the usual one has probably gained or lost a beat.
PLAUSIBLE = (0.75, 1.35)
# A wave under this share of the usual QRS must be clean, certain and sharp, as a P wave is not.
SMALL_SHARE = 0.17
SMALLEST_SHARE = 0.04  # under this, nothing counts
SMALLEST_MV, SMALLEST_FIRST_MV = 0.06, 0.15  # the second while no clean QRS has been seen
FEWEST_LEVELS = 6  # in two seconds; with fewer, a flat line is flickering in its last bit
SHARP_S = 0.026  # its height over its steepest slope
# With no beat for this long, the lead may have changed: look without the old template.
TEMPLATE_LASTS_S = 60.0
UNSEEN_S = 0.1  # a QRS that peaks closer than this to the last sample may be missed


class Found(NamedTuple):
    beat: Beat
    complex: Complex
    sure: bool
    typical: bool  # clean, and of the patient's usual shape


class BeatFinder:
    """Lasts for as long as the electrodes stay on and samples keep coming."""

    def __init__(self, start: int, first_second: Samples, weights: Path) -> None:
        self.detector = Detector(start, bridged(first_second), weights)
        self.morphology = Morphology()
        self._gaps: deque[tuple[float, float]] = deque(maxlen=64)
        self._held = np.zeros(FRAME_RATE, np.float32)
        self.last_beat = self._artefact_until = -math.inf
        self._start = start
        self._millivolts = False

    def mark_gap(self, start: float, end: float) -> None:
        self._gaps.append((start, end))

    def step(self, second: Samples, millivolts: bool) -> tuple[list[Found], Scan]:
        before, self._held, self._millivolts = self._held, second, millivolts
        searching = self.detector.end - self.last_beat > TEMPLATE_LASTS_S
        scan = self.detector.step(second, None if searching else self.morphology.template)
        if scan.artefact > 0:
            self._artefact_until = self.detector.end - LAG_S
        tall = [each for each in scan.complexes if self._tall_enough(each)]
        if tall and self.morphology.template is None and len({*before, *second}) < FEWEST_LEVELS:
            return [], scan
        return [self._label(each) for each in tall], scan

    def finish(self) -> list[Found]:
        """The beats of the last moments, for which the network was waiting to see more."""
        end = self.detector.end
        found, _ = self.step(np.full_like(self._held, self._held[-1]), self._millivolts)
        return [each for each in found if each.beat.time < end - EDGE_S]

    def peek(self) -> Peek:
        """What `finish` would give now, leaving this finder as it is."""
        beats = tuple(each.beat for each in deepcopy(self).finish())
        return Peek(beats, self.detector.end - UNSEEN_S)

    def _tall_enough(self, found: Complex) -> bool:
        usual = self.morphology.height
        if usual and found.height < SMALLEST_SHARE * usual:
            return False
        small = usual is not None and found.height < SMALL_SHARE * usual
        small |= self._millivolts and found.height < (SMALLEST_MV if usual else SMALLEST_FIRST_MV)
        if not small:
            return True
        steepest = np.abs(np.diff(found.wave[BEFORE - QRS_HALF : BEFORE + QRS_HALF])).max() * RATE
        return found.certainty > SURE and found.artefact < 0 and found.height < SHARP_S * steepest

    def _label(self, found: Complex) -> Found:
        previous, self.last_beat = self.last_beat, found.time
        interval: float | None = found.time - previous
        if previous < self._start or (
            self._gaps and any(start < found.time and end > previous for start, end in self._gaps)
        ):
            interval = None
        elif self._artefact_until > previous:
            ratio = (found.time - previous) / self.detector.interval
            if ratio > PLAUSIBLE[1] or (ratio < PLAUSIBLE[0] and found.certainty < SURE):
                interval = None
        label, typical = self.morphology.label(found, interval)
        return Found(
            Beat(found.time, label, interval, found.height), found, found.certainty > SURE, typical
        )


def bridged(second: Samples) -> Samples:
    return across_losses(second).astype(np.float32)


def gaps_in(second: Samples, start: int) -> list[tuple[float, float]]:
    """The spans of lost samples that could hide a beat."""
    edges = np.flatnonzero(np.diff(~np.isfinite(second), prepend=False, append=False)).tolist()
    return [
        (start + first / FRAME_RATE, start + last / FRAME_RATE)
        for first, last in zip(edges[::2], edges[1::2], strict=True)
        if last - first > BRIDGED_SAMPLES
    ]
