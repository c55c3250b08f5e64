"""Solving a site's cameras from whatever it has, pictures and other programs' files included."""

from dataclasses import dataclass

from courtfuse.calibration.clicks import Clicks, fit_clicks
from courtfuse.calibration.finder import find_court, polish_clicks
from courtfuse.errors import CourtfuseError
from courtfuse.geometry.camera import Camera
from courtfuse.geometry.court import Court
from courtfuse.site.background import Background, background_of, has_picture
from courtfuse.site.file import SiteFile
from courtfuse.site.hall import clicks_of, facing, optics_of, solution_of, solve_camera
from courtfuse.site.opencv import read_opencv
from courtfuse.site.schema import Calibration

_SOLUTION = {"matrix", "distortion", "rvec", "tvec_m"}


@dataclass(frozen=True)
class Solved:
    """`site_file` has the camera's `size` and solution. `how` says where that came from, and how good it is."""

    site_file: SiteFile
    camera: Camera
    how: str
    warnings: tuple[str, ...] = ()
    background: Background | None = None


def solved(site_file: SiteFile, name: str) -> SiteFile:
    """With that camera's `size` and solution."""
    return solve(site_file, name).site_file


def solve(site_file: SiteFile, name: str, *, again: bool = False, look: bool = False, polish: bool = True) -> Solved:
    """A solution stays, unless `again` and there is something else to solve from.

    Only with `look` is a picture fetched that could be done without. `polish` fits clicks to its lines.
    """
    imported = not site_file.site.cameras[name].calibration.solved or again
    site_file, court = _prepared(site_file, name, again), site_file.site.court.geometry()
    section, background, warnings = site_file.site.cameras[name], None, tuple[str, ...]()
    calibration = section.calibration
    searching = calibration.near and not (calibration.solved or calibration.points or calibration.homography)
    try:
        if searching or (has_picture(site_file, name) and (look or not section.size)):
            background = background_of(site_file, name)
    except CourtfuseError as error:
        if searching or not section.size:
            raise
        warnings = (f"its picture was not looked at: {error}",)
    size = section.size or (background and background.size)
    if not size:
        raise CourtfuseError("it needs a `video`, a `picture` or a `size`")
    if calibration.points and not calibration.solved:
        clicks = clicks_of(calibration.points, size, court, optics_of(calibration, size))
        camera, how, complaints = _from_clicks(clicks, court, background if polish else None)
        warnings += complaints
    elif calibration.near and searching and background:
        fit = find_court(background.rgb, size, court, calibration.near, optics_of(calibration, size))
        camera = fit.camera
        how = f"from the court's lines, {fit.seen_share:.0%} of which show: about {max(fit.error_cm, 1):.0f} cm off"
    else:
        camera = solve_camera(calibration, size, court)
        how = "from its homography, which knows no lens distortion"
        if calibration.solved and imported and calibration.opencv:
            how = f"from {calibration.opencv}"
        elif calibration.solved:
            how = "as it was solved" + (" (--again solves it afresh)" if _has_source(calibration) else "")
    keys = calibration.model_dump(exclude_defaults=True) | ({} if calibration.solved else solution_of(camera))
    site_file = site_file.with_camera(name, size=size, calibration=keys)
    rounded = solve_camera(site_file.site.cameras[name].calibration, size, court)
    return Solved(site_file, rounded, how, warnings, background)


def _has_source(calibration: Calibration) -> bool:
    return bool(calibration.points or calibration.near or calibration.homography or calibration.opencv)


def _prepared(site_file: SiteFile, name: str, again: bool) -> SiteFile:
    section = site_file.site.cameras[name]
    calibration, size = section.calibration, section.size
    keys = calibration.model_dump(exclude_defaults=True)
    if again and calibration.solved and _has_source(calibration):
        keys = {key: value for key, value in keys.items() if key not in _SOLUTION}
    if calibration.opencv and "rvec" not in keys:
        imported, stated = read_opencv(site_file.path(calibration.opencv))
        if size and stated and size != stated:
            raise CourtfuseError(f"{calibration.opencv} is for {stated[0]}x{stated[1]}, which is not its `size`")
        if calibration.points or calibration.near:  # then the pose is more likely a chessboard's than the court's
            imported = {key: imported[key] for key in ("matrix", "distortion")}
        elif "rvec" not in imported:
            raise CourtfuseError(f"{calibration.opencv} has a lens, but no single pose: add `near` or `points`")
        keys, size = keys | imported, size or stated
    return site_file.with_camera(name, size=size, calibration=keys)


def _from_clicks(clicks: Clicks, court: Court, background: Background | None) -> tuple[Camera, str, tuple[str, ...]]:
    found = fit_clicks(clicks)
    error_cm, camera = found.error_cm(), facing(court, found.camera)
    how = f"from {len(found.clicks.pixels)} clicks" + (
        ", too few to tell the error: add more"
        if error_cm is None
        else f": a left-out click lands {error_cm:.1f} cm off"
    )
    if background and (fit := polish_clicks(background.rgb, court, found)):
        camera, how = fit.camera, f"{how}; polished on the court's lines to about {max(fit.error_cm, 1):.0f} cm"
    return camera, how, tuple(f"{complaint}; the fit allows for that" for complaint in found.complaints)
