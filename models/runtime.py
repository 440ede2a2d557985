"""Loads a model file and scores rows with it. The only module that imports onnxruntime."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # works only if set before the import

import hashlib
import itertools
import math
from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np
import onnxruntime

from models.card import METADATA_KEY, NO_PROBABILITY, Assessment, Card
from models.errors import ModelsError
from models.features import NAMES

BUNDLED = Path(__file__).parent / "bundled" / "bedside.onnx"
MAX_MODEL_BYTES = 256 * 2**20
FATAL_ERRORS_ONLY = 4


def open_session(content: bytes) -> onnxruntime.InferenceSession:
    """A session on one thread: the default pool spins, and costs 5% of a core."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = FATAL_ERRORS_ONLY
    return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])


class Model:
    """One .onnx file: rows in, NaN for unknown; `probability` out, and perhaps `range`."""

    def __init__(self, path: Path | str | None = None) -> None:
        self.path = Path(path or BUNDLED)
        if not self.path.is_file():
            raise ModelsError(f"{self.path}: there is no such model file")
        if self.path.stat().st_size > MAX_MODEL_BYTES:
            raise ModelsError(f"{self.path}: a model may be at most {MAX_MODEL_BYTES >> 20} MB")
        content = self.path.read_bytes()
        self.sha256 = hashlib.sha256(content).hexdigest()
        try:
            self._session = open_session(content)
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise ModelsError(f"{self.path} is not a usable ONNX model: {error}") from error
        self.card = self._read_card()
        self._check_shape()
        self._input = self._session.get_inputs()[0].name
        outputs = {output.name for output in self._session.get_outputs()}
        self.gives_range = "range" in outputs

    def require_device_inputs(self) -> None:
        """Refuses a model that takes anything beyond the 12-feature record."""
        if names := self.card.beyond_the_device():
            raise ModelsError(
                f"{self.path} takes inputs that the device cannot supply: {', '.join(names)}"
            )

    def predict(self, rows: np.ndarray) -> np.ndarray:
        """The model's raw probability for each row, whose columns follow `card.features`."""
        return self._run("probability", rows).reshape(len(rows))

    def ranges(self, rows: np.ndarray) -> np.ndarray:
        """Each row's lowest and highest probability, from a model that `gives_range`."""
        return self._run("range", rows)

    def assess(self, values: Mapping[str, float]) -> Assessment:
        """Scores one person. A value that is absent or NaN is unknown."""
        card = self.card
        known = {name: value for name, value in values.items() if not math.isnan(value)}
        if declined := card.declines(known):
            return declined
        used = [name for name in card.uses if name in known]
        unknown = [name for name in card.spans if name in NAMES and name not in known]
        cases = [known, *({**known, name: card.references.get(name, math.nan)} for name in used)]
        for corner in itertools.product(*(card.spans[name] for name in unknown)):
            cases.append(known | dict(zip(unknown, corner, strict=True)))
        rows = np.array([[case.get(name, math.nan) for name in card.features] for case in cases])
        probability, *others = self.predict(rows).tolist()
        if not 0 <= probability <= 1:
            return Assessment(reason=NO_PROBABILITY)
        without, corners = others[: len(used)], [probability, *others[len(used) :]]
        low, high = self.ranges(rows[:1])[0] if self.gives_range else (min(corners), max(corners))
        return Assessment(
            probability=probability,
            range=(float(low), float(high)) if high > low else None,
            effects={
                name: probability - other
                for name, other in zip(used, without, strict=True)
                if math.isfinite(other)
            },
        )

    def _run(self, output: str, rows: np.ndarray) -> np.ndarray:
        try:
            return self._session.run([output], {self._input: rows.astype(np.float32)})[0]
        except Exception as error:
            raise ModelsError(f"{self.path} failed to run: {error}") from error

    def _read_card(self) -> Card:
        text = self._session.get_modelmeta().custom_metadata_map.get(METADATA_KEY)
        if text is None:
            raise ModelsError(
                f"{self.path} has no model card ({METADATA_KEY} in its metadata), so the order of "
                "its inputs and the meaning of its output are unknown. Train it with "
                "`cardioedge train`, or add a card as docs/model.md shows"
            )
        try:
            return msgspec.json.decode(text, type=Card)
        except msgspec.DecodeError as error:
            raise ModelsError(f"{self.path} has a bad model card: {error}") from error

    def _check_shape(self) -> None:
        width = len(self.card.features)
        inputs = [(given.type, given.shape[1:]) for given in self._session.get_inputs()]
        outputs = {output.name: output.shape[1:] for output in self._session.get_outputs()}
        if inputs != [("tensor(float)", [width])] or outputs.get("probability") not in ([], [1]):
            raise ModelsError(
                f"{self.path} must take one float tensor of {width} columns, as its card says, "
                "and give an output named `probability` with one number a row"
            )
