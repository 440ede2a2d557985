"""A subscriber that remembers, and seconds to publish."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache

import msgspec

from edge.alarms.catalogue import ALARMS
from edge.entries import Note
from edge.log.changes import append
from edge.log.store import Log
from edge.monitor import Monitor
from edge.mqtt.collector import Collector
from edge.mqtt.connection import Connection
from edge.mqtt.link import DeviceLink
from edge.mqtt.settings import MqttSettings
from edge.notify.settings import NotifySettings
from edge.second import ActiveAlarm, AlarmState
from scripts.fault_run.compare import differences
from sensors.blocks import Tick
from tests.mosquitto import wait_until


class Listener(Connection):
    def __init__(self, settings, *subscriptions):
        self.heard = []
        if isinstance(settings, str):
            settings = MqttSettings(broker=settings)
        super().__init__(settings, subscriptions or ["#"], self.heard.append)

    def __enter__(self):
        self.start()
        wait_until(lambda: self.connected)
        return self

    def on(self, ending):
        return [json.loads(m.payload) for m in self.heard if m.topic.endswith(ending) and m.payload]

    def first(self, ending, **fields):
        return wait_until(lambda: [m for m in self.on(ending) if fields.items() <= m.items()])[0]

    def send(self, topic, payload, **options):
        payload = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        assert self.publish(topic, payload, **options)


def alarm_state(*kinds, priority=None, latched=False, silence=None, age_s=0):
    active = tuple(
        ActiveAlarm(k, ALARMS[k].label, priority or ALARMS[k].priority, False, age_s, "", latched)
        for k in kinds
    )
    return AlarmState(active, active[0].priority if active and not silence else None, silence)


def write(path, entries):
    with Log.open(path, write=True) as log:
        append(log, entries)


@contextmanager
def device(broker, path, *, mode="live", boot="boot1", notify=None, wait=True, model=None, **mqtt):
    settings = MqttSettings(broker=broker, **mqtt) if isinstance(broker, str) else broker
    names = {"device": path.stem, "mode": mode, "boot": boot, "model_path": model}
    with DeviceLink(settings, notify or NotifySettings(), log_path=path, **names) as link:
        wait_until(lambda: not wait or link.connected)
        yield link


@cache
def _second_with_no_sensors():
    monitor = Monitor()
    return [second for time in range(5) for second in monitor.advance(Tick(time))][-1]


def second_at(time, alarms=None, prediction=None, person=None, **readings):
    second = _second_with_no_sensors()
    return replace(
        second,
        frame=replace(second.frame, time=time),
        readings=second.readings | readings,
        alarms=alarms or AlarmState(),
        prediction=prediction,
        bedside=msgspec.structs.replace(second.bedside, person=person),
    )


@contextmanager
def collecting(url, folder, notify=None):
    collector = Collector(MqttSettings(broker=url), notify or NotifySettings(), folder, bool)
    stop = threading.Event()
    thread = threading.Thread(target=collector.run, args=[stop])
    thread.start()
    try:
        wait_until(lambda: collector.connected)
        yield collector
    finally:
        stop.set()
        thread.join()


def notes(text, count):
    return [Note(0, f"{text} {number}") for number in range(count)]


def wait_for_copy(path, ward):
    wait_until(lambda: not differences(path, ward / path.name))


def bytes_in(folder):
    found = []
    for file in folder.rglob("*"):
        with suppress(FileNotFoundError, IsADirectoryError):  # side files come and go
            found.append(file.read_bytes())
    return b"".join(found)
