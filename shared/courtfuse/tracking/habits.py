"""What the live tracker learns about its cameras and its people as it goes."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from courtfuse.fusion.body import READINGS
from courtfuse.geometry.arrays import Floats, Ints, Mask
from courtfuse.geometry.hall import Hall
from courtfuse.tracking.motion import AGILITY_M2_S3

_LEVELS = 6  # of how much of a body is in view
_FIRST_FOUND = np.array([0.02, 0.2, 0.45, 0.7, 0.85, 0.93])
_FIRST_TRIALS = 30.0
_MOST_FOUND = 0.97
_FALSE_SPREAD_M2 = 1.0  # false boxes vary over about a metre in height and a metre in width
_AGILITY_RANGE = (0.05, 20.0)
_NOISE_RANGE = (0.5, 25.0)


@dataclass
class Habits:
    """`found` and `trials` (cameras, 6) count detections by how much of a body was in view.

    `false_boxes` (cameras,) is per frame, and `field` (cameras,) is each picture's area at one metre.
    `noise` (cameras, 4) scales the variance of readings. `scores` (3,) holds their count, sum and sum of squares.
    """

    found: Floats
    trials: Floats
    false_boxes: Floats
    field: Floats
    noise: Floats
    scores: Floats
    agility: float = AGILITY_M2_S3

    @classmethod
    def expected(cls, hall: Hall) -> Self:
        count = len(hall.cameras)
        trials = np.full((count, _LEVELS), _FIRST_TRIALS)
        field = np.array([np.prod(camera.size / camera.focal_px) for camera in hall.cameras])
        return cls(trials * _FIRST_FOUND, trials, np.ones(count), field, np.ones((count, READINGS)), np.zeros(3))

    def detection(self, camera: Ints, in_view: Floats) -> Floats:
        """The chance that a camera finds somebody, by the share of them that it can see."""
        return np.asarray(np.minimum(self.found / self.trials, _MOST_FOUND)[camera, _level(in_view)])

    def false_log_density(self, camera: Ints, range_m: Floats, score: Floats) -> Floats:
        """Of false boxes, per m⁴ of readings. A score counts by how it compares with others, so its scale is free."""
        count, total, squares = self.scores
        mean = total / max(count, 1)
        spread = np.sqrt(max(squares / max(count, 1) - mean**2, 0)) + 0.1 * abs(mean) + 1e-9
        doubt = np.fmin(np.fmax((mean - score) / spread, 0), 3) if count else 0
        return np.asarray(np.log((self.false_boxes / self.field / _FALSE_SPREAD_M2)[camera] / range_m**2) + doubt)

    def count_detections(self, camera: Ints, in_view: Floats, found: Mask) -> None:
        cell = (camera * _LEVELS + _level(in_view)).ravel()
        self.trials += np.bincount(cell, minlength=self.trials.size).reshape(self.trials.shape)
        self.found += np.bincount(cell, found.ravel(), self.found.size).reshape(self.found.shape)

    def count_boxes(self, cameras: Ints, unclaimed: Ints, scores: Floats) -> None:
        self.false_boxes[cameras] += 0.02 * (unclaimed + 0.2 - self.false_boxes[cameras])
        scores = scores[np.isfinite(scores)].astype(float)
        self.scores += len(scores), scores.sum(), scores @ scores

    def adapt_agility(self, surprise: Floats, dt_s: float) -> None:
        """`surprise` (n,) is each squared change of velocity over what was expected of it."""
        change = min(0.1 * dt_s, 0.02) * float((np.minimum(surprise, 8) - 0.7).sum())
        self.agility = min(max(self.agility * math.exp(min(change, 0.5)), _AGILITY_RANGE[0]), _AGILITY_RANGE[1])

    def adapt_noise(self, camera: Ints, surprise: Floats) -> None:
        """`surprise` (n, 4) is each squared residual over its variance, less one."""
        change = np.zeros_like(self.noise)
        np.add.at(change, camera, surprise)
        self.noise = np.minimum(np.maximum(self.noise * np.exp(0.005 * change), _NOISE_RANGE[0]), _NOISE_RANGE[1])


def _level(in_view: Floats) -> Ints:
    return (in_view * (_LEVELS - 1) + 0.5).astype(int)
