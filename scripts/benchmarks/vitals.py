"""Scores every vital but the ECG's through `cardioedge analyze`, beside the peers.

python -m scripts.benchmarks.vitals [--data ../shared/data] [PART ...]
"""

import argparse
import time
from collections.abc import Callable, Sequence
from functools import cache
from itertools import product
from pathlib import Path

import edfio
import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from edge.signals.frames import frames_of
from edge.signals.pipeline import Pipeline
from edge.signals.pulse import calibration
from edge.signals.settings import SignalSettings
from edge.signals.window import Floats
from scripts.benchmarks import ecg_data, ecg_peers, vitals_data, vitals_peers
from scripts.benchmarks.ecg_peers import beat_times
from scripts.benchmarks.vitals_data import (
    BIDMC_RATE,
    CUFF_RATE,
    Analysis,
    analyzed,
    analyzed_arrays,
    window_rates,
)

PULSE_WINDOW_S, BREATH_WINDOW_S = 10, 32
AGREEMENT = 2  # a minute, between the two annotators, as the dataset's paper asks
TURNS = 3
NOISE_S, CPU_S = 300, 120

bidmc = cache(vitals_data.bidmc)


@cache
def _bidmc_analyzed(data: Path, *dropped: str) -> list[Analysis]:
    options = [f"--channel={channel}=none" for channel in dropped]
    return analyzed((record.path for record in bidmc(data)), *options)


def _shown(data: Path, tables: Sequence[pd.DataFrame], column: str, window: int) -> Floats:
    pairs = zip(tables, bidmc(data), strict=True)
    return np.concatenate([table[column].loc[window : record.seconds] for table, record in pairs])


def _ours(data: Path, column: str, window: int, *dropped: str) -> Floats:
    return _shown(data, [found.vitals for found in _bidmc_analyzed(data, *dropped)], column, window)


def _rates(data: Path, detect: ecg_peers.Detect, column: str, window: int) -> Floats:
    """A peer sees each recording whole, which suits it better than a live window."""
    rates = []
    for record in bidmc(data):
        times = beat_times(detect, record.signals[column].to_numpy(), BIDMC_RATE)
        rates.append(window_rates(times, window, record.seconds))
    return np.concatenate(rates)


def _best_peers(
    data: Path, peers: vitals_peers.Peers, column: str, window: int, reference: Floats
) -> dict[str, Floats]:
    best = {}
    for library, configurations in peers.items():
        rates = {name: _rates(data, each, column, window) for name, each in configurations.items()}
        errors = {name: np.nanmean(abs(each - reference)) for name, each in rates.items()}
        name = min(errors, key=errors.__getitem__)
        best[f"{library}, {name}"] = rates[name]
    return best


def _print_errors(answers: dict[str, Floats], *references: Floats) -> None:
    for name, rates in answers.items():
        errors = [abs(rates - reference)[np.isfinite(reference)] for reference in references]
        cells = [f"{np.nanmean(e):5.2f}/min, answering {np.isfinite(e).mean():.1%}" for e in errors]
        print(f"  {name:32}", *cells, sep="   ")


def pulse(data: Path) -> None:
    """Pulse rate on bidmc: mean error against the ECG's beats over 10 s"""
    reference = _rates(data, ecg_peers.PEERS["SleepECG"]["default"], "II", PULSE_WINDOW_S)
    monitors = [record.monitor for record in bidmc(data)]
    answers = {
        "cardioedge": _ours(data, "pulse_rate", PULSE_WINDOW_S, "ecg"),
        "the ICU's monitor": _shown(data, monitors, "PULSE", PULSE_WINDOW_S),
    }
    peers = _best_peers(data, vitals_peers.PULSE, "PLETH", PULSE_WINDOW_S, reference)
    _print_errors(answers | peers, reference)


def _breath_references(data: Path) -> tuple[Floats, Floats]:
    """The annotators' mean where they agree, and everywhere."""
    one, other = (
        np.concatenate(
            [window_rates(r.breaths[who], BREATH_WINDOW_S, r.seconds) for r in bidmc(data)]
        )
        for who in (0, 1)
    )
    return np.where(abs(one - other) < AGREEMENT, (one + other) / 2, np.nan), (one + other) / 2


