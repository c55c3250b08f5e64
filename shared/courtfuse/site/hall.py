"""From a site's sections to solved geometry."""

from collections.abc import Mapping

import numpy as np

from courtfuse.errors import CourtfuseError
from courtfuse.geometry.camera import Camera, at_height
from courtfuse.geometry.court import Court, Point
from courtfuse.geometry.hall import Hall
from courtfuse.geometry.lens import Lens
from courtfuse.geometry.polygon import grid_within
from courtfuse.site.schema import Calibration, Click, Site, unknown

_SHAPE_TOLERANCE = 0.02


def solve_hall(site: Site, video_sizes: Mapping[str, tuple[int, int]] | None = None) -> Hall:
    """`video_sizes` stands in for the `size` of cameras that state none."""
    court = site.court.geometry()
    cameras = []
    for name, section in site.cameras.items():
        try:
            size = section.size or (video_sizes or {}).get(name)
            if size is None:
                raise CourtfuseError("it needs a `video` or a `size`")
            cameras.append(_facing(court, _camera(section.calibration, size, court)))
        except CourtfuseError as error:
            raise CourtfuseError(f"camera '{name}': {error}") from None
    return Hall(court, tuple(cameras), tuple(np.array(polygon) for polygon in site.exclude))


def require_shape(video: tuple[int, int], stated: tuple[int, int] | None) -> None:
    """A calibration serves its picture at any scale, but not a crop of it."""
    if stated and abs(video[0] * stated[1] / (video[1] * stated[0]) - 1) > _SHAPE_TOLERANCE:
        raise CourtfuseError(
            f"its video is {video[0]}x{video[1]}, which is not the shape of its `size`, {stated[0]}x{stated[1]}: "
            "calibrate it on a picture from this video"
        )


def _camera(calibration: Calibration, size: tuple[int, int], court: Court) -> Camera:
    if calibration.matrix:
        lens = Lens(tuple(calibration.distortion))
        return Camera(
            size, np.array(calibration.matrix), lens, np.array(calibration.rvec), np.array(calibration.tvec_m)
        )
    if not calibration.points:
        raise CourtfuseError("`near` alone cannot calibrate it: add four or more `points`")
    from courtfuse.calibration.clicks import fit_clicks  # SciPy's optimisers take a while to import

    pixels = np.array([click.pixel for click in calibration.points])
    return fit_clicks(pixels, np.array([_place(click, court) for click in calibration.points]), size)


def _place(click: Click, court: Court) -> Point:
    if click.court:
        return click.court
    if not court.landmarks_m:
        raise CourtfuseError("an `area` has no landmarks: give each click `court: [x, y]`")
    name = str(click.landmark).lower()
    if name not in court.landmarks_m:
        raise CourtfuseError(unknown("landmark", click.landmark, court.landmarks_m))
    return court.landmarks_m[name]


def _facing(court: Court, camera: Camera) -> Camera:
    if not 0 < camera.position_m[2] < 200:
        raise CourtfuseError(
            f"its calibration puts it {camera.position_m[2]:.1f} m above the floor: z points up, and `tvec_m` is metres"
        )
    if not camera.in_picture(camera.project(at_height(grid_within(court.outline_m, 0.0), 1.0))).any():
        raise CourtfuseError("by its calibration it sees none of the court")
    return camera
