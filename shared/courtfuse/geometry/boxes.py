"""The people found in one picture."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from courtfuse.geometry.arrays import Floats, Ints, Mask

KIT_SIZE = 6


@dataclass(frozen=True)
class Boxes:
    """Boxes in the pixels of the camera's calibration.

    `edges` is (n, 4): left, top, right, bottom. `score` is (n,), NaN where the source has none.
    `kit` is (n, 6): the RGB of the shirt, then of the shorts, from 0 to 1, NaN where no pixels were seen.
    """

    edges: Floats
    score: Floats
    kit: Floats

    @classmethod
    def of(cls, edges: Floats, score: Floats | None = None, kit: Floats | None = None) -> Self:
        count = len(edges)
        return cls(
            np.asarray(edges, np.float32).reshape(count, 4),
            np.full(count, np.nan, np.float32) if score is None else np.asarray(score, np.float32),
            np.full((count, KIT_SIZE), np.nan, np.float32) if kit is None else np.asarray(kit, np.float32),
        )

    def __len__(self) -> int:
        return len(self.edges)

    def __getitem__(self, rows: Mask | Ints | slice) -> Self:
        return type(self)(self.edges[rows], self.score[rows], self.kit[rows])

    def rescaled(self, size: tuple[int, int], new_size: tuple[int, int]) -> Self:
        """For the same picture at another width and height."""
        return type(self)(self.edges * np.divide(new_size * 2, size * 2, dtype=np.float32), self.score, self.kit)


def area(edges: Floats) -> Floats:
    return (edges[..., 2] - edges[..., 0]) * (edges[..., 3] - edges[..., 1])


def common_area(a: Floats, b: Floats) -> Floats:
    """(n, m) for boxes (n, 4) and (m, 4)."""
    a, b = np.ascontiguousarray(a.T)[:, :, None], np.ascontiguousarray(b.T)[:, None]  # long rows are the fast ones
    width, height = np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0)
    return np.asarray(width * height)


def iou(a: Floats, b: Floats) -> Floats:
    """(n, m) intersection over union."""
    common = common_area(a, b)
    return np.asarray(common / np.maximum(area(a)[:, None] + area(b) - common, 1e-9))


def covered(a: Floats, b: Floats) -> Floats:
    """(n, m): the share of each box of `a` that lies inside each box of `b`."""
    return np.asarray(common_area(a, b) / np.maximum(area(a)[:, None], 1e-9))
