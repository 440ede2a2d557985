"""A long day through the pipeline, catching up on it, and a large ward."""

import json
import shutil
import sqlite3
import statistics
import time
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

import psutil
from msgspec.structs import replace

from edge.mqtt.connection import Received
from scripts.fault_run.compare import held_through, last_seq, query
from scripts.fault_run.fleet import fleet
from scripts.fault_run.relay import Relay
from scripts.fault_run.rig import Outcome, Rig, patiently

FLAT_MB = 5
ENTRIES_PER_S = 100_000 / 30
SLOW_LINK_BYTES_PER_S = 125_000
LATE_S = 1


def long_run(folder: Path, hours: float, keep_as: Path) -> Outcome:
    """One daemon at full speed, publishing all the while. Its log is the other trials' backlog."""
    outcome, sizes = Outcome(), []
    with Rig(folder, ["day"]) as rig:
        daemon = rig.daemon("day", "--simulate", "--speed", "max", "--duration", hours * 3600)
        while daemon.running:
            with suppress(psutil.Error):
                family = (daemon.process, *daemon.process.children())
                size = sum(member.memory_info().rss for member in family) / 1e6
                if len(family) > 1:
                    sizes.append((last_seq(rig.log("day")), size))
            time.sleep(max(0.2, hours / 24))
        outcome.require(daemon.process.returncode == 0, "the daemon failed")
    total = last_seq(rig.log("day"))
    _clone(rig.log("day"), keep_as, "day")
    early, late = (
        statistics.median([mb for seq, mb in sizes if low <= seq / total < low + 0.2] or [0])
        for low in (0.1, 0.75)
    )
    outcome.figures.append(f"{hours:g} h, {total:,} entries, {keep_as.stat().st_size / 1e6:.0f} MB")
    outcome.figures.append(f"resident in all processes {early:.1f} MB early, {late:.1f} MB late")
    outcome.aim(early and 0 < late <= early + FLAT_MB, "memory grew")
    return outcome


def _clone(log: Path, to: Path, log_id: str) -> None:
    with closing(sqlite3.connect(log)) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    shutil.copy(log, to)
    with closing(sqlite3.connect(to)) as db, db:
        db.execute("UPDATE meta SET value = ? WHERE name = 'id'", [log_id])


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
            _clone(backlog, rig.log(device), device)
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
        _clone(backlog, rig.log("home"), "home")
        rig.collector()
        login = replace(rig.login("device-home"), broker=f"mqtts://127.0.0.1:{relay.port}")
        with fleet(rig, {"home": login}):
            patiently(lambda: held_through(rig.copy("home")))
            time.sleep(seconds)
            outcome.figures.append(f"{held_through(rig.copy('home')):,} entries in {seconds:g} s")
            delays.report(outcome)
    return outcome


def _seconds_held(rig: Rig, *devices: str) -> float:
    """By the collector, on average."""
    latest = "SELECT time FROM entries WHERE kind = 'vitals' ORDER BY seq DESC LIMIT 1"
    return statistics.fmean((query(rig.copy(d), latest) or [[0]])[0][0] for d in devices)


def ward(folder: Path, device_count: int, seconds: float) -> Outcome:
    outcome = Outcome()
    devices = [f"home{number}" for number in range(device_count)]
    with Rig(folder, devices) as rig:
        collector = rig.collector()
        with fleet(rig, {device: rig.login(f"device-{device}") for device in devices}):
            for device in devices:
                patiently(lambda: held_through(rig.copy(device)))  # noqa: B023
            # On a busy machine the devices run slow, so the cost is taken over their seconds.
            start, began = _seconds_held(rig, devices[0]), time.monotonic()
            before = (collector.cpu_s(), rig.broker.cpu_s(), _seconds_held(rig, *devices))
            patiently(lambda: _seconds_held(rig, devices[0]) >= start + seconds)
            spanned = _seconds_held(rig, *devices) - before[2]
            share = (collector.cpu_s() - before[0]) / spanned
            broker_share = (rig.broker.cpu_s() - before[1]) / spanned
            pace = spanned / (time.monotonic() - began)
            memory = collector.process.memory_info().rss / 1e6
            behind = max(last_seq(rig.log(d)) - held_through(rig.copy(d)) for d in devices)
        outcome.figures.append(
            f"{device_count} devices take {share:.1%} of a core and {memory:.0f} MB at the "
            f"collector, and {broker_share:.1%} at the broker; at most {behind} entries behind"
        )
        outcome.figures.append(f"the devices ran at {pace:.2f} of real time")
        outcome.aim(share < 1 and behind < 30, "the collector fell behind")
        rig.compare(devices, outcome)
    return outcome
