"""The CSV files of one recording, written a second at a time."""

import csv
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from edge.alarms.catalogue import RANK
from edge.entries import Event, Hrv, Value
from edge.readings import VITALS, Reading
from edge.reports.digest import Episode
from edge.reports.strips import Window
from edge.second import Second
from edge.signals.hrv import MEASURES

VALUES = tuple(name for name in VITALS if name != "glucose")
# The three pressures are absent together.
EXPLAINED = tuple(name for name in VALUES if name not in ("diastolic", "mean_pressure"))


class Tables:
    def __init__(self, folder: Path, duration: float) -> None:
        self._folder, self._duration = folder, duration
        self._files = ExitStack()
        self._active: dict[str, Episode] = {}
        self.episodes: list[Episode] = []
        self.beat_counts: Counter[str] = Counter()

    def __enter__(self) -> Self:
        reasons = (f"{name}_reason" for name in EXPLAINED)
        self._beats = self._table("beats", "time_s", "label")
        self._vitals = self._table("vitals", "time_s", *VALUES, "breathing_derived_from", *reasons)
        self._hrv = self._table("hrv", "time_s", *MEASURES)
        self._events = self._table("events", "start_s", "end_s", "kind", "priority")
        return self

    def __exit__(self, *_: object) -> None:
        with self._files:
            self._events.writerows(
                (_seconds(e.start), _seconds(e.end), e.kind, e.priority) for e in self.episodes
            )

    def add(self, second: Second) -> None:
        for beat in second.beats:
            if 0 <= beat.time <= self._duration:
                self._beats.writerow((f"{beat.time:.3f}", beat.label))
                self.beat_counts[beat.label] += 1
        # The part of a second at the end gets a row only if it completes a reading.
        has_row = second.time < self._duration + 0.01
        for entry in second.entries:
            if isinstance(entry, Event):
                self._follow(entry)
            elif isinstance(entry, Hrv):
                measures = (entry.measures.get(name) for name in MEASURES)
                self._hrv.writerow((_seconds(min(entry.time, self._duration)), *measures))
            elif isinstance(entry, Value) and entry.source == "cuff":
                has_row = True
        if has_row or second.bedside.cuff_declined:
            readings = second.readings
            breathing = readings["breathing_rate"]
            self._vitals.writerow(
                [
                    second.time,
                    *[readings[name].value for name in VALUES],
                    breathing.derived_from if isinstance(breathing, Reading) else None,
                    *[readings[name].reason for name in EXPLAINED],
                ]
            )

    def _follow(self, event: Event) -> None:
        time, episode = min(event.time, self._duration), self._active.get(event.alarm)
        if event.state == "raised":
            episode = Episode(event.alarm, event.priority, time, self._duration, event.detail)
            self._active[event.alarm] = episode
            self.episodes.append(episode)
        elif episode and event.state != "changed":
            self._active.pop(event.alarm).end = time
        elif episode and RANK[event.priority] > RANK[episode.priority]:
            episode.priority, episode.detail = event.priority, event.detail

    def _table(self, name: str, *columns: str) -> Any:
        path = self._folder / f"{name}.csv"
        file = self._files.enter_context(path.open("w", encoding="utf-8", newline=""))
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        return writer


def _seconds(time: float) -> str:
    return f"{time:.3f}".rstrip("0").removesuffix(".")


def beats_between(folder: Path, windows: Sequence[Window]) -> list[list[tuple[float, str]]]:
    """The times and labels in each window, from the beats.csv in `folder`."""
    found: list[list[tuple[float, str]]] = [[] for _ in windows]
    with (folder / "beats.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            time = float(row["time_s"])
            for beats, (start, end) in zip(found, windows, strict=True):
                if start <= time < end:
                    beats.append((time, row["label"]))
    return found
