"""The display in headless Chromium against Mosquitto, all on loopback.

python scripts/benchmarks/display.py [delay] [blanking] [night] [ward] [demo]
"""

import argparse
import os
import random
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from shutil import which
from signal import SIGCONT, SIGSTOP
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import psutil
from msgspec.structs import replace
from playwright.sync_api import Browser, Page
from playwright.sync_api import TimeoutError as PageTimeout

from edge.monitor import Monitor
from edge.mqtt import payloads, topics
from edge.mqtt.messages import AlarmsMessage, VitalsMessage, WaveMessage
from sensors.fake import Scenario, simulated_ticks
from tests.edge.display.rig import AUTOPLAY, TOUCH_SCREEN, Rig, end, last_second, open_browser
from tests.mosquitto import Mosquitto

Live = WaveMessage | VitalsMessage | AlarmsMessage

DELAY_S = 120
BLANKING_TRIALS = 5
NIGHT_HOURS = 8
BATCH_S = 30
# The night repeats these five minutes, so it has far more alarms than a real one.
RESTLESS_S = 300
RESTLESS: list[dict[str, object]] = [
    {"at": 20, "event": "cuff"},
    {"at": 80, "lasts": 30, "leads": "off"},
    {"at": 120, "lasts": 30, "leads": "off", "finger": False, "cannula": False},
    {"at": 190, "over": 10, "lasts": 50, "spo2": 76},
]
WARDS = (200, 1000)
WARD_S = 30
ECG_RATE = 250
PATIENCE_S = 90

HAS_VITALS = r"""() => /\d/.test(document.querySelector(".row .heart_rate .number")?.textContent)
  && !document.body.dataset.sound"""
# `origin` is the wall time of the device's tick 0, by the message that left it soonest.
LISTEN = """
window.heard = { origin: Infinity, tick: 0, waves: 0 };
window.WebSocket = class extends WebSocket {
  constructor(url) {
    super(url);
    this.addEventListener("message", (event) => {
      if (!event.data.startsWith('{"topic":"wave"')) return;
      const { time, tick } = JSON.parse(event.data).data;
      heard.origin = Math.min(heard.origin, Date.parse(time) / 1000 - tick);
      heard.tick = tick;
      heard.waves++;
    });
  }
};
"""
# A sample counts as shown at the start of the frame after the one that painted it.
WATCH_PAINTS = """async () => {
  const { Sweep } = await import("/static/waves/sweep.js");
  const { paint } = Sweep.prototype;
  window.paints = [];
  Sweep.prototype.paint = function (head, ...rest) {
    paint.call(this, head, ...rest);
    if (!this.canvas.closest(".ecg")) return;
    requestAnimationFrame(() => paints.push([head, Date.now() / 1000]));
  };
}"""
CATCH_UP = """async (tick) => {
  for (let turn = 0; turn < 500 && heard.tick < tick; turn++) {
    await new Promise((resume) => setTimeout(resume, 10));
  }
}"""
WATCH_FOR = """condition => {
  window.seen = null;
  const holds = {
    blank: () => !/\\d/.test(document.querySelector(".row .heart_rate .number").textContent),
    alarm: () => true,
  }[condition];
  const observer = new MutationObserver(() => {
    if (!(document.body.dataset.sound && holds())) return;
    window.seen = Date.now() / 1000;
    observer.disconnect();
  });
  observer.observe(document.body, { subtree: true, childList: true, attributes: true });
}"""


class Bench(NamedTuple):
    broker: Mosquitto
    rig: Rig
    browser: Browser

    def open(self, url: str, size: dict[str, int] = TOUCH_SCREEN) -> Page:
        page = self.browser.new_page(viewport={"width": size["width"], "height": size["height"]})
        page.set_default_timeout(1000 * PATIENCE_S)
        page.add_init_script(LISTEN)
        page.goto(url)
        return page


@contextmanager
def bench() -> Iterator[Bench]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        broker = Mosquitto(which("mosquitto") or "/usr/sbin/mosquitto", folder / "broker")
        broker.start()
        stack.callback(broker.stop)
        rig = stack.enter_context(Rig(broker.url, folder))
        yield Bench(broker, rig, stack.enter_context(open_browser(which("chromium"), AUTOPLAY)))


def browser_processes() -> list[psutil.Process]:
    return [p for p in psutil.Process().children(recursive=True) if "chrom" in p.name()]


def cpu_while(page: Page, display: subprocess.Popen[str], seconds: float) -> str:
    groups = {"server": [psutil.Process(display.pid)], "Chromium": browser_processes()}

    def used() -> dict[str, float]:
        return {name: sum(sum(p.cpu_times()[:2]) for p in group) for name, group in groups.items()}

    before = used()
    page.wait_for_timeout(1000 * seconds)
    shares = (f"{name} {(after - before[name]) / seconds:.1%}" for name, after in used().items())
    return f"{', '.join(shares)} of a core"


def seen_at(page: Page) -> float:
    return float(page.wait_for_function("() => window.seen", polling=200).json_value())


def delay() -> None:
    """From each ECG sample's own time to the frame that shows it."""
    with bench() as parts:
        display = parts.rig.display()
        where = ("--broker", parts.broker.url, "--data-dir", parts.rig.folder)
        parts.rig.start("run", "--simulate", "real_time", *where)
        page = parts.open(display.url)
        page.wait_for_function(HAS_VITALS, polling=200)
        page.evaluate(WATCH_PAINTS)
        cpu = cpu_while(page, display, DELAY_S)
        heads, shown = np.array(page.evaluate("paints")).T
        origin = page.evaluate("heard.origin")
    samples = np.arange(heads[0], heads.max(), 1 / ECG_RATE)
    delays = shown[np.searchsorted(np.maximum.accumulate(heads), samples)] - origin - samples
    median, p99 = np.percentile(delays, [50, 99])
    print(f"{len(samples):,} samples: median {median:.2f} s, p99 {p99:.2f} s, ", end="")
    print(f"longest {delays.max():.2f} s; {cpu}")


