"""Start-up, trends, exports, the Python API and erasure on a synthesised log of 30 days.

python -m scripts.benchmarks.long_log [--days 30]

Each job is a process of its own, timed from its start. It needs about 5 GB of scratch space.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

DAY_S = 86400
START = datetime(2026, 3, 1, tzinfo=UTC)
TREND = (
    "import sys, pathlib; from edge.log.store import Log; from edge.log.history import trends; "
    "assert trends(Log.open(pathlib.Path(sys.argv[1])), 7 * 86400, 600).vitals"
)
FRAME = "import sys; from edge import api; api.read_log(sys.argv[1], start=sys.argv[2])"


def synthesise(path: Path, days: int) -> None:
    """One stay's entries, repeated, with a reboot each day and an alarm each hour."""
    # Imported here, since a child's peak memory would count its parent's.
    from edge.entries import Admission, Event
    from edge.log.kinds import DEVICE, Anchor
    from edge.log.rows import record_of
    from edge.log.store import Log
    from edge.log.writer import Writer
    from scripts.benchmarks import stays

    stay = path.with_name("stay.sqlite")
    with Writer(stay, "simulated") as writer:
        for second in stays.monitored(stays.simulator(), path.parent):
            writer.add(second.entries, second.frame)
    with Log.open(path, write=True) as log:
        log.db.attach("stay", stay)
        log.db.execute("PRAGMA journal_mode = OFF")
        log.set_meta("mode", "simulated")
        log.insert([record_of(Admission(0, "P014"), "P014", "boot00000000")])
        for day in range(days):
            boot, wall = f"boot{day:08}", START.timestamp() + day * DAY_S
            with log.transaction():
                for hour in range(0, DAY_S, 3600):
                    alarm = [Event(hour + 1, "apnoea", "raised", "high")]
                    alarm += [Event(hour + 20, "apnoea", "ended", "high")]
                    log.insert([record_of(Anchor(hour, wall + hour, True), DEVICE, boot)])
                    log.insert(record_of(event, "P014", boot) for event in alarm)
                for shift in range(0, DAY_S, stays.STAY_S):
                    log.db.execute(
                        "INSERT INTO main.entries SELECT NULL, 'P014', :boot, time + :shift, kind, "
                        "key, json_set(body, '$.time', time + :shift), data FROM stay.entries "
                        "WHERE kind != 'anchor' ORDER BY seq",
                        {"boot": boot, "shift": shift},
                    )


def write_libreview(path: Path, days: int) -> None:
    with path.open("w") as file:
        file.write("Device,Serial,Time,Type,Historic Glucose mg/dL,Scan Glucose mg/dL\n")
        for number in range(days * 288):
            moment = START - timedelta(days, minutes=-5 * number)
            file.write(f"FreeStyle Libre 3,A1,{moment:%d-%m-%Y %H:%M},0,{80 + number % 97},\n")


def measure(name: str, *arguments: object, out: Path | None = None) -> None:
    started = time.monotonic()
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{name} failed")
    size = ""
    if out:
        size = f"{sum(file.stat().st_size for file in out.iterdir()) / 1e6:7.0f} MB out"
        shutil.rmtree(out)
    print(
        f"{name:34}{usage.ru_utime + usage.ru_stime:6.1f} s CPU{time.monotonic() - started:7.1f} s"
        f"{usage.ru_maxrss / 1000:6.0f} MB peak{size}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--scratch", default="/var/tmp", help="A folder on a disk, not in memory.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as folder:
        path, out = Path(folder, "bed.db"), Path(folder, "out")
        with ProcessPoolExecutor(1) as pool:
            pool.submit(synthesise, path, arguments.days).result()
        print(f"{arguments.days} days, {path.stat().st_size / 1e6:.0f} MB", flush=True)
        where = ["--data-dir", folder, "--device", "bed"]

        def cardioedge(name: str, *words: object, out: Path | None = None) -> None:
            measure(name, "-m", "edge", *words, *where, out=out)

        def last(days: int) -> str:
            return (START + timedelta(arguments.days - days)).isoformat()

        measure("a week's trend", "-c", TREND, path)
        for kind in ("csv", "edf", "fhir", "training"):
            for days in (1, 7):
                export = ["export", "--format", kind, "--include-simulated", "--from", last(days)]
                cardioedge(f"export {kind}, {days} days", *export, "--out", out / "a.csv", out=out)
        cardioedge("report, 7 days", "report", "--out", out / "week.html", out=out)
        measure("api.read_log, 7 days", "-c", FRAME, path, last(7))
        fast = ["--speed", "max", "--duration", 1, "--broker", "off"]
        cardioedge("start, monitor a second, stop", "run", "--simulate", *fast)
        cardioedge("patient set", "patient", "set", "--age", 61)
        for days in (90, 900):
            write_libreview(libre := Path(folder, "libre.csv"), days)
            cardioedge(f"import glucose, {days} days", "import", "glucose", libre, "--timezone=UTC")
        cardioedge("patient erase", "patient", "erase", "P014", "--yes")


if __name__ == "__main__":
    main()
