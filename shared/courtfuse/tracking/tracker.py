"""The fuser's work: instants in, people out."""

from dataclasses import dataclass

from courtfuse.errors import CourtfuseError
from courtfuse.fusion.sightings import Sightings
from courtfuse.geometry.hall import Hall
from courtfuse.tracking.bodies import BodyTracker
from courtfuse.tracking.dots import DotState, DotTracker
from courtfuse.tracking.people import People
from courtfuse.tracking.state import BodyState
from courtfuse.tracking.timeline import Instant

METHODS = ("bodies", "mixture", "none")


@dataclass(frozen=True)
class TrackerState:
    """All that a tracker remembers, in plain arrays and numbers. Each method fills one of the fields."""

    bodies: BodyState | None = None
    dots: DotState | None = None


@dataclass(frozen=True)
class Tracker:
    _method: BodyTracker | DotTracker

    def update(self, instant: Instant[Sightings]) -> People:
        """Who is where at this instant, from it and those before it. Instants must come in time order."""
        return self._method.update(instant)

    @property
    def state(self) -> TrackerState:
        """Not a copy: the next update changes it."""
        state = self._method.state
        return TrackerState(bodies=state) if isinstance(state, BodyState) else TrackerState(dots=state)


def make_tracker(hall: Hall, fps: float, method: str, state: TrackerState | None = None) -> Tracker:
    """`fps` is the fastest camera's rate. With a `state`, it goes on exactly as the tracker that had it would."""
    if method not in METHODS:
        raise CourtfuseError(f"unknown fusion '{method}': choose from {', '.join(METHODS)}")
    state = state or TrackerState()
    if method == "bodies":
        return Tracker(BodyTracker(hall, fps, state.bodies))
    return Tracker(DotTracker(hall, method == "mixture", state=state.dots))
