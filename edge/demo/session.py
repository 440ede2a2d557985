"""Starts the demo's broker, daemon and display, and ends them together."""

import os
import signal
import subprocess
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from edge.demo.terminal import TOPICS, TerminalView
from edge.entries import Admission
from edge.errors import UserError
from edge.log.changes import append
from edge.log.store import Log
from edge.mqtt.connection import Connection
from edge.mqtt.embedded import embedded_broker
from edge.mqtt.topics import topic
from edge.person.values import checked_values

DEVICE = "simulated"
PATIENT: dict[str, float | str] = {"age": 60, "sex": "male", "chest_pain": "typical"}


def run_demo(scenario: str, duration: float | None, port: int, browser: bool) -> None:
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.set())
    view = TerminalView()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="cardioedge-demo-")))
        mqtt = stack.enter_context(embedded_broker())
        config = folder / "demo.toml"
        config.write_text(
            f'device = "{DEVICE}"\ndata_dir = "."\n'
            f'[mqtt]\nbroker = "{mqtt.broker}"\nprotocol = "{mqtt.protocol}"\n'
        )
        with Log.open(folder / f"{DEVICE}.db", write=True) as log:
            append(log, [Admission(0, "demo"), *checked_values(0, PATIENT)])
        subscriptions = [topic(DEVICE, name) for name in TOPICS]
        stack.enter_context(Connection(mqtt, subscriptions, view.receive))
        timed = [f"--duration={duration}"] if duration else []
        daemon = stack.enter_context(_child("run", config, f"--simulate={scenario}", *timed))
        print(f"Broker at {mqtt.broker}", flush=True)
        if find_spec("aiohttp"):
            _announce(stack.enter_context(_child("display", config, f"--port={port}")), browser)
        else:
            print("For the web display, install the `display` extra.")
        view.show_while(lambda: daemon.poll() is None and not stop.is_set())
        if daemon.returncode:
            raise UserError("The simulated monitor stopped with the error above.")


@contextmanager
def _child(name: str, config: Path, *options: str) -> Iterator[subprocess.Popen[str]]:
    command = [sys.executable, "-P", "-m", "edge", name, f"--config={config}", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        try:
            yield child
        finally:
            child.terminate()


def _announce(display: subprocess.Popen[str], browser: bool) -> None:
    assert display.stdout
    if not (line := display.stdout.readline().strip()):
        return
    print(line, flush=True)
    # Without a desktop, webbrowser would start a text browser over the terminal view.
    chosen = any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))
    if browser and (chosen or sys.platform == "darwin"):
        threading.Thread(target=webbrowser.open, args=(line.split()[-1],), daemon=True).start()
