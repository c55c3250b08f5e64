"""The floor's colours, taken from the picture itself."""

from dataclasses import dataclass

import cv2
import numpy as np

from courtfuse.geometry.arrays import Floats, Mask, Pixels

_HSV_BINS = (18, 5, 4)
_UNEVEN = 30  # in levels of 255


@dataclass(frozen=True)
class Floor:
    """Both have the picture's shape. `hull` takes in all of the floor. `bare` is 1 where nothing could hide a line."""

    hull: Mask
    bare: Floats


def floor_of(rgb: Pixels) -> Floor:
    """Its colours are the commonest in HSV, counting most what is even, low and central."""
    small = cv2.resize(rgb, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    hue, saturation, value = np.moveaxis(cv2.cvtColor(small, cv2.COLOR_RGB2HSV_FULL) / 256 * _HSV_BINS, -1, 0)
    hue = np.where(saturation < 0.5, 0, hue)  # grey has none
    cell = np.ravel_multi_index((hue.astype(int), saturation.astype(int), value.astype(int)), _HSV_BINS)
    even = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).max(-1) < _UNEVEN
    down, across = np.linspace(0, 1, len(small))[:, None], np.linspace(-1, 1, small.shape[1])
    votes = np.exp(-(((down - 0.65) / 0.3) ** 2) - across**2) * even
    counts = np.bincount(cell.ravel(), votes.ravel(), int(np.prod(_HSV_BINS)))
    common = ((counts >= 0.15 * counts.max())[cell] & even).astype(np.uint8)
    _, patch = cv2.connectedComponents(cv2.morphologyEx(common, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)))
    sizes = np.bincount(patch.ravel(), (votes * common).ravel())
    floor = np.zeros_like(common)
    if sizes.max() > 0:
        points = np.argwhere((sizes >= 0.08 * sizes.max())[patch] & (common > 0))[:, ::-1]
        cv2.fillConvexPoly(floor, cv2.convexHull(points.astype(np.int32)), 1)
    hull = cv2.resize(cv2.dilate(floor, np.ones((7, 7), np.uint8)), rgb.shape[1::-1]) > 0
    # A line makes its own surroundings uneven, so those count as bare too.
    bare = cv2.dilate((even * (0.5 + 0.5 * floor)).astype(np.float32), np.ones((5, 5), np.uint8))
    return Floor(hull, np.asarray(cv2.resize(bare, rgb.shape[1::-1])))
