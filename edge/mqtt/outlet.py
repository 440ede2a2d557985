"""A device's place on one broker: what it says there, and what it is asked."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from edge.entries import Mode
from edge.mqtt import topics
from edge.mqtt.connection import Connection, Received, Will
from edge.mqtt.errands.runner import ErrandRunner
from edge.mqtt.historian import Historian
from edge.mqtt.home_assistant import BIRTH_TOPIC, HomeAssistant
from edge.mqtt.log_server import LogServer
from edge.mqtt.messages import Message, PredictionMessage, Reply, StatusMessage, encode, stamp
from edge.mqtt.requests import Commands
from edge.mqtt.settings import MqttSettings

STATUS_EVERY_S = 5
WAVE_ROOM_BYTES = 256_000  # with more than this unsent, waves give way to numbers and alarms
LAST_WORDS_S = 1


class Outlet:
    def __init__(
        self,
        mqtt: MqttSettings,
        *,
        device: str,
        mode: Mode,
        boot: str,
        versions: dict[str, str],
        log_path: Path,
        model_path: Path | None,
        condition: Callable[[], dict[str, Any]],
    ) -> None:
        """`condition` gives the fields of a status that are the same on any broker."""
        self._device, self._mode, self._condition = device, mode, condition
        self._identity: dict[str, Any] = {"boot": boot, "versions": versions}
        self._handlers: dict[str, Callable[[Received], object]] = {}
        self.connection = Connection(
            mqtt,
            self._handlers,
            lambda message: self._handlers[message.topic](message),
            on_connect=self._connected,
            see_retain_flag=True,
            will=Will(self._topic(topics.STATUS), lambda: encode(self._offline(stopped=False))),
        )
        self.commands = Commands(mode, boot, lambda reply: self.send(topics.REPLY, reply))
        self._historian = Historian(mode, partial(self._reply, topics.HISTORY))
        refuse = partial(self._reply, topics.ENTRIES)
        self._log_server = LogServer(
            self.connection, device, mode, log_path, self._historian, refuse
        )
        self._errands = ErrandRunner(
            log_path, model_path, mode, partial(self._reply, topics.ERRAND)
        )
        self._handlers |= {
            self._topic(topics.COMMAND): self.commands.receive,
            self._topic(topics.ASK_HISTORY): self._log_server.ask_history,
            self._topic(topics.ASK_ENTRIES): self._log_server.ask_entries,
            self._topic(topics.ASK_ERRAND): self._errands.receive,
        }
        self.home_assistant = None
        if mqtt.home_assistant:
            assistant = HomeAssistant(self.connection, device, mode, versions["cardioedge"])
            self.home_assistant, self._handlers[BIRTH_TOPIC] = assistant, assistant.hear_birth
        self._prediction_sent: PredictionMessage | None = None
        self._status_outline: object = None
        self._next_status = 0.0
        self._closing = False

    def start(self) -> None:
        self._log_server.start()
        self.connection.start()

    def close(self) -> None:
        self._errands.close()
        self._log_server.close()
        self._closing = True
        self.connection.drain(LAST_WORDS_S, WAVE_ROOM_BYTES)
        self.offer_prediction(self._historian.prediction)
        self.send(topics.STATUS, self._offline(stopped=True), retain=True)
        self.connection.close()

    @property
    def has_room_for_waves(self) -> bool:
        return self.connection.connected and self.connection.unsent_bytes < WAVE_ROOM_BYTES

    def send(self, leaf: str, message: Message, retain: bool = False) -> bool:
        return self.connection.publish(self._topic(leaf), encode(message), retain=retain)

    def offer_prediction(self, current: PredictionMessage | None) -> None:
        """The current one waits for a broker. It is under a minute old, and nothing replaced it."""
        self._historian.prediction = current
        if (
            current
            and current is not self._prediction_sent
            and self.send(topics.PREDICTION, current)
        ):
            self._prediction_sent = current

    def keep_status(self, outline: object) -> None:
        """Sends a status when one is due, or at once when `outline` has changed."""
        outline = (outline, self.connection.denied)
        if outline != self._status_outline or time.monotonic() >= self._next_status:
            self._status_outline = outline
            self._send_status()

    def _topic(self, *levels: str) -> str:
        return topics.topic(self._device, *levels)

    def _send_status(self) -> None:
        self._next_status = time.monotonic() + STATUS_EVERY_S
        free, total = self._log_server.disk or (None, None)
        status = StatusMessage(
            **stamp(self._mode) | self._identity | self._condition(),
            state="online",
            log=self._log_server.status,
            disk_free_bytes=free,
            disk_total_bytes=total,
            denied=tuple(sorted(self.connection.denied)),
        )
        self.send(topics.STATUS, status, retain=True)

    def _offline(self, stopped: bool) -> StatusMessage:
        log = self._log_server.status if stopped else None  # a will is written long before
        fields = stamp(self._mode) | self._identity
        return StatusMessage(**fields, state="offline", stopped=stopped, log=log)

    def _connected(self) -> None:
        if not self._closing:
            self._send_status()
            self._log_server.connected()
            if self.home_assistant:
                self.home_assistant.announce_again()

    def _reply(self, leaf: str, reply: Reply, client: str | None) -> None:
        self.send(f"{leaf}/{client}" if client else topics.REPLY, reply)
