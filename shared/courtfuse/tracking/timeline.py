"""Frames of cameras that do not fire together, gathered into instants."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

Content = TypeVar("Content")

_LONGEST_BLIND_S = 2.0


@dataclass(frozen=True)
class View(Generic[Content]):
    """One camera's frame. `t_s` is when it was really taken, at most 1.5 periods from its instant."""

    camera: int
    t_s: float
    content: Content


@dataclass(frozen=True)
class Instant(Generic[Content]):
    """`t_s` is `tick / fps`. `views` has at most one per camera, in camera order, and may be empty."""

    tick: int
    t_s: float
    views: tuple[View[Content], ...]


class Timeline(Generic[Content]):
    """An instant closes when every camera has reached it or ended, so how cameras interleave changes nothing."""

    def __init__(self, cameras: int, fps: float) -> None:
        """`fps` is the fastest camera's rate."""
        self._fps = fps
        self._waiting: list[deque[tuple[int, View[Content]]]] = [deque() for _ in range(cameras)]
        self._reached = [-math.inf] * cameras
        self._closed: int | None = None

    def add(self, camera: int, t_us: int, content: Content) -> None:
        """Each camera's frames must come in time order."""
        nearest = math.floor(t_us * self._fps / 1e6 + 0.5)
        # Uneven timestamps can put two frames nearest to one instant: the second takes the next. A third is dropped.
        tick = int(max(nearest, self._reached[camera] + 1))
        if tick <= nearest + 1:
            self._waiting[camera].append((tick, View(camera, t_us / 1e6, content)))
            self._reached[camera] = tick

    def end(self, camera: int) -> None:
        self._reached[camera] = math.inf

    def close(self) -> Iterator[Instant[Content]]:
        """The instants that have become complete. Long stretches in which no camera has a frame are left out."""
        reached = min(self._reached)
        while heads := [queue[0][0] for queue in self._waiting if queue]:
            tick = min(heads)
            if tick > reached:
                return
            if self._closed is not None and tick - self._closed <= _LONGEST_BLIND_S * self._fps:
                tick = self._closed + 1
            self._closed = tick
            views = tuple(queue.popleft()[1] for queue in self._waiting if queue and queue[0][0] == tick)
            yield Instant(tick, tick / self._fps, views)
