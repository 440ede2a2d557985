"""Makes the device appear in Home Assistant, through MQTT discovery."""

import math
import time
from typing import Any

from edge.alarms.catalogue import ALARMS, RANK
from edge.entries import Mode
from edge.mqtt import topics
from edge.mqtt.connection import Connection, Received
from edge.mqtt.messages import AlarmsMessage, VitalsMessage, encode, stamp
from edge.readings import VITALS

BIRTH_TOPIC = "homeassistant/status"
STATE_EVERY_S = 10
CHANGE_EVERY_S = 1  # when a value comes or goes, or the alarm's priority changes
EXPIRE_AFTER_S = 30
SUBSCRIBE_S = 3  # Home Assistant misses a state that comes hard on the heels of a new sensor
FRESH_S = 2  # older vitals mean a stalled pipeline, and every value is then unknown

# Blood pressure has no class, because US installs would convert a "pressure" to inHg.
_DETAILS: dict[str, dict[str, Any]] = {
    "heart_rate": {"icon": "mdi:heart-pulse"},
    "pulse_rate": {"icon": "mdi:pulse"},
    "spo2": {"icon": "mdi:water-percent"},
    "perfusion_index": {"suggested_display_precision": 1},
    "breathing_rate": {"icon": "mdi:lungs"},
    "temperature": {"device_class": "temperature", "suggested_display_precision": 1},
    "activity": {"icon": "mdi:walk", "suggested_display_precision": 2},
    "posture": {"icon": "mdi:bed"},
    "st_level": {"suggested_display_precision": 1},
    "glucose": {"device_class": "blood_glucose_concentration"},
}


def object_id(device: str) -> str:
    return f"cardioedge_{device}"


def config_topic(device: str) -> str:
    return f"homeassistant/device/{object_id(device)}/config"


def state_topic(device: str, mode: Mode, leaf: str) -> str:
    """Home Assistant keeps the entities of an earlier run, which must not hear another mode."""
    levels = [leaf] if mode == "live" else [mode, leaf]
    return topics.topic(device, topics.HOME_ASSISTANT, *levels)


def discovery(
    device: str, mode: Mode, version: str, vitals: set[str], temperature_site: str
) -> dict[str, Any]:
    """The device with a sensor for each of `vitals`, its alarm priority, and its alarm events."""
    components = {name: _vital_sensor(name, temperature_site) for name in VITALS if name in vitals}
    components["alarm_priority"] = _sensor("alarm_priority", "Alarm priority") | {
        "device_class": "enum",
        "options": ["off", *RANK],
        "icon": "mdi:alarm-light",
    }
    components["alarm"] = {
        "platform": "event",
        "name": "Alarm",
        "state_topic": state_topic(device, mode, "event"),
        "event_types": list(ALARMS),
    }
    # With the mode in every id, simulated values can never enter a real patient's history.
    identity = f"{object_id(device)}_{mode}"
    return {
        "device": {
            "identifiers": [identity],
            "name": f"cardioedge {device}" + ("" if mode == "live" else f" ({mode.upper()} DATA)"),
            "model": "Bedside monitor (not a medical device)",
            "sw_version": version,
        },
        "origin": {"name": "cardioedge", "sw_version": version},
        "state_topic": state_topic(device, mode, "state"),
        "availability_topic": topics.topic(device, topics.STATUS),
        "availability_template": "{{ value_json.state }}",
        "components": {
            f"{mode}_{name}": component | {"unique_id": f"{identity}_{name}"}
            for name, component in components.items()
        },
    }


def _sensor(name: str, label: str) -> dict[str, Any]:
    return {
        "platform": "sensor",
        "name": label,
        "value_template": f"{{{{ value_json.{name} }}}}",  # null renders None, which is unknown
        "expire_after": EXPIRE_AFTER_S,
    }


def _vital_sensor(name: str, temperature_site: str) -> dict[str, Any]:
    vital = VITALS[name]
    label = f"{vital.label} ({temperature_site})" if name == "temperature" else vital.label
    sensor = _sensor(name, label)
    if vital.unit:
        sensor |= {"unit_of_measurement": vital.unit, "suggested_display_precision": 0}
        if not vital.spot:  # statistics would count one cuff reading for hours
            sensor["state_class"] = "measurement"
    return sensor | _DETAILS.get(name, {})


class HomeAssistant:
    """Called by the daemon's loop, but for `announce_again` and `hear_birth`."""

    def __init__(self, connection: Connection, device: str, mode: Mode, version: str) -> None:
        self._connection, self._device = connection, device
        self._mode, self._version = mode, version
        self._fitted: set[str] = set()
        self._announced: set[str] | None = None
        self._vitals: VitalsMessage | None = None
        self._taken = self._state_sent = self._state_due = -math.inf
        self._outline: object = None  # of the last state sent
        self._fired: dict[str, int] = {}  # active alarm -> the highest rank that it fired at
        self._ages: dict[str, float] = {}

    def announce_again(self) -> None:
        self._announced = None

    def hear_birth(self, message: Received) -> None:
        if message.payload == b"online":
            self.announce_again()

    def publish(self, alarms: AlarmsMessage) -> None:
        fresh = time.monotonic() - self._taken < FRESH_S
        self._send_state(alarms, self._vitals if fresh else None)
        self._fire(alarms)

    def take(self, vitals: VitalsMessage) -> None:
        """Keeps them for `publish`, and announces any sensor that is new."""
        self._vitals, self._taken = vitals, time.monotonic()
        self._fitted |= {
            name
            for name, vital in vitals.vitals().items()
            if vital.reason not in ("no_sensor", "not_measured", "front_end_unfit")
        }
        if self._announced != self._fitted and self._connection.connected:
            site = vitals.bedside.temperature_site
            config = discovery(self._device, self._mode, self._version, self._fitted, site)
            if self._connection.publish(config_topic(self._device), encode(config), retain=True):
                self._announced = set(self._fitted)
                self._state_due = time.monotonic() + SUBSCRIBE_S

    def _send_state(self, alarms: AlarmsMessage, vitals: VitalsMessage | None) -> None:
        values = {name: getattr(vitals, name).value if vitals else None for name in VITALS}
        priority = alarms.active[0].priority if alarms.active else "off"
        outline = (priority, [value is None for value in values.values()])
        now = time.monotonic()
        changed = outline != self._outline and now - self._state_sent >= CHANGE_EVERY_S
        due = now >= self._state_due
        if (due or changed) and self._send("state", values | {"alarm_priority": priority}):
            self._state_sent, self._outline = now, outline
            if due:
                self._state_due = now + STATE_EVERY_S

    def _fire(self, alarms: AlarmsMessage) -> None:
        """Only an alarm whose cause holds now can fire, so nothing fires late."""
        # One whose signal comes and goes is the same alarm. One that is raised anew is younger.
        same = {a.kind for a in alarms.active if a.age_s >= self._ages.get(a.kind, math.inf)}
        self._fired = {kind: rank for kind, rank in self._fired.items() if kind in same}
        self._ages = {alarm.kind: alarm.age_s for alarm in alarms.active}
        for alarm in alarms.active:
            if not alarm.latched and RANK[alarm.priority] > self._fired.get(alarm.kind, 0):
                details = {
                    name: getattr(alarm, name) for name in ("label", "priority", "technical")
                }
                if self._send("event", {"event_type": alarm.kind, **details}):
                    self._fired[alarm.kind] = RANK[alarm.priority]

    def _send(self, leaf: str, fields: dict[str, Any]) -> bool:
        topic = state_topic(self._device, self._mode, leaf)
        return self._connection.publish(topic, encode(stamp(self._mode) | fields))
