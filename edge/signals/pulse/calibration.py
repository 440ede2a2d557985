"""Fits the SpO2 curve to readings of a reference oximeter, noted while the sensor recorded."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge.errors import UserError
from edge.readings import REASONS
from edge.signals.cuff import Cuff
from edge.signals.findings import PulseFindings
from edge.signals.frames import Frame, Framer
from edge.signals.motion import Motion
from edge.signals.pulse import Pulse
from edge.signals.pulse.oximetry import saturation
from edge.signals.settings import SignalSettings, Spo2Curve
from edge.signals.window import Floats, median
from sensors.recordings import Recording, open_recording

FEWEST_POINTS, FEWEST_FOR_A_BEND = 5, 12
NARROWEST_SPAN = 8.0  # points of SpO2: less cannot fix a slope
LOWEST_REFERENCE = 50.0
WORST_ERROR = 6.0
AROUND_S = 4  # a timed reading is paired with the ratios this near it
_NUMBER = r"\s*(\d{1,9}(?:[.,]\d{1,9})?)\s*"
_REFERENCE = re.compile(rf"(.+?)(?:@{_NUMBER})?={_NUMBER}%?", re.DOTALL)


class Reference(NamedTuple):
    recording: Path
    second: float | None  # None for the whole recording
    spo2: float


class Point(NamedTuple):
    reference: Reference
    ratio: float | None
    problem: str = ""  # why there is no ratio


class Fit(NamedTuple):
    curve: Spo2Curve
    error: float  # root mean square, each reading left out of its own fit


def parse_reference(text: str) -> Reference:
    match = _REFERENCE.fullmatch(text)
    if not match:
        raise UserError(f"{text!r} is not RECORDING=SPO2 or RECORDING@SECONDS=SPO2.")
    second = float(match[2].replace(",", ".")) if match[2] else None
    spo2 = float(match[3].replace(",", "."))
    if not LOWEST_REFERENCE <= spo2 <= 100:
        raise UserError(f"{text!r}: the reference SpO2 must be {LOWEST_REFERENCE:.0f} to 100.")
    return Reference(Path(match[1]), second, spo2)


def measure(
    references: Sequence[Reference], channels: Mapping[str, str], rate: float | None
) -> Iterator[Point]:
    """The ratio that the monitor finds at each reference. Each recording is read once."""
    for path in dict.fromkeys(reference.recording for reference in references):
        with open_recording(path, channels, rate) as recording:
            if not {"red", "ir"} <= recording.channels.keys():
                raise UserError(
                    f"{path} has no red and infrared signals by their usual names. "
                    "Name them with --channel red=NAME --channel ir=NAME."
                )
            if recording.simulated:
                raise UserError(f"{path} is simulated, so it says nothing about your sensor.")
            seconds = [(time, found.ratio, found.spo2.reason) for time, found in _pulse(recording)]
        for reference in references:
            if reference.recording == path:
                yield _point(reference, seconds)


def _pulse(recording: Recording) -> Iterator[tuple[int, PulseFindings]]:
    pulse, motion, cuff = Pulse(), Motion(), Cuff()
    for frame in _frames(recording):
        yield frame.time, pulse.step(frame, motion.step(frame), cuff.step(frame))


def _frames(recording: Recording) -> Iterator[Frame]:
    framer = Framer()
    for tick in recording.ticks(10):
        yield from framer.advance(tick)
    yield from framer.finish()


def _point(reference: Reference, seconds: Iterable[tuple[int, float | None, str | None]]) -> Point:
    at = reference.second
    near = [second for second in seconds if at is None or abs(second[0] - at) <= AROUND_S]
    if not near:
        return Point(reference, None, "after the recording's end")
    if ratios := [ratio for _, ratio, _ in near if ratio]:
        return Point(reference, median(ratios))
    reason = str(Counter(reason for _, _, reason in near).most_common(1)[0][0])
    return Point(reference, None, "too short" if reason == "starting" else REASONS[reason].lower())


def fit(ratios: Sequence[float], references: Sequence[float]) -> Fit:
    """A line, or a parabola if there are many readings and it predicts them clearly better."""
    if len(ratios) < FEWEST_POINTS:
        raise UserError(f"A fit needs {FEWEST_POINTS} usable readings, and got {len(ratios)}.")
    x, y = np.array(ratios), np.array(references)
    if np.ptp(y) < NARROWEST_SPAN:
        raise UserError(
            f"The reference readings span only {y.min():g} to {y.max():g}%. "
            f"They must span {NARROWEST_SPAN:g} points to give the curve a slope."
        )
    best = _fit(x, y, degree=1)
    if best.curve[1] >= 0:
        raise UserError("SpO2 rises with the ratio here. Red and infrared are probably swapped.")
    if len(x) >= FEWEST_FOR_A_BEND:
        bent = _fit(x, y, degree=2)
        if bent.error < 0.9 * best.error and not _unfit(bent.curve):
            best = bent
    if best.error > WORST_ERROR or _unfit(best.curve):
        raise UserError(
            f"No believable curve fits these readings (error {best.error:.1f} points). "
            "Check that each reference belongs to its recording."
        )
    return best


def error_of(curve: Spo2Curve, ratios: Sequence[float], references: Sequence[float]) -> float:
    """Root mean square, in points of SpO2."""
    shown = np.array([saturation(ratio, curve) for ratio in ratios])
    return float(np.sqrt(np.mean((shown - references) ** 2)))


def _fit(ratios: Floats, references: Floats, degree: int) -> Fit:
    powers = np.vander(ratios, degree + 1)
    solver = np.linalg.pinv(powers)
    terms = solver @ references
    # A least-squares residual over one less its leverage is that point's left-out error.
    leverage = (powers * solver.T).sum(axis=1)
    left_out = (references - powers @ terms) / np.maximum(1 - leverage, 1e-9)
    a, b, c = [0.0, *terms.round(4).tolist()][-3:]
    return Fit((a, b, c), float(np.sqrt(np.mean(left_out**2))))


def _unfit(curve: Spo2Curve) -> bool:
    try:
        SignalSettings(spo2_curve=curve)
    except ValueError:
        return True
    return False
