"""Cameras that would explain some of a picture's straight lines as lines of the court.

Two parallel lines and one across them make two corners of a rectangle. With a focal length, that gives the camera's
rotation, and naming the three lines gives its place. So half a court is enough, and no fourth corner is needed.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from courtfuse.calibration.lines.markings import straight_lines
from courtfuse.calibration.lines.straights import Straights
from courtfuse.calibration.lines.views import Views
from courtfuse.geometry.arrays import Floats, Ints, Mask
from courtfuse.geometry.court import Court

FOCALS = (0.45, 6.0)  # in radii
HEIGHTS_M = (1.8, 30.0)
MOST_ROLL = 0.14  # the sine of the angle by which the picture's rows slope
_FOCAL_STEPS = 20
_FARTHEST_M = 45.0
_OVERHANG_M = 0.7
_GOLDEN = (np.sqrt(5) - 1) / 2


def guess_views(straights: Straights, bend: float, court: Court, ranks: Sequence[int]) -> Iterator[Views]:
    """From the triples of lines whose ranks add up to something between the two `ranks`: strong lines come first."""
    count = len(straights)
    triples = np.array([(a, b, c) for a, b in combinations(range(count), 2) for c in range(count) if a != c != b], int)
    triples = triples.reshape(-1, 3)
    triples = triples[(triples.sum(1) >= ranks[0]) & (triples.sum(1) < ranks[1])]
    # Each triple tries other focal lengths, so that those which show the same court fill each other's gaps.
    steps = (np.arange(_FOCAL_STEPS) + (np.arange(len(triples))[:, None] * _GOLDEN) % 1) / _FOCAL_STEPS
    focal = (FOCALS[0] * (FOCALS[1] / FOCALS[0]) ** steps).ravel()
    axes, focal, places = _levelled(straights, triples.repeat(_FOCAL_STEPS, 0), focal)
    for axis in 0, 1:
        for row, height_m, camera_m in _placed(places, straight_lines(court, axis), straight_lines(court, 1 - axis)):
            rotation, position_m = axes[row], np.column_stack([camera_m, height_m])
            if axis:  # a quarter turn, since the pair runs across the court
                rotation, position_m = rotation[..., [1, 0, 2]] * [-1, 1, 1], position_m[:, [1, 0, 2]] * [-1, 1, 1]
            shift_m = -np.einsum("kij,kj->ki", rotation, position_m)
            yield Views(rotation, shift_m, focal[row], np.full(len(row), bend))


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.sqrt(np.einsum("ki,ki->k", vectors, vectors) + 1e-18)[:, None])


def _levelled(straights: Straights, triples: Ints, focal: Floats) -> tuple[Floats, Floats, Floats]:
    """For the triples that an upright camera could see on the floor: its rotation, focal length and their places.

    The first axis runs along the pair. Places (k, 3, 2) are the anchors on the floor, in camera heights from its foot.
    """
    planes = [np.column_stack([line[:, :2], line[:, 2] / focal]) for line in straights.line[triples.T]]
    along = _unit(np.cross(planes[0], planes[1]))
    up = _unit(np.cross(along, np.cross(along, planes[2])))
    rows = np.flatnonzero(np.abs(up[:, 0]) < MOST_ROLL)
    along, up, focal = along[rows], up[rows], focal[rows]
    rays = np.concatenate([straights.anchor[triples[rows]], focal[:, None, None].repeat(3, 1)], -1)
    up *= -np.sign((up * rays[:, 0]).sum(1, keepdims=True))
    axes = np.stack([along, np.cross(up, along), up], -1)
    rays = rays @ axes
    upright = (up[:, 1] < 0.1) & (up[:, 2] < 0.1) & (rays[..., 2] < -0.03 * focal[:, None]).all(1)
    return axes[upright], focal[upright], rays[upright, :, :2] / -rays[upright, :, 2:]


def _painted(at_m: Floats, line: Floats) -> Mask:
    return np.asarray((np.abs(at_m) > line[1] - _OVERHANG_M) & (np.abs(at_m) < line[2] + _OVERHANG_M))


def _placed(places: Floats, pair_lines: Floats, cross_lines: Floats) -> Iterator[tuple[Ints, Floats, Floats]]:
    """For each naming of the three lines: the rows that it suits, and their cameras' heights and places (k, 2)."""
    flipped = places[:, 0, 1] > places[:, 1, 1]
    low, high = (np.where(flipped[:, None], places[:, 1 - side], places[:, side]) for side in (0, 1))
    for first, second in combinations(pair_lines, 2):
        height_m = (second[0] - first[0]) / np.maximum(high[:, 1] - low[:, 1], 1e-9)
        y_m = first[0] - height_m * low[:, 1]
        sane = np.flatnonzero((height_m > HEIGHTS_M[0]) & (height_m < HEIGHTS_M[1]) & (np.abs(y_m) < _FARTHEST_M))
        for cross in cross_lines:
            rows = sane[_painted(y_m[sane] + height_m[sane] * places[sane, 2, 1], cross)]
            tall_m = height_m[rows]
            x_m = cross[0] - tall_m * places[rows, 2, 0]
            kept = _painted(x_m + tall_m * low[rows, 0], first) & _painted(x_m + tall_m * high[rows, 0], second)
            kept &= np.abs(x_m) < _FARTHEST_M
            yield rows[kept], tall_m[kept], np.column_stack([x_m, y_m[rows]])[kept]
