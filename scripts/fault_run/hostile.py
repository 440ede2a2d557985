"""Random and hostile payloads on every topic that a device or a collector reads."""

import json
import random
import socket
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from edge.mqtt import topics
from edge.mqtt.connection import Connection
from edge.mqtt.home_assistant import BIRTH_TOPIC
from scripts.fault_run.rig import Outcome, Rig, patiently
from scripts.fault_run.screen import OURS, Screen

ODD_VALUES: list[Any] = [None, -1, 0, 2**62 - 1, 2**70, 1e308, "", "../x", "\0", "x" * 5000, [], {}]


def hostile(folder: Path, count: int, seed: int) -> Outcome:
    """Sent under logins that the ACLs let write to these topics."""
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
        Connection(rig.login("home-assistant")) as assistant,
    ):
        with rig.settings_file("device-home").open("a") as settings:
            settings.write("home_assistant = true\n")
        with rig.settings_file("collector-main").open("a") as settings:
            settings.write(f'[notify]\nurls = ["json://127.0.0.1:{phone.getsockname()[1]}"]\n')
        collector, daemon = rig.collector(), rig.daemon("home", "--simulate")
        patiently(lambda: {"status", "log", "alarms", topics.ASK_ENTRIES} <= real.keys())
        targets = [
            *((insider, topics.topic("home", leaf), sound) for leaf, sound in _requests(real)),
            *((rogue, topics.topic("rogue", leaf), sound) for leaf, sound in _reports(real)),
            (assistant, BIRTH_TOPIC, "online"),
        ]
        for sender, topic, sound in targets:
            for payload in _hostile_payloads(sound, count, dice):
                sender.drain(60)
                patiently(partial(sender.publish, topic, payload, confirm=True))
            sender.drain(60)
            outcome.require(not sender.denied, f"the broker kept out {topic}")
        outcome.figures.append(
            f"{count * len(targets):,} payloads on {len({t[1] for t in targets})} topics"
        )
        outcome.require(screen.obeyed(), "a command was refused afterwards")
        outcome.require(all(name.startswith(OURS) for name in screen.accepted()), "junk was obeyed")
        for service in (daemon, collector):
            sound = service.running and "Traceback" not in service.journal.read_text()
            outcome.require(sound, f"{service.journal.stem} failed")
        rig.wait_for_collector(["home"])
        daemon.stop()
        rig.compare(["home"], outcome)
        strays = {path.stem for path in rig.folder.rglob("*.db")} - {"home", "rogue"}
        outcome.require(not strays, f"files were made: {strays}")
    return outcome


def _requests(real: dict[str, bytes]) -> Iterator[tuple[str, Any]]:
    """A sound message for each topic that a device reads."""
    asker = {"id": "a", "client": "c"}
    enter = {"action": "enter", "values": {"age": 60}}
    yield topics.COMMAND, {"id": "a", "boot": "b", "tick": 1, "command": enter}
    yield topics.ASK_HISTORY, asker | {"query": {"ask": "trends", "seconds": 3600, "points": 10}}
    yield topics.ASK_ENTRIES, json.loads(real[topics.ASK_ENTRIES]) | asker | {"want": [1, 5]}
    yield topics.ASK_ERRAND, asker | {"errand": {"errand": "erase", "id": "a", "person": "b"}}
    part = {"errand": "model", "sha256": "0" * 64, "size": 3, "offset": 0, "data": "AAAA"}
    yield topics.ASK_ERRAND, asker | {"errand": part}


def _reports(real: dict[str, bytes]) -> Iterator[tuple[str, Any]]:
    """A sound message for each topic that a collector reads."""
    collector = json.loads(real[topics.ASK_ENTRIES])["client"]
    for leaf in (topics.STATUS, topics.LOG, topics.ALARMS):
        yield leaf, json.loads(real[leaf])
    page = json.loads(real[topics.LOG])
    yield f"{topics.ENTRIES}/{collector}", page
    stamp = {name: page[name] for name in ("time", "simulated", "mode")}
    yield f"{topics.ERRAND}/{collector}", stamp | {"id": "a", "ok": True, "resume_at": 1}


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
