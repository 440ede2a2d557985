import sqlite3
from contextlib import closing

import numpy as np

from edge.entries import Vitals
from edge.log.reading import Selection, read
from edge.log.store import Log
from edge.signals.frames import Frame, Trace

NOON = 1_772_366_400.0  # 2026-03-01 12:00 UTC
DAY = 86400


class FakeClock:
    def __init__(self, boot="boot1", time=100.0, wall=NOON, synced=True):
        self.boot, self.time, self.offset, self.is_synced = boot, time, wall - time, synced

    def monotonic(self):
        return self.time

    def wall(self):
        return self.time + self.offset

    def synced(self):
        return self.is_synced


def frame(second, fault=None):
    """ECG noise that depends only on the second."""
    samples = np.random.default_rng(second).normal(0, 0.3, 250).astype(np.float32)
    return Frame(second, {"ecg": Trace(samples, "mV", fault)})


def record(writer, first, last, entries=()):
    """Adds the seconds from `first` to `last`, and each entry at its second."""
    for second in range(first, last + 1):
        due = [entry for entry in entries if entry.time == second]
        writer.add([Vitals(second, {"heart_rate": 70.0}), *due], frame(second))


def stored(path, *kinds, person=None):
    with Log.open(path) as log:
        return list(read(log, Selection(log.person if person is None else person), *kinds))


def query(path, sql, *parameters):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(sql, parameters).fetchall()


def bytes_in(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
