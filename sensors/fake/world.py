"""What the fake chips sense: the patient, through the analogue parts and their faults."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensors.adc import SUPPLY_V
from sensors.clock import TICK_S
from sensors.fake.heart import RATE, Wave
from sensors.fake.patient import STRETCH, Patient, Signals, sine
from sensors.fake.scenario import Scenario
from sensors.fake.state import State
from sensors.settings import SensorSettings

# The rows of the table of signals.
ECG_VOLTS, BREATH_VOLTS, FLOATING_VOLTS, CUFF_MMHG = range(4)
LIGHT, ACCELERATION = slice(4, 6), slice(6, 9)
ROWS = 9

RAIL_MARGIN_V = 0.03
# Counts for each step of LED current, red and infrared, through a usual finger.
FINGER_COUNTS = (2700, 3300)
NO_FINGER_COUNTS = 25


class World:
    def __init__(self, scenario: Scenario, settings: SensorSettings, now: Callable[[], float]):
        self.scenario, self.settings, self.now = scenario, settings, now
        self.patient = Patient(scenario)
        self._making = threading.Lock()
        self._table = np.zeros((ROWS, 2 * STRETCH), np.float32)  # the last two stretches
        # The first sample's number and the rows, as plain views: a live read has cold caches,
        # on which one call of numpy costs more than a loop.
        self._rows: tuple[int, list[Any]] = (-2 * STRETCH, [])
        self._state = (0.0, 0.0, State())

    def state(self, now: float | None = None) -> State:
        """The scenario now. A ramp moves it a window at a time."""
        now = self.now() if now is None else now
        start, end, state = self._state
        if not start <= now < end:
            start, end = self.scenario.span(now)
            state = self.scenario.truth(now)
            if end - start > TICK_S and state != self.scenario.truth(min(end, now + 1e6) - 1e-6):
                start, end = max(start, now - TICK_S), min(end, now + TICK_S)
            self._state = (start, end, state)
        return state

    def sample(self, row: int, time: float) -> float:
        first, rows = self._rows
        index = int(time * RATE + 0.5) - first
        if index >= 2 * STRETCH:
            self.make_until(time)
            return self.sample(row, time)
        return rows[row][index if index > 0 else 0]

    def samples(self, wanted: slice, start: float, period: float, count: int) -> list[list[float]]:
        """Evenly spaced samples of each row."""
        self.make_until(start + count * period)
        first, rows = self._rows
        origin, step = max(start * RATE + 0.5 - first, 0), period * RATE
        indices = [int(origin + number * step) for number in range(count)]
        return [[row[index] for index in indices] for row in rows[wanted]]

    def make_until(self, time: float) -> None:
        while time * RATE + 1 >= self._rows[0] + 2 * STRETCH:
            with self._making:
                first = self._rows[0]
                if time * RATE + 1 >= first + 2 * STRETCH:
                    table = np.empty_like(self._table)
                    table[:, :STRETCH] = self._table[:, STRETCH:]
                    self._sense(self.patient.next_stretch(), table[:, STRETCH:])
                    self._table, self._rows = table, (first + STRETCH, [row.data for row in table])

    def _sense(self, signals: Signals, table: NDArray[np.float32]) -> None:
        times, curve, noise = signals.times, self.scenario.curve, self.patient.noise
        mains = sine(2 * np.pi * curve("mains_hz", times) * times)
        floating = 1.5 + 0.9 * sine(0.8 * times) + 0.4 * sine(2.1 * times) + 0.2 * mains
        table[FLOATING_VOLTS] = floating
        table[ECG_VOLTS] = self._unless_unplugged(
            "ad8232", times, self._ad8232(signals, mains), floating
        )

        pascals = signals.breath * curve("cannula", times)
        pascals = np.maximum(pascals, pascals * curve("senses_suction", times))
        volts = curve("breath_zero", times) + (pascals + 2 * noise()) / 1000
        volts *= self.settings.breath_divider
        table[BREATH_VOLTS] = self._unless_unplugged("mpxv5004dp", times, volts, floating)

        table[CUFF_MMHG] = signals.cuff + 0.03 * noise()
        through = curve("finger", times) * curve("transmission", times)
        for row, light, counts in zip(
            table[LIGHT], (signals.red, signals.ir), FINGER_COUNTS, strict=True
        ):
            row[:] = through * counts * light + NO_FINGER_COUNTS * (through == 0) + 0.3 * noise()
            row.clip(0, out=row)
        for row, axis in zip(table[ACCELERATION], signals.acceleration, strict=True):
            row[:] = axis + 0.003 * noise()

    def _ad8232(self, signals: Signals, mains: Wave) -> Wave:
        times, curve = signals.times, self.scenario.curve
        millivolts = signals.ecg + curve("hum", times) * mains
        if np.any(dry := curve("leads", times, lambda leads: leads == "dry")):
            millivolts = np.where(dry, 1.2 * mains + 0.3 * self.patient.noise(), millivolts)
        volts = SUPPLY_V / 2 + millivolts * (curve("ecg_gain", times) / 1000)
        if np.any(off := curve("leads", times, lambda leads: leads in ("off", "chatter"))):
            volts = np.where(off, SUPPLY_V * curve("ecg_rails_high", times), volts)
        return volts.clip(RAIL_MARGIN_V, SUPPLY_V - RAIL_MARGIN_V)

    def _unless_unplugged(self, name: str, times: Wave, volts: Wave, floating: Wave) -> Wave:
        unplugged = self.scenario.curve("unplugged", times, lambda names: name in names)
        return np.where(unplugged, floating, volts) if np.any(unplugged) else volts
