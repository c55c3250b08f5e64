"""How well the court, as some camera would show it, lies on a picture's strokes."""

from dataclasses import dataclass

import cv2
import numpy as np

from courtfuse.calibration.lines.floor import Floor
from courtfuse.calibration.lines.markings import Samples
from courtfuse.calibration.lines.straights import radius_px
from courtfuse.calibration.lines.strokes import Strokes
from courtfuse.calibration.lines.views import Views, bend_root
from courtfuse.geometry.arrays import Floats, Ints

_TURNS = 12
_CELL_PX = 2
_ROUGH_PX = 5.0
_MISS = 0.3  # what a line costs where the picture shows none, against 1 for one that it shows
_HIDDEN = 0.3  # the share of that cost where something may be in the way
_CURVE_WORTH, _SOME_CURVE = 1.5, 0.3  # the second is in the picture's longer sides
_STEP_M = 0.1
_CROWDED_PX = 4.0  # where a metre across the line is less than this, one stroke would count for several lines
_LONGEST_PX = 40.0
_CHANCE_PX = 14.0
# A step's damping, and the pull towards a level camera, against misses in pixels.
_DAMPING = np.array([1e2, 1e2, 1e2, 0.3, 0.3, 0.3, 60, 2e3])
_LEVEL = 3e3


@dataclass(frozen=True)
class Shown:
    """The samples that views show, flat: which `view` and `sample`, where, and the `length_px` of each."""

    view: Ints
    sample: Ints
    pixels: Floats
    cell: Ints
    length_px: Floats
    normal: Floats


