"""The live sampler's CPU time and ECG lateness on fake chips, beside a bare 250 Hz timing loop.

Both run at once, while a third process keeps a core busy.

    python -m scripts.benchmarks.sampler [--seconds 30] [--no-priority]
"""

import argparse
import contextlib
import math
import multiprocessing
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from sensors import acquisition
from sensors.chips.ad8232 import RATE
from sensors.fake import Scenario
from sensors.fake.board import FakeBoard, Stopwatch
from sensors.settings import SensorSettings

WARM_UP_S = 2.0


class Result(NamedTuple):
    cpu: float  # share of a core
    fake_cpu: float  # the part of it spent being the patient and the chips
    missed: int
    lateness: list[float]  # of each slot that was not missed, in seconds


def bare_loop(seconds: float, priority: bool) -> Result:
    if priority:
        with contextlib.suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(acquisition.PRIORITIES["adc"]))
    time.sleep(WARM_UP_S)
    # Half a slot from the sampler's, so that neither waits for the other.
    late, start, cpu = [], math.ceil(time.monotonic()) + 0.5 / RATE, time.process_time()
    for slot in range(round(seconds * RATE)):
        due = start + slot / RATE
        if (wait := due - time.monotonic()) > 0:
            time.sleep(wait)
        late.append(time.monotonic() - due)
    on_time = [each for each in late if each < 1 / RATE]
    return Result((time.process_time() - cpu) / seconds, 0, len(late) - len(on_time), on_time)


def sampler(seconds: float, priority: bool) -> Result:
    if not priority:
        acquisition.PRIORITIES.update(dict.fromkeys(acquisition.PRIORITIES, 0))  # so it is refused
    scenario, clock = Scenario(), Stopwatch()
    clock.started = math.floor(clock.started)
    settings = scenario.settings(SensorSettings())
    faking: list[float] = []
    conversions: list[float] = []

    def timed(work: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any) -> Any:
            start = time.perf_counter()
            result = work(*arguments)
            faking.append(time.perf_counter() - start)
            return result

        return run

    class TimedBoard(FakeBoard):
        def open_spi(self) -> Any:
            spi: Any = super().open_spi()
            transfer = timed(spi.xfer2)

            def xfer2(frame: list[int]) -> list[int]:
                if frame[1] == 0x80:  # the ECG's channel
                    conversions.append(clock.now())
                return transfer(frame)

            spi.xfer2 = xfer2
            return spi

    with contextlib.closing(TimedBoard(scenario, settings, clock)) as board:
        chips: list[Any] = list(board.chips.values())
        for chip in chips:
            chip.transfer = timed(chip.transfer)
        make_patient, cpu = timed(board.world.make_until), 0.0
        sampling = acquisition.Acquisition(board, settings, {})
        begin = clock.now() + WARM_UP_S
        for packet in sampling.in_real_time(WARM_UP_S + seconds, lambda: False):
            make_patient(packet.time + 3)
            if packet.time < begin:
                lost, cpu = packet.tick().sensors["ad8232"].lost_samples, time.process_time()
                faking.clear()
                conversions.clear()
    return Result(
        (time.process_time() - cpu) / seconds,
        sum(faking) / seconds,
        packet.tick().sensors["ad8232"].lost_samples - lost,
        [moment % (1 / RATE) for moment in conversions],
    )


def keep_busy(seconds: float) -> None:
    end = time.monotonic() + 2 * WARM_UP_S + seconds
    while time.monotonic() < end:
        pass


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--no-priority", action="store_true", help="as for an ordinary user")
    options = parser.parse_args()
    with ProcessPoolExecutor(3, multiprocessing.get_context("spawn")) as pool:
        pool.submit(keep_busy, options.seconds)
        runs = {
            loop.__name__: pool.submit(loop, options.seconds, not options.no_priority)
            for loop in (bare_loop, sampler)
        }
    print("           CPU %  of it fakes  missed  late ms: median    p99")
    for name, run in runs.items():
        result = run.result()
        median, p99 = np.percentile(result.lateness, (50, 99)) * 1000
        print(
            f"{name:10}{result.cpu * 100:6.2f}{result.fake_cpu * 100:13.2f}{result.missed:8}"
            f"{median:17.3f}{p99:7.3f}"
        )


if __name__ == "__main__":
    main()
