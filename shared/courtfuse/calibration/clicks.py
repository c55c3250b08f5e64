"""A camera from four or more clicked points of the floor."""

import cv2
import numpy as np
from scipy.optimize import least_squares

from courtfuse.errors import CourtfuseError
from courtfuse.geometry.arrays import Floats
from courtfuse.geometry.camera import Camera, at_height
from courtfuse.geometry.lens import Lens

# What is usual for a camera, as deviations. They decide only what the clicks leave open.
_CLICK_SD = 0.001  # of the picture's longer side, as are the focal length and the principal point
_LOG_FOCAL_SD = 1.0
_CENTRE_SD = 0.02
_K1_SD, _K2_SD = 0.25, 0.08
# Focal length, k1 and k2. A wide lens's fit has false minima, so one start is already bent like an action camera's.
_STARTS = ((0.4, 0.0, 0.0), (0.55, -0.3, 0.09), (0.7, 0.0, 0.0), (1.4, 0.0, 0.0))
_WORST_MISS = 0.02


def fit_clicks(pixels: Floats, floor_m: Floats, size: tuple[int, int]) -> Camera:
    """Fit focal length, pose, radial distortion and principal point to clicks (n, 2) of floor points (n, 2)."""
    _refuse_degenerate(pixels, floor_m, size)
    points_m, side = at_height(floor_m), max(size)

    def camera(x: Floats) -> Camera:
        focal, centre = side * np.exp(x[0]), np.divide(size, 2) + side * x[1:3]
        matrix = np.array([[focal, 0, centre[0]], [0, focal, centre[1]], [0, 0, 1]])
        return Camera(size, matrix, Lens((float(x[3]), float(x[4]), 0.0, 0.0, 0.0)), x[5:8], x[8:])

    def residuals(x: Floats) -> Floats:
        misses = np.nan_to_num((camera(x).project(points_m) - pixels) / (_CLICK_SD * side), nan=1e4)
        usual = [(x[0] + 0.4) / _LOG_FOCAL_SD, x[1] / _CENTRE_SD, x[2] / _CENTRE_SD, x[3] / _K1_SD, x[4] / _K2_SD]
        return np.concatenate([misses.ravel(), usual])

    fits = []
    for focal, k1, k2 in _STARTS:
        start = np.concatenate([[np.log(focal), 0, 0, k1, k2], np.zeros(6)])
        straight = np.ascontiguousarray(camera(start).rays(pixels)[:, :2])
        _, rvec, tvec = cv2.solvePnP(points_m, straight, np.eye(3), np.zeros(5), flags=cv2.SOLVEPNP_SQPNP)
        start[5:] = np.concatenate([rvec.ravel(), tvec.ravel()])
        fits.append(least_squares(residuals, start, x_scale="jac", loss="soft_l1", f_scale=2, max_nfev=100))
    best = camera(min(fits, key=lambda fit: fit.cost).x)
    misses = np.nan_to_num(np.linalg.norm(best.project(points_m) - pixels, axis=1), nan=np.inf)
    if misses.max() > _WORST_MISS * side:
        worst = int(misses.argmax())
        raise CourtfuseError(
            f"no camera fits these clicks. Click {worst + 1}, at pixel {pixels[worst].tolist()}, is the farthest off "
            f"({misses[worst]:.0f} px): check its place on the court"
        )
    if best.position_m[2] <= 0:
        raise CourtfuseError("the clicks are a mirror image of the court: seen from above, y is to the left of x")
    return best


def _refuse_degenerate(pixels: Floats, floor_m: Floats, size: tuple[int, int]) -> None:
    outside = ((pixels < -0.1 * max(size)) | (pixels > np.add(size, 0.1 * max(size)))).any(1)
    if outside.any():
        raise CourtfuseError(f"click {outside.argmax() + 1} lies outside the {size[0]}x{size[1]} picture")
    for points in floor_m, pixels:
        distinct = np.unique(points, axis=0)
        if len(distinct) < 4:
            raise CourtfuseError("it needs four different points, and some clicks are the same")
        for left_out in range(len(distinct)):
            rest = np.delete(distinct, left_out, 0)
            along, across = np.linalg.svd(rest - rest.mean(0), compute_uv=False)
            if across < 0.002 * along:
                raise CourtfuseError("all of its clicks, or all but one, lie on a line: add clicks away from that line")
