"""YOLOv5s, and its variants with MobileNetV3-small and EfficientNetV2 backbones.

Written from the description in Sheu and Lin, Advances in Technology Innovation 9(3), 2024, for one class.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from courtfuse.training.hub import fetching

STRIDES = (8, 16, 32)
ANCHORS = 3  # for each stride
_IMAGENET_MEAN, _IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def _conv(inputs: int, outputs: int, size: int = 1, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs, 1e-3, 0.03), nn.SiLU(inplace=True))


class _C3(nn.Module):
    """Half of the channels pass through bottlenecks, and half go around them."""

    def __init__(self, inputs: int, outputs: int, depth: int = 1, *, residual: bool = False) -> None:
        super().__init__()
        half, self._residual = outputs // 2, residual
        self.through, self.around, self.join = _conv(inputs, half), _conv(inputs, half), _conv(outputs, outputs)
        self.bottlenecks = nn.ModuleList(nn.Sequential(_conv(half, half), _conv(half, half, 3)) for _ in range(depth))

    def forward(self, x: Tensor) -> Tensor:
        y = self.through(x)
        for bottleneck in self.bottlenecks:
            y = y + bottleneck(y) if self._residual else bottleneck(y)
        joined: Tensor = self.join(torch.cat([y, self.around(x)], 1))
        return joined


class _Sppf(nn.Module):
    """Three poolings in a row see as far as windows of 5, 9 and 13 cells."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.narrow, self.join = _conv(channels, channels // 2), _conv(2 * channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        pooled = [self.narrow(x)]
        for _ in range(3):
            pooled.append(functional.max_pool2d(pooled[-1], 5, 1, 2))
        joined: Tensor = self.join(torch.cat(pooled, 1))
        return joined


class _Darknet(nn.Module):
    channels = (128, 256, 512)

    def __init__(self) -> None:
        super().__init__()

        def stage(inputs: int, depth: int) -> nn.Sequential:
            return nn.Sequential(_conv(inputs, 2 * inputs, 3, 2), _C3(2 * inputs, 2 * inputs, depth, residual=True))

        focus = nn.Sequential(nn.PixelUnshuffle(2), _conv(12, 32, 3))
        self.to8, self.to16 = nn.Sequential(focus, stage(32, 1), stage(64, 2)), stage(128, 3)
        self.to32 = nn.Sequential(stage(256, 1), _Sppf(512))

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        at16 = self.to16(at8 := self.to8(x))
        return at8, at16, self.to32(at16)


class _Timm(nn.Module):
    """A classifier's inverted-residual stages, without the wide convolution that feeds its classes."""

    def __init__(self, name: str, *, pretrained: bool) -> None:
        import timm

        super().__init__()
        with fetching(f"timm/{name}", "connect once, or train with --from-nothing"):
            # Even padding, also for weights from TensorFlow, whose own would have to be worked out for each picture.
            whole = timm.create_model(name, pretrained, features_only=True, out_indices=(2, 3, 4), pad_type="")
        stages = [stage for stage in whole.blocks if not hasattr(stage[0], "conv") or stage is not whole.blocks[-1]]  # type: ignore[union-attr, index]
        self.stem = nn.Sequential(whole.conv_stem, whole.bn1, getattr(whole, "act1", nn.Identity()))  # type: ignore[arg-type]
        self.stages = nn.ModuleList(stages)
        self.mean = nn.Buffer(torch.tensor(_IMAGENET_MEAN)[:, None, None])
        self.deviation = nn.Buffer(torch.tensor(_IMAGENET_DEVIATION)[:, None, None])
        with torch.no_grad():
            shapes = [features.shape for features in self.eval()._all(torch.zeros(1, 3, 64, 64))]
        last_at_stride = {64 // shape[2]: index for index, shape in enumerate(shapes)}
        self._taps = [last_at_stride[stride] for stride in STRIDES]
        self.channels = tuple(shapes[tap][1] for tap in self._taps)

    def _all(self, x: Tensor) -> list[Tensor]:
        x = self.stem((x - self.mean) / self.deviation)
        return [x := stage(x) for stage in self.stages]

    def forward(self, x: Tensor) -> list[Tensor]:
        features = self._all(x)
        return [features[tap] for tap in self._taps]


class YoloNet(nn.Module):
    """A backbone, an FPN and PAN neck, and three anchor heads. `anchors` is (9, 2) pixels, by rising size."""

    def __init__(self, anchors: Tensor, backbone: str | None = None, *, pretrained: bool = True) -> None:
        super().__init__()
        self.backbone = _Timm(backbone, pretrained=pretrained) if backbone else _Darknet()
        at8, at16, at32 = self.backbone.channels
        self.side32, self.up16, self.side16 = _conv(at32, 256), _C3(256 + at16, 256), _conv(256, 128)
        self.out8 = _C3(128 + at8, 128)
        self.down16, self.out16 = _conv(128, 128, 3, 2), _C3(256, 256)
        self.down32, self.out32 = _conv(256, 256, 3, 2), _C3(512, 512)
        heads = [nn.Linear(channels, ANCHORS * 5) for channels in (128, 256, 512)]
        for head, stride in zip(heads, STRIDES, strict=True):
            head.bias.data.view(ANCHORS, 5)[:, 4] = torch.tensor(8 * (stride / 640) ** 2).log()
        self.heads = nn.ModuleList(heads)
        self.anchors = nn.Buffer(anchors.float().reshape(len(STRIDES), ANCHORS, 2))

    def forward(self, pixels: Tensor) -> list[Tensor]:
        """(batch, height, width, RGB) from 0 to 255, to raw cells (batch, rows, columns, anchors, 5) at each stride."""
        at8, at16, at32 = self.backbone(pixels.permute(0, 3, 1, 2).float() / 255)
        side32 = self.side32(at32)
        side16 = self.side16(self.up16(torch.cat([functional.interpolate(side32, scale_factor=2.0), at16], 1)))
        out8 = self.out8(torch.cat([functional.interpolate(side16, scale_factor=2.0), at8], 1))
        out16 = self.out16(torch.cat([self.down16(out8), side16], 1))
        out32 = self.out32(torch.cat([self.down32(out16), side32], 1))
        with torch.autocast(pixels.device.type, enabled=False):
            return [
                head(features.permute(0, 2, 3, 1).float()).unflatten(-1, (ANCHORS, 5))
                for head, features in zip(self.heads, (out8, out16, out32), strict=True)
            ]

    def predict(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """Scores (batch, n) and boxes (batch, n, 4)."""
        scores, boxes = [], []
        for cells, anchors, stride in zip(self(pixels), self.anchors, STRIDES, strict=True):
            rows, columns = (torch.arange(count, device=cells.device) for count in cells.shape[1:3])
            place = torch.stack(torch.meshgrid(columns, rows, indexing="xy"), -1)[:, :, None]
            scores.append(cells[..., 4].sigmoid().flatten(1))
            boxes.append(anchored_boxes(cells, place, anchors, stride).flatten(1, 3))
        return torch.cat(scores, 1), torch.cat(boxes, 1)


def anchored_boxes(cells: Tensor, place: Tensor, anchors: Tensor, stride: int) -> Tensor:
    """Corners, for cells at column and row `place`. A centre may lie half a cell outside, a side be four anchors."""
    doubled = cells[..., :4].sigmoid() * 2
    centre, half = (doubled[..., :2] - 0.5 + place) * stride, doubled[..., 2:] ** 2 * anchors / 2
    return torch.cat([centre - half, centre + half], -1)
