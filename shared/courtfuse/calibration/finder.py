"""The court found in a picture with no clicks, and rough clicks polished by its lines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from courtfuse.calibration.adjust import Marks, Optics
from courtfuse.calibration.clicks import ClickFit
from courtfuse.calibration.lines.evidence import Evidence
from courtfuse.calibration.lines.floor import floor_of
from courtfuse.calibration.lines.guesses import guess_views
from courtfuse.calibration.lines.lookalikes import better_court
from courtfuse.calibration.lines.polish import polish
from courtfuse.calibration.lines.search import best_views
from courtfuse.calibration.lines.straights import find_straights, likely_bend
from courtfuse.calibration.lines.strokes import find_strokes
from courtfuse.calibration.lines.verdict import Verdict, floor_error_m, judge
from courtfuse.calibration.lines.views import Views, view_of
from courtfuse.calibration.points import fit_points
from courtfuse.errors import CourtfuseError
from courtfuse.geometry.arrays import Pixels
from courtfuse.geometry.camera import Camera
from courtfuse.geometry.court import Court
from courtfuse.geometry.polygon import grid_within
from courtfuse.geometry.window import scaled

SMALLEST_PX = 320
_SEARCH_PX = 960
_FEWEST_STROKES = 200
_STRAIGHTS, _RANK_SUMS = 40, (0, 45, 75)
_OTHER_BENDS = (0.0, -0.15, -0.3, -0.45)
_REACHES_PX = np.array([3, 2.5, 2, 1.5])
_HINT_SHARE, _BEYOND_DOUBT_SHARE = 0.2, 0.88
_WORST_ERROR_M = 0.2
_ROUGH_CLICK = 0.012  # of the picture's longer side
_LEAST_COSINE, _LEAST_NEAR_M = 0.25, 1.0


class UnsureError(CourtfuseError):
    """The lines in the picture do not settle the camera."""

    def __init__(self, why: str) -> None:
        super().__init__(f"the court was not found for sure: {why}. Give it four or more clicked `points` instead")


@dataclass(frozen=True)
class LineFit:
    """`seen_share` of the lines in view were found, and the fit expects to be `error_cm` off on the floor."""

    camera: Camera
    seen_share: float
    error_cm: float


class _Search:
    """One picture, at a size that is quick to search."""

    def __init__(self, rgb: Pixels, court: Court) -> None:
        if not court.lines_m:
            raise UnsureError("an `area` has no lines to look for")
        if max(rgb.shape) < SMALLEST_PX or min(rgb.shape[:2]) < SMALLEST_PX // 4:
            raise UnsureError(f"the picture is under {SMALLEST_PX} px wide")
        self._rgb, self._court, self._scale = rgb, court, min(_SEARCH_PX / max(rgb.shape), 1)
        self._size = round(rgb.shape[1] * self._scale), round(rgb.shape[0] * self._scale)
        picture = scaled(rgb, self._size)
        floor = floor_of(picture)
        self._strokes = find_strokes(picture, floor)
        if len(self._strokes) < _FEWEST_STROKES:
            raise UnsureError("the picture shows no lines")
        self._evidence = Evidence(self._strokes, floor)

    def attempts(self) -> Iterator[Views]:
        """The best views of each attempt: with the likeliest lens, then its fainter lines, then other lenses."""
        likely = likely_bend(self._strokes, self._size)
        for bend in likely, *(other for other in _OTHER_BENDS if abs(other - likely) > 0.06):
            straights = find_straights(self._strokes, self._size, bend, _STRAIGHTS)
            for ranks in (_RANK_SUMS[:2], _RANK_SUMS[1:])[: 1 + (bend in (likely, 0))]:
                yield best_views(self._evidence, self._court, guess_views(straights, bend, self._court, ranks))

    def around(self, camera: Camera) -> Views:
        return best_views(self._evidence, self._court, [view_of(camera)])

    def judge(self, views: Views) -> Verdict:
        return judge(self._evidence, self._court, views)

    def _require_sure(self, verdict: Verdict) -> None:
        suspect = _HINT_SHARE < verdict.share < _BEYOND_DOUBT_SHARE
        if suspect and (other := better_court(self._evidence, self._court, verdict.view)):
            length_m, width_m = np.ptp(other.outline_m, axis=0)
            kind = other.name if other.name != self._court.name else f"{length_m:g} x {width_m:g} m"
            raise UnsureError(f"{kind} fits better than the site's `court`, so check its kind and measure it")
        if verdict.doubt:
            raise UnsureError(verdict.doubt)

    def finish(self, verdict: Verdict, size: tuple[int, int], known: Optics | None, clicks: Marks | None) -> LineFit:
        """With a whole lens model, on the whole picture. `known` and `clicks` are for `size`."""
        self._require_sure(verdict)
        floor_m = grid_within(self._court.outline_m, 0.0, 24)
        pixels = np.stack(verdict.view.pixels(floor_m, self._size), -1)[0].astype(float)
        seen = ((pixels > 0) & (pixels < self._size)).all(1)
        start = fit_points((pixels[seen] + 0.5) * size / self._size - 0.5, floor_m[seen], size, known)
        fit = polish(self._rgb, self._court, start, _REACHES_PX / np.sqrt(self._scale), clicks)
        if fit is None or (error_m := floor_error_m(fit, self._court)) > _WORST_ERROR_M:
            raise UnsureError("too little of the court is in view")
        return LineFit(fit.camera, verdict.share, 100 * error_m)


def find_court(
    rgb: Pixels, size: tuple[int, int], court: Court, near_m: Sequence[float], known: Optics | None = None
) -> LineFit:
    """The camera for `size`, which `rgb` shows at any scale. `near_m` only tells the court's two ends apart."""
    search, found = _Search(rgb, court), []
    for views in search.attempts():
        found.append(views)
        verdict = search.judge(Views.joined(found))
        if verdict.plain:
            break
    fit = search.finish(verdict, size, known, None)
    near, place_m = np.array(near_m[:2]), fit.camera.position_m[:2]
    cosine = near @ place_m / max(float(np.linalg.norm(near) * np.linalg.norm(place_m)), 1e-9)
    if abs(cosine) < _LEAST_COSINE or min(np.linalg.norm(near), np.linalg.norm(place_m)) < _LEAST_NEAR_M:
        either = " or ".join(str((side * place_m).round(1).tolist()) for side in (1, -1))
        raise UnsureError(f"its lines put the camera at {either}, and `near` does not say which")
    if cosine > 0:
        return fit
    half_turn = np.asarray(cv2.Rodrigues(fit.camera.rotation * [-1, -1, 1])[0], float).ravel()
    return replace(fit, camera=replace(fit.camera, rvec=half_turn))


def polish_clicks(rgb: Pixels, court: Court, found: ClickFit) -> LineFit | None:
    """None where the lines are not clear, or would move the camera further than rough clicking explains."""
    clicks, rough_px = found.clicks, _ROUGH_CLICK * max(found.clicks.size)
    try:
        search = _Search(rgb, court)
        verdict = search.judge(search.around(found.camera))
        marks = Marks.of_points(clicks.floor_m, clicks.pixels, rough_px / 4)
        fit = search.finish(verdict, clicks.size, found.fit.optics if found.fit.optics.known else None, marks)
    except UnsureError:
        return None
    return fit if clicks.misses_px(fit.camera).mean() < rough_px else None
