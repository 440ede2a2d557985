"""A simulated patient and register-level fake chips, read by the real drivers."""

import math
from collections.abc import Generator, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from sensors.blocks import Tick
from sensors.errors import SensorsError
from sensors.fake.scenario import Scenario, load_scenario, scenario_names
from sensors.packets import Packet
from sensors.process import SamplerProcess
from sensors.settings import SensorSettings

__all__ = ["Scenario", "load_scenario", "scenario_names", "simulated_ticks", "start_simulated"]


def start_simulated(
    settings: SensorSettings,
    scenario: Scenario | str | Path = "normal",
    speed: float | None = 1.0,
    duration: float | None = None,
    stored: Mapping[str, object] = {},
) -> SamplerProcess:
    """Ticks from time 0, made in a process that waits for its reader. No `speed` is flat out."""
    if speed is not None and not 0 < speed < math.inf:
        raise SensorsError(f"the speed must be above 0, not {speed}")
    script = load_scenario(scenario)
    job = partial(_simulate, script, script.settings(settings), dict(stored), duration, speed)
    return SamplerProcess(job, waits_for_reader=not (script.real_time and speed == 1))


def simulated_ticks(
    scenario: Scenario | str | Path,
    duration: float,
    settings: SensorSettings = SensorSettings(),  # noqa: B008
    stored: Mapping[str, object] = {},
) -> Iterator[Tick]:
    """The same ticks, made in this process."""
    from sensors.fake.board import FakeBoard, SimulatedClock
    from sensors.fake.run import on_simulated_clock

    script = load_scenario(scenario)
    board = FakeBoard(script, script.settings(settings), SimulatedClock())
    return (packet.tick() for packet in on_simulated_clock(board, stored, duration))


def _simulate(*arguments: Any) -> Generator[Packet, None, None]:
    # Only the child needs the fake chips and the drivers in memory.
    from sensors.fake.run import simulate

    return simulate(*arguments)
