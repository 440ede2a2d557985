"""Activity, posture and falls from a three-axis accelerometer worn on the trunk."""

import math
from collections import deque

import numpy as np

from edge.readings import Reading, WordReading, absent
from edge.signals.findings import MotionFindings
from edge.signals.frames import Frame
from edge.signals.motion.falls import (
    HISTORY_S,
    LYING_DEGREES,
    RATE,
    UPRIGHT_DEGREES,
    Vector,
    angle,
    is_fall,
)
from edge.signals.window import Floats, bridged, median, trouble
from sensors.blocks import Channel

AXES: tuple[Channel, ...] = ("ax", "ay", "az")
STILL_G, MOVING_G = 0.05, 0.1  # breathing gives up to 0.02, slow walking 0.15
# A still sensor feels 1 g. Anything else is a dead chip or a wrong range.
GRAVITY_G = (0.6, 1.4)
SCALE_S = 60
MOST_SUSTAINED_G = 1.5  # running gives about 1. More means that gravity was filtered out
POSTURE_HYSTERESIS_DEGREES = 3

# Walking is a steady bounce along gravity, at 70 to 200 steps a minute.
WALKING_G = 0.07
STEP_LAGS = slice(30, 86)
STEP_LIKENESS = 0.5
WALKING_S = 3  # windows in a row, each HISTORY_S long
WALKING_SWAY_DEGREES = 12
NO_SENSOR = MotionFindings()


class Motion:
    def __init__(self) -> None:
        # Gravity in the sensor's axes while the wearer stands. Set it, or walking will.
        self.upright: Vector | None = None
        self._samples: deque[Floats] = deque(maxlen=HISTORY_S)
        self._means: deque[Vector] = deque(maxlen=HISTORY_S)
        self._activities: deque[float] = deque(maxlen=HISTORY_S)
        self._gravities: deque[float] = deque(maxlen=SCALE_S)
        self._wobbles: deque[float] = deque(maxlen=SCALE_S)
        self._walked_s = 0
        self._tilt: float | None = None
        self._last_fall = -math.inf

    def gravity(self) -> Vector | None:
        """Its direction in the sensor's axes, if the wearer is still."""
        if not self._means or self._activities[-1] > STILL_G:
            return None
        x, y, z = self._means[-1]
        size = math.hypot(x, y, z)
        return x / size, y / size, z / size

    def step(self, frame: Frame) -> MotionFindings:
        traces = [frame.traces[axis] for axis in AXES if axis in frame.traces]
        if len(traces) < len(AXES):
            return NO_SENSOR
        if reason := next(filter(None, map(trouble, traces)), None):
            return self._lost(reason)
        samples = np.array([bridged(trace) for trace in traces])
        mean = samples.sum(axis=1) / RATE
        size = math.hypot(*mean)
        if not size:
            return self._lost("flat")
        # Tenths of a second hold a body's movement, and little of the chip's noise.
        wobble = (samples.reshape(3, 10, -1).sum(axis=2) / (RATE / 10) - mean[:, None]).ravel()
        activity = math.sqrt(wobble @ wobble / 10)
        if traces[0].unit != "g":
            if not (scale := self._one_g(size, activity)):
                return self._lost("unknown_scale")
            samples, mean = samples / scale, mean / scale
            size, activity = size / scale, activity / scale
        if activity < STILL_G and not GRAVITY_G[0] < size < GRAVITY_G[1]:
            return self._lost("implausible")

        self._samples.append(samples)
        self._means.append((float(mean[0]), float(mean[1]), float(mean[2])))
        self._activities.append(activity)
        self._learn_upright()
        return MotionFindings(
            Reading(activity), self._posture(), activity > MOVING_G, self._fell(frame.time)
        )

    def _one_g(self, size: float, activity: float) -> float | None:
        """In an unknown unit, the usual size of a second's mean."""
        self._gravities.append(size)
        self._wobbles.append(activity)
        gravity = median(list(self._gravities))
        return gravity if median(list(self._wobbles)) < MOST_SUSTAINED_G * gravity else None

    def _lost(self, reason: str) -> MotionFindings:
        self._samples.clear()
        self._means.clear()
        self._activities.clear()
        return MotionFindings(absent(reason), WordReading(reason=reason))

    def _fell(self, now: int) -> bool:
        if max(self._activities) < STILL_G or now - self._last_fall < HISTORY_S:
            return False
        if not is_fall(np.concatenate(self._samples, axis=1), self.upright):
            return False
        self._last_fall = now
        return True

    def _posture(self) -> WordReading:
        if self.upright is None:
            return WordReading(reason="uncalibrated")
        tilt = angle(self._means[-1], self.upright)
        if self._tilt is None or abs(tilt - self._tilt) > POSTURE_HYSTERESIS_DEGREES:
            self._tilt = tilt
        if self._tilt < UPRIGHT_DEGREES:
            return WordReading("upright")
        return WordReading("reclined" if self._tilt < LYING_DEGREES else "lying")

    def _learn_upright(self) -> None:
        if len(self._means) < HISTORY_S or min(self._activities) < WALKING_G:
            self._walked_s = 0
            return
        x, y, z = np.mean(self._means, axis=0).tolist()
        size = math.hypot(x, y, z)
        down = (x / size, y / size, z / size)
        steady = all(angle(mean, down) < WALKING_SWAY_DEGREES for mean in self._means)
        walking = steady and _bounces(np.array(down) @ np.concatenate(self._samples, axis=1))
        self._walked_s = self._walked_s + 1 if walking else 0
        if self._walked_s >= WALKING_S:
            self.upright = down


def _bounces(vertical: Floats) -> bool:
    bounce = vertical - vertical.mean()
    if bounce.std() < WALKING_G:
        return False
    likeness = np.correlate(bounce, bounce[: -STEP_LAGS.stop], "valid")
    step = STEP_LAGS.start + int(likeness[STEP_LAGS].argmax())
    # A tremor repeats after a step's time too, but also after a half or a third of it.
    sooner = likeness[step // 4 : 2 * step // 3].max()
    return bool(likeness[step] > STEP_LIKENESS * likeness[0] > sooner)
