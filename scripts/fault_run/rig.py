"""A real Mosquitto with TLS and ACLs on loopback, and the processes around it."""

import getpass
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from shutil import which
from typing import Self, TypeVar

import psutil

from edge.mqtt.broker.folder import CONFIG, client_file, write_folder
from edge.mqtt.broker.logins import Login, new_password
from edge.mqtt.broker.plan import Plan
from edge.mqtt.connection import Connection, Received
from edge.mqtt.settings import MqttSettings
from edge.settings import load_settings
from scripts.fault_run.compare import differences, held_through, last_seq
from tests.mosquitto import free_port, listening, wait_until

EVERY_DEVICE = "every-device"  # a login that may speak for all
PATIENCE_S = 900
LAST_ENTRIES_S = 120  # for those sent as a device stopped
POLL_S = 0.25  # so that watching takes little from what is watched
T = TypeVar("T")


@dataclass
class Outcome:
    figures: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # wrong on any machine
    misses: list[str] = field(default_factory=list)  # of targets that a busy machine may miss

    def require(self, holds: object, fault: str) -> None:
        if not holds:
            self.faults.append(fault)

    def aim(self, holds: object, miss: str) -> None:
        if not holds:
            self.misses.append(miss)


class Service:
    """A process that can be killed and started again."""

    def __init__(self, command: Sequence[object], journal: Path) -> None:
        self._command, self.journal = list(map(str, command)), journal
        self.start()

    def start(self) -> None:
        with self.journal.open("a") as journal:
            self._journal_start = journal.tell()
            self.process = psutil.Popen(self._command, stdout=journal, stderr=subprocess.STDOUT)

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def said(self, words: str) -> bool:
        """Since it last started."""
        return words.encode() in self.journal.read_bytes()[self._journal_start :]

    def cpu_s(self) -> float:
        return sum(self.process.cpu_times()[:2])

    def kill(self) -> None:
        if self.running:
            self.process.kill()
        self.process.wait()

    def stop(self) -> None:
        if self.running:
            self.process.terminate()
        self.process.wait(PATIENCE_S)


class Rig:
    def __init__(self, folder: Path, devices: Iterable[str]) -> None:
        self.folder, self.homes, self.ward = folder, folder / "homes", folder / "ward"
        self.homes.mkdir(parents=True)
        plan = Plan(port=free_port(), local_port=free_port(), user=getpass.getuser())
        plan.set_hosts(["127.0.0.1"])
        for device in devices:
            plan.add("device", device)
        plan.add("collector", "main")
        plan.add("screen", "main")
        plan.add("home-assistant", "")
        plan.logins[EVERY_DEVICE] = Login("device", (), new_password())
        write_folder(folder / "broker", plan)
        self.port = plan.port
        self._services: list[Service] = []

    def __enter__(self) -> Self:
        program = which("mosquitto") or "/usr/sbin/mosquitto"
        self.broker = self.service("broker", [program, "-c", self.folder / "broker" / CONFIG])
        wait_until(lambda: listening(self.port))
        return self

    def __exit__(self, *_: object) -> None:
        for service in self._services:
            service.kill()

    def settings_file(self, login: str) -> Path:
        return client_file(self.folder / "broker", login)

    def login(self, name: str) -> MqttSettings:
        return load_settings(self.settings_file(name)).mqtt

    def service(self, name: str, command: Sequence[object]) -> Service:
        self._services.append(Service(command, self.folder / f"{name}.txt"))
        return self._services[-1]

    def daemon(
        self, device: str, *options: object, launch: Sequence[str] = ("-m", "edge")
    ) -> Service:
        files = ("--config", self.settings_file(f"device-{device}"), "--data-dir", self.homes)
        return self.service(device, [sys.executable, *launch, "run", *files, *options])

    def collector(self) -> Service:
        files = ("--config", self.settings_file("collector-main"), "--data-dir", self.ward)
        return self.service("collector", [sys.executable, "-m", "edge", "collect", *files])

    def screen(self, leaves: Sequence[str], on_message: Callable[[Received], object]) -> Connection:
        subscriptions = [f"cardioedge/+/{leaf}" for leaf in leaves]
        return Connection(self.login("screen-main"), subscriptions, on_message)

    def log(self, device: str) -> Path:
        return self.homes / f"{device}.db"

    def copy(self, device: str) -> Path:
        return self.ward / f"{device}.db"

    def wait_for_collector(self, devices: Iterable[str]) -> None:
        """Until it has, with no gap, all that the devices hold now."""
        for device, head in [(device, last_seq(self.log(device))) for device in devices]:
            patiently(lambda: held_through(self.copy(device)) >= head)  # noqa: B023

    def compare(self, devices: Iterable[str], outcome: Outcome) -> None:
        """Once the devices have stopped."""
        entries = 0
        for device in devices:
            deadline = time.monotonic() + LAST_ENTRIES_S
            head = last_seq(self.log(device))
            while held_through(self.copy(device)) < head and time.monotonic() < deadline:
                time.sleep(0.1)
            outcome.faults += differences(self.log(device), self.copy(device))
            entries += head
        outcome.figures.append(f"{entries:,} entries compared")


def patiently(condition: Callable[[], T]) -> T:
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Nothing came of {PATIENCE_S} s of waiting.")
        time.sleep(POLL_S)
    return result
