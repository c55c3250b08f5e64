"""A camera from what the set-up page sends, with what the page needs to judge it."""

from typing import Any

from pydantic import Field

from courtfuse.calibration.clicks import fit_clicks
from courtfuse.calibration.finder import find_court, polish_clicks
from courtfuse.errors import CourtfuseError
from courtfuse.geometry.arrays import Pixels
from courtfuse.geometry.camera import Camera
from courtfuse.geometry.court import Court
from courtfuse.geometry.drawing import lines_seen
from courtfuse.review.schema import Value
from courtfuse.site.hall import clicks_of, facing, optics_of, solution_of
from courtfuse.site.schema import MOST_CLICKS, Calibration, Click, Place
from courtfuse.web.reviewing import camera_json


class Hints(Value):
    """Four or more `points`, or else roughly where the camera hangs."""

    points: list[Click] = Field([], max_length=MOST_CLICKS)
    near: Place | None = None
    keep_lens: bool = Field(False, description="fit only the pose, with the lens that the site file has")
    polish: bool = Field(False, description="refine a fit from points on the painted lines")


def seen_json(court: Court, camera: Camera) -> dict[str, Any]:
    return {"camera": camera_json(camera), "lines": [line.round(1).tolist() for line in lines_seen(court, camera)]}


def fitted(hints: Hints, court: Court, size: tuple[int, int], rgb: Pixels | None, old: Calibration) -> dict[str, Any]:
    """Its `calibration` is ready to be saved."""
    known = optics_of(old, size) if hints.keep_lens else None
    if len(hints.points) >= 4:
        found = fit_clicks(clicks_of(hints.points, size, court, known))
        camera, kept = found.camera, {"points": [click.model_dump(exclude_none=True) for click in hints.points]}
        about = {"error_cm": found.error_cm(), "wrong": found.wrong, "complaints": found.complaints}
        if hints.polish and rgb is not None:
            if lines := polish_clicks(rgb, court, found):
                camera, about = lines.camera, about | {"error_cm": lines.error_cm, "seen_share": lines.seen_share}
            else:
                about["complaints"] = (*found.complaints, "the painted lines do not improve on the points")
    elif hints.near and rgb is not None:
        lines = find_court(rgb, size, court, hints.near, known)
        camera, kept = lines.camera, {}
        about = {"error_cm": lines.error_cm, "seen_share": lines.seen_share}
    else:
        raise CourtfuseError("this needs four or more points, or a picture and where its camera hangs")
    calibration = solution_of(facing(court, camera)) | kept | ({"near": hints.near} if hints.near else {})
    return about | seen_json(court, camera) | {"calibration": calibration}
