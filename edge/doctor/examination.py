"""Runs the checks in order. The sensors of a running monitor are never touched."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from edge.doctor import led_order, machine
from edge.doctor.bench import Bench
from edge.doctor.broker import check_broker, reported_parts
from edge.doctor.buses import check_buses
from edge.doctor.finding import Finding
from edge.doctor.hidden_files import check_hidden_files
from edge.doctor.model import check_model
from edge.doctor.parts import Trial, check_parts
from edge.doctor.sound import check_sound
from edge.entries import Setting
from edge.errors import UserError
from edge.hardware_checks import SIMULATED_CUFF_CHECK, HardwareChecks
from edge.log.changes import append
from edge.log.clock import Clock
from edge.log.files import claim
from edge.log.state import current_state
from edge.log.store import Log
from edge.settings import Settings, load_settings
from sensors.board import Board
from sensors.chips.max30102 import ADDRESS
from sensors.errors import SensorsError
from sensors.fake.board import FakeBoard
from sensors.settings import LED_ORDER
from sensors.timing import measure_lateness

JITTER_S = 3
STOP_FIRST = (
    "the monitor is using them. To check their signals, their timing and the LED order: "
    "sudo systemctl stop cardioedge; sudo cardioedge doctor; sudo systemctl start cardioedge"
)


@dataclass
class Examination:
    settings: Settings
    bench: Bench
    seconds: float
    look: led_order.Look
    announce: Callable[[str], None]
    recheck_leds: bool = False

    def findings(self) -> Iterator[Finding]:
        settings, mode = self.settings, self.bench.mode
        yield machine.check_power(self.bench.root)
        yield machine.check_clock(Clock())
        yield (disk := machine.check_disk(settings))
        yield check_broker(settings.mqtt, settings.device_name(mode), mode)
        yield from self._ward_broker()
        yield check_model(settings.model)
        if mode == "live":
            yield check_sound(settings, self.bench.root)
            yield from check_hidden_files(settings, self.bench.root)
        if disk.verdict == "fault":
            yield Finding("skipped", "sensors", "without the disk, a monitor may be using them")
        else:
            yield from self._sensors()

    @cached_property
    def _log_path(self) -> Path:
        """What is learned of fake chips must never be taken for the real ones'."""
        path = self.settings.log_path(self.bench.mode)
        if self.bench.mode == "simulated" and path.exists():
            with Log.open(path) as log:
                if log.mode not in (None, "simulated"):
                    return replace(self.settings, device=None).log_path("simulated")
        return path

    def _ward_broker(self) -> Iterator[Finding]:
        if self.settings.mqtt.enabled and (file := self.settings.mqtt.ward_file):
            mode = self.bench.mode
            try:
                mqtt = load_settings(file).mqtt
            except (UserError, OSError) as error:
                yield Finding("fault", "ward broker", f"{error}. Correct ward_file under [mqtt]")
            else:
                yield check_broker(mqtt, self.settings.device_name(mode), mode, "ward broker")

    def _sensors(self) -> Iterator[Finding]:
        checks = HardwareChecks()
        try:
            self._recall(checks)
        except UserError as error:
            yield Finding("fault", "log", f"{error} Choose another --device, or move it away.")
            return
        try:
            lock = claim(self._log_path)
        except UserError:
            device = self.settings.device_name(self.bench.mode)
            parts = list(reported_parts(self.settings.mqtt, device))
            yield from parts
            if checks.led_order_unconfirmed({p.subject for p in parts if p.verdict == "ok"}):
                yield led_order.UNCONFIRMED
            yield Finding("skipped", "sensors", STOP_FIRST)
            return
        with lock:
            yield from self._idle_sensors(checks)

    def _recall(self, checks: HardwareChecks) -> None:
        if self.bench.mode == "simulated":
            checks.add(SIMULATED_CUFF_CHECK)
        if not self._log_path.exists():
            return
        with Log.open(self._log_path) as log:
            if log.mode not in (None, self.bench.mode):
                raise UserError(f"{log.path} holds {log.mode} data, not {self.bench.mode}.")
            for entry in current_state(log):
                if isinstance(entry, Setting):
                    checks.add(entry)

    def _idle_sensors(self, checks: HardwareChecks) -> Iterator[Finding]:
        bench, sensors = self.bench, self.bench.sensors
        with bench.board() as board:
            buses = list(check_buses(board, sensors, self.settings.buzzer, bench.root))
            yield from buses
            if "max30102" in sensors.sought:
                yield from self._led_order(board, checks)
        if bench.mode == "live":
            self.announce(f"Sampling for {self.seconds:g} s. Wear the sensors, and sit still.")
        # With all of them listed, the sampler tells why each absent part is absent.
        ticks = bench.ticks(replace(sensors, fitted=sensors.sought), self.seconds, checks.stored)
        trial = Trial(ticks, sensors, self.settings.signals, checks.stored)
        causes = {bus.detail: bus.subject for bus in buses}
        for finding in check_parts(trial):
            bus = causes.get(finding.detail)
            yield Finding("skipped", finding.subject, f"it needs {bus}") if bus else finding
        working = tuple(name for name, state in trial.states.items() if not state.error)
        with bench.board() as board:
            lateness = measure_lateness(board, replace(sensors, fitted=working), JITTER_S)
        yield machine.check_jitter(lateness)

    def _led_order(self, board: Board, checks: HardwareChecks) -> Iterator[Finding]:
        look, order = self.look, checks.stored.get(LED_ORDER)
        if isinstance(board, FakeBoard):  # each scenario is another board, and needs no eyes
            look, order = lambda: getattr(board.chips[ADDRESS], "glows_red"), None  # noqa: B009
        if order is None or self.recheck_leds:
            with suppress(SensorsError):  # the chip's own check names its faults
                yield self._confirm_order(board, look, checks)
        else:
            yield led_order.known_order(str(order))

    def _confirm_order(self, board: Board, look: led_order.Look, checks: HardwareChecks) -> Finding:
        order = led_order.find_order(board, self.bench.sensors, look)
        if isinstance(order, Finding):
            return order
        confirmed = Setting(0, LED_ORDER, order)
        with Log.open(self._log_path, write=True) as log:
            if self.bench.mode == "simulated":
                with log.transaction():
                    log.set_meta("mode", "simulated")
            append(log, [confirmed])
        checks.add(confirmed)
        return led_order.known_order(order)
