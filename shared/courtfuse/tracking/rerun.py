"""Stored boxes through a live tracker, in one process."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from courtfuse.fusion.sightings import Sightings, project
from courtfuse.geometry.arrays import Ints
from courtfuse.geometry.boxes import Boxes
from courtfuse.geometry.frames import Frames
from courtfuse.geometry.hall import Hall
from courtfuse.tracking.people import People
from courtfuse.tracking.refine.footage import Clock, frames_between
from courtfuse.tracking.timeline import Instant, Timeline

_TICKS_AT_ONCE = 512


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


def followed(
    update: Callable[[Instant[Sightings]], People],
    hall: Hall,
    boxes: Sequence[Frames[Boxes]],
    clock: Clock,
    on_progress: Callable[[float], None] | None = None,
) -> tuple[Ints, People]:
    """All that a tracker's `update` reports, and the tick of each position."""
    ticks, found, batch = [], [], [People.nobody()]
    for instant in instants(hall, boxes, clock):
        batch.append(update(instant))
        ticks.append((instant.tick, len(batch[-1])))
        if len(batch) > _TICKS_AT_ONCE:
            found.append(People.joined(batch))
            batch = []
            if on_progress:
                on_progress((instant.tick - clock.first_tick) / clock.ticks)
    return np.repeat(*np.array(ticks, int).reshape(-1, 2).T), People.joined(found + batch)
