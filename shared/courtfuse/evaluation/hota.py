"""Higher Order Tracking Accuracy (Luiten et al., IJCV 2021), which motmetrics lacks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from courtfuse.geometry.arrays import Floats, Ints

_THRESHOLDS = np.arange(1, 20) / 20


@dataclass(frozen=True, slots=True)
class Moment:
    """The people (n,) and tracks (m,) of one instant, both numbered from 0, and their similarity (n, m) from 0 to 1."""

    people: Ints
    tracks: Ints
    similarity: Floats


def hota(moments: Sequence[Moment]) -> float:
    """Averaged over the usual 19 thresholds of similarity."""
    per_person = np.bincount(np.concatenate([moment.people for moment in moments]))
    per_track = np.bincount(np.concatenate([moment.tracks for moment in moments]))
    either = per_person[:, None] + per_track
    together = np.zeros(either.shape)
    for moment in moments:
        union = moment.similarity.sum(0) + moment.similarity.sum(1, keepdims=True) - moment.similarity
        together[moment.people[:, None], moment.tracks] += moment.similarity / np.maximum(union, 1e-12)
    alignment = together / np.maximum(either - together, 1e-12)
    pairs, similarities = [], []
    for moment in moments:
        rows, columns = linear_sum_assignment(-alignment[moment.people[:, None], moment.tracks] * moment.similarity)
        pairs.append(moment.people[rows] * len(per_track) + moment.tracks[columns])
        similarities.append(moment.similarity[rows, columns])
    pair, similarity = np.concatenate(pairs), np.concatenate(similarities)
    scores = []
    for threshold in _THRESHOLDS:
        which, hits = np.unique(pair[similarity >= threshold - 1e-7], return_counts=True)
        association = (hits * hits / (either.flat[which] - hits)).sum()
        scores.append(np.sqrt(association / max(per_person.sum() + per_track.sum() - hits.sum(), 1)))
    return float(np.mean(scores))
