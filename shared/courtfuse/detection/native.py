"""Models in courtfuse's own format: the bundled one, and whatever `train`, `adapt` or an export made.

They take uint8 RGB `pixels` (batch, height, width, 3), and give `scores` (batch, n) and `boxes` (batch, n, 4).
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from courtfuse.detection.finder import Candidates, Merging, batches, stacked
from courtfuse.detection.layouts import fitted_tiles, pyramid_tiles
from courtfuse.detection.runtime import Session
from courtfuse.detection.tiles import MULTIPLE_PX, Tile
from courtfuse.geometry.arrays import Pixels

FORMAT_KEY, FORMAT = "courtfuse.format", "1"
HALF_KEY = "courtfuse.half"  # in an int8 model: the SHA-256 of its float16 twin
FIT_KEY = "courtfuse.fit"  # in an exported transformer: the longer and the shorter side that it was trained on


class NativeFinder:
    """A convolutional network, which sees any part of a picture at any scale."""

    merging = Merging(0.5, vote=True)
    _multiple_px = MULTIPLE_PX

    def __init__(self, session: Session, batch: int) -> None:
        if session.metadata[FORMAT_KEY] != FORMAT:
            raise session.not_understood(
                f"it has format {session.metadata[FORMAT_KEY]}, and this version reads {FORMAT}"
            )
        self._session = session
        self._batch = 1 if session.inputs[0].shape[0] == 1 else batch

    def tiles(self, size: tuple[int, int], court: list[Tile] | None) -> list[Tile]:
        return court or pyramid_tiles(size)

    def candidates(self, windows: Sequence[Pixels], min_score: float) -> list[Candidates]:
        step = self._multiple_px
        shapes = [(-(-window.shape[0] // step) * step, -(-window.shape[1] // step) * step) for window in windows]
        found = {}
        for group, shape in batches(shapes, self._batch):
            scores, boxes = self._session.run(stacked([windows[index] for index in group], shape))
            for row, index in enumerate(group):
                kept = np.flatnonzero(scores[row] >= min_score)
                found[index] = Candidates(boxes[row, kept], scores[row, kept])
        return [found[index] for index in range(len(windows))]


class TransformerFinder(NativeFinder):
    """It attends to the whole window, so it gets no padding, and no batch that would need any."""

    merging = Merging(0.7, vote=False)
    _multiple_px = 1

    def __init__(self, session: Session) -> None:
        super().__init__(session, 1)
        self._longer, self._shorter = map(int, session.metadata[FIT_KEY].split())

    def tiles(self, size: tuple[int, int], court: list[Tile] | None) -> list[Tile]:
        limit = (self._longer, self._shorter) if size[0] >= size[1] else (self._shorter, self._longer)
        tiles = fitted_tiles(size, court, limit)
        _, height, width, _ = self._session.inputs[0].shape
        return [replace(tile, size=(width, height)) for tile in tiles] if isinstance(width, int) else tiles
