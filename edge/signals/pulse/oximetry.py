"""SpO2 from how much more the red light pulses than the infrared."""

import math

import numpy as np

from edge.signals.pulse.upstrokes import AFTER, RATE, SURE, Upstrokes, find_upstrokes
from edge.signals.settings import Spo2Curve
from edge.signals.window import Floats, median
from sensors.blocks import Samples

AVERAGING_S = 8.0
FEWEST_PULSES = 3
SPAN = np.arange(-40, AFTER + 1)  # samples around each upstroke, with the fall before it
RISE = 10  # samples over which a slope is taken: most of an upstroke, and little of the noise
# The red pulses, averaged, must have the infrared ones' shape.
SAME_SHAPE = 0.8
# How far the pulses' own ratios may lie from their median, as a share of it.
SCATTER, SCATTER_MOVING = 0.2, 0.1
HEALTHY_RATIO = 0.6  # below this the sensor's noise shrinks no further
SHAKEN_RATIO = 0.06  # how far movement may be pulling the ratio
HIDDEN_RATIO = 0.2  # and how far it must be, to count as movement unaided
# No blood gives less: the red light is dead or is not passing through the finger.
LOWEST_RATIO = 0.15
CLIPPED_SAMPLES, FEWEST_COUNTS = 8, 1000
RINGING = 0.0003  # how far resampling may overshoot a flat top


def is_clipped(light: Samples) -> bool:
    """Whether raw counts rest on a converter's ceiling, which shrinks that colour's pulse."""
    top = float(light.max())
    if not top > FEWEST_COUNTS:
        return False
    ceiling = 2 ** round(math.log2(top)) - 1
    if abs(top / ceiling - 1) > RINGING:
        return False
    return bool(np.count_nonzero(abs(light - ceiling) < 0.5) >= CLIPPED_SAMPLES)


def pulse_ratio(pulses: Upstrokes, red: Floats, infrared: Floats, moving: bool) -> float | None:
    """R over the latest clean pulses, or None if the two colours disagree.

    Both waves are logarithms of the light, so their pulses are already AC over DC. Each pulse is
    measured along the mean pulse shape, which noise and drift do not share.
    """
    used = pulses.clean & (pulses.at > len(red) - AVERAGING_S * RATE)
    around = pulses.at[used, None] + SPAN
    both = np.array((red[around], infrared[around]))
    rises = both[:, :, RISE:] - both[:, :, :-RISE]
    rises -= rises.sum(axis=2, keepdims=True) / rises.shape[2]
    reds, infrareds = rises[:, ~np.isnan(rises[0, :, 0])]
    if len(reds) < FEWEST_PULSES:
        return None
    shape, red_shape = infrareds.sum(axis=0), reds.sum(axis=0)
    if shape @ red_shape <= SAME_SHAPE * np.sqrt((shape @ shape) * (red_shape @ red_shape)):
        return None
    ratios = (reds @ shape) / (infrareds @ shape)
    ratio = median(ratios)
    scatter = (SCATTER_MOVING if moving else SCATTER) * max(ratio, HEALTHY_RATIO)
    if ratio < LOWEST_RATIO or median(abs(ratios - ratio)) > scatter:
        return None
    return None if moving and _is_shaken(red, infrared, ratio) else ratio


def hides_a_pulse(red: Floats, infrared: Floats, ratio: float) -> bool:
    """Whether a low reading is surely a steady shaking, with no accelerometer to say so.

    It is when the colours' difference holds a clear pulse, and that pulse's own R is healthy.
    """
    if ratio < HEALTHY_RATIO + HIDDEN_RATIO:
        return False
    red_size, infrared_size = _along_difference(red, infrared)
    if not LOWEST_RATIO * infrared_size < red_size < HEALTHY_RATIO * infrared_size:
        return False
    pulses = find_upstrokes(infrared - red)
    return pulses is not None and pulses.quality >= SURE


def _is_shaken(red: Floats, infrared: Floats, ratio: float) -> bool:
    """Movement shakes both colours alike, which pulls R towards 1 and reads as a low SpO2.

    It cancels in their difference, so R measured along that shows how strong the pull is.
    """
    red_size, infrared_size = _along_difference(red, infrared)
    return bool(abs(red_size - ratio * infrared_size) >= SHAKEN_RATIO * abs(infrared_size))


def _along_difference(red: Floats, infrared: Floats) -> Floats:
    both = np.array((red, infrared))
    rises = np.nan_to_num(both[:, RISE:] - both[:, :-RISE])
    return rises @ (rises[1] - rises[0])


def saturation(ratio: float, curve: Spo2Curve) -> float:
    """SpO2 in %. A parabola turns round, so only its falling side is used."""
    a, b, c = curve
    if a:
        turn = -b / (2 * a)
        ratio = min(ratio, turn) if a > 0 else max(ratio, turn)
    return min(100.0, max(0.0, (a * ratio + b) * ratio + c))
