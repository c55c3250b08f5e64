"""Boxes turned into measurements on the court: the projector's work."""

from dataclasses import dataclass

import numpy as np

from courtfuse.fusion import body
from courtfuse.fusion.columns import Columns
from courtfuse.geometry.arrays import Floats, Ints, Mask
from courtfuse.geometry.boxes import Boxes
from courtfuse.geometry.camera import Camera
from courtfuse.geometry.frames import Frames
from courtfuse.geometry.hall import Hall
from courtfuse.geometry.polygon import distance_outside

SURROUND_M = 8.0  # people this near the court are followed, though not reported, so that their boxes mislead nobody
_HEIGHTS_M = (0.4, 3.2)
_SMALLEST_PX = 2.0
_BORDER_SHARE = 0.015  # of a box's height: a detector's edge stops this short of the border that cuts it
_SAME_SHARE = 0.02  # of a box's height: boxes whose edges all agree within this are one


@dataclass(frozen=True)
class Sightings(Columns):
    """One row per box.

    `slope` (n, 4, 3), `reading_m`, `noise_m` and `is_open` (n, 4) are its readings, as `body` defines them.
    `place_m` (n, 3) is the x, y and height that it gives alone, `range_m` away from the camera.
    `floor_m` (n, 2) is the middle of its bottom edge on the floor. `bearing` (n, 2) is its centre's offset from the
    principal point, in focal lengths. `score` and `kit` are the box's.
    """

    slope: Floats
    reading_m: Floats
    noise_m: Floats
    is_open: Mask
    place_m: Floats
    range_m: Floats
    floor_m: Floats
    bearing: Floats
    score: Floats
    kit: Floats


def project(hall: Hall, camera: int, frames: Frames[Boxes]) -> Frames[Sightings]:
    """Drops the boxes that cannot be a person on or around the court, and repeats of a box. Keeps every frame."""
    lens = hall.cameras[camera]
    frame, edges = np.repeat(np.arange(len(frames)), frames.counts), frames.rows.edges.astype(float)
    with np.errstate(invalid="ignore"):
        seen = np.minimum(edges[:, 2:], lens.size) - np.maximum(edges[:, :2], 0)
    rows = np.flatnonzero((np.abs(edges) < 10 * max(lens.size)).all(1) & (seen >= _SMALLEST_PX).all(1))
    rows = rows[~_repeated(edges[rows], frame[rows])]
    sightings = _sight(lens, frames.rows[rows])
    height_m = sightings.place_m[:, 2]
    usable = np.isfinite(sightings.floor_m).all(1) & (height_m > _HEIGHTS_M[0]) & (height_m < _HEIGHTS_M[1])
    usable &= distance_outside(hall.court.outline_m, sightings.place_m[:, :2]) < SURROUND_M + 0.1 * sightings.range_m
    return Frames(frames.t_us, np.bincount(frame[rows[usable]], minlength=len(frames)), sightings[usable])


def _repeated(edges: Floats, frame: Ints) -> Mask:
    repeated = np.zeros(len(edges), bool)
    tolerance = _SAME_SHARE * (edges[:, 3] - edges[:, 1])
    for lag in range(1, int(np.bincount(frame).max(initial=0))):
        rows = np.flatnonzero((frame[lag:] == frame[:-lag]) & (abs(edges[lag:, 0] - edges[:-lag, 0]) < tolerance[lag:]))
        repeated[rows + lag] |= np.abs(edges[rows + lag] - edges[rows]).max(1) < tolerance[rows + lag]
    return repeated


def _sight(camera: Camera, boxes: Boxes) -> Sightings:
    given = boxes.edges.astype(float)
    edges = given.clip(0, camera.size * 2)
    border = 1.5 + _BORDER_SHARE * (edges[:, 3:] - edges[:, 1:2])
    cut = np.hstack([edges[:, :2], camera.size - edges[:, 2:]]) < border
    slope, reading_m = body.readings(camera, body.edge_normals(camera, edges), cut)
    is_open = body.open_readings(cut)
    place_m = body.lone_place(slope, reading_m, is_open)
    range_m = np.linalg.norm(place_m * [1, 1, 0.5] - camera.position_m, axis=1)
    middle = (edges[:, :2] + edges[:, 2:]) / 2
    return Sightings(
        slope.astype(np.float32),
        reading_m.astype(np.float32),
        body.noise_m(camera, range_m, is_open).astype(np.float32),
        is_open,
        place_m.astype(np.float32),
        range_m.astype(np.float32),
        camera.to_floor(np.stack([middle[:, :1], given[:, 3:]], -1))[:, 0].astype(np.float32),
        ((middle - camera.matrix[:2, 2]) / camera.focal_px).astype(np.float32),
        np.where(np.isfinite(boxes.score), boxes.score, np.nan).astype(np.float32),
        np.where(np.isfinite(boxes.kit).all(1, keepdims=True), boxes.kit, np.nan).astype(np.float32),
    )
