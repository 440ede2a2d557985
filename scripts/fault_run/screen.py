"""A screen that watches the device named home, and sends it one command."""

import json
from collections import defaultdict
from typing import Any

from edge.mqtt import topics
from edge.mqtt.connection import Received
from scripts.fault_run.rig import Rig, patiently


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
