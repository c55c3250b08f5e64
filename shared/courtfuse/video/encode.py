"""Writing H.264 files."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Self

import av
import cv2
from av.video.reformatter import ColorRange

from courtfuse.errors import CourtfuseError
from courtfuse.geometry.arrays import Pixels

PRESETS = ("ultrafast", "superfast", "veryfast", "faster", "fast", "medium", "slow", "slower", "veryslow")
_BT601 = 6  # FFmpeg's code for the matrix that OpenCV converts with


class VideoWriter:
    """A context manager. `size` is (width, height), both even.

    `bitrate` is in bits a second, held as a camera holds it; without one, the quality is constant instead.
    Every preset but `ultrafast` gives High profile with CABAC. `threads` of 0 uses all cores.
    """

    def __init__(
        self,
        path: Path,
        size: tuple[int, int],
        fps: float,
        *,
        bitrate: int | None = None,
        preset: str = "veryfast",
        keyframe_s: float = 1.0,
        threads: int = 1,
    ) -> None:
        if min(size) < 2 or size[0] % 2 or size[1] % 2:
            raise CourtfuseError(f"H.264 needs an even width and height, not {size[0]}x{size[1]}")
        if preset not in PRESETS:
            raise CourtfuseError(f"unknown preset '{preset}': choose from {', '.join(PRESETS)}")
        self._path, self._size, self._written = path, size, 0
        options = {"preset": preset, "g": str(max(1, round(keyframe_s * fps))), "sc_threshold": "0"}
        options["x264-params"] = "cpu-independent=1"  # or the same frames give different files from run to run
        if bitrate:
            options |= dict.fromkeys(("b", "maxrate", "bufsize"), str(bitrate))
        with self._explained():
            self._container = av.open(path, "w")
            self._stream = self._container.add_stream("libx264", Fraction(fps).limit_denominator(1001), options)
            codec = self._stream.codec_context
            (codec.width, codec.height), codec.pix_fmt = size, "yuv420p"
            codec.thread_count, codec.colorspace, codec.color_range = threads, _BT601, ColorRange.MPEG
            self._container.start_encoding()

    def write(self, rgb: Pixels) -> None:
        """(height, width, 3)."""
        self.write_yuv(to_yuv(rgb))

    def write_yuv(self, yuv: Pixels) -> None:
        """(height * 3 / 2, width), as from `to_yuv`. The array may be reused once this returns."""
        frame = av.VideoFrame.from_numpy_buffer(yuv, "yuv420p")
        if (frame.width, frame.height) != self._size:
            raise ValueError(f"a frame of {frame.width}x{frame.height} in a video of {self._size}")
        frame.pts = self._written
        self._written += 1
        with self._explained():
            self._container.mux(self._stream.encode(frame))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._explained(), self._container:
            self._container.mux(self._stream.encode())

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (av.FFmpegError, ValueError) as error:
            raise CourtfuseError(f"cannot write {self._path}: {getattr(error, 'strerror', error)}") from None


def to_yuv(rgb: Pixels) -> Pixels:
    """(height, width, 3) to the Y, U and V planes one after the other, as (height * 3 / 2, width)."""
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420).astype("u1", copy=False)
