"""A model as an ONNX graph. Like the library, it scales in double and multiplies in single."""

import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._layers import layers_of, response_axes

try:
    import onnx
    from onnx import helper, numpy_helper
except ImportError as error:
    raise ImportError("to_onnx needs the onnx package: pip install 'mlpfleet[onnx]'") from error

_OPSET = helper.make_opsetid("", 17)


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.outputs: list[onnx.ValueInfoProto] = []

    def constant(self, values: ArrayLike) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values), name))
        return name

    def add(self, operator: str, *inputs: str, results: int = 1, **attributes: Any) -> str:
        names = [f"{operator.lower()}_{len(self.nodes)}_{index}" for index in range(results)]
        self.nodes.append(helper.make_node(operator, inputs, names, **attributes))
        return names[0]

    def cast(self, value: str, dtype: Any) -> str:
        return self.add("Cast", value, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def output(self, name: str, value: str, dtype: np.dtype[Any], axes: list[int]) -> None:
        self.nodes.append(helper.make_node("Identity", [value], [name]))
        self.outputs.append(_rows_of(name, dtype, axes))


def _rows_of(name: str, dtype: np.dtype[Any], axes: list[int]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(dtype), ["N", *axes])


def _last_layer(graph: _Graph, model: _core.Model) -> str:
    value = "X"
    if (scaling := model.input_scaling).mean:
        centred = graph.add("Sub", graph.cast(value, np.float64), graph.constant(scaling.mean))
        value = graph.add("Div", centred, graph.constant(scaling.scale))
    value = graph.cast(value, np.float32)
    for index, (weights, biases) in enumerate(zip(*layers_of(model), strict=True)):
        value = graph.add("Relu", value) if index > 0 else value
        value = graph.add("Gemm", value, graph.constant(weights), graph.constant(biases))
    return value


def _add_classes(graph: _Graph, logits: str, classes: NDArray[Any]) -> None:
    if classes.dtype.kind not in "iufb":
        classes = classes.astype(str).astype(object)
    best = graph.add("ArgMax", logits, axis=1, keepdims=0)
    graph.output("label", graph.add("Gather", graph.constant(classes), best), classes.dtype, [])
    probabilities = graph.add("Softmax", logits, axis=1)
    graph.output("probabilities", probabilities, np.dtype(np.float32), [len(classes)])


def _add_responses(graph: _Graph, value: str, model: _core.Model, dtype: np.dtype[Any]) -> None:
    shape = model.shape
    if np.isfinite(bound := np.float32(shape.output_bound)):
        value = graph.add("Clip", value, graph.constant(-bound), graph.constant(bound))
    if (levels := len(shape.quantiles)) > 1:
        value = graph.add("Reshape", value, graph.constant([-1, levels]))
        value = graph.add("TopK", value, graph.constant([levels]), results=2, largest=0)
        value = graph.add("Reshape", value, graph.constant([-1, shape.widths[-1]]))
    if (scaling := model.output_scaling).mean:
        scaled = graph.add("Mul", graph.cast(value, np.float64), graph.constant(scaling.scale))
        value = graph.add("Add", scaled, graph.constant(scaling.mean))
    axes = response_axes(model)
    value = graph.add("Reshape", graph.cast(value, dtype), graph.constant([-1, *axes]))
    graph.output("prediction", value, dtype, axes)


def export(
    model: _core.Model,
    classes: NDArray[Any] | None,
    dtype: np.dtype[Any],
    path: str | os.PathLike[str] | None,
) -> onnx.ModelProto:
    if dtype not in (np.float32, np.float64):
        raise ValueError(f"dtype must be float32 or float64, not {dtype}")
    graph = _Graph()
    value = _last_layer(graph, model)
    if classes is None:
        _add_responses(graph, value, model, dtype)
    else:
        _add_classes(graph, value, classes)
    inputs = [_rows_of("X", dtype, model.shape.widths[:1])]
    exported = helper.make_model(
        helper.make_graph(graph.nodes, "mlpfleet", inputs, graph.outputs, graph.constants),
        opset_imports=[_OPSET],
        ir_version=helper.find_min_ir_version_for([_OPSET]),
        producer_name="mlpfleet",
        producer_version=_core.version(),
    )
    if path is not None:
        _core.replace_file(path, exported.SerializeToString())
    return exported
