"""Each estimator's score, from the library that trained it and as part of an ONNX graph."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from lightgbm import LGBMClassifier
from sklearn.ensemble import AdaBoostClassifier
from sklearn.svm import SVC
from xgboost import XGBClassifier

from models.training.families import Neighbours
from models.training.graph import ML_OPSET, OPSET, Array, Tensor

SMOOTHING = 0.002  # keeps the logit of 0 and 1 finite, and float32's errors near them small
# A member of AdaBoost this close to 0.5 gives part of a vote. With a hard edge, float32's
# rounding would now and then flip a whole vote in ONNX.
VOTE_RAMP = 0.002
SMALLEST_SQUARE = 1e-18


def score(estimator: Any, x: Array) -> Array:
    """A column that rises with the chance of class 1, on roughly a logit's scale."""
    if isinstance(estimator, AdaBoostClassifier):
        return 2 * _votes(estimator, x)
    if not isinstance(estimator, SVC):
        chance = _probability(estimator, x)
        return np.log((chance + SMOOTHING) / (1 + SMOOTHING - chance))
    if isinstance(x, Tensor):
        return 2 * _kernel_sum(estimator, x)
    return 2 * estimator.decision_function(x)[:, None]


def _probability(estimator: Any, x: Array) -> Array:
    if not isinstance(x, Tensor):
        exact = x.astype(np.float64) if isinstance(estimator, Neighbours) else x
        return estimator.predict_proba(exact)[:, [1]].astype(np.float64)
    if isinstance(estimator, Neighbours):
        return _neighbour_share(estimator, x)
    model, output = _convert(estimator)
    return x.graph.embed(model, x, output)[:, [1]].astype(np.float64)


def _convert(estimator: Any) -> tuple[onnx.ModelProto, str]:
    """A library's own conversion, and the name of its matrix of class probabilities."""
    import onnxmltools  # slow to import, and only the final models need them
    import skl2onnx
    from onnxmltools.convert.common.data_types import FloatTensorType

    width = int(estimator.n_features_in_)
    inputs = [("x", FloatTensorType([None, width]))]
    if isinstance(estimator, XGBClassifier):
        model = onnxmltools.convert_xgboost(estimator, initial_types=inputs, target_opset=OPSET)
    elif isinstance(estimator, LGBMClassifier):
        model = onnxmltools.convert_lightgbm(
            estimator, initial_types=inputs, target_opset=OPSET, zipmap=False
        )
    elif type(estimator).__module__.startswith("catboost"):
        with tempfile.TemporaryDirectory() as folder:
            estimator.save_model(str(path := Path(folder) / "model.onnx"), format="onnx")
            return onnx.load(path), "probability_tensor"
    else:
        model = skl2onnx.to_onnx(
            estimator,
            np.zeros((1, width), np.float32),
            options={"zipmap": False},
            target_opset={"": OPSET, "ai.onnx.ml": ML_OPSET},
        )
    return model, model.graph.output[1].name


# The libraries' converters for the three below work in float32 or not at all, and miss 1e-4.


def _squared_distances(x: Array, points: np.ndarray) -> Array:
    x = x.astype(np.float64)
    lengths = (x * x) @ np.ones((points.shape[1], 1))
    return lengths + (points**2).sum(axis=1) - x @ (2 * points.T)


def _kernel_sum(svm: SVC, x: Array) -> Array:
    kernel = np.exp(_squared_distances(x, svm.support_vectors_) * -float(svm._gamma))
    return kernel @ np.array(svm.dual_coef_.T) + np.array(svm.intercept_)


def _neighbour_share(knn: Neighbours, x: Tensor) -> Array:
    count = knn.n_neighbors
    squares, nearest = x.graph.node(
        "TopK", _squared_distances(x, knn.points_), np.array([count]), outputs=2, largest=0
    )
    labels = x.graph.node("Gather", knn.labels_.astype(np.float64), nearest)
    total = np.ones((count, 1))
    if knn.weights == "uniform":
        return labels @ total / count
    weights = 1 / np.sqrt(np.maximum(squares, SMALLEST_SQUARE))
    return (labels * weights) @ total / (weights @ total)


def _votes(boost: AdaBoostClassifier, x: Array) -> Array:
    weights = boost.estimator_weights_[: len(boost.estimators_), None]
    leanings = (np.hstack([_probability(each, x) for each in boost.estimators_]) - 0.5) / VOTE_RAMP
    return np.minimum(np.maximum(leanings, -1), 1) @ (2 * weights / weights.sum())
