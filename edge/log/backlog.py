"""The bounded queue of rows that wait for the disk."""

from bisect import bisect_left
from collections import defaultdict
from typing import cast

from edge.log.deleting import KEPT_AFTER_S, KEPT_BEFORE_S
from edge.log.kinds import LONGEST_WAVEFORM_S, Loss
from edge.log.rows import Record, decode, record_of

ROW_OVERHEAD_BYTES = 300  # of a Record in memory
SHRINK_TO = 0.9  # of the limit, so that shedding is rare
# The order in which kinds are given up. Routine waveforms go before all, and other kinds after.
EXPENDABLE = ("vitals", "waveform", "prediction", "hrv", "minute")
NEVER_SHED = ("admission", "anchor")


def weight(record: Record) -> int:
    return ROW_OVERHEAD_BYTES + len(record.body) + len(record.data or b"")


class Backlog:
    """Past its limit it gives up the least valuable rows, oldest first, and notes the loss."""

    def __init__(self, limit_bytes: int) -> None:
        self._limit = limit_bytes
        self._records: list[Record] = []
        self._losses: dict[tuple[str, str, str], tuple[float, float, int]] = {}
        self.size = 0

    def __len__(self) -> int:
        return len(self._records) + len(self._losses)

    def __contains__(self, record: Record) -> bool:
        return record in self._records

    def add(self, record: Record) -> None:
        self._records.append(record)
        self.size += weight(record)
        if self.size > self._limit:
            self._shed()

    def take(self) -> tuple[list[Record], list[Record]]:
        """Empties the queue into its rows and the rows that tell of its losses."""
        losses = [
            record_of(Loss(last, kind, last - first, count), person, boot)
            for (person, boot, kind), (first, last, count) in self._losses.items()
        ]
        records, self._records, self._losses, self.size = self._records, [], {}, 0
        return records, losses

    def put_back(self, records: list[Record], losses: list[Record]) -> None:
        """Returns what `take` gave, after a commit failed."""
        self._records[:0] = records
        self.size += sum(map(weight, records))
        for record in losses:
            loss = cast(Loss, decode(record.body))
            first = loss.time - loss.seconds
            self.note_loss(record.person, record.boot, loss.what, first, loss.time, loss.count)
        if self.size > self._limit:
            self._shed()

    def note_loss(
        self, person: str, boot: str, kind: str, first: float, last: float, count: int = 1
    ) -> None:
        earliest, latest, before = self._losses.get((person, boot, kind), (first, last, 0))
        self._losses[person, boot, kind] = (min(earliest, first), max(latest, last), before + count)

    def _shed(self) -> None:
        alarms = sorted(record.time for record in self._records if record.kind == "event")
        newest = max(record.time for record in self._records)
        by_worth = defaultdict(list)
        for index, record in enumerate(self._records):
            if record.kind == "waveform" and _is_routine(record.time, alarms, newest):
                by_worth[-1].append(index)
            elif record.kind in EXPENDABLE:
                by_worth[EXPENDABLE.index(record.kind)].append(index)
            elif record.kind not in NEVER_SHED:
                by_worth[len(EXPENDABLE)].append(index)
        shed = set()
        for index in (index for worth in sorted(by_worth) for index in by_worth[worth]):
            if self.size <= SHRINK_TO * self._limit:
                break
            record = self._records[index]
            first = record.time - getattr(decode(record.body), "seconds", 0)
            self.note_loss(record.person, record.boot, record.kind, first, record.time)
            self.size -= weight(record)
            shed.add(index)
        self._records = [record for index, record in enumerate(self._records) if index not in shed]


def _is_routine(end: float, alarms: list[float], newest: float) -> bool:
    """Whether no alarm needs the waveform that ends then, nor one that may come soon."""
    following = bisect_left(alarms, end - LONGEST_WAVEFORM_S - KEPT_AFTER_S)
    return (alarms[following] if following < len(alarms) else newest) > end + KEPT_BEFORE_S
