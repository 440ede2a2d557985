"""SpO2 from how much more the red light pulses than the infrared."""

import numpy as np

from edge.signals.pulse.upstrokes import RATE, SPAN, Upstrokes
from edge.signals.settings import Spo2Curve
from edge.signals.window import Floats, median

AVERAGING_S = 8.0
FEWEST_PULSES = 3
# The red pulses, averaged, must have the infrared ones' shape.
SAME_SHAPE = 0.8
# How far the pulses' own ratios may lie from their median, as a share of it.
SCATTER, SCATTER_MOVING = 0.2, 0.1
SHAKEN_RATIO = 0.06  # how far movement may be pulling the ratio
# No blood gives less: the red light is dead or is not passing through the finger.
LOWEST_RATIO = 0.15


def pulse_ratio(pulses: Upstrokes, red: Floats, moving: bool) -> float | None:
    """R over the latest clean pulses, or None if the two colours disagree.

    Both waves are logarithms of the light, so their pulses are already AC over DC. Each pulse is
    measured along the mean pulse shape, which noise and drift do not share.
    """
    used = pulses.clean & (pulses.at > len(red) - AVERAGING_S * RATE)
    around = pulses.at[used, None] + SPAN
    reds, infrareds = red[around + 1] - red[around], pulses.shapes[used]
    whole = ~np.isnan(reds.sum(axis=1))
    reds, infrareds = reds[whole], infrareds[whole]
    if len(reds) < FEWEST_PULSES:
        return None
    shape, red_shape = infrareds.sum(axis=0), reds.sum(axis=0)
    red_shape -= red_shape.sum() / len(SPAN)
    if shape @ red_shape <= SAME_SHAPE * np.sqrt((shape @ shape) * (red_shape @ red_shape)):
        return None
    ratios = (reds @ shape) / (infrareds @ shape)
    ratio = median(ratios)
    scatter = SCATTER_MOVING if moving else SCATTER
    if ratio < LOWEST_RATIO or median(abs(ratios - ratio)) > scatter * ratio:
        return None
    return None if moving and _is_shaken(reds, infrareds, ratio) else ratio


def _is_shaken(reds: Floats, infrareds: Floats, ratio: float) -> bool:
    """Movement shakes both colours alike, which pulls R towards 1 and reads as a low SpO2.

    It cancels in their difference, so R measured along that shows how strong the pull is.
    """
    reds = reds - reds.sum(axis=1, keepdims=True) / len(SPAN)
    unshaken = (infrareds - reds).ravel()
    red, infrared = reds.ravel() @ unshaken, infrareds.ravel() @ unshaken
    return bool(abs(red - ratio * infrared) >= SHAKEN_RATIO * abs(infrared))


def saturation(ratio: float, curve: Spo2Curve) -> float:
    """SpO2 in %. A parabola turns round, so only its falling side is used."""
    a, b, c = curve
    if a:
        turn = -b / (2 * a)
        ratio = min(ratio, turn) if a > 0 else max(ratio, turn)
    return min(100.0, max(0.0, (a * ratio + b) * ratio + c))
