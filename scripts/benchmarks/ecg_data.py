"""The labelled ECG recordings, for benchmarks and for training."""

import csv
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import wfdb
from scipy.io import loadmat

from edge.signals.ecg import network
from edge.signals.ecg.conditioning import Wave

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
FOLDS = 3
NOISE_TRAINING_S = 20 * 60  # the rest of each noise record is kept for scoring
BEAT_SYMBOLS = list("NLRBAaJSVrFejnE/fQ")
VENTRICULAR_SYMBOLS = list("VE")
UNSCORED_SYMBOLS = list("FQ")  # AAMI EC57 counts a V on these as neither right nor wrong


@dataclass
class Record:
    name: str
    leads: Wave  # one in each row; the first is the one scored
    rate: float
    beats: Wave = field(default_factory=lambda: np.empty(0))  # seconds
    symbols: np.ndarray = field(default_factory=lambda: np.empty(0, str))
    flutter: list[tuple[float, float]] = field(default_factory=list)
    atrial_fibrillation: list[tuple[float, float]] = field(default_factory=list)
    diagnosis: str = ""
    fold: int | None = None  # which held-out network has not seen the patient; None if none has

    @property
    def duration(self) -> float:
        return self.leads.shape[1] / self.rate


def weights_without(fold: int | None) -> Path:
    """The network that was trained without this fold's patients; for None, the one that ships."""
    if fold is None:
        return network.WEIGHTS
    return Path(__file__).parents[1] / "signal_models" / "held_out" / f"ecg_fold_{fold}.npz"


def read(path: Path, annotator: str | None = None, fold: int | None = None) -> Record:
    stem = str(path.with_suffix(""))
    stored = wfdb.read_record(stem, layout="uniform")
    record = Record(path.stem, stored.signals.values.T, stored.metadata.fs, fold=fold)
    if annotator:
        notes = wfdb.read_annotations(stem, annotator=annotator)
        times, symbols = notes.sample / record.rate, np.array(notes.symbol)
        is_beat = np.isin(symbols, BEAT_SYMBOLS)
        record.beats, record.symbols = times[is_beat], symbols[is_beat]
        record.flutter = list(zip(times[symbols == "["], times[symbols == "]"], strict=True))
        changes = np.flatnonzero(symbols == "+")
        ends = np.append(times[changes], record.duration)[1:]
        record.atrial_fibrillation = [
            (times[change], end)
            for change, end in zip(changes, ends, strict=True)
            if notes.aux_note[change].startswith(("(AFIB", "(AFL"))
        ]
    return record


def mitdb(data: Path) -> list[Record]:
    paths = sorted((data / "ecg/mitdb").glob("*.hea"))
    return [read(path, "atr", index % FOLDS) for index, path in enumerate(paths)]


def noise(data: Path, name: str, training: bool) -> Record:
    record = read(data / "ecg/nstdb" / name)
    split = int(NOISE_TRAINING_S * record.rate)
    record.leads = record.leads[:, :split] if training else record.leads[:, split:]
    return record


def cpsc2019(data: Path) -> list[Record]:
    records = []
    for path in sorted((data / "ecg/cpsc2019").glob("data_*.mat")):
        peaks = loadmat(path.with_name(path.name.replace("data", "R")))["R_peak"].ravel()
        records.append(Record(path.stem, loadmat(path)["ecg"].reshape(1, -1), 500, peaks / 500))
    return records


def cpsc2021(data: Path) -> list[Record]:
    paths = sorted((data / "ecg/af/cpsc2021").glob("*.hea"))
    patients = sorted({path.stem.split("_")[1] for path in paths})
    return [read(path, "atr", patients.index(path.stem.split("_")[1]) % FOLDS) for path in paths]


def cinc2017(data: Path) -> list[Record]:
    folder = data / "ecg/af/cinc2017"
    rows = sorted(list(csv.reader((folder / "REFERENCE.csv").read_text().splitlines()))[1:])
    records = [read(folder / name, fold=index % FOLDS) for index, (name, _) in enumerate(rows)]
    for record, (_, diagnosis) in zip(records, rows, strict=True):
        record.diagnosis = diagnosis
    return records


def ludb(data: Path) -> list[Record]:
    paths = sorted((data / "ecg/st/ludb").glob("*.hea"))
    return [read(path, "ii", index % FOLDS) for index, path in enumerate(paths)]


def bidmc(data: Path) -> list[Record]:
    import pandas as pd

    records = []
    for path in sorted((data / "ppg/bidmc").glob("*_Signals.csv.gz")):
        table = pd.read_csv(path, skipinitialspace=True)
        names = [name for name in ("II", "I", "III", "V", "AVR", "MCL") if name in table]
        records.append(Record(path.name[:8], table[names].to_numpy().T, 125))
    return records
