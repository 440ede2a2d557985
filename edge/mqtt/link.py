"""The daemon's whole link to the outside: live topics, status, commands, history and the phone."""

import logging
import platform
from collections import deque
from collections.abc import Callable
from functools import wraps
from importlib.metadata import version
from pathlib import Path
from typing import Any, ParamSpec, Self

from edge.commands import AnyCommand
from edge.entries import Mode
from edge.errors import UserError
from edge.mqtt import payloads, topics
from edge.mqtt.messages import Health, PredictionMessage, SensorStatus
from edge.mqtt.outlet import Outlet
from edge.mqtt.settings import MqttSettings
from edge.notify.sender import Sender
from edge.notify.settings import NotifySettings
from edge.notify.watch import UnansweredAlarms
from edge.second import AlarmState, Second
from edge.settings import load_settings
from sensors.blocks import SensorState, Tick

logger = logging.getLogger(__name__)

FIRST_CONNECT_S = 1  # so that a fast replay is not over before it has a broker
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


def _brokers(mqtt: MqttSettings, device: str) -> list[MqttSettings]:
    if not mqtt.enabled:
        return []
    if mqtt.ward_file is None:
        return [mqtt]
    ward = load_settings(mqtt.ward_file)
    if ward.device not in (None, device):
        raise UserError(
            f"{mqtt.ward_file} is the login of {ward.device}, and this "
            f"device is {device}. Set `device` in the settings, or use this device's own file."
        )
    return [mqtt, ward.mqtt]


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
        model_path: Path | None = None,
    ) -> None:
        """`model_path` is where a model from a collector goes. With None it takes none."""
        self.health = Health()
        self._mode, self._boot = mode, boot
        self._phone = Sender(notify.urls)
        self._unanswered = UnansweredAlarms(notify, device) if notify.urls else None
        self._sensors: dict[str, SensorState] = {}
        self._valid: deque[bool] = deque(maxlen=VALID_SIGNAL_S)
        self._prediction: PredictionMessage | None = None
        self._tick = 0
        self._outlets = [
            Outlet(
                broker,
                device=device,
                mode=mode,
                boot=boot,
                versions={"cardioedge": version("cardioedge"), "python": platform.python_version()},
                log_path=log_path,
                model_path=model_path,
                condition=self._condition,
            )
            for broker in _brokers(mqtt, device)
        ]

    def __enter__(self) -> Self:
        for outlet in self._outlets:
            outlet.start()
        for outlet in self._outlets:
            outlet.connection.wait(FIRST_CONNECT_S)
        return self

    def __exit__(self, *_: object) -> None:
        for outlet in self._outlets:
            outlet.close()
        self._phone.close()

    @property
    def connected(self) -> bool:
        return bool(self._reached())

    @_contained
    def publish_tick(self, tick: Tick) -> None:
        self._sensors = tick.sensors
        outlets = [outlet for outlet in self._outlets if outlet.has_room_for_waves]
        if outlets and (wave := payloads.wave_message(tick, self._mode, self._boot)):
            for outlet in outlets:
                outlet.send(topics.WAVE, wave)

    @_contained
    def publish_second(self, second: Second) -> None:
        self._tick = second.time
        for outlet in self._outlets:
            outlet.commands.advance(second.time)
        try:
            self._send_vitals(second)
        finally:  # a fault in the numbers must not hold back the alarms
            self._send_alarms(second.alarms)
        person = second.bedside.person
        if second.prediction:
            self._prediction = payloads.prediction_message(second.prediction, self._mode, person)
        elif self._prediction and self._prediction.person != person:
            self._prediction = None
        for outlet in self._outlets:
            outlet.offer_prediction(self._prediction)

    @_contained
    def publish_alarms(self, alarms: AlarmState) -> None:
        """After a command, and for each real second in which the pipeline is stalled."""
        self._send_alarms(alarms)

    def apply_commands(self, apply: Callable[[AnyCommand], object]) -> None:
        """Applies each waiting command and sends its reply. `apply` raises UserError to refuse."""
        for outlet in self._outlets:
            outlet.commands.apply(apply)

    def _reached(self) -> list[Outlet]:
        return [outlet for outlet in self._outlets if outlet.connection.connected]

    def _send_vitals(self, second: Second) -> None:
        rates = (second.readings[name].value for name in ("heart_rate", "pulse_rate"))
        self._valid.append(any(rate is not None for rate in rates))
        if outlets := self._reached():
            vitals = payloads.vitals_message(second, self._mode, self._boot)
            for outlet in outlets:
                outlet.send(topics.VITALS, vitals)
                if outlet.home_assistant:
                    outlet.home_assistant.take(vitals)

    def _send_alarms(self, alarms: AlarmState) -> None:
        message = payloads.alarms_message(alarms, self._mode, self._boot, self._tick)
        if self._unanswered:
            for notice in self._unanswered.step(message):
                self._phone.send(notice)
        errors = [sensor.error for sensor in self._sensors.values()]
        for outlet in self._reached():
            outlet.send(topics.ALARMS, message)
            outlet.keep_status((errors, self.health, self._phone.error))
            if outlet.home_assistant:
                outlet.home_assistant.publish(message)

    def _condition(self) -> dict[str, Any]:
        valid = self._valid
        return {
            "sensors": {
                name: SensorStatus(sensor.channels, sensor.error, int(sensor.lost_samples))
                for name, sensor in self._sensors.items()
            },
            "valid_signal": round(valid.count(True) / len(valid), 3) if valid else None,
            "health": self.health,
            "notify_error": self._phone.error,
        }
