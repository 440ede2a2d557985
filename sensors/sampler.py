"""Samples the real chips. Nothing here can put a fake in a missing chip's place."""

from collections.abc import Callable, Generator, Mapping
from functools import partial

from sensors.packets import Packet
from sensors.process import SamplerProcess
from sensors.settings import SensorSettings


def start_live(
    settings: SensorSettings, duration: float | None = None, stored: Mapping[str, object] = {}
) -> SamplerProcess:
    """Ticks in time.monotonic(). `stored` holds what was confirmed once, such as the LED order."""
    job = partial(_live_ticks, settings, duration, dict(stored))
    return SamplerProcess(job, waits_for_reader=False)


def _live_ticks(
    settings: SensorSettings,
    duration: float | None,
    stored: Mapping[str, object],
    stopped: Callable[[], bool],
) -> Generator[Packet, None, None]:
    # Only the child needs the drivers and their libraries in memory.
    from sensors.acquisition import Acquisition
    from sensors.board import PiBoard

    yield from Acquisition(PiBoard(settings), settings, stored).in_real_time(duration, stopped)
