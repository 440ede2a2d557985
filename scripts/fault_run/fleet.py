"""Many devices in few processes: each a real log writer and link, fed one recorded patient."""

import itertools
import logging
import multiprocessing
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from multiprocessing.synchronize import Event
from pathlib import Path

from edge.log.rows import at
from edge.log.writer import Writer
from edge.monitor import Monitor
from edge.mqtt.link import DeviceLink
from edge.mqtt.settings import MqttSettings
from edge.notify.settings import NotifySettings
from scripts.fault_run.rig import Rig
from sensors.fake import simulated_ticks

DEVICES_A_PROCESS = 50  # each takes ten file descriptors, and select() stops at 1024
RECORDED_S = 60


@contextmanager
def fleet(rig: Rig, logins: dict[str, MqttSettings]) -> Iterator[None]:
    """Runs the devices in real time. They send no waves, which a collector never takes."""
    context = multiprocessing.get_context("spawn")
    stop, devices = context.Event(), list(logins.items())
    processes = [
        context.Process(target=_run, args=(rig.homes, devices[first:][:DEVICES_A_PROCESS], stop))
        for first in range(0, len(devices), DEVICES_A_PROCESS)
    ]
    for process in processes:
        process.start()
    try:
        yield
    finally:
        stop.set()
        for process in processes:
            process.join()


def _run(folder: Path, devices: Sequence[tuple[str, MqttSettings]], stop: Event) -> None:
    logging.basicConfig(level=logging.ERROR)
    monitor = Monitor()
    recorded = [s for tick in simulated_ticks("normal", RECORDED_S) for s in monitor.advance(tick)]
    with ExitStack() as links, ExitStack() as writers:
        running = []
        for name, mqtt in devices:
            path = folder / f"{name}.db"
            writer = writers.enter_context(Writer(path, "simulated"))
            link = DeviceLink(
                mqtt,
                NotifySettings(),
                device=name,
                mode="simulated",
                boot=writer.boot,
                log_path=path,
            )
            running.append((writer, links.enter_context(link)))
        began = time.monotonic()
        for now, second in enumerate(itertools.cycle(recorded), 1):
            second = replace(second, frame=replace(second.frame, time=now))
            entries = [at(entry, now) for entry in second.entries]
            for writer, link in running:
                link.publish_second(second)
                writer.add(entries, second.frame)
            if stop.wait(max(0, began + now - time.monotonic())):
                return