class Evidence:
    """Holds, for each direction and place, the nearest stroke, and how often one is near just by chance."""

    def __init__(self, strokes: Strokes, floor: Floor) -> None:
        self._strokes = strokes
        self.size = size = floor.bare.shape[1], floor.bare.shape[0]
        self._shape = size[1] // _CELL_PX + 1, size[0] // _CELL_PX + 1
        exposed = _HIDDEN + (1 - _HIDDEN) * cv2.resize(floor.bare, self._shape[::-1])
        sector = np.arctan2(strokes.normal[:, 1], strokes.normal[:, 0]) * _TURNS / np.pi
        column, row = (strokes.pixels / _CELL_PX).astype(int).T
        nearest, rough, density = [], [], []
        for turn in range(_TURNS):
            own = np.flatnonzero(np.abs((sector - turn - 0.5 + _TURNS / 2) % _TURNS - _TURNS / 2) < 1)
            index = np.full(self._shape, -1, np.int32)
            index[row[own], column[own]] = own
            free = (index < 0).astype(np.uint8)
            cells, label = cv2.distanceTransformWithLabels(free, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
            nearest.append(np.append(0, index[index >= 0])[np.asarray(label if len(own) else 0 * free, int)])
            hit = strokes.weight[nearest[-1]] * np.exp(-0.5 * (np.minimum(cells, 20) * _CELL_PX / _ROUGH_PX) ** 2)
            density.append(cv2.GaussianBlur(hit, (0, 0), _CHANCE_PX / _CELL_PX))
            rough.append(hit - density[-1] - 0.6 * _MISS * exposed)
        self._nearest, self._rough, self._density = (np.ravel(maps) for maps in (nearest, rough, density))
        self._exposed = exposed.ravel()

    def exposed(self, shown: Shown) -> Floats:
        """How much it would count against each sample if the picture did not show it."""
        return self._exposed.take(shown.cell % len(self._exposed))

    def shown(self, views: Views, samples: Samples) -> Shown:
        x, y = views.pixels(samples.floor_m, self.size)
        inside = np.flatnonzero((x > 2) & (x < self.size[0] - 3) & (y > 2) & (y < self.size[1] - 3))
        view, sample = np.divmod(inside, len(samples))
        x, y = x.take(inside), y.take(inside)
        on = views.pixels(samples.floor_m + _STEP_M * samples.along, self.size)
        dx, dy = on[0].take(inside) - x, on[1].take(inside) - y
        step_px = np.sqrt(dx * dx + dy * dy) + 1e-6
        turn = ((np.arctan2(dx, -dy) + 2 * np.pi) * (_TURNS / np.pi)).astype(np.int32) % _TURNS
        cell = (turn * self._shape[0] + (y / _CELL_PX).astype(np.int32)) * self._shape[1] + (x / _CELL_PX).astype("i4")
        depth_m = np.maximum(views.local(samples.floor_m)[2].take(inside), 0.1)
        spread = ((views.focal * radius_px(self.size)) ** 2 * np.abs(views.position_m[:, 2])).astype(np.float32)
        across_px = spread[view] / (depth_m * depth_m * depth_m) * _STEP_M / step_px
        length_px = np.minimum(step_px * (samples.length_m / _STEP_M).astype(np.float32)[sample], _LONGEST_PX)
        length_px *= np.minimum(across_px / _CROWDED_PX, 1)
        return Shown(view, sample, np.stack([x, y]).T, cell, length_px, np.stack([-dy, dx]).T / step_px[:, None])

    def rough_score(self, views: Views, samples: Samples) -> Floats:
        """(k,), in pixels of line, forgiving a guess that is a few pixels off."""
        shown = self.shown(views, samples)
        return self._total(len(views), shown, samples, self._rough.take(shown.cell))

    def _misses_px(self, shown: Shown) -> tuple[Floats, Floats, Floats]:
        """Across the line to the nearest like stroke; the same with gaps along the line counted; its weight."""
        stroke = self._nearest.take(shown.cell)
        offset = shown.pixels - self._strokes.pixels[stroke]
        across = offset[:, 0] * shown.normal[:, 0] + offset[:, 1] * shown.normal[:, 1]
        along = np.abs(offset[:, 0] * shown.normal[:, 1] - offset[:, 1] * shown.normal[:, 0])
        return across, np.hypot(across, np.maximum(along - 3, 0) / 2), self._strokes.weight[stroke]

    def hits(self, shown: Shown, within_px: float) -> tuple[Floats, Floats]:
        """From 0 to 1 for each sample: whether a stroke is there, and whether one would be by chance."""
        _, apart_px, weight = self._misses_px(shown)
        chance = self._density.take(shown.cell) * min(1.0, 1.3 * within_px / _ROUGH_PX)
        return weight * np.exp(-0.5 * np.minimum(apart_px / within_px, 9) ** 2), chance

    def score(self, views: Views, samples: Samples, within_px: float) -> Floats:
        shown = self.shown(views, samples)
        hit, chance = self.hits(shown, within_px)
        return self._total(len(views), shown, samples, hit - chance - _MISS * self.exposed(shown))

    def _total(self, count: int, shown: Shown, samples: Samples, merit: Floats) -> Floats:
        """Any hall has rectangles, so curves count for more, and a view that shows hardly any counts for little."""
        curved = samples.curved[shown.sample]
        curves_px = np.bincount(shown.view, shown.length_px * curved, count)
        total = np.bincount(shown.view, shown.length_px * merit * np.where(curved, _CURVE_WORTH, 1), count)
        return np.asarray(np.minimum(total, total * np.minimum(curves_px / (_SOME_CURVE * max(self.size)), 1)))

    def pulled(self, views: Views, samples: Samples, within_px: float) -> Views:
        """One Gauss-Newton step of every view towards the strokes that lie within about that reach."""
        shown = self.shown(views, samples)
        miss_px, apart_px, weight = self._misses_px(shown)
        weight = weight * shown.length_px / 5 / (1 + (apart_px / within_px) ** 2) ** 2 * (2 / within_px)
        local = views.local(samples.floor_m)[:, shown.view, shown.sample].T
        focal, bend = views.focal[shown.view, None], views.bend[shown.view]
        point = focal * local[:, :2] / local[:, 2:]
        squared, radial = (point**2).sum(1, keepdims=True), (shown.normal * point).sum(1, keepdims=True)
        root = bend_root(bend, squared)
        gain = 2 / (1 + root)
        by_point = gain * shown.normal + 2 * bend[:, None] * gain**2 / root * radial * point
        by_focal = (by_point * point).sum(1, keepdims=True)
        by_shift = np.hstack([by_point * focal, -by_focal]) / local[:, 2:]
        rows = np.zeros((len(views), len(samples), 9), np.float32)
        columns = np.cross(local, by_shift), by_shift, by_focal, radial * squared * gain**2 / root
        values = np.hstack([np.hstack(columns) * radius_px(self.size), miss_px[:, None]])
        rows[shown.view, shown.sample] = values * np.sqrt(weight)[:, None]
        level = np.zeros((len(views), 1, 9))
        level[:, 0, [1, 2, 8]] = views.rotation[:, [2, 1, 0], 2] * [1, -1, 1]
        rows64 = np.concatenate([rows, level * np.sqrt(_LEVEL)], 1)
        normal = rows64.transpose(0, 2, 1) @ rows64
        # A wild guess has slopes so steep that any fixed damping is lost in rounding.
        damped = normal[:, :8, :8] * (1 + 1e-9 * np.eye(8)) + np.diag(_DAMPING)
        return views.stepped(-np.linalg.solve(damped, normal[:, :8, 8:])[..., 0])
