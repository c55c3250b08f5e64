"""The mixture over a whole run: fitted to annotations, fused again, and drawn."""

from collections.abc import Callable, Iterator, Sequence

import cv2
import numpy as np

from courtfuse.evaluation.truth import Truth
from courtfuse.fusion.mixture import CameraError, Gaussians, Mixture, fit_error
from courtfuse.fusion.sightings import Sightings, project
from courtfuse.geometry.arrays import Floats, Ints, Pixels
from courtfuse.geometry.boxes import Boxes
from courtfuse.geometry.drawing import TopView, draw_dot
from courtfuse.geometry.frames import Frames
from courtfuse.geometry.hall import Hall
from courtfuse.tracking.dots import DotTracker
from courtfuse.tracking.people import People
from courtfuse.tracking.refine.footage import Clock, frames_between
from courtfuse.tracking.timeline import Instant, Timeline

_TICKS_AT_ONCE = 512
_PICTURE_PX = 1200
_PEAK = (255, 255, 255)


def instants(hall: Hall, boxes: Sequence[Frames[Boxes]], clock: Clock) -> Iterator[Instant[Sightings]]:
    """The run as the fuser saw it."""
    timeline, stop = Timeline[Sightings](len(boxes), clock.fps), clock.first_tick + clock.ticks
    for first in range(clock.first_tick, stop, _TICKS_AT_ONCE):
        for camera, frames in enumerate(boxes):
            piece = frames_between(frames, clock.fps, first, min(first + _TICKS_AT_ONCE, stop))
            for t_us, seen in project(hall, camera, piece):
                timeline.add(camera, t_us, seen)
            if first + _TICKS_AT_ONCE >= stop or not len(frames) or (len(piece) and piece.t_us[-1] == frames.t_us[-1]):
                timeline.end(camera)
        yield from timeline.close()


def fit_errors(
    hall: Hall, fps: float, boxes: Sequence[Frames[Boxes]], annotations: Truth
) -> tuple[list[CameraError | None], list[int]]:
    """Each camera's error, and how many of its projections passed the rule."""
    fits = []
    for camera, frames in enumerate(boxes):
        offsets, seconds = [np.zeros((0, 2))], [np.zeros(0)]
        for piece in frames.pieces(_TICKS_AT_ONCE):
            seen = project(hall, camera, piece)
            t_s = np.repeat(seen.t_us, seen.counts) / 1e6
            point, row, second_m = annotations.nearest(t_s, seen.rows.floor_m, 0.5 / fps)
            counts = ~annotations.ignore[row]
            offsets.append((seen.rows.floor_m[point] - annotations.floor_m[row])[counts])
            seconds.append(second_m[counts])
        fits.append(fit_error(np.concatenate(offsets), np.concatenate(seconds)))
    return [error for error, _ in fits], [count for _, count in fits]


def fused_again(
    hall: Hall,
    boxes: Sequence[Frames[Boxes]],
    clock: Clock,
    errors: Sequence[CameraError | None],
    on_progress: Callable[[float], None],
) -> tuple[Ints, People]:
    """All positions, and the tick of each."""
    tracker, ticks, found, batch = DotTracker(hall, True, errors), [], [], [People.nobody()]
    for instant in instants(hall, boxes, clock):
        batch.append(tracker.update(instant))
        ticks.append((instant.tick, len(batch[-1])))
        if len(batch) > _TICKS_AT_ONCE:
            found.append(People.joined(batch))
            batch = []
            on_progress((instant.tick - clock.first_tick) / clock.ticks)
    return np.repeat(*np.array(ticks, int).reshape(-1, 2).T), People.joined(found + batch)


def density_picture(hall: Hall, parts: Gaussians) -> Pixels:
    """The mixture of one instant over the court, from dark red to yellow, with a white dot on each peak."""
    tall = np.ptp(hall.court.outline_m, axis=0).argmax() == 1
    view, mixture = TopView(hall.court, _PICTURE_PX, _PICTURE_PX if tall else None), Mixture(parts)
    picture, origin = view.picture(), view.pixels(np.zeros(2))
    columns = np.arange(view.size[0])
    rows_m: Iterator[Floats] = (
        (np.column_stack([columns, np.full(len(columns), row)]) - origin) / [view.px_per_m, -view.px_per_m]
        for row in range(view.size[1])
    )
    density = np.array([mixture.density(row_m) for row_m in rows_m])
    level = np.sqrt(density / max(density.max(), 1e-9))  # the root, so that lone projections show beside peaks
    heat = cv2.applyColorMap((80 + 175 * level).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
    cover = np.minimum(4 * level, 1)[..., None]
    picture = (picture * (1 - cover) + heat * cover).astype(np.uint8)
    for pixel in view.pixels(mixture.climb()):
        draw_dot(picture, pixel, 2, _PEAK)
    return picture
