"""The bundled detector's network: plain convolutions, because those are what int8 makes fast on a CPU."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from courtfuse.detection.native import STRIDE, TYPICAL_SIZE_PX, WIDEST_LOG_RATIO


def _conv(inputs: int, outputs: int, size: int = 3, stride: int = 1, *, relu: bool = True) -> nn.Sequential:
    padding = 1 if size == 3 else 0
    layers = [nn.Conv2d(inputs, outputs, size, stride, padding, bias=False), nn.BatchNorm2d(outputs, momentum=0.03)]
    return nn.Sequential(*layers, *([nn.ReLU(inplace=True)] if relu else []))


class _Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(_conv(channels, channels), _conv(channels, channels, relu=False))

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(x + self.branch(x))


class PersonNet(nn.Module):
    """Down to stride 32 and back up to one anchor-free head at stride 8."""

    def __init__(self) -> None:
        super().__init__()
        # A 4x4 stride-4 convolution, on pixels grouped in fours along a row: ONNX Runtime's fast int8 kernel
        # needs a multiple of four input channels, and the grouping is free.
        self.stem = nn.Sequential(
            nn.Conv2d(12, 32, (4, 1), (4, 1), bias=False), nn.BatchNorm2d(32, momentum=0.03), nn.ReLU(inplace=True)
        )
        self.down8 = nn.Sequential(_conv(32, 48, stride=2), _Residual(48))
        self.down16 = nn.Sequential(_conv(48, 96, stride=2), _Residual(96), _Residual(96))
        self.down32 = nn.Sequential(_conv(96, 160, stride=2), _Residual(160), _conv(160, 96, 1))
        self.up16 = nn.Sequential(_conv(96, 96), _conv(96, 48, 1))
        self.up8 = nn.Sequential(_conv(48, 48), _conv(48, 48))
        self.head = nn.Linear(48, 5)
        nn.init.normal_(self.head.weight, std=0.01)
        self.head.bias.data = torch.tensor([-4.5, 0.0, 0.0, 0.0, 0.0])

    def features(self, pixels: Tensor) -> Tensor:
        """(batch, height, width, RGB) from 0 to 255, sides multiples of 32, to (batch, rows, columns, 48)."""
        batch, height, width, _ = pixels.shape
        grouped = pixels.reshape(batch, height, width // 4, 12).permute(0, 3, 1, 2)
        at8 = self.down8(self.stem(grouped.float() / 255))
        at16 = self.down16(at8)
        at16 = self.up16(at16 + functional.interpolate(self.down32(at16), scale_factor=2.0))
        merged: Tensor = self.up8(at8 + functional.interpolate(at16, scale_factor=2.0))
        return merged.permute(0, 2, 3, 1)

    def forward(self, pixels: Tensor) -> Tensor:
        """Raw cells (batch, rows, columns, 5)."""
        features = self.features(pixels)
        with torch.autocast(pixels.device.type, enabled=False):  # bfloat16 would blur box edges by half a pixel
            cells: Tensor = self.head(features.float())
        return cells

    def predict(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """Scores (batch, n) and boxes (batch, n, 4)."""
        logits, boxes = decode(self(pixels))
        return logits.sigmoid(), boxes


def cell_centres(rows: int, columns: int) -> Tensor:
    """(rows * columns, 2) x and y in pixels."""
    y, x = torch.meshgrid(torch.arange(rows), torch.arange(columns), indexing="ij")
    return (torch.stack([x, y], -1).reshape(-1, 2) + 0.5) * STRIDE


def decode(cells: Tensor) -> tuple[Tensor, Tensor]:
    """Raw cells to score logits (batch, n) and boxes (batch, n, 4) as left, top, right, bottom."""
    _, rows, columns, _ = cells.shape
    flat = cells.flatten(1, 2)
    half = flat[..., 3:].clamp(-WIDEST_LOG_RATIO, WIDEST_LOG_RATIO).exp() * flat.new_tensor(TYPICAL_SIZE_PX) / 2
    centre = cell_centres(rows, columns).to(flat) + flat[..., 1:3] * STRIDE
    return flat[..., 0], torch.cat([centre - half, centre + half], -1)
