"""The recordings behind the vitals benchmark, their references, and `analyze` run over them."""

import gzip
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd

from edge.signals.window import Floats
from sensors.recordings import recording_stem

BIDMC_RATE = 125
SISFALL_RATE, SISFALL_COUNTS_PER_G = 200, 256
CUFF_RATE = 1000


class Analysis(NamedTuple):
    vitals: pd.DataFrame  # by second
    events: pd.DataFrame


def analyzed(paths: Iterable[Path], *options: str) -> list[Analysis]:
    paths = list(paths)
    with TemporaryDirectory() as out:
        command = [sys.executable, "-m", "edge", "analyze", *map(str, paths), "--out", out]
        subprocess.run([*command, "--jobs", "1", *options], check=True, stdout=subprocess.DEVNULL)
        folders = [Path(out) / recording_stem(path) for path in paths]
        return [
            Analysis(
                pd.read_csv(folder / "vitals.csv", index_col="time_s", low_memory=False),
                pd.read_csv(folder / "events.csv"),
            )
            for folder in folders
        ]


def analyzed_arrays(recordings: Iterable[Mapping[str, Floats]], rate: float) -> list[Analysis]:
    """Each recording is its columns, by their headings."""
    with TemporaryDirectory() as folder:
        paths = []
        for number, columns in enumerate(recordings):
            paths.append(Path(folder) / f"{number}.csv")
            pd.DataFrame(columns).to_csv(paths[-1], index=False, float_format="%.5f")
        return analyzed(paths, "--rate", str(rate))


class Bidmc(NamedTuple):
    path: Path
    signals: pd.DataFrame
    monitor: pd.DataFrame  # the ICU monitor's numbers, by second
    breaths: list[Floats]  # each annotator's times

    @property
    def seconds(self) -> int:
        return len(self.signals) // BIDMC_RATE


def bidmc(data: Path) -> list[Bidmc]:
    records = []
    for path in sorted((data / "ppg/bidmc").glob("*_Signals.csv.gz")):
        signals, monitor, breaths = (
            pd.read_csv(path.with_name(f"{path.name[:8]}_{part}"), skipinitialspace=True)
            for part in ("Signals.csv.gz", "Numerics.csv", "Breaths.csv")
        )
        times = [breaths[name].dropna().to_numpy(float) / BIDMC_RATE for name in breaths]
        records.append(Bidmc(path, signals, monitor.set_index("Time [s]"), times))
    return records


def window_rates(times: Floats, window: int, seconds: int) -> Floats:
    """The mean rate a minute in each window that ends on a whole second, from `window` on."""
    ends = np.arange(window, seconds + 1)
    first, stop = times.searchsorted(ends - window, "right"), times.searchsorted(ends, "right")
    rates = np.full(len(ends), np.nan)
    known = stop - first >= 2
    first, last = first[known], stop[known] - 1
    rates[known] = 60 * (last - first) / (times[last] - times[first])
    return rates


def sisfall(data: Path) -> dict[str, Floats]:
    """Each trial in g at the device's 100 Hz and ±16 g: a row a sample."""
    trials = {}
    for path in sorted((data / "motion/sisfall").glob("*/*.txt.gz")):
        with gzip.open(path, "rt") as file:
            counts = np.loadtxt(filter(str.strip, file), delimiter=",", usecols=(0, 1, 2))
        pairs = counts[: len(counts) // 2 * 2].reshape(-1, 2, 3)
        trials[path.name[:8]] = (pairs.mean(axis=1) / SISFALL_COUNTS_PER_G).clip(-16, 16)
    return trials


class Deflation(NamedTuple):
    pressure: Floats  # mmHg at CUFF_RATE
    systolic: int
    diastolic: int


def deflations(data: Path) -> list[Deflation]:
    return [
        Deflation(
            (np.loadtxt(path, usecols=2) + 0.1) / 0.0025,
            *map(int, path.name.split("_")[1].removesuffix(".dat.gz").split("-")),
        )
        for path in sorted((data / "cuff").glob("*.dat.gz"))
    ]
