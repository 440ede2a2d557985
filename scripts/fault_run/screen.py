"""A screen that watches the device named home, and sends it one command."""

import json
from collections import defaultdict
from typing import Any

from edge.mqtt import topics
from edge.mqtt.connection import Received
from scripts.fault_run.rig import Rig, patiently

ATTEMPTS = 10
OURS = "screen-"  # starts the id of its commands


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
        """On a busy machine a command can be lost or go stale, so it tries as a person would."""
        for attempt in range(ATTEMPTS):
            self.wait_for_vitals()
            request = {key: self.heard["vitals"][-1][key] for key in ("boot", "tick")}
            request |= {
                "id": f"{OURS}{attempt}",
                "command": {"action": "note", "text": "still here"},
            }
            topic = topics.topic("home", topics.COMMAND)
            self.connection.publish(topic, json.dumps(request).encode())
            self.wait_for_vitals()
            if any(name.startswith(OURS) for name in self.accepted()):
                return True
        return False

    def accepted(self) -> list[str]:
        """The id of each command that the device applied."""
        return [reply["id"] for reply in self.heard["reply"] if reply["ok"]]
