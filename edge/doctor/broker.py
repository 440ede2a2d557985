"""The broker, and what a monitor that is already running says there."""

import queue
from collections.abc import Iterator
from contextlib import suppress

from edge.doctor.finding import Finding
from edge.entries import Mode
from edge.errors import UserError
from edge.mqtt import topics
from edge.mqtt.connection import Connection, Received
from edge.mqtt.messages import Message, StatusMessage, decode, encode, stamp
from edge.mqtt.settings import MqttSettings

ANSWER_S = 10
PROBE = "doctor"  # a topic that nothing acts on


def check_broker(mqtt: MqttSettings, device: str, mode: Mode, subject: str = "broker") -> Finding:
    if not mqtt.enabled:
        return Finding("skipped", subject, "MQTT is switched off")
    try:
        with Connection(mqtt) as connection:
            if not connection.wait(ANSWER_S):
                cause = connection.error or f"No answer from {mqtt.broker}"
                advice = "Check [mqtt] in the settings, and there: systemctl status mosquitto"
                # A simulation on a workstation may well have none.
                optional = mode != "live" and mqtt == MqttSettings()
                return Finding("warning" if optional else "fault", subject, f"{cause}. {advice}")
            probe = encode(Message(**stamp(mode)))
            connection.publish(topics.topic(device, PROBE), probe, confirm=True)
            connection.drain(ANSWER_S)
    except UserError as error:
        return Finding("fault", subject, str(error))
    if connection.denied:
        advice = f"make one with cardioedge broker --device {device}"
        return Finding("fault", subject, f"this login may not publish as {device}: {advice}")
    return Finding("ok", subject, f"{mqtt.broker} takes this device's messages")


def reported_parts(mqtt: MqttSettings, device: str) -> Iterator[Finding]:
    """The sensors, as the running monitor last described them. Nothing if it cannot be heard."""
    heard: queue.SimpleQueue[Received] = queue.SimpleQueue()
    with (
        suppress(UserError, queue.Empty),
        Connection(mqtt, [topics.topic(device, topics.STATUS)], heard.put) as connection,
    ):
        if connection.wait(ANSWER_S):
            status = decode(heard.get(timeout=ANSWER_S).payload, StatusMessage)
            for name, sensor in status.sensors.items():
                working = f"sampling, with {sensor.lost_samples} samples lost since the start"
                yield Finding("fault" if sensor.error else "ok", name, sensor.error or working)
