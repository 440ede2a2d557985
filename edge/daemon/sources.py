"""Sources as the daemon needs them: a recording at a pace, and a sampler that is restarted."""

import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from sensors.blocks import Source, Tick
from sensors.errors import SensorsError

SILENT_S = 10  # a sampler that says nothing for this long is replaced
STARTING_S = 60
RESTART_S = 1
logger = logging.getLogger(__name__)


class Paced:
    """Plays ticks at `speed` times real time, or with None as fast as they are read."""

    def __init__(self, ticks: Iterator[Tick], speed: float | None, duration: float | None) -> None:
        self._ticks, self._speed = ticks, speed
        self._until = float("inf") if duration is None else duration
        self._next = next(ticks, None)
        self._started: float | None = None

    def read(self, timeout: float) -> Tick | None:
        tick = self._next
        if tick is None:
            raise EOFError
        if self._speed:
            self._started = self._started or time.monotonic()
            wait_s = self._started + tick.time / self._speed - time.monotonic()
            time.sleep(min(max(wait_s, 0), timeout))
            if wait_s > timeout:
                return None
        self._next = next(self._ticks, None) if tick.time < self._until else None
        return tick

    def stop(self) -> None:
        self._next = None

    def close(self) -> None:
        self.stop()


class Restarting:
    """Replaces a sampler that dies or hangs. Its clock never runs backwards."""

    def __init__(self, start: Callable[[float | None], Source], duration: float | None) -> None:
        self._start, self._left_s = start, duration
        self._source: Source | None = start(duration)
        self._heard_at = time.monotonic()
        self._fresh = True
        self._stopping = False
        self._last: float | None = None
        self._offset = 0.0

    def read(self, timeout: float) -> Tick | None:
        if self._source is None:
            return self._restart(timeout)
        try:
            tick = self._source.read(timeout)
        except SensorsError as error:
            return self._drop(str(error))
        if tick is None:
            silent_s = time.monotonic() - self._heard_at
            if silent_s > (STARTING_S if self._fresh else SILENT_S):
                return self._drop(f"it said nothing for {silent_s:.0f} s")
            return None
        if self._fresh and self._last is not None:
            # A new simulation counts from 0 again; the monotonic clock goes on.
            self._offset = self._last + RESTART_S if tick.time < self._last else 0.0
        if self._offset:
            blocks = tuple(replace(b, start=b.start + self._offset) for b in tick.blocks)
            tick = Tick(tick.time + self._offset, blocks, tick.sensors)
        if self._left_s is not None and self._last is not None:
            self._left_s -= tick.time - self._last
        self._heard_at, self._fresh, self._last = time.monotonic(), False, tick.time
        return tick

    def _drop(self, cause: str) -> Tick | None:
        logger.error("The sampler failed: %s", cause)
        self.close()
        self._heard_at = time.monotonic()
        return None

    def _restart(self, timeout: float) -> Tick | None:
        if self._stopping or (self._left_s is not None and self._left_s < RESTART_S):
            raise EOFError
        if time.monotonic() - self._heard_at < RESTART_S:
            time.sleep(timeout)
            return None
        self._heard_at, self._fresh = time.monotonic(), True
        try:
            self._source = self._start(self._left_s)
        except (SensorsError, OSError) as error:
            logger.error("The sampler cannot start: %s", error)
        return None

    def stop(self) -> None:
        self._stopping = True
        if self._source:
            self._source.stop()

    def close(self) -> None:
        source, self._source = self._source, None
        if source:
            source.close()
