"""One stretch of a run, refined: match, prune and relink in turn, learning the run's ways meanwhile."""

from copy import deepcopy
from dataclasses import replace

import numpy as np

from courtfuse.fusion.columns import spans, starts, sum_by
from courtfuse.fusion.visibility import Coverage
from courtfuse.geometry.arrays import Floats, Ints
from courtfuse.geometry.boxes import KIT_SIZE
from courtfuse.geometry.hall import Hall
from courtfuse.tracking.bodies import BodyTracker
from courtfuse.tracking.motion import STATE
from courtfuse.tracking.people import People
from courtfuse.tracking.refine.chains import Nodes, Smoothed, window_sums
from courtfuse.tracking.refine.footage import Clock, Footage
from courtfuse.tracking.refine.matching import match
from courtfuse.tracking.refine.model import Model
from courtfuse.tracking.refine.relinking import pruned, relinked
from courtfuse.tracking.refine.unrest import stilled

_LIVE_M = 0.12
_PAD_S = 1.5
_FIRST_TURNS, _SECOND_TURNS, _RELINKINGS = 2, 6, 3
_MISLEADING_M = 0.07  # live tracks made with cameras that were further out than this are not worth mending


class Refiner:
    """Keeps its `model` from one stretch to the next."""

    def __init__(self, hall: Hall) -> None:
        self._hall, self._coverage, self.model = hall, Coverage(hall), Model.expected(hall)

    def refine(self, footage: Footage, tick: Ints, live: People) -> Smoothed:
        """The tracks of a stretch, from its live positions and their ticks. They may be none."""
        clock = footage.clock
        if not self.model.habits.scores[0]:
            self.model.habits.count_scores(footage.frames.rows.score)
        nodes = self._turns(footage, _guess(tick, live, clock, self.model.unrest.walking), _FIRST_TURNS)
        # Far-apart frames leave the live tracker much to get wrong before it knows the cameras, and are cheap to redo.
        if clock.stride == 1 or self._bias_m(footage) > _MISLEADING_M:
            nodes = self._turns(footage, self._tracked_again(footage), _SECOND_TURNS if clock.stride == 1 else 2)
            if len(nodes):
                nodes = pruned(match(footage, self._coverage, self.model, _padded(nodes, clock)).nodes, clock)
        smoothed = Smoothed.of(nodes, clock.knot_s)
        smoothed = Smoothed.of(self.model.unrest.moment_by_moment(smoothed, clock), clock.knot_s)
        nodes = stilled(self.model.unrest.moment_by_moment(smoothed, clock), smoothed, clock)
        return Smoothed.of(nodes, clock.knot_s)

    def _turns(self, footage: Footage, nodes: Nodes, turns: int) -> Nodes:
        clock = footage.clock
        for _ in range(turns):
            if not len(nodes):
                break
            smoothed = _padded(nodes, clock)
            matched = match(footage, self._coverage, self.model, smoothed)
            model = self.model.learned(self._hall, footage, smoothed, matched.nodes, matched.taken, matched.looks)
            nodes = pruned(replace(matched.nodes, unrest=model.unrest.at(smoothed.speed_m_s)), clock)
            for _ in range(_RELINKINGS):
                smoothed = _padded(nodes, clock)
                model = replace(model, unrest=model.unrest.fitted(smoothed))
                nodes, swaps = relinked(smoothed, model.unrest.at(smoothed.speed_m_s), clock)
                if not swaps:
                    break
            self.model = model
        return nodes

    def _bias_m(self, footage: Footage) -> float:
        """How far to the side the boxes of the worst camera were, for its aim and for its clock at a run."""
        corrections, some = self.model.corrections, slice(None, None, 17)
        camera, count = footage.camera[some], len(corrections.lag_s)
        corrections = replace(corrections, shape=0 * corrections.shape)  # one body for all cameras misleads nobody
        square = corrections.bias_m(footage.frames.rows[some], camera)[:, 0] ** 2
        mean = np.bincount(camera, square, count) / np.maximum(np.bincount(camera, minlength=count), 1)
        return float(np.sqrt(mean + (2 * corrections.lag_s) ** 2).max())

    def _tracked_again(self, footage: Footage) -> Nodes:
        """By the live tracker, with all that has been learned, on one frame per camera and knot."""
        clock, model, boxes = footage.clock, self.model, self.model.readings(footage)
        seen, tracker = footage.frames.rows, BodyTracker(self._hall, 1 / clock.knot_s)
        kit = seen.kit * model.gain[footage.camera]
        seen = replace(seen, reading_m=boxes.reading_m, noise_m=np.sqrt(boxes.variance_m2), kit=kit)
        tracker.state.habits = replace(deepcopy(model.habits), agility=float(model.unrest.walking[0]))
        found = [tracker.update(instant) for instant in footage.knot_by_knot(seen, model.corrections.lag_s)]
        knot = np.repeat(np.arange(len(found)), [len(people) for people in found])
        return _guess(clock.first_tick + knot * clock.stride, People.joined(found), clock, model.unrest.walking)


def _padded(nodes: Nodes, clock: Clock) -> Smoothed:
    return Smoothed.of(nodes.padded(clock.knots(_PAD_S), clock.last_knot), clock.knot_s)


def _guess(tick: Ints, people: People, clock: Clock, unrest: Floats) -> Nodes:
    """Live positions as a first guess, and nothing more: the first matching replaces what they tell."""
    knot, instant = np.divmod(tick - clock.first_tick, clock.stride)
    ids, track = np.unique(people.track_id, return_inverse=True)
    low, high = np.full(len(ids), clock.last_knot), np.zeros(len(ids), int)
    np.minimum.at(low, track, knot)
    np.maximum.at(high, track, knot)
    owner, knots = spans(low, high - low + 1)
    node, count = np.flatnonzero(starts(owner))[track] + knot - low[track], len(owner)
    weight = (people.measured + 0.01) / (_LIVE_M**2 + (people.uncertainty_m / 2.5) ** 2) / np.bincount(node)[node]
    told, axes = np.zeros((count, STATE, STATE + 1)), np.arange(3)
    told[:, axes, axes] = np.bincount(node, weight, count)[:, None]
    told[:, :3, -1] = sum_by(node, np.column_stack([people.x_m, people.y_m, people.height_m]) * weight[:, None], count)
    cameras, kit = np.zeros((count, clock.stride), np.uint8), np.zeros((count, KIT_SIZE + 1))
    cameras[node, instant] = people.cameras
    nodes = Nodes(owner, knots, told, cameras, np.zeros(count), np.full(count, 6.0), kit, np.tile(unrest, (count, 1)))
    reach = clock.knots(_PAD_S)
    nodes = nodes[window_sums(owner, told[:, 0, 0], reach, reach) > 1e-3]  # an id may return after minutes on the bench
    return nodes.regrouped(nodes.track)
