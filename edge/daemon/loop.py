"""Moves ticks and commands through the monitor, and its results to the log, broker and buzzer."""

import logging
import time
from collections.abc import Iterable
from dataclasses import dataclass

from sdnotify import SystemdNotifier

from edge.commands import Command
from edge.daemon.buzzer import Buzzer
from edge.daemon.scoring import ModelProcess
from edge.log.writer import Writer
from edge.monitor import Monitor
from edge.mqtt.link import DeviceLink
from edge.mqtt.messages import Health
from edge.second import Second
from sensors.blocks import Source, Tick

READ_S = 0.25
STALL_S = 3
FIRST_TICK_S = 20
WATCHDOG_EVERY_S = 1
logger = logging.getLogger(__name__)


@dataclass
class Loop:
    source: Source
    monitor: Monitor
    writer: Writer
    link: DeviceLink
    model: ModelProcess
    buzzer: Buzzer
    paced: bool  # ticks are due by the clock, so their absence is a stall
    stop_requested: bool = False

    def __post_init__(self) -> None:
        self._systemd = SystemdNotifier()
        self._fed_at = float("-inf")
        self._stall_at = time.monotonic() + FIRST_TICK_S
        self._sensor_errors: dict[str, str | None] = {}
        self._started = False

    def run(self) -> None:
        """Until the source ends, or has been drained after `stop_requested`."""
        self._systemd.notify("READY=1")
        stopping = False
        try:
            while True:
                if self.stop_requested and not stopping:
                    stopping = True
                    self.source.stop()
                self._turn(self.source.read(READ_S))
        except EOFError:
            self._systemd.notify("STOPPING=1")
        finally:
            self._deliver(self.monitor.finish())

    def _turn(self, tick: Tick | None) -> None:
        if self.monitor.knows_person:
            self.monitor.restore(self.writer.poll(self.monitor.close_stay))
        else:
            self.monitor.recognise(self.writer.poll())
        self.monitor.report("disk_full", self.writer.fault)
        self.monitor.report("buzzer_failed", self.buzzer.error)
        if self.model.tend():
            self.monitor.predict_again()
        now = time.monotonic()
        if tick:
            self._advance(tick, now)
        elif self.paced and now >= self._stall_at:
            self._stall(now)
        if self._started:  # commands need the monitor's clock
            self.link.apply_commands(self._apply)
            for command in self.buzzer.pressed(self.monitor.alarms()):
                self._apply(command, by="button")
        self.buzzer.follow(self.monitor.alarms())

    def _advance(self, tick: Tick, now: float) -> None:
        self.link.publish_tick(tick)
        self._deliver(self.monitor.advance(tick))
        self._started, self._stall_at = True, time.monotonic() + STALL_S
        if now - self._fed_at >= WATCHDOG_EVERY_S:
            self._fed_at = now
            self._systemd.notify("WATCHDOG=1")
        for name, sensor in tick.sensors.items():
            if sensor.error != self._sensor_errors.get(name):
                self._sensor_errors[name] = sensor.error
                logger.warning("%s: %s", name, sensor.error or "working again")

    def _deliver(self, seconds: Iterable[Second]) -> None:
        for second in seconds:
            self.link.health = Health(
                disk_error=self.writer.fault,
                clock_synced=self.writer.synced,
                model=self.model.sha256,
                model_error=self.model.error,
            )
            self.link.publish_second(second)
            self.writer.add(second.entries, second.frame)

    def _stall(self, now: float) -> None:
        self._stall_at = now + 1
        entries = self.monitor.stalled()
        if self._started:
            self.writer.add(entries)
        self.link.publish_alarms(self.monitor.alarms())

    def _apply(self, command: Command, by: str = "command") -> None:
        self.writer.add(self.monitor.command(command, by))
        # Every screen shows a pause at once, not at the next second.
        self.link.publish_alarms(self.monitor.alarms())
