"""Writes a model as one ONNX file, and proves that the file answers as its source does."""

import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import msgspec
import numpy as np
import onnx

from models.card import METADATA_KEY, Card
from models.errors import ModelsError
from models.runtime import Model
from models.training.bedside import Bedside
from models.training.classifier import Classifier, Vote
from models.training.graph import Graph

TOLERANCE = 1e-4
PROBES = 400
UNKNOWN_SHARE = 0.3
TIMED_CALLS = 9


def export(source: Classifier | Vote, card: Card, probes: np.ndarray, path: Path) -> float:
    """Returns the largest difference on `probes`. Above TOLERANCE, no file is written."""
    graph = Graph(len(card.features))
    outputs = {"probability": source.probability(graph.input)}
    if isinstance(source, Classifier) and isinstance(source.estimator, Bedside):
        outputs["range"] = source.estimator.probability_range(graph.input.astype(np.float64))
    model = graph.finish(**outputs)
    onnx.helper.set_model_props(model, {METADATA_KEY: msgspec.json.encode(card).decode()})
    unchecked = path.with_suffix(".unchecked")
    unchecked.write_bytes(model.SerializeToString())
    try:
        expected, given = source.probability(probes)[:, 0], Model(unchecked).predict(probes)
        both_decline = np.isnan(expected) & np.isnan(given)
        difference = float(np.where(both_decline, 0, np.abs(expected - given)).max())
        if not difference <= TOLERANCE:
            raise ModelsError(
                f"The ONNX export of {card.family} differs from its source by {difference:.2g}, "
                f"more than {TOLERANCE:g}, so it was not written. Choose another with --family"
            )
        unchecked.replace(path)
    finally:
        unchecked.unlink(missing_ok=True)
    return difference


def unseen_rows(x: np.ndarray, categorical: list[bool], seed: int) -> np.ndarray:
    """Rows that no model was trained on: columns mixed between people, values halfway between
    two people's (where trees split), and all of those again with unknowns."""
    random = np.random.default_rng(seed)
    first, second = (
        np.take_along_axis(x, random.integers(len(x), size=(PROBES, x.shape[1])), axis=0)
        for _ in range(2)
    )
    rows = np.vstack([first, np.where(categorical, second, (first + second) / 2)])
    return np.vstack([rows, np.where(random.random(rows.shape) < UNKNOWN_SHARE, np.nan, rows)])


def milliseconds(predict: Callable[[np.ndarray], object], row: np.ndarray) -> float:
    """The median CPU time of one prediction."""
    times = []
    for _ in range(TIMED_CALLS):
        started = time.thread_time()
        predict(row)
        times.append(time.thread_time() - started)
    return 1000 * median(times)
