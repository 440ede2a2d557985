"""A large ward of real log writers and links, in real time."""

import statistics
import time
from pathlib import Path

from scripts.fault_run.compare import held_through, last_seq, query
from scripts.fault_run.fleet import fleet
from scripts.fault_run.rig import Outcome, Rig, patiently


def _seconds_held(rig: Rig, *devices: str) -> float:
    """By the collector, on average."""
    latest = "SELECT time FROM entries WHERE kind = 'vitals' ORDER BY seq DESC LIMIT 1"
    return statistics.fmean((query(rig.copy(d), latest) or [[0]])[0][0] for d in devices)


def ward(folder: Path, device_count: int, seconds: float) -> Outcome:
    outcome = Outcome()
    devices = [f"home{number}" for number in range(device_count)]
    with Rig(folder, devices) as rig:
        collector = rig.collector()
        with fleet(rig, {device: rig.login(f"device-{device}") for device in devices}):
            for device in devices:
                patiently(lambda: held_through(rig.copy(device)))  # noqa: B023
            # On a busy machine the devices run slow, so the cost is taken over their seconds.
            start, began = _seconds_held(rig, devices[0]), time.monotonic()
            before = (collector.cpu_s(), rig.broker.cpu_s(), _seconds_held(rig, *devices))
            patiently(lambda: _seconds_held(rig, devices[0]) >= start + seconds)
            spanned = _seconds_held(rig, *devices) - before[2]
            share = (collector.cpu_s() - before[0]) / spanned
            broker_share = (rig.broker.cpu_s() - before[1]) / spanned
            pace = spanned / (time.monotonic() - began)
            memory = collector.process.memory_info().rss / 1e6
            behind = max(last_seq(rig.log(d)) - held_through(rig.copy(d)) for d in devices)
        outcome.figures.append(
            f"{device_count} devices take {share:.1%} of a core and {memory:.0f} MB at the "
            f"collector, and {broker_share:.1%} at the broker; at most {behind} entries behind"
        )
        outcome.figures.append(f"the devices ran at {pace:.2f} of real time")
        outcome.aim(share < 1 and behind < 30, "the collector fell behind")
        rig.compare(devices, outcome)
    return outcome
