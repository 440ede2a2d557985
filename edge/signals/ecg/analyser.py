"""Everything that is learnt from the ECG in one second."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge.readings import Reading, absent
from edge.signals.ecg import network
from edge.signals.ecg.atrial import AtrialFibrillation
from edge.signals.ecg.averaged_beat import AveragedBeat
from edge.signals.ecg.beats import BeatFinder, bridged, gaps_in
from edge.signals.ecg.detector import LAG_S
from edge.signals.ecg.fibrillation import Fibrillation
from edge.signals.ecg.findings import Beat, EcgFindings
from edge.signals.ecg.heart_rate import STALE_S, HeartRate
from edge.signals.ecg.line import Line
from edge.signals.ecg.resting import RestingEcg
from edge.signals.findings import MotionFindings
from edge.signals.frames import Frame, Trace

MM_PER_MV = 10
STARTING_S = 5
LOST_S = 0.3  # of one second, after which a silence proves nothing
CLEAN_QUALITY = 0.7
MOVING_QUALITY = 0.6  # the most that it can be while the patient moves


class _Lasting(NamedTuple):
    diagnostic_bandwidth: bool
    weights: Path
    resting: RestingEcg
    line: Line


class Ecg:
    """Call `step` once a second, sensor or not. ST needs a front end that passes 0.05 Hz."""

    def __init__(self, diagnostic_bandwidth: bool = False, weights: Path = network.WEIGHTS) -> None:
        self._lasting = _Lasting(diagnostic_bandwidth, weights, RestingEcg(), Line())
        self._stretch: _Stretch | None = None

    def step(self, frame: Frame, motion: MotionFindings) -> EcgFindings:
        trace = frame.traces.get("ecg")
        if trace is None or (reason := _interruption(trace)):
            missing = absent("no_sensor" if trace is None else reason)
            self._lasting.resting.disturb()
            return EcgFindings(missing, self.finish(), frame.time, st_level=missing)
        if self._stretch is None:
            self._stretch = _Stretch(frame.start, trace, self._lasting)
        return self._stretch.step(frame.time, trace, motion.moving)

    def finish(self) -> tuple[Beat, ...]:
        """The last beats before the signal ended."""
        stretch, self._stretch = self._stretch, None
        return tuple(found.beat for found in stretch.finder.finish()) if stretch else ()


def _interruption(trace: Trace) -> str:
    """Why nothing can be read from this second, if that is so."""
    if trace.fault and trace.fault != "saturated":
        return trace.fault
    return "" if trace.complete or np.isfinite(trace.samples).any() else "no_signal"


class _Stretch:
    """From electrodes on to electrodes off. No shape is carried over: the lead may have moved."""

    def __init__(self, start: int, first: Trace, lasting: _Lasting) -> None:
        self._start = start
        self._diagnostic_bandwidth, weights, self._resting, self._line = lasting
        self.finder = BeatFinder(start, first.samples, weights)
        self._rate, self._average = HeartRate(), AveragedBeat()
        self._ventricles, self._atria = Fibrillation(), AtrialFibrillation(start, weights)
        self._quality = 0.0

    def step(self, time: int, trace: Trace, moving: bool) -> EcgFindings:
        samples, gaps = trace.samples, []
        if not trace.complete:
            samples, gaps = bridged(samples), gaps_in(samples, time - 1)
        lost = sum(end - start for start, end in gaps) > LOST_S
        for gap in [(time - 1.0, time)] if trace.fault else gaps:
            self.finder.mark_gap(*gap)
        found, scan = self.finder.step(samples, trace.unit == "mV")
        self._line.step(trace, samples, scan, found, self.finder.morphology.height)
        fibrillation_s = self._ventricles.step(scan)
        for each in found:
            self._rate.add(each.beat, each.sure)
            self._atria.window.add(each)
            if each.typical:
                self._average.add(each.complex)

        searched = time - LAG_S
        rate = None if fibrillation_s or trace.fault else self._rate.at(searched, moving)
        reason = "fibrillation" if fibrillation_s else self._reason(time, lost, moving)
        cleanness = 1 / (1 + math.exp(min(scan.artefact, 20)))
        self._quality = 0.6 * self._quality + 0.4 * cleanness if rate else 0.0
        quality = min(self._quality, MOVING_QUALITY) if moving else self._quality
        beats = tuple(each.beat for each in found)
        atrial = self._atria.at(time) if rate else None
        resting = None
        if rate and quality >= CLEAN_QUALITY:
            resting = self._resting.step(rate, beats, atrial, lambda: self._average.at(time, rate))
        else:
            self._resting.disturb()
        return EcgFindings(
            heart_rate=Reading(rate) if rate else absent(reason),
            beats=beats,
            searched_until=self.finder.detector.searched_until,
            attached=True,
            quality=quality,
            noisy=(self._line.noisy or lost) and not fibrillation_s,
            fibrillation_s=fibrillation_s,
            atrial_fibrillation=atrial,
            st_level=self._st_level(time, trace, rate, reason),
            resting_ecg=resting,
            peek=self.finder.peek,
        )

    def _reason(self, time: int, lost: bool, moving: bool) -> str:
        """Why there is no heart rate, should there be none."""
        trouble = self._line.trouble
        if lost:
            return "no_signal"
        if trouble in ("flat", "saturated"):
            return trouble
        if time - self._start < STARTING_S:
            return "starting"
        if self._line.noisy or time - LAG_S - self.finder.last_beat < STALE_S:
            return "motion" if moving else "poor_signal"
        return trouble

    def _st_level(self, time: int, trace: Trace, rate: float | None, reason: str) -> Reading:
        if not self._diagnostic_bandwidth:
            return absent("front_end_unfit")
        if trace.unit != "mV":
            return absent("unknown_scale")
        if rate is None:
            return absent(reason)
        measures = self._average.at(time, rate)
        if measures is None or measures.st_level is None:
            return absent("starting" if time - self._start < 3 * STARTING_S else "poor_signal")
        return Reading(MM_PER_MV * measures.st_level)
