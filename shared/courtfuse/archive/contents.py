"""What a run produced, put in order."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Generic

import numpy as np
from numpy.typing import NDArray

from courtfuse.bus.messages import Detected, Positions
from courtfuse.geometry.boxes import Boxes
from courtfuse.geometry.frames import Frames, Rows, between, chosen, no_frames
from courtfuse.tracking.people import People

_MOST_LOOSE = 128

Columns = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Contents:
    """Each camera's boxes, up to the first part that is missing, and the causal positions."""

    boxes: list[Frames[Boxes]]
    live: Columns
    faults: list[str]


class _Pile(Generic[Rows]):
    """Frames in any order, some of them twice. A match has too many messages to keep each as objects of its own."""

    def __init__(self, nothing: Rows) -> None:
        self._packed: list[Frames[Rows]] = []
        self._loose = [Frames(np.zeros(0, np.int64), np.zeros(0, np.int64), nothing)]

    def add(self, frames: Frames[Rows]) -> None:
        if len(self._loose) == _MOST_LOOSE:
            self._packed, self._loose = [*self._packed, Frames.joined(self._loose)], []
        self._loose.append(frames)

    def take(self) -> Frames[Rows]:
        """In time order, each once. The pile is spent."""
        frames, self._packed, self._loose = Frames.joined(self._packed + self._loose), [], []
        in_order = (np.diff(frames.t_us) > 0).all()
        return frames if in_order else chosen(frames, np.unique(frames.t_us, return_index=True)[1])


def gather(cameras: int, fps: float, messages: Iterable[Detected | Positions]) -> Contents:
    boxes, positions = [_Pile(no_frames().rows) for _ in range(cameras)], _Pile(People.nobody())
    early: list[dict[int, Detected]] = [{} for _ in range(cameras)]
    faults: list[list[tuple[str, ...]]] = [[] for _ in range(cameras)]  # for each part so far
    for message in messages:
        if isinstance(message, Detected):
            camera = message.part.camera
            early[camera][message.part.number] = message
            while due := early[camera].pop(len(faults[camera]), None):
                boxes[camera].add(due.frames)
                faults[camera].append(due.faults)
        elif message.instants:
            positions.add(message.instants)
    named = [fault for camera in faults for part in camera for fault in part]
    return Contents([pile.take() for pile in boxes], _table(positions.take(), 0, fps), named)


def gather_recording(
    cameras: int, fps: float, messages: Iterable[Detected | Positions], start_us: int, stop_us: int
) -> Contents:
    """A live recording has gaps wherever frames were shed. Its times count from `start_us`."""
    boxes, positions = [_Pile(no_frames().rows) for _ in range(cameras)], _Pile(People.nobody())
    for message in messages:
        if isinstance(message, Detected) and message.part.camera < cameras:
            boxes[message.part.camera].add(replace(message.frames, t_us=message.frames.t_us - start_us))
        elif isinstance(message, Positions) and message.instants and start_us <= message.instants.t_us[0] < stop_us:
            positions.add(message.instants)
    recorded = [between(pile.take(), 0, (stop_us - start_us) / 1e6) for pile in boxes]
    return Contents(recorded, _table(positions.take(), start_us, fps), [])


def _table(instants: Frames[People], start_us: int, fps: float) -> Columns:
    t_s = np.round((instants.t_us - start_us) * fps / 1e6) / fps
    return {"t_s": np.repeat(t_s, instants.counts), **vars(instants.rows)}
