"""Scenarios: what happens to the patient and the parts, and when."""

import math
import tomllib
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from sensors.chips import chip_names
from sensors.errors import SensorsError
from sensors.fake.state import State
from sensors.settings import SensorSettings

BUNDLED = Path(__file__).parent / "scenarios"
MOST_BYTES = 1 << 20
SIX_SENSORS = ("ad8232", "max30102", "mpu6050", "mpxv5004dp", "bmp180", "ds18b20")
# The fake chips read these once, when they are made.
FIXED = ("max30102_clock", "mpu6050_clock")
LEAST_PULSE_PRESSURE = 10

Seconds = Annotated[float, Meta(ge=0, le=1e8)]
Event = Literal["cuff", "fall", "brown_out"]


class _Timing(Struct):
    at: Seconds = 0.0
    over: Seconds = 0.0  # numbers ramp for this long
    lasts: Annotated[float, Meta(gt=0, le=1e8)] | None = None  # then the changes are undone
    event: Event | None = None


class _File(Struct, forbid_unknown_fields=True):
    description: str = ""
    seed: Annotated[int, Meta(ge=0)] = 0
    real_time: bool = False
    sensors: dict[str, Any] = {}
    steps: list[dict[str, Any]] = []


class _Track:
    """One field's values over time. Numbers are joined by straight lines."""

    def __init__(self, value: Any) -> None:
        self.times, self.values = [-1.0], [value]

    def at(self, time: float) -> Any:
        index = max(bisect_right(self.times, time) - 1, 0)
        value = self.values[index]
        if isinstance(value, float) and index + 1 < len(self.times):
            share = (time - self.times[index]) / (self.times[index + 1] - self.times[index])
            return value + share * (self.values[index + 1] - value)
        return value

    def change(self, time: float, over: float, value: Any) -> None:
        if time == 0 and not over:
            self.times, self.values = [-1.0], [value]
            return
        current, kept = self.at(time), bisect_right(self.times, time)
        self.times[kept:] = [time, time + over * isinstance(value, float)]
        self.values[kept:] = [current, value]


