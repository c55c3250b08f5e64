"""A camera from four or more clicked points of the floor, and what is wrong with the clicks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from courtfuse.calibration.adjust import Fit, Marks, Optics, adjust
from courtfuse.calibration.points import CLICK_SD, fit_points
from courtfuse.errors import CourtfuseError
from courtfuse.geometry.arrays import Floats, Ints
from courtfuse.geometry.camera import Camera, at_height

_WORST_MISS = 0.02  # of the picture's longer side
_CLEAR_GAIN = 60.0  # in chi-squared, for leaving out one click
_RIVAL_GAIN = 6.0
_SUSPECTS, _MOST_WRONG, _FEWEST_LEFT = 7, 3, 5
_MOST_LEFT_OUT = 60


@dataclass(frozen=True)
class Clicks:
    """`pixels` (n, 2) of a picture of `size` show `floor_m` (n, 2). `known` is the lens, if it was calibrated."""

    pixels: Floats
    floor_m: Floats
    size: tuple[int, int]
    known: Optics | None = None
    names: Sequence[str] = ()

    def fit(self, rows: Ints) -> Fit:
        return fit_points(self.pixels[rows], self.floor_m[rows], self.size, self.known)

    def misses_px(self, camera: Camera) -> Floats:
        misses = np.linalg.norm(camera.project(at_height(self.floor_m)) - self.pixels, axis=1)
        return np.where(np.isnan(misses), max(self.size), misses)

    def called(self, row: int) -> str:
        return f"click {row + 1} ({self.names[row] if self.names else self.floor_m[row].tolist()})"


@dataclass(frozen=True)
class ClickFit:
    """`wrong` are the indices of clicks that were left out or swapped back, and `complaints` say so in words.

    `clicks` are those that were fitted.
    """

    fit: Fit
    clicks: Clicks
    wrong: tuple[int, ...] = ()
    complaints: tuple[str, ...] = ()

    @property
    def camera(self) -> Camera:
        return self.fit.camera

    def error_cm(self) -> float | None:
        """How far off a click lands on the floor, on average, when the fit leaves it out. Four clicks cannot tell."""
        clicks, errors_m = self.clicks, []
        for row in range(0, len(clicks.pixels), 1 + len(clicks.pixels) // _MOST_LEFT_OUT):
            pixels, floor_m = np.delete(clicks.pixels, row, 0), np.delete(clicks.floor_m, row, 0)
            if len(pixels) >= 4 and not _on_a_line(floor_m):
                marks = Marks.of_points(floor_m, pixels, CLICK_SD * max(clicks.size))
                camera = adjust(self.camera, self.fit.optics, marks).camera
                errors_m.append(np.linalg.norm(camera.to_floor(clicks.pixels[row]) - clicks.floor_m[row]))
        return 100 * float(np.nanmean(errors_m)) if np.isfinite(errors_m).any() else None


def fit_clicks(clicks: Clicks) -> ClickFit:
    """Refuses clicks that leave the camera open, and wrong ones that the others cannot single out."""
    _refuse_degenerate(clicks)
    fit = clicks.fit(np.arange(len(clicks.pixels)))
    found = ClickFit(fit, clicks)
    if _strain(clicks, fit) > _CLEAR_GAIN:
        found = _swapped_back(clicks, fit) or _without_wrong(clicks, fit) or found
    misses = found.clicks.misses_px(found.camera)
    if misses.max() > _WORST_MISS * max(clicks.size):
        misses = clicks.misses_px(found.camera)
        raise CourtfuseError(
            f"no camera fits these clicks, and {clicks.called(int(misses.argmax()))} is the farthest off "
            f"({misses.max():.0f} px). Check each one's place on the court, or add more to single out the wrong one"
        )
    if found.camera.position_m[2] <= 0:
        raise CourtfuseError("the clicks are a mirror image of the court: seen from above, y is to the left of x")
    return found


def _strain(clicks: Clicks, fit: Fit, rows: Ints | slice = slice(None)) -> float:
    """Chi-squared, unsoftened."""
    return max(float(((clicks.misses_px(fit.camera)[rows] / (CLICK_SD * max(clicks.size))) ** 2).sum()), fit.cost)


def _clearly_better(before: float, after: float, count: int) -> bool:
    """Judged against the scatter of the `count` clicks that are left, so that rough clicks are not called wrong."""
    return before - after > _CLEAR_GAIN * max(1.0, after / max(2 * count - 8, 1))


def _swapped_back(clicks: Clicks, fit: Fit) -> ClickFit | None:
    def swapped(pair: tuple[int, int]) -> Clicks:
        pixels = clicks.pixels.copy()
        pixels[list(pair)] = pixels[list(pair[::-1])]
        return Clicks(pixels, clicks.floor_m, clicks.size, clicks.known)

    def plain_miss(pair: tuple[int, int]) -> float:
        pixels = swapped(pair).pixels
        homography = cv2.findHomography(clicks.floor_m, pixels)[0]
        if homography is None:
            return np.inf
        return float(np.square(cv2.perspectiveTransform(clicks.floor_m[None], homography) - pixels).sum())

    count = len(clicks.pixels)
    if count < _FEWEST_LEFT:
        return None
    suspects = np.sort(np.argsort(-clicks.misses_px(fit.camera))[: 2 * _SUSPECTS]).tolist()
    pairs = sorted(combinations(suspects, 2), key=plain_miss)[:3]
    trials = [(pair, swapped(pair), swapped(pair).fit(np.arange(count))) for pair in pairs]
    pair, mended, better = min(trials, key=lambda trial: (trial[2].camera.position_m[2] <= 0, trial[2].cost))
    if _strain(mended, better) > _CLEAR_GAIN * count or not _clearly_better(
        _strain(clicks, fit), _strain(mended, better), count
    ):
        return None
    return ClickFit(better, mended, pair, (f"{clicks.called(pair[0])} and {clicks.called(pair[1])} are swapped",))


def _without_wrong(clicks: Clicks, fit: Fit) -> ClickFit | None:
    """One wrong click can hide another, so a few are left out in turn, and the last clear gain counts."""
    rows, found = np.arange(len(clicks.pixels)), None
    for _ in range(min(_MOST_WRONG, len(rows) - _FEWEST_LEFT)):
        before = _strain(clicks, fit, rows)
        rests = [np.delete(rows, at) for at in np.argsort(-clicks.misses_px(fit.camera)[rows])[:_SUSPECTS]]
        trials = [(clicks.fit(rest), rest) for rest in rests if not _on_a_line(clicks.floor_m[rest])]
        if before < _CLEAR_GAIN or not trials:
            break
        trials.sort(key=lambda trial: trial[0].cost)
        fit, rows = trials[0]
        if _clearly_better(before, _strain(clicks, fit, rows), len(rows)):
            found = trials[:2]
    if found is None:
        return None
    (fit, rows), rival = found[0], found[-1]
    wrong, others = (np.setdiff1d(np.arange(len(clicks.pixels)), kept).tolist() for kept in (rows, rival[1]))
    if wrong != others and rival[0].cost - fit.cost < _RIVAL_GAIN:
        either = " or ".join(clicks.called(row) for row in sorted({*wrong, *others}))
        raise CourtfuseError(f"{either} is wrong: check them, or add more clicks to single it out")
    misses_px, floor_m = clicks.misses_px(fit.camera), fit.camera.to_floor(clicks.pixels).round(1)
    complaints = tuple(
        f"{clicks.called(row)} is {misses_px[row]:.0f} px from where the others put it"
        + (f", and looks like {floor_m[row].tolist()}" if np.isfinite(floor_m[row]).all() else "")
        for row in wrong
    )
    return ClickFit(fit, Clicks(clicks.pixels[rows], clicks.floor_m[rows], clicks.size), tuple(wrong), complaints)


def _on_a_line(points: Floats) -> bool:
    """Whether all of them, or all but one, are."""
    distinct = np.unique(points, axis=0)
    rests = (np.delete(distinct, left_out, 0) for left_out in range(len(distinct)))
    spreads = (np.linalg.svd(rest - rest.mean(0), compute_uv=False) for rest in rests)
    return len(distinct) < 4 or any(across < 0.002 * along for along, across in spreads)


def _refuse_degenerate(clicks: Clicks) -> None:
    pixels, size = clicks.pixels, clicks.size
    outside = ((pixels < -0.1 * max(size)) | (pixels > np.add(size, 0.1 * max(size)))).any(1)
    if outside.any():
        raise CourtfuseError(f"{clicks.called(int(outside.argmax()))} lies outside the {size[0]}x{size[1]} picture")
    for points in clicks.floor_m, pixels:
        if len(np.unique(points, axis=0)) < 4:
            raise CourtfuseError("it needs four different points, and some clicks are the same")
        if _on_a_line(points):
            raise CourtfuseError(
                "all of its clicks, or all but one, are collinear (on one line): add clicks away from that line"
            )
