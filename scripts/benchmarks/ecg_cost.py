"""CPU time of live beat detection: each library is run once a second on a sliding window."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from edge.signals.ecg import Ecg, network
from edge.signals.ecg.beats import BeatFinder
from edge.signals.ecg.conditioning import FRAME_RATE, Wave
from edge.signals.findings import MotionFindings
from edge.signals.frames import Frame, frames_of
from scripts.benchmarks import ecg_data
from scripts.benchmarks.ecg_peers import PEERS, Detect

WINDOW_S = 10
OUR_S, PEER_S = 900, 60  # of signal in each round
ROUNDS = 5  # taken in turns, so that a busy moment slows everyone alike


def _our_beats(frames: list[Frame]) -> int:
    finder = BeatFinder(0, frames[0].traces["ecg"].samples, network.WEIGHTS)
    for frame in frames:
        finder.step(frame.traces["ecg"].samples, millivolts=True)
    return len(frames)


def _our_whole(frames: list[Frame]) -> int:
    ecg, still = Ecg(diagnostic_bandwidth=True), MotionFindings()
    for frame in frames:
        ecg.step(frame, still)
    return len(frames)


def _sliding(detect: Detect, signal: Wave) -> int:
    for second in range(PEER_S):
        detect(signal[second * FRAME_RATE : (second + WINDOW_S) * FRAME_RATE], FRAME_RATE)
    return PEER_S


def _seconds_an_hour(job: Callable[[], int]) -> float:
    started = time.process_time()
    seconds = job()
    return 3600 * (time.process_time() - started) / seconds


def cost(data: Path) -> None:
    record = ecg_data.read(data / "ecg/mitdb/101")
    frames = list(frames_of({"ecg": record.leads[0]}, record.rate, {"ecg": "mV"}))[:OUR_S]
    signal = np.concatenate([frame.traces["ecg"].samples for frame in frames]).astype(float)
    jobs = {
        "cardioedge, labelled beats": partial(_our_beats, frames),
        "cardioedge, all ECG findings": partial(_our_whole, frames),
    }
    for library, detectors in PEERS.items():
        for name, detect in detectors.items():
            jobs[f"{library} ({name})"] = partial(_sliding, detect, signal)
    rounds = [[_seconds_an_hour(job) for job in jobs.values()] for _ in range(ROUNDS)]
    for name, *costs in zip(jobs, *rounds, strict=True):
        print(f"{name:32} {median(costs):6.2f} s an hour")
