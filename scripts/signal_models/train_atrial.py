"""Weigh the evidence for atrial fibrillation, and add the result to a network's weights.

python -m scripts.signal_models.train_atrial [--fold 0]
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from edge.signals.ecg import network
from edge.signals.ecg.atrial import WINDOW_S, Evidence, RhythmWindow
from edge.signals.ecg.beats import BeatFinder, bridged
from edge.signals.frames import frames_of
from scripts.benchmarks import ecg_data
from scripts.benchmarks.ecg_data import Record
from scripts.benchmarks.ecg_scoring import within

# Long recordings give many windows of few patients.
STRIP_EVERY_S, HOLTER_EVERY_S = 2, 24
HIDDEN_EVERY = 8


def _examples(record: Record, weights: Path) -> Iterator[tuple[Evidence, bool]]:
    frames = list(frames_of({"ecg": record.leads[0]}, record.rate))
    finder, window = BeatFinder(0, frames[0].traces["ecg"].samples, weights), RhythmWindow()
    for frame in frames:
        for each in finder.step(bridged(frame.traces["ecg"].samples), millivolts=True)[0]:
            window.add(each)
        due = frame.time % (STRIP_EVERY_S if record.diagnosis else HOLTER_EVERY_S) == 0
        if due and (found := window.evidence()):
            seconds = np.arange(max(frame.time - WINDOW_S, 0) + 0.5, frame.time)
            marked = within(seconds, record.atrial_fibrillation)
            if marked.all() or not marked.any():
                yield found[0], record.diagnosis == "A" or bool(marked.all())


def fit(data: Path, fold: int | None) -> None:
    path = ecg_data.weights_without(fold)
    records = ecg_data.cinc2017(data) + ecg_data.cpsc2021(data) + ecg_data.mitdb(data)
    examples = [each for r in records if r.fold != fold for each in _examples(r, path)]
    # Some leads show no P wave, so its absence alone must not make a rhythm fibrillation.
    examples += [
        (e._replace(p_wave_likeness=0), af) for e, af in examples[::HIDDEN_EVERY] if not af
    ]
    model = LogisticRegression(C=0.3).fit(*zip(*examples, strict=True))
    weights = np.append(model.coef_, model.intercept_)
    print(dict(zip((*Evidence._fields, "bias"), weights.round(2).tolist(), strict=True)))
    network.save(path, {**network.load(path), "atrial": weights})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=ecg_data.DATA)
    parser.add_argument("--fold", type=int, choices=range(ecg_data.FOLDS))
    options = parser.parse_args()
    fit(options.data, options.fold)


if __name__ == "__main__":
    main()
