"""A small convolutional network that reads an ECG as it arrives.

It runs as numpy products, so that heart rate and lethal alarms need no inference runtime.
Every layer keeps its past, so no sample is computed twice. scripts/signal_models trains it.
"""

from functools import cache
from pathlib import Path

import numpy as np

from edge.signals.ecg.conditioning import RATE, VIEWS
from sensors.blocks import Samples

WEIGHTS = Path(__file__).with_name("network.npz")

STRIDE = 5  # samples for each step of the output
STEPS = RATE // STRIDE  # a second
STEM = 4 * STRIDE  # samples that the first layer reads
STEM_WIDTH = 128
WIDTH = 48
# The steps that each residual layer reads, counted from the one that it answers for.
TAPS = (
    (-1, 0, 1),
    (-2, 0, 2),
    (-1, 0, 1),
    (-4, 0, 4),
    (-8, 0, 8),
    (-32, -16, 0),
    (-50, -25, 0),
    (-3, 0, 1),
)
# Output step n describes input sample STRIDE * n - DELAY.
DELAY = STRIDE * sum(taps[-1] for taps in TAPS) + STEM // 2 - STRIDE

# The output's columns, each a logit.
QRS, VENTRICULAR, FIBRILLATION, ARTEFACT, HEARTBEAT = range(5)
OUTPUTS = 5

_PAST = max(taps[-1] - taps[0] for taps in TAPS)


@cache
def _load(path: Path) -> dict[str, Samples]:
    with np.load(path) as arrays:
        weights = {name: array.astype(np.float32) for name, array in arrays.items()}
    # Adding whole arrays is quicker than broadcasting a row.
    return {name: np.tile(w, (STEPS, 1)) if w.ndim == 1 else w for name, w in weights.items()}


class Network:
    """The state of the network over one unbroken stretch of signal."""

    def __init__(self, path: Path = WEIGHTS) -> None:
        self._weights = weights = _load(path)
        self._input = np.zeros((VIEWS, STEM - STRIDE + RATE), np.float32)
        reads = np.arange(VIEWS)[:, None] * self._input.shape[1] + np.arange(STEM)
        self._patches = STRIDE * np.arange(STEPS)[:, None] + reads.ravel()
        self._zero = np.zeros((STEPS, WIDTH), np.float32)
        self._states = np.zeros((len(TAPS) + 1, _PAST + STEPS, WIDTH), np.float32)
        self._layers = []
        for index, taps in enumerate(TAPS):
            state, centre = self._states[index], _PAST - taps[-1]
            self._layers.append(
                (
                    state,
                    (centre + np.arange(STEPS)[:, None] + taps).ravel(),
                    weights[f"layers.{index}.weight"],
                    weights[f"layers.{index}.bias"],
                    state[centre : centre + STEPS],
                    self._states[index + 1, _PAST:],
                )
            )

    def step(self, views: Samples) -> Samples:
        """STEPS rows of OUTPUTS logits."""
        weights, zero, states = self._weights, self._zero, self._states
        self._input[:, :-RATE] = self._input[:, RATE:]
        np.arcsinh(views, out=self._input[:, -RATE:])
        states[:, :_PAST] = states[:, STEPS:]
        stem = self._input.take(self._patches).dot(weights["stem.weight"])
        stem += weights["stem.bias"]
        np.abs(stem, out=stem).dot(weights["mix.weight"], out=states[0, _PAST:])
        for state, rows, weight, bias, skip, output in self._layers:
            change = state.take(rows, 0).reshape(STEPS, -1).dot(weight)
            change += bias
            np.maximum(change, zero, out=change)
            np.add(change, skip, out=output)
        logits: Samples = states[-1, _PAST:].dot(weights["head.weight"])
        logits += weights["head.bias"]
        return logits
