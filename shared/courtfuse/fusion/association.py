"""Which box shows whom, decided over all views together."""

from dataclasses import dataclass

import numpy as np

from courtfuse.fusion.body import BOTTOM, CENTRE, TOP
from courtfuse.fusion.columns import Columns, sum_by
from courtfuse.fusion.likelihood import Readings, fit
from courtfuse.geometry.arrays import Floats, Ints

_GATE_SIGMAS = 3.5
_GATE_M = np.array([0.25, 0.5, 0.5])  # for stray readings, beyond those sigmas
_SHORTEST_M = 0.7  # a box may also end this much too high
_MESSAGE_ROUNDS = 8
_MOST_LOG_ODDS = 25.0
_SETTLED = 0.1


@dataclass(frozen=True)
class Pairs(Columns):
    """Boxes that may show a body. `slot` numbers each body in each view: it can take one box at most.

    `log_odds` is all that speaks for a pair apart from geometry. `legs_hidden` is from 0 to 1.
    """

    body: Ints
    box: Ints
    slot: Ints
    log_odds: Floats
    legs_hidden: Floats


@dataclass(frozen=True)
class Matches(Columns):
    """For each pair: its probability, its log odds against the box being false, and its readings' weights (n, 4)."""

    chance: Floats
    log_odds: Floats
    weight: Floats


def gate(boxes: Readings, mean: Floats, covariance: Floats) -> tuple[Ints, Ints]:
    """The bodies and boxes of all pairs worth a closer look, for bodies (n, d) and (n, d, d)."""
    slope = boxes.slope[:, : BOTTOM + 1].transpose(1, 2, 0)
    residual = boxes.reading_m.T[: BOTTOM + 1, None] - mean @ slope
    squares = (slope[:, :, None] * slope[:, None]).reshape(BOTTOM + 1, mean.shape[1] ** 2, len(boxes))
    variance = covariance.reshape(len(mean), mean.shape[1] ** 2) @ squares + boxes.variance_m2.T[: BOTTOM + 1, None]
    residual[TOP:] = np.where(boxes.is_open.T[TOP : BOTTOM + 1, None], np.maximum(residual[TOP:], 0), residual[TOP:])
    residual[BOTTOM] = np.maximum(residual[BOTTOM], np.minimum(residual[BOTTOM] + _SHORTEST_M, 0))
    near = np.abs(residual) < _GATE_SIGMAS * np.sqrt(variance) + _GATE_M[:, None, None]
    body, box = np.nonzero(near[CENTRE] & near[TOP] & near[BOTTOM])
    return body, box


def chances(slot: Ints, box: Ints, log_odds: Floats) -> Floats:
    """The probability of each pair when no slot and no box is used twice, by belief propagation."""
    odds = np.exp(np.minimum(log_odds, _MOST_LOG_ODDS))
    offer = odds
    for _ in range(_MESSAGE_ROUNDS):
        claim = odds / (np.bincount(slot, offer)[slot] - offer + 1)
        rivals = np.bincount(box, claim)[box] + 1
        offer = odds / (rivals - claim)
    return np.minimum(offer / (np.bincount(slot, offer)[slot] + 1), claim / rivals)


def gaussian(information: Floats) -> tuple[Floats, Floats]:
    """Mean (n, d) and covariance (n, d, d) from information matrices beside their vectors (n, d, d + 1)."""
    covariance = np.linalg.inv(information[..., :-1])
    return (covariance @ information[..., -1:])[..., 0], covariance


def information_of(mean: Floats, covariance: Floats) -> Floats:
    """The inverse of `gaussian`."""
    matrix = np.linalg.inv(covariance)
    return np.concatenate([matrix, matrix @ mean[..., None]], -1)


def associate(boxes: Readings, pairs: Pairs, mean: Floats, covariance: Floats, rounds: int) -> tuple[Matches, Floats]:
    """Judges the pairs, and returns the information (n, d, d + 1) of the bodies after the boxes that they won.

    `boxes` has a row per pair. The first round judges each pair by the prediction alone. Later rounds judge it by the
    prediction and what the other views have made likely, so a view that is sure settles one that is not.
    """
    prior = information_of(mean, covariance)
    mean, covariance = mean[pairs.body], covariance[pairs.body]
    chance = np.zeros(len(pairs))
    for left in reversed(range(rounds)):
        log_density, weight = fit(boxes, mean, covariance, pairs.legs_hidden)
        log_odds = log_density + pairs.log_odds
        before, chance = chance, chances(pairs.slot, pairs.box, log_odds)
        if not left or (np.abs(chance - before) < _SETTLED).all():
            break
        # Squared, because two boxes at half weight each would vouch for the empty place between them.
        told = boxes.information(weight * (chance**2)[:, None])
        slots, slot = np.unique(pairs.slot, return_inverse=True)
        by_slot, owner = sum_by(slot, told, len(slots)), np.empty_like(slots)
        owner[slot] = pairs.body
        mean, covariance = gaussian((prior + sum_by(owner, by_slot, len(prior)))[owner] - by_slot)
        mean, covariance = mean[slot], covariance[slot]
    told = boxes.information(weight * (chance > 0.5)[:, None])
    return Matches(chance, log_odds, weight), prior + sum_by(pairs.body, told, len(prior))
