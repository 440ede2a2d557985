"""A long day through the pipeline."""

import shutil
import sqlite3
import statistics
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

from scripts.fault_run.compare import last_seq
from scripts.fault_run.rig import Outcome, Rig

FLAT_MB = 5


def long_run(folder: Path, hours: float, keep_as: Path) -> Outcome:
    """One daemon at full speed, publishing all the while. Its log is the other trials' backlog."""
    outcome, sizes = Outcome(), []
    with Rig(folder, ["day"]) as rig:
        daemon = rig.daemon("day", "--simulate", "--speed", "max", "--duration", hours * 3600)
        while daemon.running:
            with suppress(psutil.Error):
                family = (daemon.process, *daemon.process.children())
                size = sum(member.memory_info().rss for member in family) / 1e6
                if len(family) > 1:
                    sizes.append((last_seq(rig.log("day")), size))
            time.sleep(max(0.2, hours / 24))
        outcome.require(daemon.process.returncode == 0, "the daemon failed")
    total = last_seq(rig.log("day"))
    clone(rig.log("day"), keep_as, "day")
    early, late = (
        statistics.median([mb for seq, mb in sizes if low <= seq / total < low + 0.2] or [0])
        for low in (0.1, 0.75)
    )
    outcome.figures.append(f"{hours:g} h, {total:,} entries, {keep_as.stat().st_size / 1e6:.0f} MB")
    outcome.figures.append(f"resident in all processes {early:.1f} MB early, {late:.1f} MB late")
    outcome.aim(early and 0 < late <= early + FLAT_MB, "memory grew")
    return outcome


def clone(log: Path, to: Path, log_id: str) -> None:
    with closing(sqlite3.connect(log)) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    shutil.copy(log, to)
    with closing(sqlite3.connect(to)) as db, db:
        db.execute("UPDATE meta SET value = ? WHERE name = 'id'", [log_id])
