"""From many thousands of guesses to the few that fit the whole court."""

from collections.abc import Iterable

import numpy as np

from courtfuse.calibration.lines.evidence import Evidence
from courtfuse.calibration.lines.guesses import FOCALS, HEIGHTS_M, MOST_ROLL
from courtfuse.calibration.lines.markings import sample_lines
from courtfuse.calibration.lines.views import Views
from courtfuse.geometry.arrays import Floats
from courtfuse.geometry.court import Court
from courtfuse.geometry.polygon import grid_within

SHARP_PX = 1.3
_AT_ONCE = 600
# Each round: how many views go in, the metres between samples, and the reach in pixels of each step.
_ROUNDS = ((400, 1.6, (8, 6, 4, 3)), (60, 0.8, (5, 4, 3, 2.5, 2)), (14, 0.3, (3, 2.5, 2, 1.5, 1.5, 1.5)))
_SAME_PX = 4.0
_VARIANTS = 32
_SHAKE = np.array([0.003, 0.005, 0.004, 0.12, 0.06, 0.3, 0.04, 0.03])


def best_views(evidence: Evidence, court: Court, guesses: Iterable[Views]) -> Views:
    """Views that differ from each other, best first. There may be none."""
    views = Views.joined(list(guesses))
    for step_m, most in (4.0, 6000), (1.6, 1500):
        samples = sample_lines(court, step_m)
        parts = (evidence.rough_score(views[at : at + _AT_ONCE], samples) for at in range(0, len(views), _AT_ONCE))
        views = views[np.argsort(-np.concatenate([np.zeros(0), *parts]), kind="stable")[:most]]
    for most, step_m, reaches_px in _ROUNDS:
        if not len(views):
            break
        views, samples = _distinct(views, court, evidence.size, most), sample_lines(court, step_m)
        views = _shaken(views, step_m) if most < _ROUNDS[0][0] or len(views) == 1 else views
        for reach_px in reaches_px:
            views = evidence.pulled(views, samples, reach_px)
        height_m = views.position_m[:, 2]
        sane = (height_m > 0.8 * HEIGHTS_M[0]) & (height_m < HEIGHTS_M[1]) & (views.focal > 0.8 * FOCALS[0])
        views = views[sane & (np.abs(views.rotation[:, 0, 2]) < 1.5 * MOST_ROLL)]
        views = views[np.argsort(-evidence.score(views, samples, max(SHARP_PX, 0.8 * reaches_px[-1])), kind="stable")]
    return views


def _shaken(views: Views, seed: float) -> Views:
    """With variants of the best, since a fit sticks where a line has caught on its neighbour."""
    best = views[np.arange(_VARIANTS) % min(len(views), 4)]
    step = np.random.default_rng(round(10 * seed)).normal(size=(_VARIANTS, 8)) * _SHAKE
    step[:, 5] += step[:, 6] * np.linalg.norm(best.shift_m, axis=1)  # a longer lens, from further away
    return Views.joined([views, best.stepped(step)])


def _places(views: Views, court: Court, size: tuple[int, int]) -> tuple[Floats, Floats]:
    """Pixels (k, n) of a grid on the court, as complex numbers, and whether each is in the picture.

    Of a view and its twin at the other end, both give the same.
    """
    x, y = views.pixels(grid_within(court.outline_m, 0.0, 7), size)
    twin = (views.position_m @ [0.3, 1, 0] > 0)[:, None]
    x, y = np.where(twin, x[:, ::-1], x), np.where(twin, y[:, ::-1], y)
    return x + 1j * y, ((x > 0) & (x < size[0]) & (y > 0) & (y < size[1])).astype(np.float32)


def _apart_px(places: Floats, inside: Floats, row: int) -> Floats:
    seen = np.flatnonzero(inside[row])
    return np.asarray(np.abs(places[:, seen] - places[row, seen]).sum(1) / max(len(seen), 1))


def apart_px(views: Views, court: Court, size: tuple[int, int]) -> Floats:
    """(k,): how far, on average, each view moves the court that the first one shows."""
    return _apart_px(*_places(views, court, size), 0)


def _distinct(views: Views, court: Court, size: tuple[int, int], most: int) -> Views:
    places, inside = _places(views, court, size)
    kept: list[int] = []
    free = inside.sum(1) >= 2
    while len(kept) < most and free.any():
        kept.append(int(free.argmax()))
        free &= _apart_px(places, inside, kept[-1]) > _SAME_PX
    return views[np.array(kept or [0], int)]
