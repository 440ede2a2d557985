"""A small convolutional network that reads an ECG as it arrives.

It runs as numpy products, so that heart rate and lethal alarms need no inference runtime.
Every layer keeps its past, so no sample is computed twice. scripts/signal_models trains it.
"""

import math
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edge.signals.ecg.conditioning import RATE, VIEWS
from sensors.blocks import Samples

WEIGHTS = Path(__file__).with_name("network.npz")

STRIDE = 5  # samples for each step of the output
STEPS = RATE // STRIDE  # a second
STEM = 4 * STRIDE  # samples that the first layer reads
# Each is one short of a multiple of 16: a further channel, always 1, carries the biases.
STEM_WIDTH, WIDTH = 127, 47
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

# The output's rows, each a logit.
QRS, VENTRICULAR, FIBRILLATION, ARTEFACT, HEARTBEAT = range(5)
OUTPUTS = 5

# Each layer's past is a ring of whole seconds.
_RING_S = 1 + math.ceil(max(taps[-1] - taps[0] for taps in TAPS) / STEPS)
_RING = _RING_S * STEPS
_KEPT = STEM - STRIDE  # samples of the second before
_Layer = tuple[Samples, NDArray[np.intp], Samples, Samples, Samples]


@cache
def load(path: Path) -> dict[str, Samples]:
    with np.load(path) as arrays:
        return {name: array.astype(np.float32) for name, array in arrays.items()}


def save(path: Path, arrays: dict[str, Samples]) -> None:
    halved = {name: np.ascontiguousarray(array, np.float16) for name, array in arrays.items()}
    np.savez_compressed(path, allow_pickle=False, **halved)


def _with_bias(weight: Samples, bias: Samples | float) -> Samples:
    """Takes the constant channel after the others, and hands it on."""
    joined = np.pad(weight, (0, 1))
    joined[-1, :-1], joined[-1, -1] = bias, 1
    return joined


@cache
def _matrices(path: Path) -> tuple[Samples, Samples, list[Samples], Samples]:
    """The weights arranged for the fewest numpy calls, which cost as much as the sums do."""
    weights, layers = load(path), []
    for index, taps in enumerate(TAPS):
        weight, bias = weights[f"layers.{index}.weight"], weights[f"layers.{index}.bias"]
        parts = [np.pad(part, (0, 1)) for part in np.split(weight, len(taps))]
        # x + relu(y) is max(x, x + y), so the product can add x as well.
        centre = parts[taps.index(0)]
        centre += np.eye(len(centre))
        centre[-1, :-1] = bias
        layers.append(np.vstack(parts))
    return (
        _with_bias(weights["stem.weight"], weights["stem.bias"]),
        _with_bias(weights["mix.weight"], 0),
        layers,
        np.vstack((weights["head.weight"], weights["head.bias"])),
    )


class Network:
    """The state of the network over one unbroken stretch of signal."""

    def __init__(self, path: Path = WEIGHTS) -> None:
        self._path = path
        self._stem, self._mix, layers, self._head = _matrices(path)
        self._seconds = 0
        self._input = np.zeros(VIEWS * (_KEPT + RATE) + 1, np.float32)
        views = self._input[:-1].reshape(VIEWS, -1)
        self._kept, self._to_keep, self._new = views[:, :_KEPT], views[:, RATE:], views[:, _KEPT:]
        reads = (np.arange(VIEWS)[:, None] * views.shape[1] + np.arange(STEM)).ravel()
        self._patches = np.full((STEPS, len(reads) + 1), views.size)
        self._patches[:, :-1] = STRIDE * np.arange(STEPS)[:, None] + reads
        self._states = np.zeros((len(TAPS) + 1, _RING, len(self._head)), np.float32)
        self._input[-1] = self._states[..., -1] = 1
        self._read = np.empty((STEPS, len(TAPS[0]), len(self._head)), np.float32)
        self._phases = [self._plan(phase * STEPS, layers) for phase in range(_RING_S)]

    def _plan(self, first: int, layers: list[Samples]) -> tuple[Samples, list[_Layer]]:
        """Where each layer reads and writes when the new steps lie at `first` in the ring."""
        new, steps = self._states[:, first : first + STEPS], first + np.arange(STEPS)[:, None]
        plan = []
        for index, taps in enumerate(TAPS):
            state, start = self._states[index], first - taps[-1]
            # The steps answered for: quickest in place, unless they wrap around the ring.
            centre = state[start : start + STEPS] if start >= 0 else self._read[:, taps.index(0)]
            rows = (steps + taps - taps[-1]) % _RING
            plan.append((state, rows, layers[index], centre, new[index + 1]))
        return new[0], plan

    def __deepcopy__(self, memo: object) -> "Network":
        twin = Network(self._path)
        twin._seconds, twin._input[:], twin._states[:] = self._seconds, self._input, self._states
        return twin

    def step(self, views: Samples) -> Samples:
        """OUTPUTS rows of STEPS logits."""
        first, layers = self._phases[self._seconds % _RING_S]
        self._seconds += 1
        self._kept[:] = self._to_keep
        np.arcsinh(views, self._new)
        stem = self._input.take(self._patches, mode="clip").dot(self._stem)
        np.abs(stem, stem).dot(self._mix, first)
        read, side_by_side = self._read, self._read.reshape(STEPS, -1)
        for state, rows, weight, centre, output in layers:
            state.take(rows, 0, read, "clip")
            side_by_side.dot(weight, output)
            np.maximum(output, centre, out=output)
        logits: Samples = output.dot(self._head).T
        return logits
