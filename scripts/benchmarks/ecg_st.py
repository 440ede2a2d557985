"""ST level against known shifts, and the QRS's ends against cardiologists' marks."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import wfdb

from edge.signals.ecg.averaged_beat import measure
from edge.signals.ecg.beats import BeatFinder, bridged
from edge.signals.ecg.conditioning import Wave
from edge.signals.frames import frames_of
from scripts.benchmarks import ecg_data
from scripts.benchmarks.ecg_data import Record
from scripts.benchmarks.ecg_scoring import excerpt, run_unseen

SHIFTS_MM = (-3, -1, 1, 2)
SPAN_S = 300, 480
CORNERS_S = (0.02, 0.06, 0.2, 0.32)  # of the added shift, from each beat's mark
LUDB_LEADS = {"i": 0, "ii": 1, "v2": 7, "v5": 10}


def _shifted(record: Record, millimetres: float) -> Record:
    marks = np.zeros(record.leads.shape[1])
    marks[(record.beats * record.rate).astype(int)] = millimetres / 10
    shape = np.interp(np.arange(0, CORNERS_S[-1], 1 / record.rate), CORNERS_S, (0, 1, 1, 0))
    return replace(record, leads=record.leads + np.convolve(marks, shape)[: len(marks)])


def _levels(record: Record) -> Wave:
    return np.array([second.st_level.value for second in run_unseen(record).seconds], float)


def _known_shifts(data: Path) -> None:
    by_record = {}
    for whole in ecg_data.mitdb(data):
        record = excerpt(whole, *SPAN_S)
        before = _levels(record)
        by_record[record.name] = np.abs(
            [_levels(_shifted(record, shift)) - before - shift for shift in SHIFTS_MM]
        )
    errors = np.array(list(by_record.values()))
    given = errors[~np.isnan(errors)]
    print(
        f"mitdb: mean error {given.mean():.2f} mm, within 0.5 mm {np.mean(given <= 0.5):.1%},"
        f" answered {given.size / errors.size:.1%}"
    )
    print("  seconds off:", {k: int(n) for k, e in by_record.items() if (n := (e > 0.5).sum())})


def _end_errors(path: Path, record: Record, lead: str) -> Wave | None:
    """Of the QRS's onset and J point, in ms."""
    frames = list(frames_of({"ecg": record.leads[LUDB_LEADS[lead]]}, record.rate))
    seconds = [bridged(frame.traces["ecg"].samples) for frame in frames]
    finder = BeatFinder(0, seconds[0], ecg_data.weights_without(record.fold))
    found = [e.complex for s in seconds for e in finder.step(s, False)[0] if e.typical]
    if len(found) < 4:
        return None
    measured, peaks = measure(np.array([c.wave for c in found]), 70), [c.time for c in found]
    notes = wfdb.read_annotations(str(path), annotator=lead)
    times, symbols = notes.sample / record.rate, "".join(notes.symbol)
    marked = [
        times[[index - 1, index + 1]] - peak
        for index in range(1, len(symbols))
        for peak in peaks
        if symbols[index - 1 : index + 2] == "(N)" and abs(times[index] - peak) < 0.1
    ]
    return 1000 * ((measured.onset, measured.j_point) - np.median(marked, axis=0))


def st_level(data: Path) -> None:
    _known_shifts(data)
    tried = [
        _end_errors(data / "ecg/st/ludb" / record.name, record, lead)
        for record in ecg_data.ludb(data)
        for lead in LUDB_LEADS
    ]
    onsets, j_points = np.array([errors for errors in tried if errors is not None]).T
    print(f"ludb: {len(onsets)} of {len(tried)} leads measured")
    for name, errors in (("onset", onsets), ("J point", j_points), ("width", j_points - onsets)):
        print(f"  {name}: {errors.mean():+.1f} ± {errors.std():.1f} ms")
