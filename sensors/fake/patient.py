"""The simulated patient: a scenario's true values as the signals that reach each sensor."""

import math
from bisect import bisect_right
from typing import Any, NamedTuple

import numpy as np

from sensors.fake.heart import RATE, Heart, Wave
from sensors.fake.scenario import Scenario

STRETCH = 10 * RATE  # samples made at a time

# SpO2 = a·R² + b·R + c: the monitor's default curve.
CURVE_A, CURVE_B, CURVE_C = 1.5958422, -34.6596622, 112.6898759

# Gravity as a sensor on the chest reads it: x to the left, y to the head, z out of the chest.
GRAVITY = {
    "upright": (0.0, 1.0, 0.0),
    "reclined": (0.0, 0.707, 0.707),
    "supine": (0.0, 0.0, 1.0),
    "prone": (0.0, 0.0, -1.0),
    "left": (-1.0, 0.0, 0.0),
    "right": (1.0, 0.0, 0.0),
}
TURN_S, FALL_S, IMPACT_G = 3.0, 0.5, 5.0
STEPS_HZ = 1.8

# The cuff's pulse, as a share of its largest, at systolic and at diastolic pressure.
SYSTOLIC_RATIO, DIASTOLIC_RATIO = 0.5, 0.68
CUFF_PULSE_MMHG = 2.5
PUMP_STROKES, DUMP_S, LONGEST_READING_S = 7, 1.5, 400
PROBE_TIME_CONSTANT_S = 30.0


class Signals(NamedTuple):
    times: Wave
    ecg: Wave  # mV
    breath: Wave  # Pa in the cannula
    red: Wave  # light through the finger, about 1
    ir: Wave
    cuff: Wave  # mmHg
    acceleration: Wave  # g, a row for each axis