class Scenario:
    """Steps, each a mapping of `at`, `over`, `lasts`, `event` and any fields of State.

    `sensors` overrides the sensor settings. With `real_time`, a run at speed 1 uses the live
    sampler's threads and clock, so it can miss slots as a real one can.
    """

    def __init__(
        self,
        steps: Iterable[Mapping[str, Any]] = (),
        sensors: Mapping[str, Any] = {},
        seed: int = 0,
        real_time: bool = False,
        description: str = "",
    ) -> None:
        self.sensors, self.seed, self.real_time = dict(sensors), seed, real_time
        self.description = description
        self._events: dict[Event, list[float]] = {}
        self._tracks = {
            name: _Track(value) for name, value in msgspec.structs.asdict(State()).items()
        }
        self._script([_read_step(number, step) for number, step in enumerate(steps, 1)])
        self._changing = {name: t for name, t in self._tracks.items() if len(t.times) > 1}
        self._first = State(**{name: track.values[0] for name, track in self._tracks.items()})
        self._knots = sorted({time for track in self._changing.values() for time in track.times})
        for time in (0.0, *self._knots):
            state = self.truth(time)
            if state.systolic < state.diastolic + LEAST_PULSE_PRESSURE:
                raise SensorsError(
                    f"at {max(time, 0):g} s systolic is not {LEAST_PULSE_PRESSURE} above diastolic"
                )
        self.settings(SensorSettings())

    def _script(self, steps: list[tuple[_Timing, dict[str, Any]]]) -> None:
        # A step that lasts comes up twice. Endings go before the steps that start with them.
        moments = [(timing.at, 1, number) for number, (timing, _) in enumerate(steps)]
        moments += [(t.at + t.lasts, 0, number) for number, (t, _) in enumerate(steps) if t.lasts]
        # For each field, the values of the steps in force, by step. The latest to start wins.
        in_force = {name: {-1: track.values[0]} for name, track in self._tracks.items()}
        for time, starting, number in sorted(moments):
            timing, changes = steps[number]
            if starting and timing.event:
                self._events.setdefault(timing.event, []).append(time)
            for name, value in changes.items():
                values = in_force[name]
                shows = starting or next(reversed(values)) == number
                if starting:
                    values[number] = value
                else:
                    del values[number]
                if shows:
                    self._tracks[name].change(time, timing.over, next(reversed(values.values())))

    def settings(self, base: SensorSettings) -> SensorSettings:
        """The settings to simulate with: all six sensors, unless some are listed."""
        fitted = SIX_SENSORS if base.fitted is None else base.fitted
        merged = {**msgspec.structs.asdict(base), "fitted": fitted, **self.sensors}
        try:
            return msgspec.convert(merged, SensorSettings)
        except msgspec.ValidationError as error:
            raise SensorsError(f"[sensors]: {error}") from error

    def truth(self, time: float) -> State:
        values = {name: track.at(time) for name, track in self._changing.items()}
        return msgspec.structs.replace(self._first, **values)

    def span(self, time: float) -> tuple[float, float]:
        """The stretch around `time` in which nothing starts or stops changing."""
        index = bisect_right(self._knots, time)
        return (
            self._knots[index - 1] if index else -math.inf,
            self._knots[index] if index < len(self._knots) else math.inf,
        )

    def value(self, name: str, time: float) -> Any:
        return self._tracks[name].at(time)

    def knots(self, name: str) -> Iterable[tuple[float, Any]]:
        return zip(self._tracks[name].times, self._tracks[name].values, strict=True)

    def curve(
        self, name: str, times: NDArray[np.float64], number: Callable[[Any], float] = float
    ) -> Any:
        """A field at each of `times`, or one number if it stays the same through them."""
        track = self._tracks[name]
        first = max(bisect_right(track.times, times[0]) - 1, 0)
        last = bisect_right(track.times, times[-1]) + 1
        values = [number(value) for value in track.values[first:last]]
        if min(values) == max(values):
            return values[0]
        return np.interp(times, track.times[first:last], values)

    def events(self, event: Event, start: float = -math.inf, end: float = math.inf) -> list[float]:
        """When it happens, after `start` and up to `end`."""
        times = self._events.get(event, [])
        return times[bisect_right(times, start) : bisect_right(times, end)]


def _read_step(number: int, step: Mapping[str, Any]) -> tuple[_Timing, dict[str, Any]]:
    changes = {key: value for key, value in step.items() if key not in _Timing.__struct_fields__}
    try:
        timing, state = msgspec.convert(dict(step), _Timing), msgspec.convert(changes, State)
    except msgspec.ValidationError as error:
        raise SensorsError(f"step {number}: {error}") from error
    for name in state.unplugged:
        if name not in (parts := (*chip_names(), "adc")):
            raise SensorsError(f"step {number}: unplugged names {name!r}, not {', '.join(parts)}")
    for name in FIXED:
        if name in changes and (timing.at or timing.over or timing.lasts):
            raise SensorsError(f"step {number}: {name} can be set only at the start")
    landing = {"posture": "prone"} if timing.event == "fall" else {}
    return timing, landing | {name: getattr(state, name) for name in changes}


def scenario_names() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.toml"))


def load_scenario(scenario: "Scenario | str | Path") -> Scenario:
    """A bundled scenario by its name, or one from a TOML file."""
    if isinstance(scenario, Scenario):
        return scenario
    path = BUNDLED / f"{scenario}.toml" if scenario in scenario_names() else Path(scenario)
    try:
        if not path.is_file():
            raise SensorsError(f"it is neither a file nor one of {', '.join(scenario_names())}")
        if path.stat().st_size > MOST_BYTES:
            raise SensorsError(f"it is over the limit of {MOST_BYTES >> 20} MB")
        content = msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")), _File)
        return Scenario(**msgspec.structs.asdict(content))
    except (OSError, ValueError, RecursionError, msgspec.ValidationError, SensorsError) as error:
        raise SensorsError(f"scenario {scenario}: {error}") from error
