"""Turns numpy code into an ONNX graph by running it on `Tensor`s.

Preprocessing and formulas are therefore written once, for training and for the device. They run
in float64 on both sides, so that rounding cannot send a row down another branch of a tree.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, compose, helper, numpy_helper

# Old enough for every onnxruntime that the device may have.
OPSET, ML_OPSET, IR_VERSION = 15, 1, 8
OPERATORS = {
    np.add: "Add",
    np.subtract: "Sub",
    np.multiply: "Mul",
    np.divide: "Div",
    np.matmul: "MatMul",
    np.negative: "Neg",
    np.exp: "Exp",
    np.log: "Log",
    np.sqrt: "Sqrt",
    np.floor: "Floor",
    np.maximum: "Max",
    np.minimum: "Min",
    np.equal: "Equal",
    np.greater: "Greater",
    np.greater_equal: "GreaterOrEqual",
    np.less: "Less",
    np.bitwise_or: "Or",
}

Array = Any  # a numpy array, or a Tensor standing in for one


class Tensor(np.lib.mixins.NDArrayOperatorsMixin):
    """A value in a graph, with a row for each row of the input."""

    def __init__(self, graph: "Graph", name: str) -> None:
        self.graph, self.name = graph, name

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **_: Any) -> Array:
        if ufunc is np.isnan:  # older runtimes have no IsNaN for float64
            return self.graph.node("Not", self == self)
        return self.graph.node(OPERATORS[ufunc], *inputs)

    def __array_function__(self, function: Callable, types: Any, given: Any, _: Any) -> Array:
        if function is np.where:
            return self.graph.node("Where", *given)
        if function is np.hstack:
            return self.graph.node("Concat", *given[0], axis=1)
        return NotImplemented

    def __getitem__(self, index: tuple[slice, Sequence[int]]) -> Array:
        """Supports `x[:, [columns]]`."""
        return self.graph.node("Gather", self, np.array(index[1], np.int64), axis=1)

    def astype(self, dtype: type) -> Array:
        return self.graph.node("Cast", self, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


class Graph:
    def __init__(self, width: int) -> None:
        self._width = width
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self.input: Array = Tensor(self, "features")

    def node(self, operator: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> Array:
        names = [self._name_of(value) for value in inputs]
        results = [Tensor(self, f"t{len(self._nodes)}_{i}") for i in range(outputs)]
        self._nodes.append(
            helper.make_node(operator, names, [result.name for result in results], **attributes)
        )
        return results[0] if outputs == 1 else results

    def embed(self, model: onnx.ModelProto, rows: Tensor, output: str) -> Array:
        """Feeds `rows` to a graph from one of the converter libraries, and takes one output."""
        prefix = f"m{len(self._nodes)}_"
        for number, node in enumerate(model.graph.node):
            node.name = str(number)
        inner = compose.add_prefix_graph(model.graph, prefix)
        self._nodes.append(helper.make_node("Identity", [rows.name], [inner.input[0].name]))
        self._nodes.extend(node for node in inner.node if node.op_type != "ZipMap")
        self._constants.extend(inner.initializer)
        return Tensor(self, prefix + output)

    def finish(self, **outputs: Tensor) -> onnx.ModelProto:
        """The model. `probability` becomes one number a row; other outputs keep their columns."""
        described = []
        for name, tensor in outputs.items():
            flat = name == "probability"
            result = self.node("Reshape", tensor, np.array([-1], np.int64)) if flat else tensor
            self._nodes.append(
                helper.make_node("Cast", [result.name], [name], to=TensorProto.FLOAT)
            )
            shape = ["rows"] if flat else ["rows", f"{name}_columns"]
            described.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))
        rows = helper.make_tensor_value_info("features", TensorProto.FLOAT, ["rows", self._width])
        return helper.make_model(
            helper.make_graph(self._nodes, "cardioedge", [rows], described, self._constants),
            producer_name="cardioedge",
            ir_version=IR_VERSION,
            opset_imports=[
                helper.make_opsetid("", OPSET),
                helper.make_opsetid("ai.onnx.ml", ML_OPSET),
            ],
        )

    def _name_of(self, value: Any) -> str:
        if isinstance(value, Tensor):
            return value.name
        array = value if isinstance(value, np.ndarray) else np.array(value, np.float64)
        self._constants.append(numpy_helper.from_array(array, f"c{len(self._constants)}"))
        return self._constants[-1].name


def sigmoid(logit: Array) -> Array:
    return 1 / (1 + np.exp(np.where(logit < -700, 700.0, -logit)))  # exp overflows above 709


def one_if(condition: Array) -> Array:
    return condition.astype(np.float64)
