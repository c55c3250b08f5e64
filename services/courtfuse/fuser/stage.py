"""Sightings in any order in, positions in time order out."""

from collections.abc import Iterator
from dataclasses import dataclass

from courtfuse.bus.codec import decode, encode
from courtfuse.bus.messages import Plan, Positions, Sighted
from courtfuse.fusion.sightings import Sightings
from courtfuse.geometry.frames import Frames
from courtfuse.tracking.timeline import Timeline
from courtfuse.tracking.tracker import TrackerState, make_tracker


@dataclass
class _Order:
    """For each camera, the number of the part that is due, and the parts that came before their turn."""

    due: list[int]
    early: list[dict[int, Sighted]]
    timeline: Timeline[Sightings]
    published: int = 0


@dataclass(frozen=True)
class Checkpoint:
    order: _Order
    tracker: TrackerState


class Fuser:
    def __init__(self, plan: Plan) -> None:
        cameras = len(plan.feeds)
        self._plan = plan
        self._order = _Order([0] * cameras, [{} for _ in range(cameras)], Timeline(cameras, plan.fps))
        self._tracker = make_tracker(plan.hall, plan.fps, plan.fusion)

    def handle(self, message: Sighted) -> Iterator[Positions]:
        order, camera = self._order, message.part.camera
        order.early[camera][message.part.number] = message
        while sighted := order.early[camera].pop(order.due[camera], None):
            order.due[camera] += 1
            for t_us, sightings in sighted.frames:
                order.timeline.add(camera, t_us, sightings)
            if sighted.part.last:
                order.timeline.end(camera)
        people = {round(instant.t_s * 1e6): self._tracker.update(instant) for instant in order.timeline.close()}
        if people or order.timeline.ended:
            order.published += 1
            instants = Frames.of(list(people), list(people.values())) if people else None
            yield Positions(order.published - 1, order.timeline.ended, instants)

    def checkpoint(self) -> bytes:
        return encode(Checkpoint(self._order, self._tracker.state))

    def resume(self, checkpoint: bytes) -> None:
        saved = decode(checkpoint, Checkpoint)
        self._order = saved.order
        self._tracker = make_tracker(self._plan.hall, self._plan.fps, self._plan.fusion, saved.tracker)
