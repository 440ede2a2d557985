"""Nine minutes of all six sensors through the monitor, to be logged over and over."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import scipy.io
from numpy.typing import NDArray

from edge import commands
from edge.daemon.scoring import ModelProcess
from edge.monitor import Monitor
from edge.second import Second
from sensors.blocks import Block, Channel, Tick
from sensors.fake import simulated_ticks
from sensors.recordings.units import OWN_UNITS

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
STAY_S = 540  # whole minutes, and whole batches of the log's writer
AD8232_MV_PER_COUNT = 3300 / 65536 / 1100
# The oximeter's captures are at 25 Hz. Interpolated to 100, they would be too smooth without this.
OXIMETER_NOISE_COUNTS = 16


def simulator() -> Iterator[Tick]:
    return simulated_ticks("normal", STAY_S)


def recordings() -> Iterator[Tick]:
    """A noisy AD8232, a MAX30102, nasal airflow, and a waist that is hardly ever still."""
    ecg = np.loadtxt(DATA / "ecg/ad8232/kaiserbi_ecg_data.csv", delimiter=",", usecols=1)
    light = np.loadtxt(DATA / "ppg/red_ir/max30102/15-11-2019_17-45.csv", delimiter=",")[25:]
    airflow = scipy.io.loadmat(DATA / "breathing/nasal_airflow_breathmetrics.mat")["resp"].ravel()
    trials = sorted((DATA / "motion/sisfall/SE01").glob("D*"))
    motion = np.vstack([np.loadtxt(path, delimiter=",", usecols=(0, 1, 2)) for path in trials])
    random = np.random.default_rng(0)

    def oximeter(column: int) -> NDArray[np.float64]:
        counts = np.interp(np.arange(0, len(light), 0.25), range(len(light)), light[:, column])
        return counts + random.normal(0, OXIMETER_NOISE_COUNTS, len(counts))

    signals: dict[Channel, tuple[int, NDArray[np.float64]]] = {
        "ecg": (316, (ecg - ecg.mean()) * AD8232_MV_PER_COUNT),
        "red": (100, oximeter(0)),
        "ir": (100, oximeter(1)),
        "breath": (1000, (airflow - airflow.mean()) * 25 / airflow.std()),
        "ax": (200, motion[:, 0] / 256),
        "ay": (200, motion[:, 1] / 256),
        "az": (200, motion[:, 2] / 256),
        "temperature": (1, np.full(1, 34.5)),
    }
    for second in range(STAY_S):
        blocks = []
        for channel, (rate, values) in signals.items():
            samples = values.take(range(second * rate, (second + 1) * rate), mode="wrap")
            blocks.append(Block(channel, second, rate, samples.astype("f4"), OWN_UNITS[channel]))
        yield Tick(second + 1, tuple(blocks))


def monitored(ticks: Iterable[Tick], scratch: Path) -> list[Second]:
    model = ModelProcess(None, scratch / "kept.model", True)
    monitor = Monitor(scorer=model)
    monitor.command(commands.Enter(values={"age": 60, "sex": "male", "chest_pain": "typical"}))
    seconds = [second for tick in ticks for second in monitor.advance(tick)]
    seconds += monitor.finish()
    model.close()
    return seconds[:STAY_S]