class Patient:
    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._random = np.random.default_rng(scenario.seed)
        self.heart = Heart(scenario, self._random)
        self._made, self._breath_phase = 0, 0.0
        self._noise = self._random.standard_normal(8 * STRETCH)
        self._postures = self._posture_path()
        self._contacts = self._contact_path()

    def noise(self, count: int = STRETCH) -> Wave:
        """Unit white noise. A random cut of one pool costs nothing to make."""
        start = self._random.integers(len(self._noise) - count)
        return self._noise[start : start + count]

    def next_stretch(self) -> Signals:
        times = np.arange(self._made, self._made + STRETCH) / RATE
        self._made += STRETCH
        curve = self._scenario.curve

        per_sample = np.broadcast_to(curve("breathing_rate", times) / 60 / RATE, STRETCH)
        phase = self._breath_phase + 2 * np.pi * np.cumsum(per_sample)
        self._breath_phase = phase[-1] % (2 * np.pi)
        # In apnoea the chest stops where it is, and the air stops with it.
        chest, flow = -sine(phase + np.pi / 2), sine(phase) * (per_sample > 0)
        breath = -curve("breath_depth", times) * flow * (0.5 + 0.5 * np.abs(flow))

        ecg, pulse = self.heart.waves(times, -chest)
        movement = curve("movement", times)
        stride = sine(2 * np.pi * STEPS_HZ * times) * movement if np.any(movement) else 0.0
        jolts = self._jolts(times) * movement if np.any(movement) else 0.0
        ecg = ecg * (1 + 0.05 * chest) + 0.03 * chest + 0.15 * jolts - 0.05
        ecg += (0.008 + 0.04 * movement) * self.noise()

        cuff, reaching_finger = self._cuff(times, pulse)
        blood = (
            (pulse * (1 - 0.06 * chest) * reaching_finger + 0.1 * chest)
            * curve("perfusion", times)
            / 100
        )
        shaken = 0.012 * jolts + 0.006 * stride
        red = np.exp(-_ratio_of_ratios(curve("spo2", times)) * blood + shaken)
        ir = np.exp(shaken - blood)

        acceleration = self._gravity(times)
        acceleration[0] += 0.4 * jolts
        acceleration[1] += 1.3 * stride
        acceleration[2] += 0.008 * chest + 0.3 * stride
        return Signals(times, ecg, breath, red, ir, cuff, acceleration)

    def probe_temperature(self, time: float) -> float:
        """What a steel probe has reached, on the body or off it."""
        since, start, end = self._contacts[bisect_right(self._contacts, (time, 2)) - 1]
        contact = end + (start - end) * math.exp((since - time) / PROBE_TIME_CONSTANT_S)
        room = self._scenario.value("room_temperature", time)
        return room + contact * (self._scenario.value("temperature", time) - room)

    def _contact_path(self) -> list[tuple[float, float, float]]:
        """From each time on: how near the body's temperature the probe is, and is heading."""
        path: list[tuple[float, float, float]] = []
        for time, worn in self._scenario.knots("thermometer"):
            since, start, end = path[-1] if path else (time, worn, worn)
            reached = end + (start - end) * math.exp((since - time) / PROBE_TIME_CONSTANT_S)
            path[-1:] = [*(step for step in path[-1:] if step[0] < time), (time, reached, worn)]
        return path

    def _jolts(self, times: Wave) -> Wave:
        """Irregular movement of a few hertz, about 1 in size."""
        knots = times[:: RATE // 10]
        return np.interp(times, [*knots, times[-1]], [0, *self.noise(len(knots) - 1), 0])

    def _posture_path(self) -> tuple[Wave, Wave]:
        times: list[float] = []
        vectors: list[Any] = []
        falls = set(self._scenario.events("fall"))
        for time, posture in self._scenario.knots("posture"):
            vector = np.array(GRAVITY[posture])
            if not times:
                times, vectors = [time], [vector]
            elif (vector != vectors[-1]).any():
                start, seconds = max(time, times[-1]), FALL_S if time in falls else TURN_S
                halfway = vectors[-1] + vector
                if not halfway.any():  # right over: go by way of the side, or the back
                    halfway = np.array(GRAVITY["left" if vector[2] else "supine"])
                times += [start, start + seconds / 2, start + seconds]
                vectors += [vectors[-1], halfway / np.linalg.norm(halfway), vector]
        return np.array(times), np.array(vectors).T

    def _gravity(self, times: Wave) -> Wave:
        knots, vectors = self._postures
        gravity = np.array([np.interp(times, knots, axis) for axis in vectors])
        if knots[-1] > times[0]:
            gravity /= np.sqrt((gravity**2).sum(axis=0))
        for fall in self._scenario.events("fall", times[0] - 2, times[-1]):
            moments = (0, 0.1, FALL_S - 0.06, FALL_S, FALL_S + 0.08, FALL_S + 0.2, FALL_S + 0.4)
            gravity *= np.interp(times - fall, moments, (1, 0.3, 0.2, IMPACT_G, 0.6, 1.6, 1))
        return gravity

    def _cuff(self, times: Wave, pulse: Wave) -> tuple[Wave, Wave | float]:
        """The cuff's pressure, and the share of the pulse that gets past it to the finger."""
        curve = self._scenario.curve
        pressure = np.zeros(STRETCH) + curve("cuff_held", times)
        for start in self._scenario.events("cuff", times[0] - LONGEST_READING_S, times[-1]):
            pressure += np.interp(times - start, *self._hand_pump(start))
        if not pressure.any():
            return pressure, 1.0
        systolic, diastolic = curve("systolic", times), curve("diastolic", times)
        mean = diastolic + (systolic - diastolic) / 3
        envelope = np.where(
            pressure > mean,
            SYSTOLIC_RATIO ** (((pressure - mean) / (systolic - mean)) ** 2),
            DIASTOLIC_RATIO ** (np.abs((pressure - mean) / (diastolic - mean)) ** 1.5),
        )
        height = CUFF_PULSE_MMHG * envelope * np.minimum(pressure / 20, 1)
        blocked = np.clip((pressure - diastolic) / (systolic - diastolic), 0, 1)
        passing = 1 - blocked * curve("cuff_on_probe_arm", times)
        return pressure + height * (pulse - 0.5), passing

    def _hand_pump(self, start: float) -> tuple[list[float], list[float]]:
        """The corners of one reading: a squeeze a second, a slow release, then the valve opened."""
        state = self._scenario.truth(start)
        top = max(state.systolic + state.pump_above, 30)
        bottom = min(max(state.diastolic - 35, 20), top)
        times = [second + part for second in range(PUMP_STROKES) for part in (0, 0.5)]
        pressures = [
            top * (n + part) / PUMP_STROKES for n in range(PUMP_STROKES) for part in (0, 1)
        ]
        released = PUMP_STROKES + (top - bottom) / state.deflation
        return [*times, PUMP_STROKES, released, released + DUMP_S], [*pressures, top, bottom, 0]


def sine(phase: Wave) -> Wave:
    # numpy's single-precision sine is many times faster, once the phase is small.
    turns = phase / (2 * np.pi)
    return np.sin((2 * np.pi * (turns - np.floor(turns))).astype(np.float32))


def _ratio_of_ratios(spo2: Wave | float) -> Wave:
    return (-CURVE_B - np.sqrt(CURVE_B**2 - 4 * CURVE_A * (CURVE_C - spo2))) / (2 * CURVE_A)
