"""New people, from the boxes that nobody claimed."""

import numpy as np

from courtfuse.fusion.association import gate, gaussian, information_of
from courtfuse.fusion.columns import best_by, sum_by
from courtfuse.fusion.likelihood import Readings, fit
from courtfuse.geometry.arrays import Floats, Ints
from courtfuse.tracking.motion import stranger

_ANYWHERE_M = 5.0


def candidates(
    boxes: Readings, view: Ints, floor_m: Floats, false_log_density: Floats, agility: float
) -> tuple[Floats, Floats, Ints, Floats]:
    """Bodies that would explain boxes: one from each box alone, and one from it and its best match in each other view.

    Returns their means (n, 6) and covariances (n, 6, 6), the box (n, views) that each takes in each view or -1, and
    those boxes' log odds (n, views) against being false. Candidates share boxes; the caller chooses among them.
    """
    views, count = int(view.max()) + 1, len(boxes)
    alone = information_of(*stranger(floor_m, _ANYWHERE_M, agility))
    alone += boxes.information(~boxes.is_open / boxes.variance_m2)
    seed, box, _, told = _best_boxes(boxes, view, alone, false_log_density)
    other = view[seed] != view[box]
    origin = np.concatenate([np.arange(count), seed[other]])
    information = np.concatenate([alone, alone[seed[other]] + told[other]])
    body, box, log_odds, told = _best_boxes(boxes, view, information, false_log_density)
    kept = (body >= count) | (box == body)
    body, box = body[kept], box[kept]
    taken, odds = np.full((len(origin), views), -1), np.zeros((len(origin), views))
    taken[body, view[box]], odds[body, view[box]] = box, log_odds[kept]
    prior = information_of(*stranger(floor_m[origin], _ANYWHERE_M, agility))
    return *gaussian(prior + sum_by(body, told[kept], len(prior))), taken, odds


def _best_boxes(
    boxes: Readings, view: Ints, information: Floats, false_log_density: Floats
) -> tuple[Ints, Ints, Floats, Floats]:
    """For each body and view, the box that fits best if any does: body, box, log odds and information."""
    mean, covariance = gaussian(information)
    body, box = gate(boxes, mean, covariance)
    log_density, weight = fit(boxes[box], mean[body], covariance[body], np.full(len(box), 0.2))
    log_odds = log_density - false_log_density[box]
    best = best_by(body * (view.max() + 1) + view[box], log_odds)
    best = best[log_odds[best] > 0]
    return body[best], box[best], log_odds[best], boxes[box[best]].information(weight[best])
