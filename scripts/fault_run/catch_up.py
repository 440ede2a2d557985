"""Backlogs on their way to the collector, beside live vitals."""

import json
import time
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from edge.mqtt.connection import Received
from scripts.fault_run.compare import held_through, last_seq
from scripts.fault_run.fleet import fleet
from scripts.fault_run.long_run import clone
from scripts.fault_run.relay import Relay
from scripts.fault_run.rig import Outcome, Rig, patiently

ENTRIES_PER_S = 100_000 / 30
SLOW_LINK_BYTES_PER_S = 125_000
LATE_S = 1


class Delays:
    """How long vitals take from a device to a screen."""

    def __init__(self) -> None:
        self.seconds: list[float] = []
        self.devices: set[str] = set()

    def hear(self, message: Received) -> None:
        sent = datetime.fromisoformat(json.loads(message.payload)["time"])
        self.seconds.append((datetime.now(UTC) - sent).total_seconds())
        self.devices.add(message.topic)

    def report(self, outcome: Outcome) -> None:
        patiently(lambda: self.seconds)
        worst = max(self.seconds)
        outcome.figures.append(f"live vitals at most {worst * 1000:.0f} ms late meanwhile")
        outcome.aim(worst < LATE_S, "live values were delayed")


def catch_up(folder: Path, device_count: int, backlog: Path) -> Outcome:
    """Each device starts with a backlog that no collector has seen, and with no broker."""
    outcome, delays = Outcome(), Delays()
    devices = [f"home{number}" for number in range(device_count)]
    with Rig(folder, devices) as rig, rig.screen(["vitals"], delays.hear):
        for device in devices:
            clone(backlog, rig.log(device), device)
        rig.broker.kill()
        with fleet(rig, {device: rig.login(f"device-{device}") for device in devices}):
            head = last_seq(backlog)
            patiently(lambda: last_seq(rig.log(devices[-1])) > head)
            rig.broker.start()
            patiently(lambda: len(delays.devices) == device_count)
            delays.seconds.clear()
            began, collector = time.monotonic(), rig.collector()
            rig.wait_for_collector(devices)
            took, cpu = time.monotonic() - began, collector.cpu_s()
            entries = sum(held_through(rig.copy(device)) for device in devices)
            each = 100_000 / entries
            outcome.figures.append(
                f"{device_count} devices caught up in {took:.1f} s: 100,000 entries in "
                f"{took * each:.1f} s, with {cpu * each:.1f} s of the collector's CPU"
            )
            outcome.aim(entries / took > ENTRIES_PER_S, "catching up was slow")
            delays.report(outcome)
        rig.compare(devices, outcome)
    return outcome


def slow_link(folder: Path, seconds: float, backlog: Path) -> Outcome:
    """Catching up fills a 1 Mbit/s uplink, which the vitals must share."""
    outcome, delays = Outcome(), Delays()
    with (
        Rig(folder, ["home"]) as rig,
        Relay(rig.port, SLOW_LINK_BYTES_PER_S) as relay,
        rig.screen(["vitals"], delays.hear),
    ):
        clone(backlog, rig.log("home"), "home")
        rig.collector()
        login = replace(rig.login("device-home"), broker=f"mqtts://127.0.0.1:{relay.port}")
        with fleet(rig, {"home": login}):
            patiently(lambda: held_through(rig.copy("home")))
            time.sleep(seconds)
            outcome.figures.append(f"{held_through(rig.copy('home')):,} entries in {seconds:g} s")
            delays.report(outcome)
    return outcome
