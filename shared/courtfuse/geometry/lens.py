"""OpenCV's lens distortion, made safe outside the picture."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from courtfuse.geometry.arrays import Floats

_COEFFICIENTS = 12
_RADII = np.tan(np.linspace(0, np.radians(80), 2000))
_FLATTEST_SLOPE = 0.05


@dataclass(frozen=True)
class Lens:
    """Maps normalised image points (x / z, y / z), shaped (..., 2).

    `coefficients` are k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4; missing ones are zero.
    A fitted polynomial folds back beyond the picture, and would show points there that the camera cannot see.
    From where it flattens, this one goes on in proportion instead, so it is invertible everywhere.
    """

    coefficients: tuple[float, ...] = ()

    @cached_property
    def _terms(self) -> tuple[float, ...]:
        return (*self.coefficients, *[0.0] * _COEFFICIENTS)[:_COEFFICIENTS]

    def _gain(self, r2: Floats) -> Floats:
        k1, k2, _, _, k3, k4, k5, k6, *_ = self._terms
        gain = 1 + r2 * (k1 + r2 * (k2 + r2 * k3))
        return gain / (1 + r2 * (k4 + r2 * (k5 + r2 * k6))) if k4 or k5 or k6 else gain

    @cached_property
    def _radial_table(self) -> tuple[Floats, Floats]:
        """Distorted radii and their gains, as far as the polynomial holds."""
        gains = self._gain(_RADII**2)
        rising = np.diff(_RADII * gains) > _FLATTEST_SLOPE * np.diff(_RADII)
        end = len(_RADII) if rising.all() else max(int(rising.argmin()), 2)
        return (_RADII * gains)[:end], gains[:end]

    @cached_property
    def valid_radius(self) -> float:
        """The undistorted radius up to which this is exactly OpenCV's model."""
        return float(_RADII[len(self._radial_table[0]) - 1])

    @cached_property
    def _skewed(self) -> bool:
        return any(self._terms[2:4] + self._terms[8:])

    def _skew(self, points: Floats, r2: Floats) -> Floats:
        """The tangential and thin-prism shift."""
        _, _, p1, p2, _, _, _, _, s1, s2, s3, s4 = self._terms
        held = np.minimum(r2, self.valid_radius**2)
        x, y = points[..., 0], points[..., 1]
        shared = 2 * (p2 * x + p1 * y) * (held / np.maximum(r2, 1e-18))
        return np.stack([x * shared + held * (p2 + s1 + s2 * held), y * shared + held * (p1 + s3 + s4 * held)], -1)

    def distort(self, points: Floats) -> Floats:
        r2 = points[..., 0] ** 2 + points[..., 1] ** 2
        radial = points * self._gain(np.minimum(r2, self.valid_radius**2))[..., None]
        return radial + self._skew(points, r2) if self._skewed else radial

    def undistort(self, points: Floats) -> Floats:
        def unbend(bent: Floats) -> Floats:
            return np.asarray(bent / np.interp(np.hypot(bent[..., 0], bent[..., 1]), *self._radial_table)[..., None])

        straight = unbend(points)
        for _ in range(4 if self._skewed else 0):
            straight = unbend(points - self._skew(straight, (straight**2).sum(-1)))
        return straight
