"""Ventricular beats and atrial fibrillation."""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from scripts.benchmarks import ecg_data
from scripts.benchmarks.ecg_scoring import Counts, run_unseen, score_ventricular, within

DIAGNOSES = {"A": "fibrillation", "N": "normal", "O": "other rhythm", "~": "too noisy"}


def ventricular(data: Path) -> None:
    total = Counts()
    for record in ecg_data.mitdb(data):
        counts = score_ventricular(record, run_unseen(record))
        total += counts
        if counts.missed + counts.false > 20:
            print(f"  {record.name}: {counts}")
    print(f"mitdb: Se {total.sensitivity:.1f}, +P {total.predictivity:.1f}, {total}")


def atrial(data: Path) -> None:
    verdicts: dict[str, Counter[str]] = defaultdict(Counter)
    for record in ecg_data.cinc2017(data):
        said = {second.atrial_fibrillation for second in run_unseen(record).seconds}
        verdict = "called" if True in said else "not called" if False in said else "declined"
        verdicts[record.diagnosis][verdict] += 1
    for diagnosis, name in DIAGNOSES.items():
        print(f"cinc2017, {name}: {dict(verdicts[diagnosis])}")

    for name, records in (("mitdb", ecg_data.mitdb(data)), ("cpsc2021", ecg_data.cpsc2021(data))):
        seconds: Counter[tuple[bool, bool | None]] = Counter()
        for record in records:
            shown = [second.atrial_fibrillation for second in run_unseen(record).seconds]
            marked = within(np.arange(0.5, len(shown)), record.atrial_fibrillation)
            seconds.update(zip(marked.tolist(), shown, strict=True))
        hits, missed = seconds[True, True], seconds[True, False]
        spared, false = seconds[False, False], seconds[False, True]
        print(
            f"{name}, by the second: Se {hits / (hits + missed):.1%},"
            f" Sp {spared / (spared + false):.1%},"
            f" judged {(hits + missed + spared + false) / seconds.total():.1%}"
        )
