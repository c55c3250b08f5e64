"""From trained weights to the int8 ONNX file that the detector runs."""

import copy
import logging
import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from courtfuse.detection.quantise import quantise
from courtfuse.geometry.arrays import Pixels
from courtfuse.training.network import PersonNet, decode


class _Deployed(nn.Module):
    def __init__(self, network: PersonNet) -> None:
        super().__init__()
        self.network = copy.deepcopy(network).to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
        for block in self.network.eval().modules():
            if isinstance(block, nn.Sequential) and isinstance(block[0], nn.Conv2d):
                block[0], block[1] = fuse_conv_bn_eval(block[0], block[1]), nn.Identity()  # type: ignore[arg-type]

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        logits, boxes = decode(self.network(pixels))
        return logits.sigmoid(), boxes


def export(network: PersonNet, samples: Iterable[Pixels], path: Path) -> None:
    """`samples` are typical RGB pictures, from which each layer's range is measured."""
    rows, columns = torch.export.Dim("rows"), torch.export.Dim("columns")
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        exact = Path(folder, "float.onnx")
        torch.onnx.export(
            _Deployed(network).eval(),
            (torch.zeros(1, 96, 128, 3, dtype=torch.uint8),),
            exact,
            input_names=["pixels"],
            output_names=["scores", "boxes"],
            dynamic_shapes=[{1: 32 * rows, 2: 32 * columns}],
            opset_version=18,
            external_data=False,
            verbose=False,
        )
        quantise(exact, samples, path)
