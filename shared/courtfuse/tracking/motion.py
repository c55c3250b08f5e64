"""How people move, as a linear Gaussian model."""

from functools import lru_cache

import numpy as np

from courtfuse.fusion.body import STATURE_M, STATURE_SPREAD_M
from courtfuse.geometry.arrays import Floats

# The state. HEIGHT is the top of the body now; it strays from STATURE in a crouch or a jump, and returns.
X, Y, HEIGHT, VX, VY, STATURE = range(6)
STATE = 6
PLACE, VELOCITY = slice(X, Y + 1), slice(VX, VY + 1)

AGILITY_M2_S3 = 2.0  # the spectral density of acceleration, until the run has shown its own
_MOMENTUM_S = 4.0  # unseen, a runner is taken to slow down over this time
_POSTURE_M, _POSTURE_S = 0.06, 0.5
_LONGEST_STEP_S = 60.0
_GROWTH_M2_S = 1e-4  # lets a stature recover from a wrong start


@lru_cache(maxsize=64)
def step(dt_s: float) -> tuple[Floats, Floats, Floats]:
    """The transition over `dt_s`, the noise that it adds per unit of agility, and the noise that it adds regardless."""
    kept, posture = np.exp(-dt_s / _MOMENTUM_S), np.exp(-dt_s / _POSTURE_S)
    transition, moving, growing = np.eye(STATE), np.zeros((STATE, STATE)), np.zeros((STATE, STATE))
    for place, speed in (X, VX), (Y, VY):
        transition[place, speed], transition[speed, speed] = _MOMENTUM_S * (1 - kept), kept
        moving[np.ix_([place, speed], [place, speed])] = [[dt_s**3 / 3, dt_s**2 / 2], [dt_s**2 / 2, dt_s]]
    transition[HEIGHT, [HEIGHT, STATURE]] = posture, 1 - posture
    growing[HEIGHT, HEIGHT], growing[STATURE, STATURE] = _POSTURE_M**2 * (1 - posture**2), _GROWTH_M2_S * dt_s
    return transition, moving, growing


def predict(mean: Floats, covariance: Floats, dt_s: float, agility: Floats) -> tuple[Floats, Floats]:
    """States (n, 6) and (n, 6, 6) moved on by `dt_s`, each with its own agility (n,)."""
    transition, moving, growing = step(round(min(dt_s, _LONGEST_STEP_S), 6))
    return mean @ transition.T, transition @ covariance @ transition.T + (agility[:, None, None] * moving + growing)


def stranger(floor_m: Floats, spread_m: float, agility: float) -> tuple[Floats, Floats]:
    """The states of people of whom nothing is known but that they are about `spread_m` from places (n, 2)."""
    mean = np.zeros((len(floor_m), STATE))
    mean[:, PLACE], mean[:, [HEIGHT, STATURE]] = floor_m, STATURE_M
    speed2 = 1.0 + agility
    covariance = np.diag([spread_m**2, spread_m**2, _POSTURE_M**2, speed2, speed2, 0])
    covariance[np.ix_([HEIGHT, STATURE], [HEIGHT, STATURE])] += STATURE_SPREAD_M**2
    return mean, np.repeat(covariance[None], len(mean), 0)


def slope_on_state(slope: Floats, late_s: Floats) -> Floats:
    """Slopes on x, y and height (n, 4, 3) as slopes on the state (n, 4, 6), for boxes seen `late_s` (n,) after it."""
    full = np.zeros((*slope.shape[:2], STATE))
    full[..., : HEIGHT + 1] = slope
    full[..., VELOCITY] = slope[..., :2] * late_s[:, None, None]
    return full
