"""What is known about compressed video, as plain values that travel on the bus."""

from dataclasses import dataclass

from courtfuse.geometry.arrays import Ints


@dataclass(frozen=True)
class Recording:
    """One camera's chapter files. `size` is of the picture as a player shows it; `frames` is an estimate."""

    paths: tuple[str, ...]
    size: tuple[int, int]
    quarter_turns: int
    fps: float
    frames: int


@dataclass(frozen=True)
class Codec:
    """All that a decoder needs beside the packets. `size` is of the coded picture."""

    name: str
    tag: str
    extradata: bytes
    size: tuple[int, int]
    pixel_format: str
    quarter_turns: int


@dataclass(frozen=True)
class Segment:
    """Packets from a keyframe on, in decoding order. They decode without any other segment.

    The segment owns its first `own` packets. Any further ones start the next segment: in an open GOP, the frames
    shown just before a keyframe are stored after it, and need both sides. `t_us` is each packet's time, and the
    segment's frames are those in `shown`, a mask as bytes. Where the file has no presentation times, `timed` is
    false and `t_us` only counts packets.
    """

    codec: Codec
    packets: list[bytes]
    t_us: Ints
    shown: bytes
    own: int
    timed: bool
