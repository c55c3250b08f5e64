"""Mending tracks: dropping what nobody walked, and exchanging the futures of tracks that were mixed up."""

from dataclasses import dataclass, replace

import numpy as np

from courtfuse.fusion.columns import Columns, spans, starts
from courtfuse.fusion.kit import same_kit_log_odds
from courtfuse.geometry.arrays import Floats, Ints
from courtfuse.tracking import motion
from courtfuse.tracking.motion import PLACE
from courtfuse.tracking.refine.chains import Nodes, Smoothed, blurred, unknown, window_sums
from courtfuse.tracking.refine.footage import Clock

_FEWEST_APPEARING, _MOST_APPEARING = 5.0, 9.0
_SWERVE_SHARE, _SWERVE = 0.05, 8.0  # how often, and by how many times, unrest exceeds the usual
_DOUBTFUL = -4.6  # log odds of 1 in 100
_KIT_S = 3.0
_NEAR_M, _NEAR_M_S = 0.7, 2.0
_TRACK_REST_S, _PAIR_REST_S = 1.0, 8.0


@dataclass(frozen=True)
class Swaps(Columns):
    """Pairs of nodes at one knot, and the log odds that each continues the other's past rather than its own."""

    one: Ints
    other: Ints
    log_odds: Floats


def _appearing(nodes: Nodes) -> float:
    """The log odds against somebody appearing or vanishing at a knot: high on a court, low where people pass by."""
    rate = (starts(nodes.track).sum() + 1) / (nodes.cameras.any(1).sum() + 100)
    return float(np.clip(3 - np.log(rate), _FEWEST_APPEARING, _MOST_APPEARING))


def pruned(nodes: Nodes, clock: Clock) -> Nodes:
    """The stretches of tracks whose evidence outweighs their appearing and vanishing, from first box to last."""
    first, cost = starts(nodes.track), _appearing(nodes)
    before, after = (np.where(nodes.knot == edge, -2.0, -cost) for edge in (0, clock.last_knot))
    groups = nodes.by_knot(~first)
    for rows in groups:
        before[rows] = np.minimum(np.maximum(before[rows - 1] + nodes.evidence[rows - 1], -cost), cost)
    for rows in reversed(groups):
        after[rows - 1] = np.minimum(np.maximum(after[rows] + nodes.evidence[rows], -cost), cost)
    belief = before + nodes.evidence + after
    nodes = replace(nodes, belief=np.minimum(belief, 12))[belief > 0]
    return trimmed(nodes.regrouped(nodes.track))


def trimmed(nodes: Nodes) -> Nodes:
    seen, whole = nodes.cameras.any(1).astype(float), len(nodes)
    nodes = nodes[(window_sums(nodes.track, seen, whole, 0) > 0) & (window_sums(nodes.track, seen, 0, whole) > 0)]
    return nodes.regrouped(nodes.track)


