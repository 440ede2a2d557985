"""Measures how late the live sampler comes to its reads."""

import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from sensors.acquisition import Acquisition
from sensors.board import Board
from sensors.clock import Clock
from sensors.settings import SensorSettings


class LatenessClock(Clock):
    """Notes how late each wait ends, by thread. The sampler names its threads after its lanes."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.lateness: dict[str, list[float]] = defaultdict(list)

    def now(self) -> float:
        return self._clock.now()

    def wait_until(self, when: float) -> None:
        self._clock.wait_until(when)
        self.lateness[threading.current_thread().name].append(self._clock.now() - when)


def measure_lateness(
    board: Board, settings: SensorSettings, seconds: float
) -> dict[str, list[float]]:
    """Samples for a while, and returns each lane's lateness in seconds."""
    acquisition = Acquisition(board, settings, {})
    acquisition.clock = clock = LatenessClock(board.clock)
    # On a thread of its own, which takes its real-time priority away with it.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(list, acquisition.in_real_time(seconds, lambda: False)).result()
    # The first reads include setting the chips up.
    return {lane: waits[len(waits) // 10 :] for lane, waits in clock.lateness.items()}
