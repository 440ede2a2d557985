"""Trouble for one running daemon: a blocked database, a dead link, and hostile messages."""

import json
import random
import socket
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from edge.log.kinds import Waveform
from edge.log.rows import decode
from edge.log.waveforms import unpack
from edge.mqtt import topics
from edge.mqtt.connection import Connection, Received
from scripts.fault_run.compare import query
from scripts.fault_run.relay import Relay
from scripts.fault_run.rig import Outcome, Rig, patiently

BLOCKED_S = 5
ECG_HZ = 250
# The daemon, with a callback that raises on one payload.
FRAGILE = """
from edge.cli import main
from edge.mqtt.link import DeviceLink
receive = DeviceLink._receive
DeviceLink._receive = lambda link, got: 1 / 0 if got.payload == b"raise" else receive(link, got)
main()
"""
ODD_VALUES: list[Any] = [None, -1, 0, 2**62 - 1, 2**70, 1e308, "", "../x", "\0", "x" * 5000, [], {}]


class Screen:
    def __init__(self, rig: Rig) -> None:
        self.heard: dict[str, list[Any]] = defaultdict(list)
        self.connection = rig.screen(["vitals", "reply"], self._hear)

    def _hear(self, message: Received) -> None:
        if message.topic.startswith(topics.topic("home", "")):
            self.heard[message.topic.split("/")[2]].append(json.loads(message.payload))

    def wait_for_vitals(self, count: int = 2) -> None:
        before = len(self.heard["vitals"])
        patiently(lambda: len(self.heard["vitals"]) >= before + count)

    def obeyed(self) -> bool:
        self.wait_for_vitals()
        request = {key: self.heard["vitals"][-1][key] for key in ("boot", "tick")}
        request |= {"id": "last", "command": {"action": "note", "text": "still here"}}
        self.connection.publish(topics.topic("home", topics.COMMAND), json.dumps(request).encode())
        return patiently(lambda: [r for r in self.heard["reply"] if r["id"] == "last"])[0]["ok"]


def stalls(folder: Path) -> Outcome:
    outcome = Outcome()
    with Rig(folder, ["home"]) as rig, Relay(rig.port) as relay, (screen := Screen(rig)).connection:
        rig.collector()
        broker = f"mqtts://127.0.0.1:{relay.port}"
        options = ("--simulate", "real_time", "--broker", broker)
        daemon = rig.daemon("home", *options, launch=("-c", FRAGILE))
        screen.wait_for_vitals(5)  # so that the block spans the first commit

        with closing(sqlite3.connect(rig.log("home"), timeout=60)) as db:
            db.execute("BEGIN EXCLUSIVE")
            screen.wait_for_vitals(BLOCKED_S + 1)
        screen.connection.publish(topics.topic("home", topics.COMMAND), b"raise")
        patiently(lambda: "ZeroDivisionError" in daemon.journal.read_text())

        relay.go_silent()
        began = time.monotonic()
        screen.wait_for_vitals(2)
        outcome.figures.append(f"vitals back {time.monotonic() - began:.0f} s after the link died")
        outcome.require(screen.obeyed(), "a command was refused afterwards")
        rig.wait_for_collector(["home"])
        daemon.stop()
        rig.compare(["home"], outcome)

    rows = query(rig.copy("home"), "SELECT body, data FROM entries WHERE kind = 'waveform'")
    waveforms = [
        (entry, data) for body, data in rows if isinstance(entry := decode(body), Waveform)
    ]
    ecg = np.concatenate([unpack(*waveform)["ecg"] for waveform in waveforms])
    span = waveforms[-1][0].time - waveforms[0][0].time + waveforms[0][0].seconds
    outcome.require(len(ecg) == span * ECG_HZ, "whole seconds of ECG are missing")
    lost = int(np.isnan(ecg[2 * ECG_HZ : -2 * ECG_HZ]).sum())  # but for starting and stopping
    outcome.figures.append(f"{lost} of {len(ecg):,} ECG samples lost")
    outcome.aim(not lost, "samples were lost")
    return outcome


