"""Which parts of a camera's picture the network sees, and at what scale.

People shrink with distance, so the picture is cut into up to four overlapping tiles by the size of the people who
can stand there. Far tiles keep their detail, near ones are shrunk, and walls and ceiling are left out.
"""

import math
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from courtfuse.geometry.arrays import Floats
from courtfuse.geometry.camera import Camera, at_height
from courtfuse.geometry.court import Court
from courtfuse.geometry.polygon import grid_within
from courtfuse.geometry.window import Rectangle

MULTIPLE_PX = 32
PIXEL_BUDGET = 280_000  # the network's cost is in proportion, and more gains only millimetres
# A standing adult's height in the network's pixels. The smallest wins over the budget.
SMALLEST_PX, AMPLE_PX, LARGEST_PX = 24.0, 72.0, 135.0
_MOST_ENLARGEMENT = 1.5
_WIDEST_SIZE_RATIO = 3.2
_LEAST_SHARE = 0.35  # of the furthest adult's size: less is a head or a ball, not a child or a crouch
_TILE_COST_PX = 12_000  # what a tile's rounding and calls cost, in pixels
_PERSON_M, _REACH_M, _HALF_WIDTH_M, _MARGIN_M = 1.8, 2.5, 0.6, 1.5


@dataclass(frozen=True)
class Tile:
    """`rectangle` of the picture goes to the network at `size`, and answers for people of `person_px` in it.

    A `mirrored` tile is a second look at people whom another tile sees too.
    """

    rectangle: Rectangle
    size: tuple[int, int]
    person_px: tuple[float, float]
    mirrored: bool = False


def court_tiles(camera: Camera, court: Court) -> list[Tile]:
    """Tiles in the pixels of `camera.size` that cover everyone on or beside the court."""
    heights, extents = _people(camera, court)
    if not len(heights):
        return []
    limits = np.unique(heights.searchsorted(np.geomspace(heights[0], heights[-1], 12)[1:-1]))
    limits = limits[limits > 0].tolist()
    stops = [0, *limits, len(heights)]
    bands = {
        (a, b): (heights[a], heights[b - 1], np.concatenate([extents[a:b, :2].min(0), extents[a:b, 2:].max(0)]))
        for a, b in combinations(stops, 2)
    }

    def affordable_px(cuts: tuple[int, ...]) -> float:
        """The size that the budget allows each band's smallest person."""
        area = sum(float(np.prod(r[2:] - r[:2])) / low**2 for low, _, r in map(bands.__getitem__, pairwise(cuts)))
        return min(math.sqrt((PIXEL_BUDGET - _TILE_COST_PX * (len(cuts) - 1)) / area), AMPLE_PX)

    def merit(cuts: tuple[int, ...]) -> tuple[float, float]:
        ratio = max(bands[pair][1] / bands[pair][0] for pair in pairwise(cuts))
        # Each further tile has to gain a tenth, since it shrinks the nearer people.
        return -max(ratio, _WIDEST_SIZE_RATIO), min(affordable_px(cuts), LARGEST_PX / ratio) / 1.1 ** len(cuts)

    cuts = max(((0, *inner, len(heights)) for count in range(4) for inner in combinations(limits, count)), key=merit)
    wanted_px = max(affordable_px(cuts), SMALLEST_PX)
    tiles = []
    for pair in pairwise(cuts):
        low, high, rectangle = bands[pair]
        scale = min(wanted_px / low, max(LARGEST_PX / high, SMALLEST_PX / low), _MOST_ENLARGEMENT)
        person_px = (0.6 if pair[0] else _LEAST_SHARE) * low, 1.6 * high if pair[1] < len(heights) else math.inf
        tiles.append(_tile(rectangle, scale, camera.size, person_px))
    return tiles


def _people(camera: Camera, court: Court) -> tuple[Floats, Floats]:
    """For spots in view, by rising size: a standing person's size (n,) and the room (n, 4) that a leaping one takes."""
    floor = grid_within(court.outline_m, min(_MARGIN_M, 0.1 * float(np.ptp(court.outline_m, axis=0).min())))
    feet, waist, head, reach = (camera.project(at_height(floor, z)) for z in (0, 1.0, _PERSON_M, _REACH_M))
    beside = camera.project(at_height(floor, 1.0) + _HALF_WIDTH_M * camera.rotation[0])
    half_width = np.linalg.norm(beside - waist, axis=1)
    heights = np.maximum(np.linalg.norm(head - feet, axis=1), 1.2 * half_width)  # from above, shoulders are the size
    room = half_width[:, None] * [1, 0.4]
    extents = np.hstack([np.minimum(feet, reach) - room, np.maximum(feet, reach) + room]).clip(0, camera.size * 2)
    seen = (camera.in_picture(waist) | camera.in_picture(head)) & np.isfinite(extents).all(1)
    order = np.flatnonzero(seen)[heights[seen].argsort()]
    return heights[order].clip(SMALLEST_PX / _MOST_ENLARGEMENT, 1.2 * camera.size[1]), extents[order]


def _tile(rectangle: Floats, scale: float, picture: tuple[int, int], person_px: tuple[float, float]) -> Tile:
    """The network takes whole multiples of 32 px, so the rectangle grows to fill them where the picture allows."""
    low, high, limit = rectangle[:2], rectangle[2:], np.array(picture) // 2 * 2
    size = np.maximum(np.ceil((high - low) * scale / MULTIPLE_PX - 0.25), 1) * MULTIPLE_PX
    sides = np.minimum(np.ceil(np.maximum(size / scale, high - low) / 4) * 4, limit)
    size = np.where(size > 1.1 * sides * scale, np.maximum(np.round(sides * scale), 2), size)  # the rest is padding
    left, top = np.clip((low + high - sides) // 4 * 2, 0, limit - sides).astype(int).tolist()
    rectangle_px = left, top, left + int(sides[0]), top + int(sides[1])
    return Tile(rectangle_px, (int(size[0]), int(size[1])), (float(person_px[0]), float(person_px[1])))
