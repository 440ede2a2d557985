"""Beats found in recordings of a heart, and in signals that hold none."""

from collections import Counter
from pathlib import Path

import numpy as np

from edge.signals.ecg.conditioning import FRAME_RATE, Wave
from scripts.benchmarks import ecg_data
from scripts.benchmarks.ecg_data import Record
from scripts.benchmarks.ecg_peers import PEERS, Detect, beat_times
from scripts.benchmarks.ecg_scoring import (
    Counts,
    Run,
    excerpt,
    run,
    run_unseen,
    score_beats,
    stressed,
)

STRESS_SPAN_S = 180, 660  # half of it noisy
NO_HEART_S = 600


def _peer_counts(detect: Detect, records: list[Record]) -> Counts:
    found = (score_beats(r, beat_times(detect, r.leads[0], r.rate)) for r in records)
    return sum(found, Counts())


def _rates_right(record: Record, found: Run) -> list[bool]:
    """For each rate shown, whether it is within 10% or 5 a minute of the last 8 s' labels."""
    right = []
    for time, second in enumerate(found.seconds, 1):
        beats = record.beats[slice(*record.beats.searchsorted((time - 9, time - 1)))]
        if (shown := second.heart_rate.value) and len(beats) > 1:
            true = 60 / np.diff(beats).mean()
            right.append(abs(shown - true) <= max(5, 0.1 * true))
    return right


def _compare(name: str, records: list[Record]) -> None:
    ours, right, seconds = Counts(), [], 0
    for record in records:
        found = run_unseen(record)
        ours += score_beats(record, found.times)
        right += _rates_right(record, found)
        seconds += len(found.seconds)
    print(
        f"{name}\n  {'cardioedge':32} F1 {ours.f1:.2f}  Se {ours.sensitivity:.2f}"
        f"  +P {ours.predictivity:.2f}  rate shown {len(right) / seconds:.1%},"
        f" right {np.mean(right):.1%}"
    )
    for library, detectors in PEERS.items():
        f1, best = max((_peer_counts(each, records).f1, name) for name, each in detectors.items())
        print(f"  {f'{library} ({best})':32} F1 {f1:.2f}", flush=True)


def beats(data: Path) -> None:
    records = ecg_data.mitdb(data)
    _compare("mitdb", records)
    motion = ecg_data.noise(data, "em", training=False).leads[0]
    stretches = [np.roll(motion, n * len(motion) // len(records)) for n in range(len(records))]
    for snr_db in (6, 0):
        noisy = [stressed(r, noise, snr_db) for r, noise in zip(records, stretches, strict=True)]
        _compare(f"electrode motion, {snr_db} dB", [excerpt(r, *STRESS_SPAN_S) for r in noisy])
    _compare("cpsc2019", ecg_data.cpsc2019(data))


def _heartless(data: Path) -> dict[str, tuple[Wave, float]]:
    rng, times = np.random.default_rng(0), np.arange(NO_HEART_S * FRAME_RATE) / FRAME_RATE
    hiss = rng.standard_normal(len(times))
    made = {
        "white noise": 0.3 * hiss,
        "50 Hz hum": np.sin(2 * np.pi * 50.02 * times) + 0.01 * hiss,
        "60 Hz hum": np.sin(2 * np.pi * 59.97 * times) + 0.01 * hiss,
        "flat": 0.005 * (0.3 * hiss).round(),
        "railed": np.full(len(times), 5.0),
        "rail to rail": rng.choice([-5.0, 5.0], NO_HEART_S * 2).repeat(FRAME_RATE // 2),
    }
    recorded = {name: ecg_data.noise(data, name, training=False) for name in ("em", "ma", "bw")}
    return {name: (record.leads[0], record.rate) for name, record in recorded.items()} | {
        name: (signal, FRAME_RATE) for name, signal in made.items()
    }


def no_heart(data: Path) -> None:
    for name, (signal, rate) in _heartless(data).items():
        found = run(signal, rate)
        reasons = Counter(second.heart_rate.reason or "A RATE" for second in found.seconds)
        minute = signal[: int(60 * rate)]
        fewest = {
            library: min(len(beat_times(detect, minute, rate)) for detect in detectors.values())
            for library, detectors in PEERS.items()
        }
        print(f"{name}: {len(found.beats)} beats in {len(found.seconds)} s, {dict(reasons)}")
        print(f"  fewest beats in the first minute: {fewest}", flush=True)
