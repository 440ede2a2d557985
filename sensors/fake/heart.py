"""The simulated heart: when it beats, and the ECG and pulse wave that each beat adds."""

from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensors.fake.scenario import Scenario

Wave = NDArray[np.float64]

RATE = 500  # of every simulated signal
BEAT_TIMES = np.arange(2 * RATE) / RATE  # a beat's waves are over in two seconds
R_WAVE_S = 0.26  # after the beat's start
PULSE_FOOT_S = R_WAVE_S + 0.2
SINUS_VARIATION = 0.02  # of an interval, with the breath
PVC_EVERY = {"pvc": 7, "bigeminy": 2}
PVC_EARLINESS = 0.62


class Beat(NamedTuple):
    time: float  # of its R wave
    label: Literal["N", "V"]


def _bump(centre: float, width: float) -> Wave:
    return np.exp(-0.5 * ((BEAT_TIMES - centre) / width) ** 2)


@lru_cache(maxsize=64)
def _ecg_shape(interval: float, ventricular: bool, p_wave: bool) -> tuple[Wave, Wave]:
    """A beat in mV, and the stretch of it that an ST shift moves."""
    scale = min(interval, 1.2) ** 0.5  # QT shortens with the rate, as Bazett found
    r, t_wave = R_WAVE_S, R_WAVE_S + 0.28 * scale
    if ventricular:
        wave = 1.15 * _bump(r, 0.030) - 0.45 * _bump(r + 0.075, 0.028)
        wave -= 0.40 * _bump(t_wave, 0.06 * scale)
    else:
        wave = _bump(r, 0.0095) - 0.10 * _bump(r - 0.024, 0.007) - 0.22 * _bump(r + 0.025, 0.008)
        wave += 0.27 * _bump(t_wave, 0.042 * scale)
        wave += 0.12 * p_wave * _bump(r - 0.17 * scale**0.6, 0.020)
    corners = (r + 0.02, r + 0.04, t_wave - 0.03, t_wave + 0.07 * scale)
    return wave, np.interp(BEAT_TIMES, corners, (0, 1, 1, 0))


@lru_cache(maxsize=64)
def _pulse_shape(interval: float) -> Wave:
    """A quick rise, a dicrotic wave and a slow run-off. A train of them is 1 from foot to peak."""
    time = np.maximum(BEAT_TIMES - PULSE_FOOT_S, 0) / min(interval, 1.0) ** 0.7
    wave = (1 - np.exp(-((time / 0.10) ** 2.5))) * np.exp(-time / 0.28)
    wave += 0.09 * np.exp(-0.5 * ((time - 0.42) / 0.06) ** 2)
    period = round(interval * RATE)
    train = np.bincount(np.arange(len(wave)) % period, wave, period)
    return wave / np.ptp(train)


class Heart:
    def __init__(self, scenario: Scenario, random: np.random.Generator) -> None:
        self.beats: list[Beat] = []  # those of the latest stretch
        self._scenario, self._random = scenario, random
        self._next, self._last, self._count = 0.1, -1.0, 0
        self._ventricular = False
        self._carried = np.zeros((2, len(BEAT_TIMES)))

    def waves(self, times: Wave, breath: Wave) -> tuple[Wave, Wave]:
        """The ECG in mV and the pulse wave for the next stretch. `breath` runs from -1 to 1."""
        count, value = len(times), self._scenario.value
        waves = np.zeros((2, count + len(BEAT_TIMES)))
        waves[:, : len(BEAT_TIMES)] = self._carried
        self.beats = []
        while (index := round((self._next - times[0]) * RATE)) < count:
            start = self._next
            rhythm, usual = value("rhythm", start + R_WAVE_S), 60 / value("heart_rate", start)
            if rhythm in ("vf", "asystole"):
                self._next += 0.1
                continue
            ventricular = self._ventricular or rhythm == "vt"
            interval = round(usual * 50) / 50  # few enough shapes to keep
            ecg, st_segment = _ecg_shape(interval, ventricular, rhythm != "af")
            span = slice(index, index + len(BEAT_TIMES))
            waves[0, span] += ecg
            if st_shift := value("st_shift", start):
                waves[0, span] += 0.1 * st_shift * st_segment
            # An early beat has had less time to fill, and a ventricular one empties badly.
            filling = min((start - self._last) / usual, 1.15) * (0.55 if ventricular else 1)
            waves[1, span] += filling * _pulse_shape(interval)
            self.beats.append(Beat(start + R_WAVE_S, "V" if ventricular else "N"))
            self._last = start
            self._next += self._interval(rhythm, usual, breath[max(index, 0)])
        self._carried = waves[:, count:]
        return waves[0, :count] + self._fibrillation(times), waves[1, :count]

    def _interval(self, rhythm: str, usual: float, breath: float) -> float:
        self._count += 1
        after_pvc, every = self._ventricular, PVC_EVERY.get(rhythm)
        self._ventricular = every is not None and self._count % every == 0
        if self._ventricular:
            return usual * PVC_EARLINESS
        if after_pvc:
            return usual * (2 - PVC_EARLINESS)
        if rhythm == "af":
            return usual * (0.55 + self._random.gamma(4, 0.45 / 4))
        # The variation fades as the rate rises, and the ventricles have none of their own.
        variation = 0 if rhythm == "vt" else SINUS_VARIATION * min(usual / 0.8, 1) ** 2
        return usual * (1 + variation * (breath + 0.3 * self._random.standard_normal()))

    def _fibrillation(self, times: Wave) -> Wave | float:
        size = self._scenario.curve("rhythm", times, lambda r: {"vf": 0.5, "af": 0.04}.get(r, 0))
        if not np.any(size):
            return 0.0
        # About five waves a second, never steady in rate or size.
        phase = 2 * np.pi * 5.2 * times + 2.2 * np.sin(2.3 * times) + 1.1 * np.sin(5.9 * times)
        swell = 0.75 + 0.25 * np.sin(1.7 * times) + 0.15 * np.sin(4.3 * times)
        return size * (swell * np.sin(phase) + 0.2 * np.sin(1.47 * phase))
