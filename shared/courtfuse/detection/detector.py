"""From a picture to one box per person."""

from collections.abc import Sequence

import cv2
import numpy as np

from courtfuse.detection.kit import kit_colours
from courtfuse.detection.model import Model
from courtfuse.detection.tiles import MULTIPLE_PX, Tile
from courtfuse.geometry.arrays import Floats, Ints, Pixels
from courtfuse.geometry.boxes import KIT_SIZE, Boxes, iou
from courtfuse.geometry.window import Picture

TRACKING_MIN_SCORE = 0.25
MOST_BOXES = 300
_SAME_PERSON_IOU = 0.5
_VOTING_IOU = 0.6
_AT_EDGE_PX = 2.0
_GREY = (114, 114, 114)


def detect(model: Model, picture: Picture, tiles: Sequence[Tile], min_score: float) -> Boxes:
    """Boxes in the picture's own pixels, best first."""
    windows = [_padded(picture.window(tile.rectangle, tile.size)) for tile in tiles]
    found = [_candidates(model, rgb, tile, picture.size, min_score) for rgb, tile in zip(windows, tiles, strict=True)]
    in_tile, edges, score = (np.concatenate(column) for column in zip(*found, strict=True))
    best, merged = _merge(edges, score)
    source = np.repeat(np.arange(len(tiles)), [len(scores) for *_, scores in found])[best]
    kit = np.empty((len(best), KIT_SIZE), np.float32)
    for index, rgb in enumerate(windows):
        kit[source == index] = kit_colours(rgb, in_tile[best[source == index]])
    return Boxes.of(merged.clip(0, picture.size * 2), score[best], kit)


def _padded(rgb: Pixels) -> Pixels:
    below, beside = -rgb.shape[0] % MULTIPLE_PX, -rgb.shape[1] % MULTIPLE_PX
    if below or beside:
        return np.asarray(cv2.copyMakeBorder(rgb, 0, below, 0, beside, cv2.BORDER_CONSTANT, value=_GREY), np.uint8)
    return np.ascontiguousarray(rgb)


def _candidates(
    model: Model, rgb: Pixels, tile: Tile, picture_size: tuple[int, int], min_score: float
) -> tuple[Floats, Floats, Floats]:
    """The boxes that this tile answers for: in its own pixels, in the picture's, and their scores."""
    boxes, score = model.candidates(rgb, min_score)
    left, top, right, bottom = tile.rectangle
    step = ((right - left) / tile.size[0], (bottom - top) / tile.size[1])
    edges = boxes * (step * 2) + (left, top) * 2
    size = np.maximum(edges[:, 2] - edges[:, 0], edges[:, 3] - edges[:, 1])
    # Someone whom the tile's own border cuts is whole in another tile, or is off the court.
    inner = np.array([left > 0, top > 0, right < picture_size[0] - 1, bottom < picture_size[1] - 1])
    cut = (((boxes - (0, 0, *tile.size)) * (1, 1, -1, -1) < _AT_EDGE_PX) & inner).any(1)
    real = (boxes[:, 0] + boxes[:, 2] < 2 * tile.size[0]) & (boxes[:, 1] + boxes[:, 3] < 2 * tile.size[1])
    kept = real & ~cut & (size >= tile.person_px[0]) & (size <= tile.person_px[1])
    return boxes[kept], edges[kept], score[kept]


def _merge(edges: Floats, score: Floats) -> tuple[Ints, Floats]:
    """The best candidate for each person, and the mean of those that agree with it, which is steadier."""
    if not len(edges):
        return np.empty(0, int), edges
    corner_and_sides = np.hstack([edges[:, :2], edges[:, 2:] - edges[:, :2]])
    best = np.asarray(cv2.dnn.NMSBoxes(corner_and_sides, score, 0, _SAME_PERSON_IOU), int)[:MOST_BOXES]  # type: ignore[arg-type]
    votes = (iou(edges[best], edges) > _VOTING_IOU) * score**2
    return best, votes @ edges / votes.sum(1, keepdims=True)
