"""The whole daemon's footprint with six fake sensors in real time, beside a plain daemon's.

    python -m scripts.benchmarks.footprint [--seconds 180] [--plain plain_daemon.py]

Both run at once against one Mosquitto on loopback. Every process of each is counted. The fake
chips count as ours, in place of the buses; the thread that makes up the patient is shown apart.
"""

import argparse
import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from shutil import which
from statistics import fmean
from tempfile import TemporaryDirectory

import paho.mqtt.client as mqtt
import psutil
from paho.mqtt.enums import CallbackAPIVersion

from sensors.fake.run import PATIENT_THREAD
from tests.mosquitto import Mosquitto, wait_until

WARM_UP_S = 15
DAY_S = 86_400
MB = 1e6


@dataclass
class Counters:
    """Running totals."""

    time: float
    cpu_s: float
    patient_s: float
    written: int
    stored: int


@dataclass
class Daemon:
    command: list[str]
    database: Path
    first_heart_rate_s: float | None = None
    memory: list[int] = field(default_factory=list)

    def start(self, stack: ExitStack) -> None:
        self.started = time.monotonic()
        self._process = psutil.Popen(self.command, stderr=subprocess.DEVNULL)
        stack.callback(self._process.wait)
        stack.callback(self._process.terminate)

    def heard(self, heart_rate: float | None) -> None:
        if heart_rate and self.first_heart_rate_s is None:
            self.first_heart_rate_s = time.monotonic() - self.started

    def _family(self) -> list[psutil.Process]:
        return [self._process, *self._process.children(recursive=True)]

    def sample_memory(self) -> None:
        with suppress(psutil.NoSuchProcess):
            self.memory.append(sum(each.memory_full_info().pss for each in self._family()))

    def counters(self) -> Counters:
        family = self._family()
        times = [each.cpu_times() for each in family]
        patient_s = sum(
            thread.user_time + thread.system_time
            for each in family
            for thread in each.threads()
            if Path(f"/proc/{each.pid}/task/{thread.id}/comm").read_text().strip() == PATIENT_THREAD
        )
        with closing(sqlite3.connect(f"file:{self.database}?mode=ro", uri=True)) as database:
            size = "select page_count * page_size from pragma_page_count, pragma_page_size"
            (stored,) = database.execute(size).fetchone()
        return Counters(
            time.monotonic(),
            sum(t.user + t.system + t.children_user + t.children_system for t in times) - patient_s,
            patient_s,
            sum(each.io_counters().write_bytes for each in family),
            stored,
        )


def figures(daemon: Daemon, first: Counters, last: Counters) -> dict[str, float]:
    seconds = last.time - first.time
    return {
        "CPU, % of a core": 100 * (last.cpu_s - first.cpu_s) / seconds,
        "  making up the patient": 100 * (last.patient_s - first.patient_s) / seconds,
        "Memory (PSS), MB": fmean(daemon.memory) / MB,
        "Written a day, MB": (last.written - first.written) / seconds * DAY_S / MB,
        "Stored a day, MB": (last.stored - first.stored) / seconds * DAY_S / MB,
        "First heart rate, s": daemon.first_heart_rate_s or float("nan"),
    }


def listen(port: int, ours: Daemon, plain: Daemon) -> mqtt.Client:
    def on_message(_client: object, _data: object, message: mqtt.MQTTMessage) -> None:
        heart_rate = json.loads(message.payload)["heart_rate"]
        if message.topic.startswith("plain"):
            plain.heard(heart_rate)
        else:
            ours.heard(heart_rate["value"])

    client = mqtt.Client(CallbackAPIVersion.VERSION2)
    client.on_message = on_message
    client.connect("127.0.0.1", port)
    client.subscribe([("plain/vitals", 0), ("cardioedge/simulated/vitals", 0)])
    client.loop_start()
    return client


def measure(plain_script: Path, seconds: int, folder: Path, port: int) -> list[dict[str, float]]:
    edge = [sys.executable, "-m", "edge"]
    log = ["--data-dir", str(folder), "--device", "simulated"]
    patient = ["--age", "60", "--sex", "male", "--chest-pain", "typical"]
    subprocess.run([*edge, "patient", "set", *log, *patient], check=True, capture_output=True)
    settings = folder / "settings.toml"
    settings.write_text(f'[mqtt]\nbroker = "mqtt://127.0.0.1:{port}"\nhome_assistant = true\n')
    ours = Daemon(
        [*edge, "run", "--simulate", "real_time", "--config", str(settings), *log],
        folder / "simulated.db",
    )
    plain_options = [f"--seconds={DAY_S}", f"--port={port}", f"--db={folder / 'plain.db'}"]
    plain = Daemon([sys.executable, str(plain_script), *plain_options], folder / "plain.db")
    with ExitStack() as stack:
        stack.callback(listen(port, ours, plain).loop_stop)
        for daemon in (ours, plain):  # in turn, so that neither slows the other's start
            daemon.start(stack)
            wait_until(lambda daemon=daemon: daemon.first_heart_rate_s, 120)
        time.sleep(WARM_UP_S)
        first = ours.counters(), plain.counters()
        while time.monotonic() < first[0].time + seconds:
            ours.sample_memory()
            plain.sample_memory()
            time.sleep(5)
        return [
            figures(daemon, before, daemon.counters())
            for daemon, before in zip((ours, plain), first, strict=True)
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=180)
    parser.add_argument("--plain", type=Path, default=Path("../shared/baseline/plain_daemon.py"))
    options = parser.parse_args()
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    # Beside the checkout, because /tmp may be memory, where nothing counts as written.
    with TemporaryDirectory(dir=".", prefix=".footprint") as name:
        folder = Path(name).resolve()
        broker = Mosquitto(which("mosquitto") or "/usr/sbin/mosquitto", folder)
        broker.start()
        try:
            ours, plain = measure(options.plain, options.seconds, folder, broker.port)
        finally:
            broker.stop()
    print(f"{'':26}{'cardioedge':>11}{'plain':>9}{'ratio':>7}")
    for name, value in ours.items():
        beside = f"{plain[name]:9.1f}{value / plain[name]:7.2f}" if plain[name] else ""
        print(f"{name:26}{value:11.1f}{beside}")


if __name__ == "__main__":
    main()