class Links:
    """The log odds that one node's past and another's future are one person, against a vanishing and an appearing."""

    def __init__(self, smoothed: Smoothed, clock: Clock) -> None:
        nodes = smoothed.nodes
        self._smoothed, self._clock = smoothed, clock
        self._prior = _appearing(nodes) - 8.5  # the rest of a stranger's rarity is in the breadth of `unknown`
        seen = nodes.cameras.any(1).astype(float)
        self._has_past = window_sums(nodes.track, seen, len(nodes), -1) > 0
        self._has_future = window_sums(nodes.track, seen, 0, len(nodes)) > 0
        self._kit_before = window_sums(nodes.track, nodes.kit, clock.knots(_KIT_S), -1)
        self._kit_after = window_sums(nodes.track, nodes.kit, 0, clock.knots(_KIT_S))

    def log_odds(self, head: Ints, tail: Ints) -> Floats:
        """Zero where either side is empty."""
        odds, real = np.zeros(len(head)), self._has_past[head] & self._has_future[tail]
        head, tail, nodes = head[real], tail[real], self._smoothed.nodes
        past, future = self._smoothed.past[head], self._smoothed.future[tail] + nodes.told[tail]
        swerved = blurred(
            past, motion.noise(self._clock.knot_s, _SWERVE * (nodes.unrest[head] + nodes.unrest[tail]) / 2)
        )
        usual, sudden = (_log_mass(p + future) - _log_mass(p) for p in (past, swerved))
        fresh = _log_mass(unknown() + future) - _log_mass(unknown())
        odds[real] = np.logaddexp(usual, sudden + np.log(_SWERVE_SHARE)) - fresh + self._prior
        odds[real] += same_kit_log_odds(self._kit_before[head], self._kit_after[tail])
        return odds

    def swaps(self) -> Swaps:
        nodes, (mean, covariance) = self._smoothed.nodes, self._smoothed.state
        order = np.argsort(nodes.knot, kind="stable")
        later = np.arange(1, len(order) + 1)
        one, other = (
            order[i] for i in spans(later, np.searchsorted(nodes.knot[order], nodes.knot[order], "right") - later)
        )
        spread_m = np.sqrt(covariance[:, 0, 0] + covariance[:, 1, 1])
        reach_m = _NEAR_M + _NEAR_M_S * self._clock.knot_s + 2 * np.minimum(spread_m[one] + spread_m[other], 1)
        near = np.hypot(*(mean[one, PLACE] - mean[other, PLACE]).T) < reach_m
        one, other = one[near], other[near]
        own, involved = np.zeros(len(nodes)), np.union1d(one, other)
        own[involved] = np.maximum(self.log_odds(involved, involved), 0)
        crossed = self.log_odds(np.append(one, other), np.append(other, one)).reshape(2, -1)
        gain = np.maximum(crossed, 0).sum(0) - own[one] - own[other]
        return Swaps(one, other, gain)[crossed.max(0, initial=0) > 0]


def _log_mass(information: Floats) -> Floats:
    """The log integral of Gaussians in information form, up to a constant."""
    matrix, vector = information[..., :-1], information[..., -1:]
    return np.asarray(((vector * np.linalg.solve(matrix, vector)).sum((-2, -1)) - np.linalg.slogdet(matrix)[1]) / 2)


def apart(nodes: Nodes, swaps: Swaps, track_knots: int, pair_knots: int) -> Swaps:
    """The likeliest swaps, without those that come too soon before or after a likelier one of the same tracks."""
    made: dict[int, list[tuple[int, int]]] = {}
    kept = []
    for row in np.argsort(-swaps.log_odds, kind="stable").tolist():
        knot, a, b = (
            int(nodes.knot[swaps.one[row]]),
            int(nodes.track[swaps.one[row]]),
            int(nodes.track[swaps.other[row]]),
        )
        if not any(
            abs(knot - then) <= (pair_knots if partner == other else track_knots)
            for track, other in ((a, b), (b, a))
            for then, partner in made.get(track, ())
        ):
            made.setdefault(a, []).append((knot, b))
            made.setdefault(b, []).append((knot, a))
            kept.append(row)
    return swaps[np.array(kept, int)]


def doubtful(smoothed: Smoothed, unrest: Floats, clock: Clock) -> Swaps:
    """The crossings at which an exchange is not ruled out, for people of the usual `unrest` (n, 2)."""
    nodes = replace(smoothed.nodes, unrest=unrest)
    swaps = Links(Smoothed.of(nodes, clock.knot_s), clock).swaps()
    return apart(nodes, swaps[swaps.log_odds > _DOUBTFUL], 0, clock.knots(2 * _TRACK_REST_S))


def relinked(smoothed: Smoothed, unrest: Floats, clock: Clock) -> tuple[Nodes, int]:
    """The tracks, with a new `unrest`, after the swaps that make them likelier, and how many those were."""
    nodes, links = replace(smoothed.nodes, unrest=unrest), Links(smoothed, clock)
    swaps = links.swaps()
    swaps = apart(nodes, swaps[swaps.log_odds > 0.1], clock.knots(_TRACK_REST_S), clock.knots(_PAIR_REST_S))
    head, tail = np.append(swaps.one, swaps.other), np.append(swaps.other, swaps.one)
    joins = links.log_odds(head, tail) > 0
    begins = starts(nodes.track)
    begins[tail] = True
    piece = np.cumsum(begins) - 1
    track = np.arange(len(nodes))
    for row in np.argsort(nodes.knot[head], kind="stable"):
        if joins[row]:
            track[piece[tail[row]]] = track[piece[head[row] - 1]]
    return trimmed(nodes.regrouped(track[piece])), len(swaps)
