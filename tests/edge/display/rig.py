"""Real daemons, displays and a browser on loopback, for tests and benchmarks."""

import json
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from functools import cache

from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from edge.monitor import Monitor
from edge.mqtt import messages, payloads, topics
from edge.mqtt.connection import Connection
from edge.mqtt.settings import MqttSettings
from sensors.fake import Scenario, simulated_ticks

QUIET = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
    "--disable-gpu",  # there is none, and emulating one is slow
)
AUTOPLAY = "--autoplay-policy=no-user-gesture-required"
TOUCH_SCREEN = {"width": 800, "height": 480}


@contextmanager
def open_browser(chromium, *flags):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=[*QUIET, *flags])
        try:
            yield browser
        finally:
            browser.close()


class Rig(ExitStack):
    """Starts cardioedge's commands against one broker, and ends them on leaving."""

    def __init__(self, broker_url, folder):
        super().__init__()
        self.broker_url, self.folder = broker_url, folder

    def start(self, *arguments):
        command = [sys.executable, "-m", "edge", *map(str, arguments)]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.callback(end, process)
        return process

    def daemon(self, *steps, options=(), device="bed-1"):
        """A simulated patient, who lives through `steps` of a scenario."""
        scenario = self.folder / f"{device}.toml"
        scenario.write_text(
            "".join(
                "[[steps]]\n" + "".join(f"{key} = {json.dumps(v)}\n" for key, v in step.items())
                for step in steps
            )
        )
        where = ("--broker", self.broker_url, "--data-dir", self.folder, "--device", device)
        return self.start("run", "--simulate", scenario, *where, *options)

    def display(self, *options):
        """The process, with its address as `url`."""
        process = self.start("display", "--broker", self.broker_url, "--port", 0, *options)
        process.url = process.stdout.readline().split()[-1]
        return process

    def connection(self, *subscribing):
        connection = self.enter_context(Connection(MqttSettings(self.broker_url), *subscribing))
        assert connection.wait(60), connection.error
        return connection

    def crowd(self, names, mode="simulated"):
        """Many devices for the cost of one. Change its `seconds` to change what they say."""
        crowd = Crowd(self.connection(), dict.fromkeys(names, last_second()), mode)
        crowd.start()
        self.callback(crowd.stop)
        return crowd


@cache
def last_second(seconds=20, **state):
    """What the real monitor makes of a patient in this state."""
    monitor = Monitor()
    ticks = simulated_ticks(Scenario([state]), seconds)
    return [second for tick in ticks for second in monitor.advance(tick)][-1]


def status(**fields):
    usual = messages.StatusMessage(
        **messages.stamp("simulated"),
        state="online",
        boot="boot",
        valid_signal=0.97,
        log=messages.LogStatus("log", seq=5000, backlog=1234),
        disk_free_bytes=21 * 10**9,
        health=messages.Health(clock_synced=True),
        versions={"cardioedge": "0.1.0"},
    )
    return replace(usual, **fields)


class Crowd(threading.Thread):
    """Publishes each device's Second once a second, and its status every fifth."""

    def __init__(self, connection, seconds, mode):
        super().__init__()
        self.mode = mode
        self.connection, self.seconds, self.status = connection, seconds, status()
        self._stopping = threading.Event()

    def run(self):
        tick, start = 0, time.monotonic()
        while not self._stopping.wait(start + tick - time.monotonic()):
            for device, second in list(self.seconds.items()):
                vitals = replace(payloads.vitals_message(second, self.mode, "boot"), tick=tick)
                self.send(device, topics.VITALS, vitals)
                alarms = payloads.alarms_message(second.alarms, self.mode, "boot", tick)
                self.send(device, topics.ALARMS, alarms)
                if tick % 5 == 0:
                    self.send(device, topics.STATUS, self.status)
            tick += 1

    def send(self, device, topic, message):
        self.connection.publish(topics.topic(device, topic), messages.encode(message))

    def stop(self):
        self._stopping.set()
        self.join()


def end(process):
    process.send_signal(signal.SIGCONT)
    process.terminate()
    try:
        process.wait(30)
    finally:
        process.kill()
        process.stdout.close()
