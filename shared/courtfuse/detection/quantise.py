"""A float network as the int8 one for CPUs and the float16 one for GPUs. Needs the `train` extra.

In both, the head stays float32, so that boxes keep their fractions of a pixel.
"""

import copy
import logging
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import onnx
from onnx.helper import make_node

from courtfuse.detection.native import FORMAT, FORMAT_KEY
from courtfuse.geometry.arrays import Pixels

from onnxruntime import quantization  # isort: skip (the imports above first turn telemetry off)


class _Samples:
    def __init__(self, pictures: Iterable[Pixels]) -> None:
        self._pictures = iter(pictures)

    def get_next(self) -> dict[str, Pixels] | None:
        picture = next(self._pictures, None)
        return None if picture is None else {"pixels": picture[None]}


def save_model(model: onnx.ModelProto, path: Path, metadata: Mapping[str, str]) -> None:
    """Without the exporter's stack traces, which hold the paths of the machine that it ran on."""
    graph = model.graph
    del graph.value_info[:]
    for part in graph, *graph.node, *graph.input, *graph.output, *graph.initializer:
        del part.metadata_props[:]
    onnx.helper.set_model_props(model, {FORMAT_KEY: FORMAT, **metadata})
    path.write_bytes(model.SerializeToString())


def _trunk(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    """All that comes before the head's matrix products."""
    needed = {name for node in graph.node if node.op_type in {"Gemm", "MatMul"} for name in node.input}
    trunk = []
    for node in reversed(graph.node):
        if needed & set(node.output):
            needed |= set(node.input)
            trunk.append(node)
    return trunk


def halved(exact: onnx.ModelProto) -> onnx.ModelProto:
    from onnxruntime.transformers.float16 import convert_float_to_float16
    from onnxruntime.transformers.onnx_model import OnnxModel

    head = {node.name for node in exact.graph.node} - {node.name for node in _trunk(exact.graph)}
    with warnings.catch_warnings(action="ignore"):
        half = OnnxModel(convert_float_to_float16(copy.deepcopy(exact), keep_io_types=True, node_block_list=head))
    # The converter goes back to float16 between any two nodes that it was told to leave alone.
    graph = half.model.graph
    casts = {node.output[0]: node for node in graph.node if node.op_type == "Cast"}
    was_float = {output for node in graph.node if node.name in head for output in node.output}
    for up in casts.values():
        down = casts.get(up.input[0])
        if down and down.input[0] in was_float and down.attribute[0].i == onnx.TensorProto.FLOAT16:
            up.input[0] = down.input[0]
    half.prune_graph()
    half.topological_sort(is_deterministic=True)
    model: onnx.ModelProto = half.model
    return model


def quantised(exact: onnx.ModelProto, samples: Iterable[Pixels]) -> onnx.ModelProto:
    """`samples` are typical RGB pictures, from which each layer's range is measured."""
    layers = [node.name for node in _trunk(exact.graph) if node.op_type in {"Conv", "Relu", "Add", "Resize"}]
    with tempfile.TemporaryDirectory() as folder:
        source, draft = Path(folder, "exact.onnx"), Path(folder, "int8.onnx")
        onnx.save(exact, source)
        logging.disable(logging.WARNING)  # it advises a clean-up that the exporter has done
        try:
            quantization.quantize_static(
                source,
                draft,
                _Samples(samples),
                quant_format=quantization.QuantFormat.QDQ,
                nodes_to_quantize=sorted(layers),
                activation_type=quantization.QuantType.QUInt8,
                per_channel=True,
                reduce_range=True,  # 7-bit weights: with 8, processors without VNNI saturate and give wrong boxes
                extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.1},
            )
        finally:
            logging.disable(logging.NOTSET)
        model = onnx.load(draft)
    _feed_bytes(model.graph)
    _double_by_copying(model.graph)
    _dequantise_last(model.graph)
    _drop_unused(model.graph)
    onnx.checker.check_model(model)
    return model


def _makers(graph: onnx.GraphProto) -> dict[str, onnx.NodeProto]:
    return {output: node for node in graph.node for output in node.output}


def _constant(graph: onnx.GraphProto, name: str, value: np.typing.ArrayLike) -> str:
    graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(value), name))
    return name


def _feed_bytes(graph: onnx.GraphProto) -> None:
    """Pixels are already quantised, so drop their trip through float and back."""
    maker = _makers(graph)
    dequantise = maker[next(node for node in graph.node if node.op_type == "Conv").input[0]]
    divide = maker[maker[dequantise.input[0]].input[0]]
    cast = maker[divide.input[0]]
    assert (divide.op_type, cast.op_type) == ("Div", "Cast")
    scale, zero = _constant(graph, "pixel_scale", np.float32(1 / 255)), _constant(graph, "pixel_zero", np.uint8(0))
    dequantise.input[:] = cast.input[0], scale, zero


def _double_by_copying(graph: onnx.GraphProto) -> None:
    """Resize copies bytes one by one. With channels last, two concatenations give the same bytes in whole rows."""
    maker, growth = _makers(graph), _constant(graph, "growth", [1, 2, 2, 1])
    nodes = []
    for node in graph.node:
        resize = maker.get(node.input[0]) if node.op_type == "QuantizeLinear" else None
        if resize is None or resize.op_type != "Resize":
            nodes.append(node)
            continue
        dequantise = maker[resize.input[0]]
        assert dequantise.input[1:] == node.input[1:]
        small, wide, tall, shape, grown, large = (f"{resize.name}_{step}" for step in range(6))
        nodes += [
            make_node("Transpose", [dequantise.input[0]], [small], perm=[0, 2, 3, 1]),
            make_node("Concat", [small, small], [wide], axis=3),
            make_node("Concat", [wide, wide], [tall], axis=2),
            make_node("Shape", [small], [shape]),
            make_node("Mul", [shape, growth], [grown]),
            make_node("Reshape", [tall, grown], [large]),
            make_node("Transpose", [large], node.output, perm=[0, 3, 1, 2]),
        ]
    _set_nodes(graph, nodes)


def _dequantise_last(graph: onnx.GraphProto) -> None:
    """Rearrange the head's input while it is bytes, or ONNX Runtime quantises it once more to do so."""
    maker = _makers(graph)
    head = next(node for node in graph.node if node.op_type == "Gemm")
    first = maker[head.input[1]]
    while maker[first.input[0]].op_type != "DequantizeLinear":
        first = maker[first.input[0]]
    first.input[0], *scale_and_zero = maker[first.input[0]].input
    last = make_node("DequantizeLinear", [head.input[1], *scale_and_zero], ["features"])
    head.input[1] = "features"
    graph.node.insert(list(graph.node).index(head), last)


def _drop_unused(graph: onnx.GraphProto) -> None:
    needed, nodes = {output.name for output in graph.output}, []
    for node in reversed(graph.node):
        if needed & set(node.output):
            needed |= set(node.input)
            nodes.append(node)
    _set_nodes(graph, nodes[::-1])
    for tensor in [tensor for tensor in graph.initializer if tensor.name not in needed]:
        graph.initializer.remove(tensor)


def _set_nodes(graph: onnx.GraphProto, nodes: list[onnx.NodeProto]) -> None:
    copies = copy.deepcopy(nodes)
    del graph.node[:]
    graph.node.extend(copies)
