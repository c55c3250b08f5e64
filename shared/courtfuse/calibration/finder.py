"""The court found in a picture, with no clicks."""

from collections.abc import Sequence
from dataclasses import dataclass

from courtfuse.calibration.adjust import Optics
from courtfuse.errors import CourtfuseError
from courtfuse.geometry.arrays import Pixels
from courtfuse.geometry.camera import Camera
from courtfuse.geometry.court import Court


class UnsureError(CourtfuseError):
    """The lines in the picture do not settle the camera."""


@dataclass(frozen=True)
class LineFit:
    camera: Camera
    seen_share: float
    error_cm: float


def find_court(
    rgb: Pixels, size: tuple[int, int], court: Court, near_m: Sequence[float], known: Optics | None = None
) -> LineFit:
    raise UnsureError("the court's lines were not found: add four or more `points`")  # TEMPORARY
