"""Scores the alarms through `cardioedge analyze`.

python -m scripts.benchmarks.alarms [--data ../shared/data] [--challenge-only]
"""

import argparse
import csv
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import wfdb

from sensors.recordings import recording_stem

CHALLENGE_KINDS = {
    "a": "asystole",
    "b": "extreme_bradycardia",
    "t": "extreme_tachycardia",
    "v": "ventricular_tachycardia",
    "f": "ventricular_fibrillation",
}
SCORED_FROM_S, SCORED_TO_S = 290, 300
MISS_WEIGHT = 5
MARGIN_S = 5


class Episode(NamedTuple):
    start: float
    end: float
    kind: str
    priority: str


def analyzed(paths: Iterable[Path], *options: str) -> dict[Path, tuple[list[Episode], int]]:
    """Each recording's alarms, and its length in seconds."""
    paths = sorted(paths)
    results = {}
    with TemporaryDirectory() as out:
        command = [sys.executable, "-m", "edge", "analyze", *map(str, paths), "--out", out]
        subprocess.run([*command, *options], check=True, capture_output=True)
        for path in paths:
            folder = Path(out) / recording_stem(path)
            with (folder / "events.csv").open() as file:
                episodes = [
                    Episode(
                        float(row["start_s"]), float(row["end_s"]), row["kind"], row["priority"]
                    )
                    for row in csv.DictReader(file)
                ]
            results[path] = episodes, (folder / "vitals.csv").read_text().count("\n") - 1
    return results


def score_challenge(data: Path) -> None:
    tally: Counter[tuple[str, bool, bool]] = Counter()
    for path, (episodes, _) in analyzed((data / "alarms").glob("*.hea")).items():
        kind, true = CHALLENGE_KINDS[path.name[0]], "True alarm" in path.read_text()
        raised = any(
            e.kind == kind and e.start <= SCORED_TO_S and e.end >= SCORED_FROM_S for e in episodes
        )
        tally[kind, true, raised] += 1
        if raised != true:
            print(f"  {path.stem}: {'missed' if true else 'false'}")
    print(f"{'alarm':26} true raised  false raised")
    for kind in CHALLENGE_KINDS.values():
        found, missed = tally[kind, True, True], tally[kind, True, False]
        false, spared = tally[kind, False, True], tally[kind, False, False]
        print(f"{kind:26} {found:5}/{found + missed:<5} {false:6}/{false + spared}")
    right = sum(count for (_, true, raised), count in tally.items() if true == raised)
    misses = sum(count for (_, true, raised), count in tally.items() if true and not raised)
    print(f"Challenge score: {100 * right / (tally.total() + (MISS_WEIGHT - 1) * misses):.1f}\n")


def annotations_support(path: Path, episode: Episode) -> bool:
    """Whether the cardiologists' beats and rhythms around the episode meet its definition."""
    if not path.with_suffix(".atr").exists():
        return False
    marks = wfdb.read_annotations(path.with_suffix(""), annotator="atr")
    near = [
        (sample / marks.fs, symbol)
        for sample, symbol in zip(marks.sample, marks.symbol, strict=True)
        if episode.start - 10 - MARGIN_S <= sample / marks.fs <= episode.end + MARGIN_S
        and symbol in "NLRBAaJSVrFejnE/fQ!"
    ]
    times, symbols = [time for time, _ in near], "".join(symbol for _, symbol in near)

    def rates(beats: int) -> list[float]:
        return [60 * (beats - 1) / (b - a) for a, b in zip(times, times[beats - 1 :], strict=False)]

    match episode.kind:
        case "ventricular_fibrillation":
            return "!" in symbols
        case "ventricular_tachycardia":
            runs = enumerate(rates(5))
            return any(rate > 100 and set(symbols[i : i + 5]) <= set("V!F") for i, rate in runs)
        case "extreme_tachycardia":
            return any(rate > 140 for rate in rates(17))
        case "extreme_bradycardia":
            return any(rate < 40 for rate in rates(5))
        case "asystole":
            return any(rate <= 15 for rate in rates(2))
    return False


def count_false_alarms(name: str, paths: Iterable[Path], *options: str) -> None:
    results = analyzed(paths, *options)
    hours = sum(seconds for _, seconds in results.values()) / 3600
    false: list[str] = []
    priorities: Counter[str] = Counter()
    for path, (episodes, _) in results.items():
        for episode in episodes:
            priorities[episode.priority] += 1
            if episode.priority == "high" and not annotations_support(path, episode):
                false.append(f"{recording_stem(path)} {episode.kind} at {episode.start:.0f} s")
    print(f"{name}: {hours:.1f} h, {len(false) / hours:.2f} false high alarms an hour")
    print("  all alarms an hour:", {key: round(n / hours, 1) for key, n in priorities.items()})
    print(*(f"  {line}" for line in false), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--challenge-only", action="store_true")
    arguments = parser.parse_args()
    data = arguments.data
    score_challenge(data)
    if not arguments.challenge_only:
        count_false_alarms("bidmc", (data / "ppg/bidmc").glob("*_Signals.csv.gz"))
        count_false_alarms("mitdb", (data / "ecg/mitdb").glob("*.hea"))
        count_false_alarms("noise", (data / "ecg/nstdb").glob("*.hea"), "--channel", "ecg=1")


if __name__ == "__main__":
    main()
