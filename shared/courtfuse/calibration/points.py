"""A camera from floor points and their pixels, with no first guess."""

from dataclasses import replace

import cv2
import numpy as np

from courtfuse.calibration.adjust import FISHEYE, PLAIN, Fit, Marks, Optics, adjust, centred
from courtfuse.errors import CourtfuseError
from courtfuse.geometry.arrays import Floats
from courtfuse.geometry.camera import Camera, at_height
from courtfuse.geometry.lens import Lens
from courtfuse.geometry.polygon import grid_within

CLICK_SD = 0.001  # of the picture's longer side
# Focal lengths, in longer sides. A wide lens's fit has false minima, so one start is already bent.
_STARTS = ((0.4, PLAIN), (0.55, Lens((-0.3, 0.09, 0, 0, 0))), (0.7, PLAIN), (1.4, PLAIN), (0.45, FISHEYE))
_FISHEYE_COST = 3.0  # so that a few clicks, which any lens fits, get the plain one
_HOMOGRAPHY_MISS = 0.01


def posed(optics: Optics, pixels: Floats, floor_m: Floats) -> Camera:
    """The camera with exactly these optics that fits best, roughly."""
    camera = Camera(optics.size, optics.matrix, optics.lens, np.zeros(3), np.zeros(3))
    straight = np.ascontiguousarray(camera.rays(pixels)[:, :2])
    try:
        _, rvec, tvec = cv2.solvePnP(at_height(floor_m), straight, np.eye(3), np.zeros(5), flags=cv2.SOLVEPNP_SQPNP)
    except cv2.error:
        raise CourtfuseError("its points lie too close together to give a camera") from None
    return replace(camera, rvec=np.asarray(rvec, float).ravel(), tvec_m=np.asarray(tvec, float).ravel())


def fit_points(pixels: Floats, floor_m: Floats, size: tuple[int, int], known: Optics | None = None) -> Fit:
    """Pose and, unless they are `known`, focal length, radial distortion and principal point."""
    marks = Marks.of_points(floor_m, pixels, CLICK_SD * max(size))
    if known:
        return adjust(posed(known, pixels, floor_m), known, marks)
    fits = []
    for focal, lens in _STARTS:
        start = posed(Optics(size, centred(size, focal * max(size)), lens), pixels, floor_m)
        fits.append(adjust(start, Optics.usual(size, FISHEYE if lens == FISHEYE else PLAIN), marks))
    return min(fits, key=lambda fit: fit.cost + _FISHEYE_COST * (fit.optics.lens == FISHEYE))


def from_homography(homography: Floats, outline_m: Floats, size: tuple[int, int]) -> Camera:
    """The camera that maps the floor as `homography` does, which may run either way: only one way is a camera."""
    if np.linalg.matrix_rank(homography) < 3:
        raise CourtfuseError("its `homography` has no inverse")
    fits = []
    for to_pixels in homography, np.linalg.inv(homography):
        grid_m = grid_within(outline_m, 0.0, 24)
        mapped = at_height(grid_m, 1.0) @ to_pixels.T
        pixels = mapped[:, :2] / np.where(mapped[:, 2:] == 0, 1e-12, mapped[:, 2:])
        for side in 1, -1:  # what lies behind the camera maps into the picture too
            seen = ((pixels >= 0) & (pixels <= size)).all(1) & (mapped[:, 2] * side > 0)
            if seen.sum() >= 8 and np.ptp(pixels[seen], axis=0).min() > 0.05 * max(size):
                # It knows no distortion. A free principal point lets a camera follow it exactly.
                optics = replace(Optics.usual(size), sd=(1.0, 0.05, 0.05, 1e-7, 1e-7))
                marks = Marks.of_points(grid_m[seen], pixels[seen], CLICK_SD * max(size))
                fit = adjust(posed(optics, pixels[seen], grid_m[seen]), optics, marks)
                fits.append((float(np.abs(marks.misses(fit.camera)).mean()) * CLICK_SD, fit.camera))
    fits = [(miss, camera) for miss, camera in fits if miss < _HOMOGRAPHY_MISS]
    if not fits:
        raise CourtfuseError("no camera has its `homography`, which must map pixels to metres on the court, or back")
    if not (upright := [fit for fit in fits if fit[1].position_m[2] > 0]):
        raise CourtfuseError("its `homography` is a mirror image of the court: seen from above, y is to the left of x")
    return replace(min(upright, key=lambda fit: fit[0])[1], lens=PLAIN)
