"""Runs the real drivers on the fake board."""

import contextlib
import itertools
import threading
from collections.abc import Callable, Generator, Mapping
from pathlib import Path

from sensors.acquisition import Acquisition, raise_priority
from sensors.clock import TICK_S, next_window
from sensors.fake.board import FakeBoard, SimulatedClock, Stopwatch
from sensors.fake.scenario import Scenario
from sensors.packets import Packet
from sensors.settings import SensorSettings

WINDOWS_A_SECOND = round(1 / TICK_S)
PATIENT_THREAD = "patient"


def on_simulated_clock(
    board: FakeBoard,
    stored: Mapping[str, object],
    duration: float | None,
    stopped: Callable[[], bool] = lambda: False,
    windows_a_tick: int = 1,
) -> Generator[Packet, None, None]:
    """The same samples on every run, as fast as they are asked for. Closes the board."""
    clock = board.clock
    assert isinstance(clock, SimulatedClock)
    with contextlib.ExitStack() as held:
        held.callback(board.close)
        acquisition = Acquisition(board, board.world.settings, stored)
        # Each lane keeps its own time, as its thread would, so a blocked bus delays no other.
        times = {
            held.enter_context(contextlib.closing(lane)): 0.0
            for lane in acquisition.lanes().values()
        }
        final = None if duration is None else max(next_window(duration), 1)
        for window in itertools.count(1):
            if window % WINDOWS_A_SECOND == 1:
                board.refresh_files((window - 1) * TICK_S)
            for lane in times:
                clock.time, lane.until = times[lane], window * TICK_S
                lane.run()
                times[lane] = clock.time
            if window == final or window % windows_a_tick == 0:
                last = window == final or stopped()
                yield acquisition.tick(round(window * TICK_S, 6), last)
                if last:
                    return


def on_real_clock(
    scenario: Scenario,
    settings: SensorSettings,
    stored: Mapping[str, object],
    duration: float | None,
    stopped: Callable[[], bool],
) -> Generator[Packet, None, None]:
    """The live sampler, threads and all. The patient is made ahead, on a thread of its own."""
    clock, finished = Stopwatch(), threading.Event()

    def make_patient() -> None:
        with contextlib.suppress(OSError):  # named, so that its CPU time can be told apart
            Path("/proc/thread-self/comm").write_text(PATIENT_THREAD)
        raise_priority("ticks")
        while not finished.wait(1.0):
            board.world.make_until(clock.now() + 3.0)
            board.refresh_files(clock.now())

    with contextlib.closing(FakeBoard(scenario, settings, clock)) as board:
        acquisition = Acquisition(board, settings, stored)
        board.world.make_until(0.0)
        clock.started += clock.now()
        patient = threading.Thread(target=make_patient)
        patient.start()
        try:
            yield from acquisition.in_real_time(duration, stopped)
        finally:
            finished.set()
            patient.join()


def simulate(
    scenario: Scenario,
    settings: SensorSettings,
    stored: Mapping[str, object],
    duration: float | None,
    speed: float | None,
    stopped: Callable[[], bool],
) -> Generator[Packet, None, None]:
    if speed == 1 and scenario.real_time:
        yield from on_real_clock(scenario, settings, stored, duration, stopped)
        return
    # Faster than a screen can follow, fewer ticks are cheaper.
    windows = WINDOWS_A_SECOND if speed is None or speed >= WINDOWS_A_SECOND else 1
    board, clock = FakeBoard(scenario, settings, SimulatedClock()), None
    for tick in on_simulated_clock(board, stored, duration, stopped, windows):
        clock = clock or Stopwatch()
        while speed and (due := tick.time / speed) > clock.now() and not stopped():
            clock.wait_until(min(due, clock.now() + 2 * TICK_S))
        yield tick
