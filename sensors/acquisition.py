"""Runs the drivers, retries those that fail, and gathers their blocks into ticks."""

import contextlib
import gc
import heapq
import importlib
import math
import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping

from sensors.board import AbsentError, Board
from sensors.clock import TICK_S, Clock, next_window
from sensors.driver import Driver, Steps
from sensors.errors import SensorsError
from sensors.packets import SAMPLE_BYTES, Packet, RawBlock
from sensors.settings import SensorSettings

RETRY_S = 1.0
# After a window ends, its FIFOs are read by this time. It falls just after an ECG slot.
GATHER_AFTER_S = 0.0205
# How long a tick's promise waits for a late driver, whose FIFO may still hold the samples.
PATIENCE_S = 0.6
PRIORITIES = {"adc": 20, "i2c": 10, "w1": 5, "ticks": 5}


class Sensor:
    """A driver, kept running, and the account of what it has delivered."""

    def __init__(self, driver: Driver, expected: bool) -> None:
        self.driver = driver
        self.expected = expected  # listed in the settings, seen, or there and wrong
        self.lost = 0
        self._end = math.inf

    def run(self) -> Steps[None]:
        driver = self.driver
        while True:
            try:
                yield from driver.run()
            except AbsentError as error:
                driver.error = str(error)
            except SensorsError as error:
                driver.error, self.expected = str(error), True
            except Exception as error:  # one driver's bug must not stop the other sensors
                driver.error, self.expected = f"{type(error).__name__}: {error}", True
            yield driver.now() + RETRY_S

    def take(self, promised: float) -> Iterator[RawBlock]:
        """New blocks, less any samples from before the time that a tick has promised."""
        blocks, counted = self.driver.blocks, self.driver.channels[0]
        while blocks:
            block = blocks.popleft()
            if block.start < promised:
                late = math.ceil((promised - block.start) * block.rate - 1e-6)
                block.start += late / block.rate
                block.data = block.data[late * SAMPLE_BYTES :]
                if not block.data:
                    continue
            if block.channel == counted:
                samples = memoryview(block.data).cast("f")
                self.expected = True
                self.lost += int(max(0, (block.start - self._end) * block.rate + 0.5))
                if block.fault != "adjusting" and math.isnan(sum(samples)):
                    self.lost += sum(map(math.isnan, samples))
                self._end = block.start + len(samples) / block.rate
            yield block

    @property
    def delivered_until(self) -> float:
        return math.inf if self.driver.error else self._end


class Lane:
    """Drivers that take turns on one thread."""

    def __init__(self, clock: Clock, tasks: list[Steps[None]]) -> None:
        self.until = math.inf
        self._clock = clock
        self._queue = [(clock.now(), order, task) for order, task in enumerate(tasks)]

    @property
    def busy(self) -> bool:
        return self._queue[0][0] < self.until

    def run(self) -> None:
        queue, wait_until, requeue = self._queue, self._clock.wait_until, heapq.heapreplace
        while True:
            due, order, task = queue[0]
            if due >= self.until:
                return
            wait_until(due)
            requeue(queue, (next(task), order, task))

    def close(self) -> None:
        for _, _, task in self._queue:
            task.close()


class Acquisition:
    def __init__(self, board: Board, settings: SensorSettings, stored: Mapping[str, object]):
        self.clock = board.clock
        self.sensors: dict[str, Sensor] = {}
        for name in settings.sought:
            driver = importlib.import_module(f"sensors.chips.{name}").DRIVER(
                board, settings, stored
            )
            self.sensors[name] = Sensor(driver, expected=settings.fitted is not None)
        self._promised = -math.inf

    def lanes(self) -> dict[str, Lane]:
        tasks: dict[str, list[Steps[None]]] = {}
        for sensor in self.sensors.values():
            tasks.setdefault(sensor.driver.lane, []).append(sensor.run())
        return {name: Lane(self.clock, each) for name, each in tasks.items()}

    def tick(self, until: float, last: bool = False) -> Packet:
        """What the drivers have delivered, once they have run up to `until`."""
        sensors = self.sensors.values()
        blocks = [block for sensor in sensors for block in sensor.take(self._promised)]
        # A sensor that is just starting may yet deliver samples from the last window.
        delivered = min([until - 0.01, *(sensor.delivered_until for sensor in sensors)])
        self._promised = until if last else max(self._promised, delivered, until - PATIENCE_S)
        # With nothing listed and nothing found, every cause is worth telling.
        none_found = all(sensor.driver.error and not sensor.expected for sensor in sensors)
        states = {
            name: (sensor.driver.channels, sensor.driver.error, sensor.lost)
            for name, sensor in self.sensors.items()
            if sensor.expected or none_found
        }
        return Packet(self._promised, blocks, states)

    def in_real_time(self, duration: float | None, stopped: Callable[[], bool]) -> Iterator[Packet]:
        """Sample on a thread for each lane, until the window in which it is stopped has ended."""
        # A thread that wakes waits this long for one that is decoding. The default is 5 ms.
        sys.setswitchinterval(0.0001)
        gc.freeze()  # a full collection of the libraries' objects would take several slots
        lanes = self.lanes()
        for name, lane in lanes.items():
            threading.Thread(
                target=_run_promptly, name=name, args=(name, lane), daemon=True
            ).start()
        raise_priority("ticks")
        window = next_window(self.clock.now())
        last = math.inf if duration is None else window + next_window(duration)
        while window + 1 < last and not stopped():
            window = max(window + 1, math.floor(self.clock.now() / TICK_S))
            self.clock.wait_until(window * TICK_S + GATHER_AFTER_S)
            yield self.tick(window * TICK_S)
        end = next_window(self.clock.now()) * TICK_S
        for lane in lanes.values():
            lane.until = end
        self.clock.wait_until(end)
        while any(lane.busy for lane in lanes.values()) and self.clock.now() < end + RETRY_S:
            self.clock.wait_until(self.clock.now() + 0.01)
        yield self.tick(end, last=True)


def _run_promptly(name: str, lane: Lane) -> None:
    raise_priority(name)
    lane.run()


def raise_priority(name: str) -> None:
    """Of this thread. All get some, as any may hold the lock that the ECG's thread needs."""
    with contextlib.suppress(OSError, AttributeError):  # not allowed, or not Linux
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(PRIORITIES[name]))