def blanking() -> None:
    """From freezing a process, which closes no socket, to dashes and a sound."""
    with bench() as parts:
        display, daemon = parts.rig.display(), parts.rig.daemon()
        page = parts.open(display.url)
        frozen = {"daemon": daemon, "broker": parts.broker.process, "server": display}
        for name, process in frozen.items():
            times = []
            for _ in range(BLANKING_TRIALS):
                page.wait_for_function(HAS_VITALS, polling=200)
                time.sleep(3 + random.random())
                page.evaluate(WATCH_FOR, "blank")
                process.send_signal(SIGSTOP)
                stopped = time.time()
                times.append(seen_at(page) - stopped)
                process.send_signal(SIGCONT)
            print(f"frozen {name}: {min(times):.1f} to {max(times):.1f} s")


def restless_minutes() -> list[list[tuple[str, Live]]]:
    """What a device publishes in each second of RESTLESS."""
    monitor = Monitor()
    seconds: list[list[tuple[str, Live]]] = [[] for _ in range(RESTLESS_S)]
    for tick in simulated_ticks(Scenario(RESTLESS), RESTLESS_S):
        said = seconds[min(int(tick.time), RESTLESS_S - 1)]
        if wave := payloads.wave_message(tick, "simulated", "boot"):
            said.append((topics.WAVE, wave))
        for second in monitor.advance(tick):
            said.append((topics.VITALS, payloads.vitals_message(second, "simulated", "boot")))
            alarms = payloads.alarms_message(second.alarms, "simulated", "boot", second.time)
            said.append((topics.ALARMS, alarms))
    return seconds


def later(message: Live, seconds: int) -> Live:
    message = replace(message, time=datetime.now(UTC), tick=message.tick + seconds)
    if isinstance(message, WaveMessage):
        return replace(
            message, blocks=[replace(b, start=b.start + seconds) for b in message.blocks]
        )
    return message


def night() -> None:
    """The page's memory after a garbage collection, each hour of a night sent flat out."""
    recorded = restless_minutes()
    with bench() as parts:
        page = parts.open(parts.rig.display("--device", "bed-1").url)
        device = parts.rig.crowd([])

        def play(first: int, last: int) -> None:
            for second in range(first, last):
                for topic, message in recorded[second % RESTLESS_S]:
                    device.send("bed-1", topic, later(message, second - second % RESTLESS_S))
            page.evaluate(CATCH_UP, last - 1)

        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable")
        for hour in range(1, NIGHT_HOURS + 1):
            for first in range(3600 * (hour - 1), 3600 * hour, BATCH_S):
                play(first, first + BATCH_S)
            tools.send("HeapProfiler.collectGarbage")
            now = {m["name"]: m["value"] for m in tools.send("Performance.getMetrics")["metrics"]}
            renderers = [p for p in browser_processes() if "=renderer" in " ".join(p.cmdline())]
            resident = max(process.memory_info().rss for process in renderers)
            print(
                f"hour {hour}: heap {now['JSHeapUsedSize'] / 1e6:.2f} MB, "
                f"{now['Nodes']:.0f} nodes, {now['JSEventListeners']:.0f} listeners, "
                f"renderer {resident / 1e6:.0f} MB, {page.evaluate('heard.waves'):,} wave messages"
            )


def ward() -> None:
    """Devices that each publish a real monitor's second, once a second."""
    for devices in WARDS:
        try:
            ward_of(devices)
        except PageTimeout:
            print(f"{devices} devices: the display did not keep up")


def ward_of(devices: int) -> None:
    with bench() as parts:
        display = parts.rig.display()
        crowd = parts.rig.crowd([f"home{number}" for number in range(devices)])
        page = parts.open(f"{display.url}#/ward", {"width": 1920, "height": 1080})
        page.locator(".bed-card").nth(devices - 1).wait_for()
        cpu = cpu_while(page, display, WARD_S)
        well, ill, times = last_second(), last_second(spo2=75), []
        for number in random.sample(range(devices), 10):
            page.wait_for_function("() => !document.body.dataset.sound", polling=200)
            page.evaluate(WATCH_FOR, "alarm")
            time.sleep(random.random())
            crowd.seconds[f"home{number}"], raised = ill, time.time()
            times.append(seen_at(page) - raised)
            crowd.seconds[f"home{number}"] = well
        print(f"{devices} devices: {cpu}; an alarm sounds within {max(times):.1f} s")


def demo() -> None:
    """From starting the command to a heart rate and an SpO2 in the terminal."""
    began = time.monotonic()
    command = [sys.executable, "-m", "edge", "demo", "--no-browser"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    assert process.stdout
    next(line for line in process.stdout if re.search(r"Heart rate \d.*SpO2 \d", line))
    print(f"vitals after {time.monotonic() - began:.1f} s")
    end(process)


def main() -> None:
    trials = {trial.__name__: trial for trial in (delay, blanking, night, ward, demo)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="*", help=f"any of {', '.join(trials)}; default: all")
    names = parser.parse_args().trials or list(trials)
    if unknown := set(names) - trials.keys():
        parser.error(f"there is no trial {unknown.pop()}")
    for name in names:
        print(f"{name}: {trials[name].__doc__}")
        trials[name]()
        print(f"(load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores)", flush=True)


if __name__ == "__main__":
    main()
