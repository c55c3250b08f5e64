"""Our network, ready for more training, from the weights of an exported model."""

from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from courtfuse.detection.detector import float_model
from courtfuse.errors import CourtfuseError
from courtfuse.training.mosaic import Mosaics
from courtfuse.training.network import PersonNet

FINE_PACE = 0.5  # of the learning rate, for weights that are already good
_KERNEL_RMS = 0.1  # about what training leaves, so that a learning rate means the same as it did then


def _weighted(network: PersonNet) -> list[nn.Conv2d | nn.Linear]:
    return [module for module in network.modules() if isinstance(module, nn.Conv2d | nn.Linear)]


def read_layers(path: Path) -> list[list[Tensor]]:
    """Each layer's weight and bias, in order."""
    graph = onnx.load(float_model(path)).graph if path.suffix.lower() == ".onnx" else onnx.GraphProto()
    stored = {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in graph.initializer}
    cast_from = {node.output[0]: node.input[0] for node in graph.node if node.op_type == "Cast"}
    layers = [
        [stored[source].float() for name in node.input if (source := cast_from.get(name, name)) in stored]
        for node in graph.node
        if node.op_type in {"Conv", "Gemm"}
    ]
    ours = _weighted(PersonNet())
    if [(len(layer), layer[0].shape) for layer in layers if layer] != [(2, module.weight.shape) for module in ours]:
        raise CourtfuseError(f"{path} is not courtfuse's own network, so training cannot go on from it")
    return layers


def restore(layers: list[list[Tensor]], mosaics: Mosaics) -> PersonNet:
    """It computes what the file did. Export folded its batch norms away, so they are measured anew on mosaics."""
    network = PersonNet().eval()
    norms = [module for module in network.modules() if isinstance(module, nn.BatchNorm2d)]
    hooks = []
    with torch.no_grad():
        network.head.weight.copy_(layers[-1][0])
        network.head.bias.copy_(layers[-1][1].flatten())
        for convolution, norm, (kernel, bias) in zip(_weighted(network), norms, layers, strict=False):
            gain = kernel.square().mean((1, 2, 3)).sqrt().clamp(min=1e-8) / _KERNEL_RMS
            convolution.weight.copy_(kernel / gain[:, None, None, None])
            norm.weight.copy_(gain)
            norm.bias.copy_(bias)
            hooks.append(norm.register_forward_pre_hook(_measure))
        network(torch.from_numpy(mosaics.batch(32, np.random.default_rng(0))[0]))
    for hook in hooks:
        hook.remove()
    return network


def _measure(norm: nn.BatchNorm2d, inputs: tuple[Tensor]) -> None:
    """Make the norm whiten its input, and its weight and bias undo that."""
    norm.running_var, norm.running_mean = torch.var_mean(inputs[0], (0, 2, 3))
    norm.bias.add_(norm.weight * norm.running_mean)
    norm.weight.mul_((norm.running_var + norm.eps).sqrt())
