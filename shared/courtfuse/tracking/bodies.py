"""The live tracker: a Kalman filter per body, fed by every view at once."""

from dataclasses import dataclass, replace

import numpy as np

from courtfuse.fusion.association import Pairs, associate, gate, gaussian
from courtfuse.fusion.columns import Columns, sum_by
from courtfuse.fusion.kit import kit_log_odds
from courtfuse.fusion.likelihood import Readings
from courtfuse.fusion.sightings import Sightings
from courtfuse.fusion.visibility import Coverage, hidden
from courtfuse.geometry.arrays import Floats, Ints, Mask
from courtfuse.geometry.boxes import KIT_SIZE
from courtfuse.geometry.hall import Hall
from courtfuse.tracking import bounds, motion
from courtfuse.tracking.births import candidates
from courtfuse.tracking.habits import Habits
from courtfuse.tracking.motion import PLACE, VELOCITY
from courtfuse.tracking.people import People
from courtfuse.tracking.timeline import Instant

# Belief is the log odds that a body is real.
_NEWBORN, _CONFIRMED, _SUREST, _DOUBTED, _DROPPED = -3.0, 3.0, 9.0, -1.0, -4.0
_MOST_PER_BOX = 2.5  # a false box often comes back, so even a perfect fit proves little
_MEMORY_S = 0.1  # frames closer than this repeat each other's mistakes
_LOST_M = 1.5
_UNSEEN_SHOWN_S = 1.0
_ELBOW_ROOM_M = 0.3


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
        self._pace = min(self._period_s / _MEMORY_S, 1.0)
        self._rounds = 2 if self._pace < 0.5 else 6  # between close frames the prediction settles nearly everything
        nobody = _newborn(*motion.stranger(np.zeros((0, 2)), 1, 1), np.zeros(0), np.zeros(0, int), 0.0)
        self.state = state or BodyState(nobody, Habits.expected(hall))

    def update(self, instant: Instant[Sightings]) -> People:
        dt_s, self.state.t_s = instant.t_s - self.state.t_s, instant.t_s
        bodies = self.state.bodies
        speed = np.hypot(*bodies.mean[:, VELOCITY].T)
        mean, covariance = motion.predict(
            bodies.mean, bodies.covariance, dt_s, self.state.habits.agility * (0.6 + 0.4 * speed)
        )
        self.state.bodies = replace(bodies, mean=mean, covariance=covariance, cameras=np.zeros(len(bodies), int))
        self._keep(covariance[:, 0, 0] + covariance[:, 1, 1] < 2 * _LOST_M**2 + 25 * self._period_s**2)
        if instant.views:
            self._observe(instant)
        return self._report()

    def _observe(self, instant: Instant[Sightings]) -> None:
        cameras = np.array([view.camera for view in instant.views])
        view = np.repeat(np.arange(len(cameras)), [len(view.content) for view in instant.views])
        seen = Sightings.joined([view.content for view in instant.views])
        late_s = np.array([view.t_s - instant.t_s for view in instant.views])[view]
        variance = seen.noise_m**2 * self.state.habits.noise[cameras[view]]
        boxes = Readings(motion.slope_on_state(seen.slope, late_s), seen.reading_m, variance, seen.is_open)
        false = self.state.habits.false_log_density(cameras[view], seen.range_m, seen.score)
        free = (
            self._follow(cameras, view, boxes, seen.kit, false) if len(self.state.bodies) else np.ones(len(view), bool)
        )
        self.state.habits.count_boxes(cameras, np.bincount(view[free], minlength=len(cameras)), seen.score)
        if free.any() and self.state.t_s - self.state.searched_s > 0.99 * _MEMORY_S:
            self.state.searched_s = self.state.t_s
            self._search(cameras, view[free], boxes[free], seen.place_m[free, :2], false[free])

    def _sight(self, cameras: Ints, mean: Floats) -> tuple[Floats, Floats, Floats]:
        """For each view and each of some bodies: the share in view, the share hidden, and that of the legs."""
        solid = 1 / (1 + np.exp(-self.state.bodies.belief))
        body, legs = hidden(self._coverage.cameras_m[cameras], mean[:, :3], self.state.bodies.mean[:, :3], solid)
        return self._coverage.in_picture(cameras[:, None], mean[:, PLACE]) * (1 - body), body, legs

    def _follow(self, cameras: Ints, view: Ints, boxes: Readings, kit: Floats, false: Floats) -> Mask:
        """Updates the bodies, and returns which boxes are left."""
        bodies, habits = self.state.bodies, self.state.habits
        in_view, covered, legs = self._sight(cameras, bodies.mean)
        detection = habits.detection(cameras[:, None], in_view)
        missed = np.log1p(-detection)
        body, box = gate(boxes, bodies.mean, bodies.covariance)
        slot = view[box] * len(bodies) + body
        support = np.log(detection).ravel()[slot] - false[box]
        support += kit_log_odds(kit[box], bodies.kit[body], covered.ravel()[slot])
        standing = missed.ravel()[slot] + np.logaddexp(0, -bodies.belief)[body]
        pairs = Pairs(body, box, slot, support - standing, legs.ravel()[slot])
        matches, information = associate(boxes[box], pairs, bodies.mean, bodies.covariance, self._rounds)
        mean, covariance = gaussian(information)
        won = np.flatnonzero(matches.chance > 0.5)
        body, box, slot = body[won], box[won], slot[won]

        evidence, found = missed.copy(), np.zeros(missed.shape, bool)
        evidence.flat[slot] = np.minimum(matches.log_odds[won] + standing[won], _MOST_PER_BOX)
        found.flat[slot] = True
        count, sure = found.sum(0), bodies.belief > _CONFIRMED
        belief = np.minimum(bodies.belief + self._pace * evidence.sum(0), _SUREST)

        habits.count_detections(cameras[:, None], in_view[:, sure], found[:, sure])
        expected = np.einsum("nii->n", (bodies.covariance - covariance)[:, VELOCITY, VELOCITY])
        surprise = ((mean - bodies.mean)[:, VELOCITY] ** 2).sum(1) / (expected + 1e-9)
        habits.adapt_agility(surprise[sure & (count > 0)], self._period_s)
        taken = boxes[box]
        residual = taken.reading_m - (taken.slope @ mean[body, :, None])[..., 0]
        spread = ((taken.slope @ covariance[body]) * taken.slope).sum(-1)
        trust = matches.weight[won] * taken.variance_m2 * sure[body, None]
        habits.adapt_noise(cameras[view[box]], trust * (1.2 * (residual**2 + spread) / taken.variance_m2 - 1))

        worn = _blend(bodies.kit, body, kit[box], 1 - covered.ravel()[slot], self._pace)
        seen_s = np.where(count > 0, self.state.t_s, bodies.seen_s)
        self.state.bodies = Bodies(mean, covariance, belief, worn, bodies.track_id, count, seen_s, bodies.in_play_s)
        self._keep(belief > _DROPPED)
        free = np.ones(len(view), bool)
        free[box] = False
        return free

    def _search(self, cameras: Ints, view: Ints, boxes: Readings, floor_m: Floats, false: Floats) -> None:
        mean, covariance, some, odds = candidates(boxes, view, floor_m, false, self.state.habits.agility)
        taken, log_odds = np.full((len(mean), len(cameras)), -1), np.zeros((len(mean), len(cameras)))
        taken[:, : some.shape[1]], log_odds[:, : some.shape[1]] = some, odds
        detection = self.state.habits.detection(cameras[:, None], self._sight(cameras, mean)[0]).T
        found = taken >= 0
        log_odds = np.where(found, log_odds + np.log(detection), np.log1p(-detection))
        evidence = np.minimum(log_odds, _MOST_PER_BOX).sum(1)
        order = np.argsort(-log_odds.sum(1), kind="stable")
        places, used, born = self.state.bodies.mean[:, PLACE], set[int](), []
        for row in order[evidence[order] > 0].tolist():
            own = taken[row, found[row]].tolist()
            if used.isdisjoint(own) and (np.hypot(*(places - mean[row, PLACE]).T) > _ELBOW_ROOM_M).all():
                used.update(own)
                born.append(row)
                places = np.vstack([places, mean[row, PLACE]])
        if born:
            belief = np.minimum(_NEWBORN + evidence[born], _SUREST)
            newborn = _newborn(mean[born], covariance[born], belief, found[born].sum(1), self.state.t_s)
            self.state.bodies = Bodies.joined([self.state.bodies, newborn])

    def _keep(self, kept: Mask) -> None:
        if not kept.all():
            self.state.bodies = self.state.bodies[kept]

    def _report(self) -> People:
        bodies = self.state.bodies
        place = bodies.mean[:, PLACE]
        bodies.in_play_s[bounds.beyond_m(self._hall, place) < 0] = self.state.t_s
        shown = (self.state.t_s - bodies.in_play_s <= bounds.run_off_s(self._hall)) & ~bounds.excluded(
            self._hall, place
        )
        shown &= bodies.belief > np.where(bodies.track_id > 0, _DOUBTED, _CONFIRMED)
        shown &= self.state.t_s - bodies.seen_s <= _UNSEEN_SHOWN_S
        for row in np.flatnonzero(shown & (bodies.track_id == 0)):
            bodies.track_id[row] = self.state.last_id = self.state.last_id + 1
        covariance = bodies.covariance[shown, PLACE, PLACE]
        return People.of(bodies.track_id[shown], bodies.mean[shown], covariance, bodies.cameras[shown])


def _newborn(mean: Floats, covariance: Floats, belief: Floats, cameras: Ints, t_s: float) -> Bodies:
    count = len(mean)
    kit, now, never = np.full((count, KIT_SIZE), np.nan), np.full(count, t_s), np.full(count, -np.inf)
    return Bodies(mean, covariance, belief, kit, np.zeros(count, int), cameras, now, never)


def _blend(worn: Floats, body: Ints, kit: Floats, clear: Floats, pace: float) -> Floats:
    """Running averages of kit colour (n, 6), moved towards the colours of the boxes that show each body clearly."""
    known = np.isfinite(kit[:, 0])
    if not known.any():
        return worn
    weight = clear[known] ** 4 + 1e-6
    total = np.bincount(body[known], weight, len(worn))[:, None]
    now = sum_by(body[known], kit[known] * weight[:, None], len(worn)) / np.where(total > 0, total, np.nan)
    moved = worn + (now - worn) * np.minimum(0.03 * pace * total, 0.5)
    return np.where(np.isnan(worn), now, np.where(np.isnan(now), worn, moved))
