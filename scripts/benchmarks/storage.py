"""What a day of six sensors writes to the disk and stores there.

python -m scripts.benchmarks.storage [--hours 3]
"""

import argparse
import math
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import psutil

from edge.entries import Admission
from edge.log.rows import at, kind_of
from edge.log.store import Log
from edge.log.transfer import mark_collected
from edge.log.writer import BATCH_S, ROUTINE, Writer
from edge.mqtt.log_server import MARK_EVERY_S
from edge.second import Second
from scripts.benchmarks import stays


def written_bytes() -> int:
    return psutil.Process().io_counters().write_bytes


def record(path: Path, seconds: list[Second], repeats: int) -> None:
    """Faster than life, but with each commit that a live monitor and its collector would cause."""
    with Writer(path, "simulated") as writer, Log.open(path) as log:
        writer.add([Admission(0, "P014")])
        waiting = 0
        for shift in range(0, repeats * stays.STAY_S, stays.STAY_S):
            for second in seconds:
                entries = [at(entry, entry.time + shift) for entry in second.entries]
                writer.add(entries, replace(second.frame, time=second.time + shift))
                waiting += 1
                if waiting == BATCH_S or any(kind_of(type(e)) not in ROUTINE for e in entries):
                    waiting = 0
                    while writer.backlog:
                        time.sleep(0.001)
                if second.time % MARK_EVERY_S == 0:
                    mark_collected(path, log.id, log.last_seq)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=3)
    parser.add_argument("--scratch", default="/var/tmp", help="A folder on a disk, not in memory.")
    arguments = parser.parse_args()
    repeats = math.ceil(arguments.hours * 3600 / stays.STAY_S)
    mb_a_day = 86400 / (repeats * stays.STAY_S) / 1e6
    for source in (stays.simulator, *[stays.recordings] * stays.DATA.is_dir()):
        with tempfile.TemporaryDirectory(dir=arguments.scratch) as folder:
            path, seconds = Path(folder, "bed.db"), stays.monitored(source(), Path(folder))
            before = written_bytes()
            record(path, seconds, repeats)
            written = written_bytes() - before
            with Log.open(path) as log:
                samples = log.scalar("SELECT sum(length(data)) FROM entries")
            stored = path.stat().st_size
            print(
                f"{source.__name__}: {written * mb_a_day:.0f} MB written a day, and "
                f"{stored * mb_a_day:.0f} MB stored, {samples * mb_a_day:.0f} MB of it samples"
            )


if __name__ == "__main__":
    main()
