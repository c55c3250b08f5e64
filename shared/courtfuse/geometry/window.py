"""Parts of a picture, at a chosen scale."""

from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from courtfuse.geometry.arrays import Pixels

Rectangle = tuple[int, int, int, int]


class Picture(Protocol):
    @property
    def size(self) -> tuple[int, int]:
        """Width and height of the stored pixels, upright."""

    def window(self, rectangle: Rectangle, size: tuple[int, int]) -> Pixels:
        """The RGB pixels of an even left, top, right and bottom, scaled to `size`."""


def scaled(pixels: Pixels, size: tuple[int, int]) -> Pixels:
    """Resize without aliasing. Exact halving is far faster than OpenCV's general area filter."""
    result: cv2.typing.MatLike = pixels
    while min(result.shape[1] / size[0], result.shape[0] / size[1]) >= 2:
        height, width = result.shape[:2]
        halving = cv2.INTER_LINEAR if height % 2 or width % 2 else cv2.INTER_AREA
        result = cv2.resize(result, (width // 2, height // 2), interpolation=halving)
    return np.asarray(result if result.shape[1::-1] == size else cv2.resize(result, size), np.uint8)


@dataclass(frozen=True)
class Still:
    rgb: Pixels

    @property
    def size(self) -> tuple[int, int]:
        return self.rgb.shape[1], self.rgb.shape[0]

    def window(self, rectangle: Rectangle, size: tuple[int, int]) -> Pixels:
        left, top, right, bottom = rectangle
        return scaled(self.rgb[top:bottom, left:right], size)
