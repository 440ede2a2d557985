"""Recordings whose beats are known, and the tables that come of them."""

import csv

import numpy as np

RATE = 250
WAVES = ((-0.16, 0.12, 0.025), (-0.03, -0.1, 0.01), (0, 1.1, 0.011), (0.03, -0.25, 0.01))
T_WAVE = (0.25, 0.3, 0.05)  # seconds from the R peak, mV, width


def write_ecg(path, beats, seconds):
    times = np.arange(round(seconds * RATE)) / RATE
    ecg = np.random.default_rng(0).normal(0, 0.008, len(times))
    for beat in beats:
        near = slice(*times.searchsorted((beat - 0.4, beat + 0.6)))
        for offset, height, width in (*WAVES, T_WAVE):
            ecg[near] += height * np.exp(-(((times[near] - beat - offset) / width) ** 2) / 2)
    path.parent.mkdir(exist_ok=True)
    np.savetxt(path, np.c_[times, ecg], "%.3f", ",", header="time_s,II (mV)", comments="")
    return path


def write_strip(path):
    return write_ecg(path, np.arange(0.4, 10, 0.8), 10)


def table(folder, name):
    with (folder / f"{name}.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def column(folder, name, heading):
    return np.array([float(row[heading] or "nan") for row in table(folder, name)])
