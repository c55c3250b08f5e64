"""What a run produced, put in order."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from itertools import count, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from courtfuse.bus.messages import Detected, Plan, Positions
from courtfuse.geometry.boxes import Boxes
from courtfuse.geometry.frames import Frames, no_frames
from courtfuse.tracking.people import People

Columns = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Contents:
    """Each camera's boxes, up to the first part that is missing, and the causal positions."""

    boxes: list[Frames[Boxes]]
    live: Columns
    faults: list[str]


def gather(plan: Plan, messages: Iterable[Detected | Positions]) -> Contents:
    parts: list[dict[int, Detected]] = [{} for _ in plan.feeds]
    positions: dict[int, Positions] = {}
    for message in messages:
        if isinstance(message, Detected):
            parts[message.part.camera][message.part.number] = message
        else:
            positions[message.number] = message
    unbroken = [[camera[n] for n in takewhile(camera.__contains__, count())] for camera in parts]
    instants = Frames.joined(
        [Frames.of([0], [People.nobody()]), *(p.instants for _, p in sorted(positions.items()) if p.instants)]
    )
    t_s = np.round(instants.t_us * plan.fps / 1e6) / plan.fps
    people = {field.name: getattr(instants.rows, field.name) for field in fields(instants.rows)}
    return Contents(
        [Frames.joined([no_frames(), *(part.frames for part in camera)]) for camera in unbroken],
        {"t_s": np.repeat(t_s, instants.counts), **people},
        [fault for camera in unbroken for part in camera for fault in part.faults],
    )
