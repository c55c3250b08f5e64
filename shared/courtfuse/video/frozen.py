"""Noticing a camera that keeps sending the same picture."""

import cv2

from courtfuse.geometry.arrays import Pixels

_SAME_LEVELS = 6  # what coding one picture twice can change in its thumbnail


class Stillness:
    def __init__(self) -> None:
        self._reference: Pixels | None = None
        self._since_us = 0

    def unchanged_s(self, t_us: int, thumbnail: Pixels) -> float:
        """For how long no spot of the picture has changed."""
        before = self._reference
        if (
            before is None
            or before.shape != thumbnail.shape
            or cv2.norm(before, thumbnail, cv2.NORM_INF) > _SAME_LEVELS
        ):
            self._reference, self._since_us = thumbnail, t_us
        return max(t_us - self._since_us, 0) / 1e6
