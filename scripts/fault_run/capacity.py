"""What a device costs the collector, in wards too large to simulate on the same machine."""

from pathlib import Path

from edge.log import transfer
from edge.log.store import Log
from edge.log.writer import BATCH_S
from edge.mqtt import topics
from edge.mqtt.connection import Connection
from edge.mqtt.messages import LogStatus, StatusMessage, encode, stamp
from edge.mqtt.pages import LogMessage
from scripts.fault_run.compare import held_through
from scripts.fault_run.rig import EVERY_DEVICE, Outcome, Rig, patiently

ENTRIES_A_COMMIT = BATCH_S + 2  # vitals, a waveform, and on average less than one other
AT_ONCE = 200  # devices, so that the broker drops nothing


def capacity(folder: Path, size: int, commits: int, backlog: Path) -> Outcome:
    """One client replays a log's commits and statuses under each name, as fast as they are kept."""
    outcome = Outcome()
    with Log.open(backlog) as log:
        first, *rounds = [_commit(log, n * ENTRIES_A_COMMIT) for n in range(commits + 1)]
    devices = [f"home{number}" for number in range(size)]
    with Rig(folder, []) as rig, Connection(rig.login(EVERY_DEVICE)) as sender:
        collector = rig.collector()
        patiently(lambda: collector.said("Connected") and sender.connected)
        _deliver(rig, sender, devices, *first)  # which makes the files
        before = collector.cpu_s()
        for commit in rounds:
            _deliver(rig, sender, devices, *commit)
        share = (collector.cpu_s() - before) / (commits * BATCH_S)
        memory = collector.process.memory_info().rss / 1e6
        held = {held_through(rig.copy(device)) for device in devices}
    outcome.figures.append(f"{size} devices take {share:.1%} of a core and {memory:.0f} MB")
    outcome.require(held == {rounds[-1][0].through}, "entries are missing")
    outcome.aim(share < 1, f"{size} devices need more than a core")
    return outcome


def _commit(log: Log, after: int) -> tuple[LogMessage, StatusMessage]:
    rows, through = transfer.page(log, after, after + ENTRIES_A_COMMIT)
    fields, status = stamp("simulated"), LogStatus(log.id, after, ENTRIES_A_COMMIT)
    return (
        LogMessage(**fields, log=log.id, after=after, through=through, rows=rows),
        StatusMessage(**fields, state="online", boot="boot", log=status),
    )


def _deliver(
    rig: Rig, sender: Connection, devices: list[str], page: LogMessage, status: StatusMessage
) -> None:
    said = [*[(topics.STATUS, encode(status))] * 2, (topics.LOG, encode(page))]
    for start in range(0, len(devices), AT_ONCE):
        for device in devices[start : start + AT_ONCE]:
            for leaf, payload in said:
                sender.publish(topics.topic(device, leaf), payload)
        patiently(lambda: held_through(rig.copy(device)) >= page.through)  # noqa: B023
