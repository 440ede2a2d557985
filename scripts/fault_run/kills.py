"""SIGKILL for daemons, samplers, the broker and the collector, at random moments."""

import json
import random
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from edge.mqtt.connection import Received
from scripts.fault_run.compare import last_seq, query
from scripts.fault_run.rig import Outcome, Rig, Service, patiently

VICTIMS = ("daemon", "sampler", "broker", "collector")
MEAN_PAUSE_S = 1.5
WHILE_STARTING = 0.25  # the share of kills that do not wait for their victim to be at work
UNCOMMITTED_S = 10
# An alarm every ten seconds, so that kills fall close to them.
SCENARIO = "".join(f'[[steps]]\nat = {at}\nlasts = 4\nleads = "off"\n' for at in range(3, 600, 10))
RAISED = (
    "SELECT count(*) FROM entries WHERE kind = 'event' AND boot = ? "
    "AND body ->> 'alarm' = ? AND body ->> 'state' = 'raised'"
)
FINGERPRINT = "SELECT count(*), total(length(body)), total(length(data)), total(time) FROM entries"


class Witness:
    """What a screen saw of each boot, which the log must then hold."""

    def __init__(self) -> None:
        self.sampled: dict[tuple[str, str], float] = {}
        self.raised: Counter[tuple[str, str, str]] = Counter()
        self._active: dict[tuple[str, str], set[str]] = {}

    def hear(self, message: Received) -> None:
        said = json.loads(message.payload)
        boot = (message.topic.split("/")[1], said["boot"])
        if "blocks" in said:
            self.sampled[boot] = said["tick"]
        elif said["tick"]:  # before its first second, a boot has no clock to log by
            active = {alarm["kind"] for alarm in said["active"]}
            self.raised.update((*boot, kind) for kind in active - self._active.get(boot, active))
            self._active[boot] = active


def kills(folder: Path, count: int, device_count: int, seed: int) -> Outcome:
    outcome, witness, dice = Outcome(), Witness(), random.Random(seed)
    devices = [f"home{number}" for number in range(device_count)]
    committed = []
    with Rig(folder, devices) as rig, rig.screen(["wave", "alarms"], witness.hear):
        (folder / "alarms.toml").write_text(SCENARIO)
        daemons = {name: rig.daemon(name, "--simulate", folder / "alarms.toml") for name in devices}
        collector = rig.collector()
        patiently(lambda: len(witness.sampled) == len(devices))
        victims = [VICTIMS[number % len(VICTIMS)] for number in range(count)]
        dice.shuffle(victims)
        for victim in victims:
            device = dice.choice(devices)
            target = {"broker": rig.broker, "collector": collector}.get(victim, daemons[device])
            if target is not rig.broker and dice.random() > WHILE_STARTING:
                patiently(lambda: target.said("Connected") or not target.running)  # noqa: B023
            time.sleep(dice.uniform(0, 2 * MEAN_PAUSE_S))
            head = last_seq(rig.log(device))
            committed.append((device, head, _fingerprint(rig.log(device), head)))
            for service in (rig.broker, collector, *daemons.values()):
                outcome.require(service.running, f"{service.journal.stem} ended by itself")
            if victim == "sampler":
                patiently(lambda: _kill_sampler(target))  # noqa: B023
            else:
                target.kill()
                target.start()
        for device in devices:  # each must still be recording
            head = last_seq(rig.log(device))
            patiently(lambda: last_seq(rig.log(device)) > head + 5)  # noqa: B023
        rig.wait_for_collector(devices)
        for daemon in daemons.values():
            daemon.stop()
        outcome.figures.append(", ".join(f"{n} of the {v}" for v, n in Counter(victims).items()))
        rig.compare(devices, outcome)
    for device, head, fingerprint in committed:
        unchanged = _fingerprint(rig.log(device), head) == fingerprint
        outcome.require(unchanged, f"{device}: committed entries through {head} changed")
    for device in devices:
        _check_once_each(rig.log(device), outcome)
    _check_against_screen(rig, witness, outcome)
    return outcome


def _fingerprint(log: Path, through: int) -> object:
    return query(log, f"{FINGERPRINT} WHERE seq <= ?", through)


def _kill_sampler(daemon: Service) -> bool:
    for child in daemon.process.children():
        with suppress(psutil.Error):
            if "sensors.process" in " ".join(child.cmdline()):
                child.kill()
                return True
    return False


def _check_once_each(log: Path, outcome: Outcome) -> None:
    [(count, last)] = query(log, "SELECT count(*), max(seq) FROM entries")
    outcome.require(count == last, f"{log.stem}: {last - count} numbers are missing")
    doubled = query(
        log,
        "SELECT 1 FROM entries WHERE kind IN ('vitals', 'waveform', 'event') "
        "GROUP BY boot, body HAVING count(*) > 1",
    )
    outcome.require(not doubled, f"{log.stem}: {len(doubled)} entries are doubled")


def _check_against_screen(rig: Rig, witness: Witness, outcome: Outcome) -> None:
    worst = 0.0
    for (device, boot), sampled in witness.sampled.items():
        newest = "SELECT max(time) FROM entries WHERE kind = 'waveform' AND boot = ?"
        worst = max(worst, sampled - (query(rig.log(device), newest, boot)[0][0] or 0))
    seen, lost = witness.raised.total(), 0
    for (device, boot, kind), shown in witness.raised.items():
        [(logged,)] = query(rig.log(device), RAISED, boot, kind)
        lost += max(0, shown - logged)
        outcome.aim(logged >= shown, f"{device}, boot {boot}: {logged} of {shown} {kind} logged")
    outcome.figures.append(f"at most {worst:.1f} s of waveform uncommitted")
    outcome.figures.append(f"{seen - lost} of {seen} alarms seen on a screen are in the log")
    outcome.aim(worst <= UNCOMMITTED_S, f"over {UNCOMMITTED_S} s of waveform was uncommitted")
