"""Turning a float network into the int8 one that runs twice as fast. Needs the `train` extra."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx

from courtfuse.detection.model import FORMAT, FORMAT_KEY
from courtfuse.geometry.arrays import Pixels

from onnxruntime import quantization  # isort: skip (model.py first turns telemetry off)


class _Samples:
    def __init__(self, pictures: Iterable[Pixels]) -> None:
        self._pictures = iter(pictures)

    def get_next(self) -> dict[str, Pixels] | None:
        picture = next(self._pictures, None)
        return None if picture is None else {"pixels": picture[None]}


def quantise(exact: Path, samples: Iterable[Pixels], path: Path) -> None:
    """The convolutional trunk becomes int8. The head stays float, so boxes keep their fractions of a pixel."""
    graph = onnx.load(exact).graph
    trunk: set[str] = set()
    needed = {next(node for node in graph.node if node.op_type == "MatMul").input[0]}
    for node in reversed(graph.node):
        if needed & set(node.output):
            needed |= set(node.input)
            trunk |= {node.name} if node.op_type in {"Conv", "Relu", "Add", "Resize"} else set()
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "int8.onnx")
        quantization.quantize_static(
            exact,
            draft,
            _Samples(samples),
            quant_format=quantization.QuantFormat.QDQ,
            nodes_to_quantize=sorted(trunk),
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # 7-bit weights: with 8, processors without VNNI saturate and give wrong boxes
            extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.1},
        )
        model = onnx.load(draft)
    _feed_bytes(model.graph)
    _forget_origin(model)
    onnx.helper.set_model_props(model, {FORMAT_KEY: FORMAT})
    onnx.checker.check_model(model)
    onnx.save(model, path)


def _feed_bytes(graph: onnx.GraphProto) -> None:
    """Pixels are already quantised, so drop their trip through float and back."""
    maker = {output: node for node in graph.node for output in node.output}
    dequantise = maker[next(node for node in graph.node if node.op_type == "Conv").input[0]]
    requantise = maker[dequantise.input[0]]
    divide = maker[requantise.input[0]]
    cast = maker[divide.input[0]]
    assert (divide.op_type, cast.op_type) == ("Div", "Cast")
    dequantise.input[0] = cast.input[0]
    for node in requantise, divide, cast:
        graph.node.remove(node)
    exact = {dequantise.input[1]: np.array(1 / 255, np.float32), dequantise.input[2]: np.array(0, np.uint8)}
    for tensor in list(graph.initializer):
        if tensor.name in exact:
            tensor.CopyFrom(onnx.numpy_helper.from_array(exact[tensor.name], tensor.name))
        elif tensor.name == divide.input[1]:
            graph.initializer.remove(tensor)


def _forget_origin(model: onnx.ModelProto) -> None:
    """The exporter notes stack traces, with the paths of the machine that it ran on."""
    graph = model.graph
    del graph.value_info[:]
    for part in graph, *graph.node, *graph.input, *graph.output, *graph.initializer:
        del part.metadata_props[:]
