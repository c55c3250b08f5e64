"""Drawing people: tapered limbs in three tones each, at twice the picture's resolution."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from courtfuse.geometry.arrays import Floats, Ints, Pixels
from courtfuse.simulation.body import FLESH_M, Joint, View
from courtfuse.simulation.cast import Cast, Paint
from courtfuse.simulation.venue import Spots

FINE = 2
SHIFT = 3  # OpenCV's fractional bits
_BORDER_PX = 3


class _Part(NamedTuple):
    """A tapered capsule. Each end is a weighted sum of joints."""

    paint: Paint
    start: Floats
    end: Floats
    start_m: float
    end_m: float


def _anatomy() -> list[list[_Part]]:
    """Groups of parts. The groups are drawn from far to near, and the parts of each in the order given."""
    joint = np.eye(len(FLESH_M))
    pelvis, neck, head, nose = joint[: Joint.SHOULDER]
    ahead, up = (nose - head) / 0.1, (head - neck) / 0.215
    across = (joint[Joint.SHOULDER] - joint[Joint.SHOULDER + 1]) / 0.36

    def along(start: Floats, end: Floats, share: float) -> Floats:
        return start + share * (end - start)

    groups, flanks, hips, eyes = [], [], [], []
    waist = along(pelvis, neck, 0.16)
    for right, side in enumerate((across, -across)):
        shoulder, elbow, hand, hip, knee, ankle, toe = joint[Joint.SHOULDER + right :: 2]
        calf, wrist = along(knee, ankle, 0.3), along(elbow, hand, 0.75)
        leg = [
            _Part(Paint.SHOE, along(ankle, toe, -0.1) - 0.02 * up, toe, 0.05, 0.036),
            _Part(Paint.SOCK, calf, along(knee, ankle, 0.93), 0.06, 0.036),
            _Part(Paint.KNEE, knee, along(knee, ankle, 0.17), 0.056, 0.054),
            _Part(Paint.KNEE, along(hip, knee, 0.5), knee, 0.08, 0.056),
            _Part(Paint.SHORTS, hip, along(hip, knee, 0.5), 0.105, 0.098),
        ]
        arm = [
            _Part(Paint.SKIN, wrist, hand, 0.027, 0.036),
            _Part(Paint.FOREARM, elbow, wrist, 0.043, 0.028),
            _Part(Paint.FOREARM, along(shoulder, elbow, 0.4), elbow, 0.05, 0.041),
            _Part(Paint.SLEEVE, shoulder, along(shoulder, elbow, 0.38), 0.062, 0.058),
        ]
        groups += [leg, arm]
        hips.append(_Part(Paint.SHORTS, waist + 0.04 * side, hip, 0.105, 0.105))
        flanks.append(_Part(Paint.SHIRT, along(pelvis, neck, 0.72) + 0.068 * side, waist + 0.052 * side, 0.118, 0.112))
        flanks.append(_Part(Paint.SHIRT, neck, along(neck, shoulder, 0.8), 0.055, 0.058))
        eye = head + 0.08 * ahead - 0.005 * up
        eyes.append(_Part(Paint.EYES, eye + 0.025 * side, eye + 0.045 * side, 0.011, 0.009))
    face = _Part(Paint.SKIN, head + 0.025 * ahead - 0.005 * up, head + 0.04 * ahead - 0.075 * up, 0.072, 0.052)
    return [
        [*hips, *flanks, _Part(Paint.SKIN, neck + 0.035 * up + 0.01 * ahead, head, 0.05, 0.048)],
        [face, *eyes],
        [_Part(Paint.HAIR, head - 0.02 * ahead + 0.005 * up, head + 0.005 * ahead + 0.035 * up, 0.08, 0.074)],
        *groups,
    ]


_TORSO, _FACE, _HAIR = range(3)
_GROUPS = _anatomy()
_PARTS = [part for group in _GROUPS for part in group]
_ENDS = np.array([[part.start, part.end] for part in _PARTS])
_RADII_M = np.array([[part.start_m, part.end_m] for part in _PARTS])
_CENTRES = np.array([np.mean([[part.start, part.end] for part in group], (0, 1)) for group in _GROUPS])
_CAPS = np.exp(1j * (np.linspace(0, np.pi, 6) + np.array([[np.pi / 2], [-np.pi / 2]])))
# Each tone covers less of a limb than the one before, and lies nearer to the light, which is above and to the left.
_TONE_WIDTHS, _TONE_LIGHT = np.array([1.0, 0.78, 0.42]), np.array([0.58, 0.82, 1.0])
_TO_LIGHT = -0.6 - 0.75j
# Each digit is one line through the corners of a grid two wide and three high, numbered in reading order.
_STROKES = {"0": "04510", "1": "15", "2": "013245", "3": "0132354", "4": "02315"}
_STROKES |= {"5": "102354", "6": "104532", "7": "014", "8": "2015423", "9": "451023"}
_DIGIT_CORNERS = np.array([0, 1, 1j, 1 + 1j, 2j, 1 + 2j]) - (0.5 + 1j)


def _layers() -> list[list[tuple[int, int]]]:
    """For each group, its (tone, part) in drawing order. Neighbours of one colour are shaded as one shape."""
    layers, first = [], 0
    for group in _GROUPS:
        runs = np.cumsum([i and part.paint != group[i - 1].paint for i, part in enumerate(group)])
        order = sorted((run, tone, first + i) for i, run in enumerate(runs) for tone in range(len(_TONE_WIDTHS)))
        layers.append([(tone, part) for _, tone, part in order if not tone or _PARTS[part].paint != Paint.EYES])
        first += len(group)
    return layers


_LAYERS = _layers()


@dataclass(frozen=True)
class Sprite:
    """RGBA, with the colour multiplied by alpha, whose first pixel goes at `left`, `top`."""

    left: int
    top: int
    rgba: Pixels


class Figures:
    """Draws the people of one cast, in light of the RGB `tint`."""

    def __init__(self, cast: Cast, tint: Floats, rng: np.random.Generator) -> None:
        self._cast = cast
        rgb = (12 + 235 * cast.colours * tint)[:, None] * _TONE_LIGHT[:, None, None]
        self._colours = np.concatenate([rgb.clip(0, 255), np.full((*rgb.shape[:-1], 1), 255)], -1).tolist()
        # Creases and muscles: a blotchy shade that stays on the body.
        blotches = cv2.resize(
            rng.normal(0, 1, (len(cast) * 16, 9)), (27, len(cast) * 48), interpolation=cv2.INTER_CUBIC
        )
        self._creases = np.full((len(cast), 48, 27, 4), 200, np.uint8)
        self._creases[..., :3] = (200 + 16 * blotches).clip(0, 255).reshape(-1, 48, 27, 1)

    def sprite(self, person: int, seen: View, edges: Floats) -> Sprite:
        """`seen` and `edges` are of this one person."""
        left, top = (np.floor(edges[:2]).astype(int) - _BORDER_PX).tolist()
        width, height = (np.ceil(edges[2:]).astype(int) + _BORDER_PX - (left, top)).tolist()
        joints = (seen.pixels @ [1, 1j] - complex(left - 0.5, top - 0.5)) * FINE - (0.5 + 0.5j)
        px_per_m = float(seen.px_per_m) * FINE
        outlines = _outlines(joints, px_per_m * self._cast.girth[person])
        fine, colours = np.zeros((height * FINE, width * FINE, 4), np.uint8), self._colours[person]
        depths_m = _CENTRES @ seen.depth_m
        from_behind = seen.depth_m[Joint.NOSE] - seen.depth_m[Joint.HEAD]
        depths_m[_HAIR] = min(depths_m[_HAIR], depths_m[_TORSO] - 0.01)
        depths_m[_FACE] = depths_m[_HAIR] + np.sign(from_behind - 0.03) * 1e-3
        for group in np.argsort(-depths_m).tolist():
            for tone, part in _LAYERS[group]:
                cv2.fillConvexPoly(fine, outlines[tone, part], colours[tone][_PARTS[part].paint], cv2.LINE_8, SHIFT)
            if group == _TORSO and abs(from_behind) > 0.04:
                strokes = _number(int(self._cast.number[person]), joints, 1 if from_behind > 0 else -0.55)
                thickness = max(1, round(0.018 * px_per_m))
                cv2.polylines(fine, strokes, False, colours[1][Paint.PRINT], thickness, cv2.LINE_8, SHIFT)
        rgba = cv2.resize(fine, (width, height), interpolation=cv2.INTER_AREA)
        rgba = cv2.multiply(rgba, cv2.resize(self._creases[person], (width, height)), scale=1 / 200)
        return Sprite(left, top, np.asarray(cv2.GaussianBlur(rgba, (3, 3), 0.55), np.uint8))


def fixed_point(points: Spots) -> Ints:
    """Complex pixels (...) as OpenCV takes them with `SHIFT`: (..., 2)."""
    return np.asarray(np.rint(np.stack([points.real, points.imag], -1) * 2**SHIFT), np.int32)


def _outlines(joints: Spots, px_per_m: float) -> Ints:
    """(tones, parts, 12, 2)."""
    ends, radii = _ENDS @ joints, np.maximum(_RADII_M * px_per_m - 0.45, 0.1)  # OpenCV fills half a pixel too far
    caps = np.exp(1j * np.angle(ends[:, 1] - ends[:, 0]))[:, None, None] * _CAPS
    widths = _TONE_WIDTHS[:, None, None, None]
    points = ends[..., None] + radii[..., None] * (widths * caps + (1 - widths) * _TO_LIGHT)
    return fixed_point(points.reshape(len(_TONE_WIDTHS), len(_PARTS), -1))


def _number(number: int, joints: Spots, scale: float) -> list[Ints]:
    """The strokes of a shirt's number: on the back, or, with a negative `scale`, smaller and on the chest."""
    down = joints[Joint.PELVIS] - joints[Joint.NECK]
    right = 0.22 * scale * (joints[Joint.SHOULDER + 1] - joints[Joint.SHOULDER])
    middle = joints[Joint.NECK] + 0.42 * down - np.sign(scale) * (joints[Joint.NOSE] - joints[Joint.HEAD])
    digits, strokes = str(number or ""), []
    for place, digit in enumerate(digits):
        corners = _DIGIT_CORNERS[[int(corner) for corner in _STROKES[digit]]] + 1.6 * (place - (len(digits) - 1) / 2)
        strokes.append(fixed_point(middle + corners.real * right + corners.imag * 0.18 * abs(scale) * down))
    return strokes
