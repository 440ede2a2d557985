"""The daemon's whole link to the outside: live topics, status, commands, history and the phone."""

import logging
import platform
import time
from collections import deque
from collections.abc import Callable
from functools import wraps
from importlib.metadata import version
from pathlib import Path
from typing import Any, ParamSpec, Self

from edge.commands import AnyCommand
from edge.entries import Mode
from edge.mqtt import payloads, topics
from edge.mqtt.connection import Connection, Received, Will
from edge.mqtt.home_assistant import BIRTH_TOPIC, HomeAssistant
from edge.mqtt.log_server import LogServer
from edge.mqtt.messages import (
    Health,
    Message,
    SensorStatus,
    StatusMessage,
    encode,
    stamp,
)
from edge.mqtt.requests import Commands
from edge.mqtt.settings import MqttSettings
from edge.notify.sender import Sender
from edge.notify.settings import NotifySettings
from edge.notify.watch import UnansweredAlarms
from edge.second import AlarmState, Second
from sensors.blocks import SensorState, Tick

logger = logging.getLogger(__name__)

STATUS_EVERY_S = 5
FIRST_CONNECT_S = 1  # so that a fast replay is not over before it has a broker
WAVE_ROOM_BYTES = 256_000  # with more than this unsent, waves give way to numbers and alarms
VALID_SIGNAL_S = 3600

P = ParamSpec("P")


def _contained(method: Callable[P, None]) -> Callable[P, None]:
    """A fault in publishing must not stop the monitor, nor fill the journal."""
    reported: set[type] = set()

    @wraps(method)
    def run(*arguments: P.args, **options: P.kwargs) -> None:
        try:
            method(*arguments, **options)
        except Exception as error:
            if type(error) not in reported:
                reported.add(type(error))
                logger.exception("%s failed", method.__name__)

    return run