def breathing(data: Path) -> None:
    """Breathing rate from RESP on bidmc, 32 s windows: where the annotators agree, and in all"""
    agreed, everywhere = _breath_references(data)
    ours = {"cardioedge": _ours(data, "breathing_rate", BREATH_WINDOW_S)}
    peers = _best_peers(data, vitals_peers.BREATH, "RESP", BREATH_WINDOW_S, agreed)
    _print_errors(ours | peers, agreed, everywhere)


def derived(data: Path) -> None:
    """Breathing rate on bidmc without RESP, where the annotators agree"""
    agreed, _ = _breath_references(data)
    sources = {"both": (), "the ECG": ("pleth",), "the pulse": ("ecg",)}
    ours = {
        f"cardioedge, from {name}": _ours(data, "breathing_rate", BREATH_WINDOW_S, "breath", *gone)
        for name, gone in sources.items()
    }
    peers = _best_peers(data, vitals_peers.DERIVED, "II", BREATH_WINDOW_S, agreed)
    _print_errors(ours | peers, agreed)


def apnoea(data: Path) -> None:
    """Apnoeas in CPAP flow, against those that the machine scored"""
    flows = sorted((data / "breathing").glob("*_BRP.edf.gz"))
    found = scored = extra = seconds = 0
    for flow, (vitals, events) in zip(flows, analyzed(flows), strict=True):
        marks = next(flow.parent.glob(f"{flow.name[:8]}_*_EVE.edf"))
        began = [pd.to_datetime(path.name[:15], format="%Y%m%d_%H%M%S") for path in (marks, flow)]
        lead_s = (began[1] - began[0]).total_seconds()
        ends = [a.onset - lead_s for a in edfio.read_edf(marks).annotations if "Apnea" in a.text]
        raised = events.start_s[events.kind == "apnoea"].to_numpy()
        near = abs(raised[:, None] - ends) < 10
        found, extra = found + near.any(axis=0).sum(), extra + (~near.any(axis=1)).sum()
        scored, seconds = scored + len(ends), seconds + len(vitals)
    print(f"  {found} of {scored} found, and {extra} others in {seconds / 3600:.1f} h")


def _print_falls(name: str, trials: Sequence[str], raised: Sequence[bool]) -> None:
    kinds, found = np.array([trial[:3] for trial in trials]), np.array(raised)
    fell = np.char.startswith(kinds, "F")
    print(
        f"  {name:32} Se {found[fell].mean():.1%}, Sp {1 - found[~fell].mean():.1%}, "
        f"{found[kinds == 'D14'].sum()} for turning in bed"
    )