def hostile(folder: Path, count: int, seed: int) -> Outcome:
    """Sent under devices' own logins, which the ACLs let write to every topic that is read."""
    outcome, dice = Outcome(), random.Random(seed)
    real: dict[str, bytes] = {}
    with (
        Rig(folder, ["home", "rogue"]) as rig,
        socket.create_server(("127.0.0.1", 0)) as phone,
        (screen := Screen(rig)).connection,
        Connection(
            rig.login("device-home"),
            [topics.topic("home", "#")],
            lambda message: real.setdefault(message.topic.split("/", 2)[2], message.payload),
        ) as insider,
        Connection(rig.login("device-rogue")) as rogue,
    ):
        with rig.settings_file("collector-main").open("a") as settings:
            settings.write(f'[notify]\nurls = ["json://127.0.0.1:{phone.getsockname()[1]}"]\n')
        collector, daemon = rig.collector(), rig.daemon("home", "--simulate")
        patiently(lambda: {"status", "log", "alarms", topics.ASK_ENTRIES} <= real.keys())
        asked = json.loads(real[topics.ASK_ENTRIES])
        command = {"action": "enter", "values": {"age": 60}}
        query_ = {"ask": "trends", "seconds": 3600, "points": 10}
        targets: list[tuple[Connection, str, str, Any]] = [
            (
                insider,
                "home",
                topics.COMMAND,
                {"id": "a", "boot": "b", "tick": 1, "command": command},
            ),
            (insider, "home", topics.ASK_HISTORY, {"id": "a", "client": "c", "query": query_}),
            (insider, "home", topics.ASK_ENTRIES, asked | {"client": "c", "want": [1, 5]}),
            (rogue, "rogue", f"{topics.ENTRIES}/{asked['client']}", json.loads(real["log"])),
            *(
                (rogue, "rogue", leaf, json.loads(real[leaf]))
                for leaf in ("status", "log", "alarms")
            ),
        ]
        for sender, device, leaf, sound in targets:
            for payload in _hostile_payloads(sound, count, dice):
                sender.drain(60)
                sender.publish(topics.topic(device, leaf), payload, confirm=True)
        outcome.figures.append(f"{count:,} payloads on each of {len(targets)} topics")
        outcome.require(screen.obeyed(), "a command was refused afterwards")
        outcome.require(sum(r["ok"] for r in screen.heard["reply"]) == 1, "junk was obeyed")
        for service in (daemon, collector):
            sound = service.running and "Traceback" not in service.journal.read_text()
            outcome.require(sound, f"{service.journal.stem} failed")
        rig.wait_for_collector(["home"])
        daemon.stop()
        rig.compare(["home"], outcome)
        strays = {path.stem for path in rig.folder.rglob("*.db")} - {"home", "rogue"}
        outcome.require(not strays, f"files were made: {strays}")
    return outcome


def _hostile_payloads(sound: Any, count: int, dice: random.Random) -> Iterator[bytes]:
    text = json.dumps(sound).encode()
    fixed = [b"[" * 8000, b'{"a":' * 100_000, b"x" * 1_500_000, b"1e999", b"NaN", b'"\\ud800"']
    yield from fixed
    for _ in range(count - len(fixed)):
        cut = dice.randrange(len(text))
        yield dice.choice(
            [
                dice.randbytes(dice.randrange(1, 300)),
                text[: cut + 1][:-1] or b"?",
                text[:cut] + dice.randbytes(1) + text[cut + 1 :],
                json.dumps(_with_an_odd_value(sound, dice)).encode(),
            ]
        )


def _with_an_odd_value(value: Any, dice: random.Random) -> Any:
    if not value or not isinstance(value, dict | list) or dice.random() < 0.1:
        return dice.choice(ODD_VALUES)
    key = dice.choice(list(value) if isinstance(value, dict) else range(len(value)))
    changed = value.copy()
    changed[key] = _with_an_odd_value(value[key], dice)
    return changed