class DeviceLink:
    """Called by the daemon's loop. Between entering and leaving, no method blocks or raises."""

    def __init__(
        self,
        mqtt: MqttSettings,
        notify: NotifySettings,
        *,
        device: str,
        mode: Mode,
        boot: str,
        log_path: Path,
    ) -> None:
        self.health = Health()
        self._device, self._mode, self._boot = device, mode, boot
        self._enabled = mqtt.enabled
        self._versions = {"cardioedge": version("cardioedge"), "python": platform.python_version()}
        requests = (topics.COMMAND, topics.ASK_HISTORY, topics.ASK_ENTRIES)
        subscriptions = [self._topic(leaf) for leaf in requests]
        self._connection = Connection(
            mqtt,
            [*subscriptions, BIRTH_TOPIC] if mqtt.home_assistant else subscriptions,
            self._receive,
            on_connect=self._connected,
            see_retain_flag=True,
            will=Will(self._topic(topics.STATUS), lambda: encode(self._offline(stopped=False))),
        )
        self._commands = Commands(mode, boot, lambda reply: self._send(topics.REPLY, reply))
        self._log_server = LogServer(self._connection, device, mode, log_path)
        self._home_assistant = None
        if mqtt.home_assistant:
            release = self._versions["cardioedge"]
            self._home_assistant = HomeAssistant(self._connection, device, mode, release)
        self._phone = Sender(notify.urls)
        self._unanswered = UnansweredAlarms(notify, device) if notify.urls else None
        self._sensors: dict[str, SensorState] = {}
        self._valid: deque[bool] = deque(maxlen=VALID_SIGNAL_S)
        self._prediction_due = False
        self._status_outline: object = None
        self._next_status = 0.0
        self._closing = False

    def __enter__(self) -> Self:
        if self._enabled:
            self._log_server.start()
            self._connection.start()
            self._connection.wait(FIRST_CONNECT_S)
        return self

    def __exit__(self, *_: object) -> None:
        if self._enabled:
            self._log_server.close()
            self._closing = True
            self._connection.drain(FIRST_CONNECT_S, WAVE_ROOM_BYTES)
            self._send_prediction()
            self._send(topics.STATUS, self._offline(stopped=True), retain=True)
            self._connection.close()
        self._phone.close()

    @property
    def connected(self) -> bool:
        return self._connection.connected

    @_contained
    def publish_tick(self, tick: Tick) -> None:
        self._sensors = tick.sensors
        room = self.connected and self._connection.unsent_bytes < WAVE_ROOM_BYTES
        if room and (wave := payloads.wave_message(tick, self._mode, self._boot)):
            self._send(topics.WAVE, wave)

    @_contained
    def publish_second(self, second: Second) -> None:
        self._commands.advance(second.time)
        rates = (second.readings[name].value for name in ("heart_rate", "pulse_rate"))
        self._valid.append(any(rate is not None for rate in rates))
        person, known = second.bedside.person, self._log_server.prediction
        if second.prediction:
            message = payloads.prediction_message(second.prediction, self._mode, person)
            self._log_server.prediction, self._prediction_due = message, True
        elif known and known.person != person:
            self._log_server.prediction = None
        try:
            if self.connected:
                vitals = payloads.vitals_message(second, self._mode, self._boot)
                self._send(topics.VITALS, vitals)
                if self._home_assistant:
                    self._home_assistant.take(vitals)
        finally:  # a fault in the numbers must not hold back the alarms
            self._send_alarms(second.alarms)
        self._send_prediction()

    @_contained
    def publish_alarms(self, alarms: AlarmState) -> None:
        """After a command, and for each real second in which the pipeline is stalled."""
        self._send_alarms(alarms)

    def apply_commands(self, apply: Callable[[AnyCommand], object]) -> None:
        """Applies each waiting command and sends its reply. `apply` raises UserError to refuse."""
        self._commands.apply(apply)

    def _topic(self, leaf: str) -> str:
        return topics.topic(self._device, leaf)

    def _send(self, leaf: str, message: Message, retain: bool = False) -> bool:
        return self._connection.publish(self._topic(leaf), encode(message), retain=retain)

    def _send_alarms(self, alarms: AlarmState) -> None:
        message = payloads.alarms_message(alarms, self._mode, self._boot, self._commands.tick)
        if self._unanswered:
            for notice in self._unanswered.step(message):
                self._phone.send(notice)
        if not self.connected:
            return
        self._send(topics.ALARMS, message)
        errors = [sensor.error for sensor in self._sensors.values()]
        outline = (errors, self.health, self._connection.denied, self._phone.error)
        if outline != self._status_outline or time.monotonic() >= self._next_status:
            self._status_outline = outline
            self._send_status()
        if self._home_assistant:
            self._home_assistant.publish(message)

    def _send_prediction(self) -> None:
        """The current one waits for a broker. It is under a minute old, and nothing replaced it."""
        if self._prediction_due and (prediction := self._log_server.prediction):
            self._prediction_due = not self._send(topics.PREDICTION, prediction)

    def _send_status(self) -> None:
        self._next_status = time.monotonic() + STATUS_EVERY_S
        free, total = self._log_server.disk or (None, None)
        status = StatusMessage(
            **self._common_status(),
            state="online",
            sensors={
                name: SensorStatus(sensor.channels, sensor.error, int(sensor.lost_samples))
                for name, sensor in self._sensors.items()
            },
            valid_signal=round(self._valid.count(True) / len(self._valid), 3)
            if self._valid
            else None,
            disk_free_bytes=free,
            disk_total_bytes=total,
            health=self.health,
            denied=tuple(sorted(self._connection.denied)),
            notify_error=self._phone.error,
        )
        self._send(topics.STATUS, status, retain=True)

    def _offline(self, stopped: bool) -> StatusMessage:
        fields = self._common_status()
        if not stopped:
            fields["log"] = None  # a will is written long before it is read
        return StatusMessage(**fields, state="offline", stopped=stopped)

    def _common_status(self) -> dict[str, Any]:
        own = {"boot": self._boot, "versions": self._versions, "log": self._log_server.status}
        return stamp(self._mode) | own

    def _connected(self) -> None:
        if not self._closing:
            self._send_status()
            self._log_server.connected()
            if self._home_assistant:
                self._home_assistant.announce_again()

    def _receive(self, message: Received) -> None:
        if message.topic == self._topic(topics.COMMAND):
            self._commands.receive(message)
        elif message.topic == self._topic(topics.ASK_HISTORY):
            self._log_server.ask_history(message)
        elif message.topic == self._topic(topics.ASK_ENTRIES):
            self._log_server.ask_entries(message)
        elif self._home_assistant and message.payload == b"online":
            self._home_assistant.announce_again()
