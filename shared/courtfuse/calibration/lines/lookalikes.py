"""A court of another size or kind shares most of its lines with the one that the site names, and must not pass."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from courtfuse.calibration.lines.evidence import Evidence
from courtfuse.calibration.lines.markings import Samples, sample_lines
from courtfuse.calibration.lines.search import SHARP_PX
from courtfuse.calibration.lines.views import Views
from courtfuse.geometry.court import Court, named_court

_BASKETBALL = {"basketball-fiba", "basketball-nba"}
_LENGTHS_M, _WIDTHS_M = (-6, -4, -3, -2, -1, 0, 1, 2), (-4, -3, -2, -1, 0, 1, 2)
_ANCHORS = np.array(list(product((-1, 0, 1), repeat=2)))
_TRIED = 4
_REACHES_PX = (8, 6, 4, 3, 2.5, 2, 1.5, 1.5)
_CLEARLY = 1.07


def _others(court: Court) -> Iterator[Court]:
    if court.name in _BASKETBALL:
        yield from map(named_court, _BASKETBALL - {court.name})
        return
    length_m, width_m = np.ptp(court.outline_m, axis=0).tolist()
    for longer_m, wider_m in product(_LENGTHS_M, _WIDTHS_M):
        if longer_m or wider_m:
            yield named_court(court.name, length_m + longer_m, width_m + wider_m)


def _laid(court: Court, other: Court, view: Views, step_m: float) -> Iterator[tuple[Views, Samples]]:
    """The other court where `view` has this one: stretched to its outline, or with a middle or corner in common."""
    samples, half_m, other_half_m = sample_lines(other, step_m), court.outline_m.max(0), other.outline_m.max(0)
    yield view, replace(samples, floor_m=samples.floor_m * half_m / other_half_m)
    views = view[np.zeros(len(_ANCHORS), int)]
    moves_m = _ANCHORS * (half_m - other_half_m) @ view.rotation[0, :, :2].T
    yield replace(views, shift_m=views.shift_m + moves_m), samples


def better_court(evidence: Evidence, court: Court, view: Views) -> Court | None:
    """One that fits the picture clearly better than `court` does through `view`."""

    def rough(other: Court) -> float:
        return max(float(evidence.rough_score(*laid).max()) for laid in _laid(court, other, view, 1.6))

    def fitted(other: Court) -> float:
        scores = []
        for views, samples in _laid(court, other, view, 0.5):
            for reach_px in _REACHES_PX:
                views = evidence.pulled(views, samples, reach_px)
            scores.append(float(evidence.score(views, samples, SHARP_PX).max()))
        return max(scores)

    scores = {other: fitted(other) for other in sorted(_others(court), key=rough, reverse=True)[:_TRIED]}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] > _CLEARLY * evidence.score(view, sample_lines(court, 0.5), SHARP_PX)[0] else None
