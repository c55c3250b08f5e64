"""The live tracker: a Kalman filter per body, fed by every view at once."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from courtfuse.fusion.association import Pairs, associate, gate, gaussian, information_of
from courtfuse.fusion.columns import Columns
from courtfuse.fusion.kit import blended, kit_log_odds
from courtfuse.fusion.sightings import Sightings
from courtfuse.fusion.visibility import Coverage, crowding, hidden
from courtfuse.geometry.arrays import Floats, Ints, Mask
from courtfuse.geometry.boxes import KIT_SIZE
from courtfuse.geometry.hall import Hall
from courtfuse.tracking import bounds, motion
from courtfuse.tracking.births import candidates, chosen
from courtfuse.tracking.habits import Habits, most_evidence
from courtfuse.tracking.looking import Look
from courtfuse.tracking.motion import MEMORY_S, PLACE, VELOCITY
from courtfuse.tracking.people import People
from courtfuse.tracking.timeline import Instant

# Belief is the log odds that a body is real.
_NEWBORN, _CONFIRMED, _SUREST, _DOUBTED, _DROPPED = -3.0, 3.0, 9.0, -1.0, -4.0
_LOST_M, _LOST_M_S = 2.0, 5.0  # a body whose place is this vague, allowing for the wait between frames, is given up
_SETTLED_M, _SETTLED_M_S = 0.5, 0.6  # who slows down out there has left the game
_UNSEEN_SHOWN_S, _UNSEEN_KEPT_S = 1.0, 5.0


@dataclass(frozen=True)
class Bodies(Columns):
    """`track_id` is 0 until a body is first reported. `seen_s` and `in_play_s` are when it last was so."""

    mean: Floats
    covariance: Floats
    belief: Floats
    kit: Floats
    track_id: Ints
    cameras: Ints
    seen_s: Floats
    in_play_s: Floats

    @classmethod
    def newborn(cls, mean: Floats, covariance: Floats, belief: Floats, cameras: Ints, t_s: float) -> Self:
        count = len(mean)
        kit, now, never = np.full((count, KIT_SIZE), np.nan), np.full(count, t_s), np.full(count, -np.inf)
        return cls(mean, covariance, belief, kit, np.zeros(count, int), cameras, now, never)


@dataclass
class BodyState:
    """`searched_s` is when new people were last looked for."""

    bodies: Bodies
    habits: Habits
    t_s: float = -np.inf
    searched_s: float = -np.inf
    last_id: int = 0


class BodyTracker:
    def __init__(self, hall: Hall, fps: float, state: BodyState | None = None) -> None:
        self._hall, self._coverage, self._period_s = hall, Coverage(hall), 1 / fps
        self._pace = min(self._period_s / MEMORY_S, 1.0)  # what the evidence of one instant is worth
        self._rounds = 2 if self._pace < 0.5 else 6  # between close frames the prediction settles nearly everything
        nobody = Bodies.newborn(*motion.stranger(np.zeros((0, 2)), 1), np.zeros(0), np.zeros(0, int), 0.0)
        self.state = state or BodyState(nobody, Habits.expected(hall))

    def update(self, instant: Instant[Sightings]) -> People:
        state = self.state
        self._predict(instant.t_s)
        if instant.views:
            look = Look.of(instant, state.habits)
            free = self._follow(look) if len(state.bodies) else np.ones(len(look.view), bool)
            state.habits.count_false(look.cameras, np.bincount(look.view[free], minlength=len(look.cameras)), 0.02)
            if state.t_s - state.searched_s > 0.99 * MEMORY_S and free.any():
                state.searched_s = state.t_s
                self._search(look.only(free))
        return self._report()

    def _predict(self, t_s: float) -> None:
        state, bodies = self.state, self.state.bodies
        unrest = np.repeat(motion.UNREST[None], len(bodies), 0)
        unrest[:, 0] = state.habits.agility * motion.liveliness(np.hypot(*bodies.mean[:, VELOCITY].T))
        mean, covariance = motion.predict(bodies.mean, bodies.covariance, t_s - state.t_s, unrest)
        state.bodies = replace(bodies, mean=mean, covariance=covariance, cameras=np.zeros(len(bodies), int))
        state.t_s = t_s
        known = covariance[:, 0, 0] + covariance[:, 1, 1] < _LOST_M**2 + (_LOST_M_S * self._period_s) ** 2
        self._keep(known & (t_s - bodies.seen_s < _UNSEEN_KEPT_S + self._period_s))

    def _sight(self, cameras: Ints, mean: Floats) -> tuple[Floats, Floats, Floats]:
        """For each view and each of some bodies: the share in view, the share hidden, and that of the legs."""
        others = self.state.bodies
        solid = 1 / (1 + np.exp(-others.belief))
        body, legs = hidden(self._coverage.cameras_m[cameras], mean[:, :3], others.mean[:, :3], solid)
        return self._coverage.in_picture(cameras[:, None], mean[:, PLACE]) * (1 - body), body, legs

    def _follow(self, look: Look) -> Mask:
        """Updates the bodies, and returns which boxes are left."""
        bodies, habits, kit = self.state.bodies, self.state.habits, look.seen.kit
        in_view, covered, legs = self._sight(look.cameras, bodies.mean)
        detection = habits.detection(look.cameras[:, None], in_view).ravel()
        missed, unreal = np.log1p(-detection), np.logaddexp(0, -bodies.belief)
        body, box = np.nonzero(gate(look.boxes, bodies.mean, bodies.covariance))
        slot = look.view[box] * len(bodies) + body
        covered, boxes = covered.ravel()[slot], look.boxes[box]
        log_odds = (np.log(detection) - missed)[slot] - look.false_log_density[box] - unreal[body]
        pairs = Pairs(body, box, slot, log_odds + kit_log_odds(kit[box], bodies.kit[body], covered), legs.ravel()[slot])
        matches = associate(boxes, pairs, bodies.mean, bodies.covariance, habits.faults, self._rounds)
        mean, covariance = gaussian(information_of(bodies.mean, bodies.covariance) + matches.told)

        # A box speaks for a body only as far as no other body explains it.
        offered = np.bincount(slot, matches.offer * np.exp(unreal)[body], len(missed))
        won = np.flatnonzero(matches.chance > 0.5)
        body, box, slot = body[won], box[won], slot[won]
        most, found = np.zeros(len(missed)), np.zeros(in_view.shape, bool)
        found.flat[slot] = True
        count, winner = found.sum(0), mean[body]
        most[slot] = most_evidence(look.doubt[box] * (1 - covered[won]), winner, count[body])
        evidence = np.minimum(missed + np.log1p(offered), most).reshape(in_view.shape).sum(0)
        evidence -= crowding(mean[:, PLACE], bodies.belief + evidence)
        belief = np.minimum(bodies.belief + self._pace * evidence, _SUREST)

        sure = bodies.belief > _CONFIRMED
        habits.count_detections(look.cameras[:, None], in_view[:, sure], found[:, sure])
        habits.count_scores(look.seen.score[box], np.hypot(*winner[:, VELOCITY].T) * sure[body])
        change, explained = (
            (mean - bodies.mean)[sure & (count > 0)],
            (bodies.covariance - covariance)[sure & (count > 0)],
        )
        habits.adapt_agility(change, explained, self._period_s)
        weight = matches.fit.weight[won] * sure[body, None]
        habits.adapt_noise(look.cameras[look.view[box]], boxes[won], weight, winner, covariance[body])

        worn = blended(bodies.kit, body, kit[box], covered[won], self._pace)
        seen_s = np.where(count > 0, self.state.t_s, bodies.seen_s)
        self.state.bodies = Bodies(mean, covariance, belief, worn, bodies.track_id, count, seen_s, bodies.in_play_s)
        self._keep(belief > _DROPPED)
        return np.asarray(np.bincount(box, minlength=len(look.view)) == 0)

    def _search(self, look: Look) -> None:
        state = self.state
        possible = candidates(look, state.habits)
        detection = state.habits.detection(look.cameras[:, None], self._sight(look.cameras, possible.mean)[0]).T
        born, evidence = chosen(look, possible, detection, state.bodies.mean[:, PLACE])
        if len(born):
            belief, cameras = np.minimum(_NEWBORN + evidence, _SUREST), (born.box >= 0).sum(1)
            newborn = Bodies.newborn(born.mean, born.covariance, belief, cameras, state.t_s)
            state.bodies = Bodies.joined([state.bodies, newborn])

    def _keep(self, kept: Mask) -> None:
        if not kept.all():
            self.state.bodies = self.state.bodies[kept]

    def _report(self) -> People:
        state, bodies, hall = self.state, self.state.bodies, self._hall
        place = bodies.mean[:, PLACE]
        beyond_m = bounds.beyond_m(hall, place)
        bodies.in_play_s[beyond_m < 0] = state.t_s
        bodies.in_play_s[(beyond_m > _SETTLED_M) & (np.hypot(*bodies.mean[:, VELOCITY].T) < _SETTLED_M_S)] = -np.inf
        shown = (state.t_s - bodies.in_play_s <= bounds.run_off_s(hall)) & ~bounds.excluded(hall, place)
        shown &= bodies.belief > np.where(bodies.track_id > 0, _DOUBTED, _CONFIRMED)
        shown &= state.t_s - bodies.seen_s <= _UNSEEN_SHOWN_S
        for row in np.flatnonzero(shown & (bodies.track_id == 0)):
            bodies.track_id[row] = state.last_id = state.last_id + 1
        mean = bodies.mean[shown]
        covariance_m2 = motion.honest(bodies.covariance[shown, PLACE, PLACE], mean[:, VELOCITY], self._pace**-0.5)
        return People.of(bodies.track_id[shown], mean, covariance_m2, bodies.cameras[shown])
