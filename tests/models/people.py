"""Made-up tables with known answers."""

import csv

import numpy as np

from models.features import NAMES


def people(count=200, seed=0):
    """The 12 features and Res, in which disease goes with age, angina and a low SpO2."""
    random = np.random.default_rng(seed)
    ill = random.random(count) < 0.4
    values = [
        random.integers(35, 70, count) + 6 * ill,
        random.integers(0, 2, count),
        random.integers(1, 5, count),
        random.integers(100, 170, count),
        random.integers(150, 320, count),
        random.integers(0, 2, count),
        random.integers(0, 3, count),
        random.integers(100, 190, count),
        (random.random(count) < 0.2 + 0.3 * ill).astype(int),
        random.uniform(0, 3, count).round(1),
        np.minimum(random.normal(96.5 - 3 * ill, 2), 100).round(1),
        random.normal(36.8, 0.3, count).round(1),
    ]
    return dict(zip(NAMES, values, strict=True)) | {"Res": ill.astype(int)}


def save(path, columns):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return path
