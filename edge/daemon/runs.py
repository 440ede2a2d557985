"""The three ways to run: on sensors, on a simulated patient, or on a recording."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from edge.daemon.sources import Paced, Restarting
from edge.entries import Mode
from sensors.blocks import Source
from sensors.settings import SensorSettings

if TYPE_CHECKING:
    from sensors.recordings import Recording

Stored = Mapping[str, float | str]


@dataclass(frozen=True)
class Run:
    mode: Mode
    speed: float | None  # times real time; None is as fast as it goes
    open_source: Callable[[Stored], Source]  # takes the `device.*` settings that the log holds


def live(settings: SensorSettings, duration: float | None) -> Run:
    from sensors.sampler import start_live

    def open_source(stored: Stored) -> Source:
        return Restarting(lambda left: start_live(settings, left, stored), duration)

    return Run("live", 1, open_source)


def simulated(
    settings: SensorSettings, scenario: str, speed: float | None, duration: float | None
) -> Run:
    from sensors.fake import load_scenario, start_simulated

    script = load_scenario(scenario)

    def open_source(stored: Stored) -> Source:
        return Restarting(
            lambda left: start_simulated(settings, script, speed, left, stored), duration
        )

    return Run("simulated", speed, open_source)


def replayed(recording: "Recording", speed: float | None, duration: float | None) -> Run:
    tick_s = 0.2 if speed and speed <= 1 else 1.0
    return Run("replay", speed, lambda _: Paced(recording.ticks(tick_s), speed, duration))
