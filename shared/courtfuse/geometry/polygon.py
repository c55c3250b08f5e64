"""Polygons on the floor."""

import numpy as np

from courtfuse.geometry.arrays import Floats


def distance_outside(polygon: Floats, points: Floats) -> Floats:
    """Distance of points (..., 2) from the edge of a polygon (n, 2): positive outside, negative inside."""
    edge = np.concatenate([polygon[1:], polygon[:1]]) - polygon
    offset = points[..., None, :] - polygon
    along = np.clip((offset * edge).sum(-1) / np.maximum((edge**2).sum(-1), 1e-18), 0, 1)
    distance = np.sqrt(((offset - along[..., None] * edge) ** 2).sum(-1).min(-1))
    straddles = (offset[..., 1] < 0) != (offset[..., 1] < edge[:, 1])
    left = (edge[:, 0] * offset[..., 1] > edge[:, 1] * offset[..., 0]) == (edge[:, 1] > 0)
    return np.where((straddles & left).sum(-1) % 2 == 1, -distance, distance)
