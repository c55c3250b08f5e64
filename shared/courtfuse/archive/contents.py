"""What a run produced, put in order."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from itertools import count, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from courtfuse.bus.messages import Detected, Positions
from courtfuse.geometry.boxes import Boxes
from courtfuse.geometry.frames import Frames, between, chosen, no_frames
from courtfuse.tracking.people import People

Columns = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Contents:
    """Each camera's boxes, up to the first part that is missing, and the causal positions."""

    boxes: list[Frames[Boxes]]
    live: Columns
    faults: list[str]


def gather(cameras: int, fps: float, messages: Iterable[Detected | Positions]) -> Contents:
    parts: list[dict[int, Detected]] = [{} for _ in range(cameras)]
    positions: dict[int, Positions] = {}
    for message in messages:
        if isinstance(message, Detected):
            parts[message.part.camera][message.part.number] = message
        else:
            positions[message.number] = message
    unbroken = [[camera[n] for n in takewhile(camera.__contains__, count())] for camera in parts]
    return Contents(
        [Frames.joined([no_frames(), *(part.frames for part in camera)]) for camera in unbroken],
        _table(positions, 0, fps),
        [fault for camera in unbroken for part in camera for fault in part.faults],
    )


def gather_recording(
    cameras: int, fps: float, messages: Iterable[Detected | Positions], start_us: int, stop_us: int
) -> Contents:
    """A live recording has gaps wherever frames were shed. Its times count from `start_us`."""
    found: list[list[Frames[Boxes]]] = [[no_frames()] for _ in range(cameras)]
    positions: dict[int, Positions] = {}
    for message in messages:
        if isinstance(message, Detected) and message.part.camera < cameras:
            found[message.part.camera].append(message.frames)
        elif isinstance(message, Positions) and message.instants and start_us <= message.instants.t_us[0] < stop_us:
            positions[int(message.instants.t_us[0])] = message
    boxes = []
    for frames in map(Frames.joined, found):
        ordered = chosen(replace(frames, t_us=frames.t_us - start_us), np.unique(frames.t_us, return_index=True)[1])
        boxes.append(between(ordered, 0, (stop_us - start_us) / 1e6))
    return Contents(boxes, _table(positions, start_us, fps), [])


def _table(positions: dict[int, Positions], start_us: int, fps: float) -> Columns:
    parts = [message.instants for _, message in sorted(positions.items()) if message.instants]
    instants = Frames.joined([Frames.of([0], [People.nobody()]), *parts])
    t_s = np.round((instants.t_us - start_us) * fps / 1e6) / fps
    people = {field.name: getattr(instants.rows, field.name) for field in fields(instants.rows)}
    return {"t_s": np.repeat(t_s, instants.counts), **people}