def falls(data: Path) -> None:
    """Falls in SisFall at 100 Hz and ±16 g: as worn, then turned at random with chip offsets"""
    trials, random = vitals_data.sisfall(data), np.random.default_rng(0)
    turned = [
        Rotation.random(rng=random).apply(samples) + random.uniform(-0.05, 0.05, 3)
        for samples in list(trials.values()) * TURNS
    ]
    for name, recordings in (("cardioedge", list(trials.values())), ("turned", turned)):
        columns = ({f"a{axis} (g)": a[:, i] for i, axis in enumerate("xyz")} for a in recordings)
        raised = ["fall" in set(found.events.kind) for found in analyzed_arrays(columns, 100)]
        _print_falls(name, list(trials) * (len(recordings) // len(trials)), raised)
    impacts, turns = np.array([vitals_peers.impact_and_turn(a) for a in trials.values()]).T
    fell = np.array([trial[0] == "F" for trial in trials])
    impact, turn = max(
        product(np.arange(1.5, 4, 0.25), range(30, 80, 5)),
        key=lambda limits: (((impacts > limits[0]) & (turns > limits[1])) == fell).sum(),
    )
    by_thresholds = (impacts > impact) & (turns > turn)
    _print_falls(f"thresholds, {impact:g} g and {turn}°", list(trials), by_thresholds.tolist())


def _cuff_readings(pressures: Sequence[Floats]) -> Floats:
    """Systolic and diastolic, a row each; NaN where declined."""
    results = analyzed_arrays(({"cuff (mmHg)": pressure} for pressure in pressures), CUFF_RATE)
    return np.array([found.vitals[["systolic", "diastolic"]].iloc[-1] for found in results])


def cuff(data: Path) -> None:
    """Cuff: mean error ± SD in mmHg, systolic then diastolic, and spoilt deflations"""
    records, random = vitals_data.deflations(data), np.random.default_rng(0)
    reference = np.array([record[1:] for record in records], float)
    ours = _cuff_readings([record.pressure for record in records])
    envelopes = [vitals_peers.cuff_envelope(record.pressure, CUFF_RATE) for record in records]
    fixed = []
    for side in (0, 1):
        errors = (
            [vitals_peers.at_ratio(*each, ratio, side == 0) for each in envelopes]
            - reference[:, side]
            for ratio in np.arange(0.4, 0.9, 0.02)
        )
        fixed.append(min(errors, key=lambda error: float(error @ error)))
    for name, rows in (("cardioedge", (ours - reference).T), ("best fixed ratios", fixed)):
        cells = [f"{np.nanmean(row):+.1f} ± {np.nanstd(row, ddof=1):.1f}" for row in rows]
        print(f"  {name:32}", *cells, f"read {np.isfinite(rows[0]).sum()} of {len(records)}")

    spoilt: dict[str, list[Floats]] = {}
    for pressure, systolic, diastolic in records:
        level = gaussian_filter1d(pressure[::20], 25)
        middle = 20 * int((level < (systolic + diastolic) / 2).argmax())
        during = np.exp(-(((np.arange(len(pressure)) - middle) / (2.5 * CUFF_RATE)) ** 4))
        shaking = gaussian_filter1d(random.normal(size=len(pressure)), 0.08 * CUFF_RATE)
        for name, changed in {
            "stopped halfway": pressure[:middle],
            "pumped too low": pressure[middle:],
            "shaken, 1 mmHg RMS": pressure + during * shaking / shaking.std(),
            "shaken, 3 mmHg RMS": pressure + during * shaking / shaking.std() * 3,
        }.items():
            spoilt.setdefault(name, []).append(changed)
    for name, pressures in spoilt.items():
        declined = np.isnan(_cuff_readings(pressures)[:, 0]).sum()
        print(f"  {name:32} {declined} of {len(pressures)} declined")


def noise(data: Path) -> None:
    """Share of the time with a pulse rate, then a breathing rate, from lines that hold neither"""
    random, times = np.random.default_rng(0), np.arange(NOISE_S * BIDMC_RATE) / BIDMC_RATE
    white = random.normal(size=len(times))
    lines = {
        "white noise": white,
        "drifting noise": white.cumsum(),
        "noise below 3 Hz": gaussian_filter1d(white, 6),
        "50 Hz hum": np.sin(2 * np.pi * 50 * times) + 0.02 * white,
        "60 Hz hum": np.sin(2 * np.pi * 60 * times) + 0.02 * white,
        "flat": np.full(len(times), 0.5),
        "rail to rail": np.sign(gaussian_filter1d(white, 20)),
        "clicks": 1.0 * (white > 2.3),
    }
    for name in ("ma", "em"):
        record = ecg_data.noise(data, name, training=False)
        lines[f"nstdb {name}"] = np.interp(
            times * record.rate, np.arange(record.leads.shape[1]), record.leads[0]
        )
    results = analyzed_arrays(({"pleth": x, "resp": x} for x in lines.values()), BIDMC_RATE)
    peers = (
        (vitals_peers.PULSE["NeuroKit2"]["elgendi"], PULSE_WINDOW_S),
        (vitals_peers.BREATH["NeuroKit2"]["khodadad2018"], BREATH_WINDOW_S),
    )
    for (name, line), found in zip(lines.items(), results, strict=True):
        ours = found.vitals[["pulse_rate", "breathing_rate"]].notna().mean()
        theirs = [
            np.isfinite(window_rates(beat_times(detect, line, BIDMC_RATE), window, NOISE_S)).mean()
            for detect, window in peers
        ]
        cells = [f"{share:4.0%}" for share in (*ours, *theirs)]
        print(f"  {name:20} cardioedge", *cells[:2], "  NeuroKit2", *cells[2:])


def oximetry(data: Path) -> None:
    """Red and infrared: the MAX30102 captures, and a curve fitted to the hypoxia clips"""
    captures = sorted((data / "ppg/red_ir/max30102").glob("*.csv"))
    results = analyzed(captures, "--rate=25", "--channel=red=1", "--channel=ir=2")
    bare = [path.stem.endswith(("ambi", "whitecoverlay")) for path in captures]
    for name, wanted in (("with a finger", False), ("with none", True)):
        table = pd.concat(r.vitals for r, no in zip(results, bare, strict=True) if no == wanted)
        print(f"  {bare.count(wanted)} captures {name}, {len(table)} s")
        for column in ("pulse_rate", "spo2", "perfusion_index"):
            shown = table[column].dropna()
            span = f", {shown.min():g} to {shown.max():g}" if len(shown) else ""
            print(f"    {column:20} shown {len(shown) / len(table):.0%} of the time{span}")
    clips = [
        calibration.Reference(path, None, float(path.name.split("-")[1]))
        for path in sorted((data / "ppg/red_ir/hypoxia").glob("*.csv"))
    ]
    points = calibration.measure(clips, {"red": "LEDC2", "ir": "LEDC1"}, None)
    ratios, references = zip(*((p.ratio, p.reference.spo2) for p in points if p.ratio), strict=True)
    fitted = calibration.fit(ratios, references)
    print(
        f"  hypoxia: a ratio from {len(ratios)} of {len(clips)} clips, correlation "
        f"{np.corrcoef(ratios, references)[0, 1]:.2f}, left-out error {fitted.error:.1f} points RMS"
    )


def _cpu_per_hour(work: Callable[[], object], seconds: int) -> float:
    """The least of three runs, the first of which pays for imports."""
    spent = []
    for _ in range(3):
        start = time.process_time()
        work()
        spent.append(time.process_time() - start)
    return min(spent) * 3600 / seconds


def cpu(data: Path) -> None:
    """CPU seconds for an hour of live ECG, pulse and breathing"""
    record = bidmc(data)[0]
    ecg, pleth, breath = (record.signals[name].to_numpy() for name in ("II", "PLETH", "RESP"))

    def ours() -> None:
        pipeline = Pipeline(SignalSettings())
        signals = frames_of({"ecg": ecg, "pleth": pleth, "breath": breath}, BIDMC_RATE)
        for frame in signals:
            pipeline.step(frame)

    def neurokit() -> None:
        for second in range(BREATH_WINDOW_S, BREATH_WINDOW_S + CPU_S):
            for detect, wave, window in (
                (ecg_peers.PEERS["NeuroKit2"]["neurokit"], ecg, PULSE_WINDOW_S),
                (vitals_peers.PULSE["NeuroKit2"]["elgendi"], pleth, PULSE_WINDOW_S),
                (vitals_peers.BREATH["NeuroKit2"]["khodadad2018"], breath, BREATH_WINDOW_S),
            ):
                detect(wave[(second - window) * BIDMC_RATE : second * BIDMC_RATE], BIDMC_RATE)

    print(f"  {'cardioedge':32} {_cpu_per_hour(ours, record.seconds):.1f}")
    print(f"  {'NeuroKit2, clean and find peaks':32} {_cpu_per_hour(neurokit, CPU_S):.1f}")


PARTS = {
    part.__name__: part
    for part in (pulse, breathing, derived, apnoea, falls, cuff, noise, oximetry, cpu)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=ecg_data.DATA)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no part is called {', '.join(unknown)}; there are {', '.join(PARTS)}")
    for name in arguments.parts or PARTS:
        print(PARTS[name].__doc__)
        PARTS[name](arguments.data)


if __name__ == "__main__":
    main()
