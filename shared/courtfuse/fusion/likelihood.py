"""How well a box fits a body, when any one of its edges may be wrong."""

from dataclasses import dataclass

import numpy as np

from courtfuse.fusion.body import BOTTOM, READINGS
from courtfuse.fusion.columns import Columns
from courtfuse.geometry.arrays import Floats, Mask

# Each reading is either ordinary or stray: an arm held out, a jump, a crouch, a box around two people.
_STRAY_SHARE = np.array([0.05, 0.06, 0.02, 0.1])
_STRAY_VARIANCE_M2 = np.array([0.18, 0.3, 0.3, 0.4]) ** 2
# A box ends too high when the legs are hidden or in the air.
_SHORT_SHARE = (0.02, 0.4)  # with the legs in plain view, and hidden
_SHORT_M, _SHORT_VARIANCE_M2 = 0.55, 0.35**2
_OPEN_VARIANCE_M2 = 0.15**2
_LOG_TAU = float(np.log(2 * np.pi))


@dataclass(frozen=True)
class Readings(Columns):
    """Boxes as measurements of a state of d numbers: `slope` is (n, 4, d) and the others are (n, 4)."""

    slope: Floats
    reading_m: Floats
    variance_m2: Floats
    is_open: Mask

    def information(self, weight: Floats) -> Floats:
        """(n, d, d + 1): each box's information matrix beside its information vector, for weights (n, 4)."""
        weighted = (self.slope * weight[..., None]).transpose(0, 2, 1)
        return np.asarray(weighted @ np.concatenate([self.slope, self.reading_m[..., None]], -1))


def fit(boxes: Readings, mean: Floats, covariance: Floats, legs_hidden: Floats) -> tuple[Floats, Floats]:
    """Log density (n,) of each box given a Gaussian body, and the weight (n, 4) that each reading deserves, in 1/m².

    `mean` is (n, d), `covariance` (n, d, d) and `legs_hidden` (n,), from 0 to 1. The readings are taken in turn, each
    given those before it, so that the top of a box helps to judge whether its bottom can be believed.
    """
    residual = np.ascontiguousarray((boxes.reading_m - (boxes.slope @ mean[..., None])[..., 0]).T)
    shared = np.ascontiguousarray((boxes.slope @ covariance @ boxes.slope.transpose(0, 2, 1)).transpose(1, 2, 0))
    is_open = boxes.is_open.T
    noise = np.where(is_open, _OPEN_VARIANCE_M2, boxes.variance_m2.T)
    density, weight = np.ones(len(mean)), np.empty_like(residual)
    for row in range(READINGS):
        gap = residual[row]
        square = np.where(is_open[row] & (gap < 0), 0, gap * gap) * -0.5
        narrow = shared[row, row] + noise[row]
        wide = narrow + _STRAY_VARIANCE_M2[row]
        ordinary = np.exp(square / narrow) / np.sqrt(narrow) * (1 - _STRAY_SHARE[row])
        stray = np.exp(square / wide) / np.sqrt(wide) * _STRAY_SHARE[row]
        total = ordinary + stray + 1e-30
        if row == BOTTOM:
            share = _SHORT_SHARE[0] + (_SHORT_SHARE[1] - _SHORT_SHARE[0]) * legs_hidden
            wide = narrow + _SHORT_VARIANCE_M2
            total += np.exp((gap + _SHORT_M) ** 2 / wide * -0.5) / np.sqrt(wide) * share / (1 - share)
            density *= 1 - share
        density *= total
        weight[row] = (ordinary / noise[row] + stray / (noise[row] + _STRAY_VARIANCE_M2[row])) / total * ~is_open[row]
        if row < BOTTOM:  # the width says too little about the place to be worth conditioning
            gain = shared[row] * (weight[row] / (1 + weight[row] * shared[row, row]))
            residual = residual - gain * gap
            shared = shared - gain[:, None] * shared[row]
    return np.log(density) - READINGS / 2 * _LOG_TAU, weight.T
