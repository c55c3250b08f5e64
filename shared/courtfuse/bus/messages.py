"""Everything that travels between stages.

Times are whole microseconds, with the camera's offset added: from a file's first frame or, live, Unix time.
"""

import math
from dataclasses import dataclass

from courtfuse.fusion.sightings import Sightings
from courtfuse.geometry.boxes import Boxes
from courtfuse.geometry.frames import Frames
from courtfuse.geometry.hall import Hall
from courtfuse.tracking.people import People
from courtfuse.video.values import Codec, Recording, Segment

FUSED = -1


def stride_of(fps: float, detect_fps: float | None) -> int:
    """One frame in so many is detected."""
    return max(round(fps / detect_fps), 1) if detect_fps else 1


@dataclass(frozen=True)
class Archived:
    """The boxes of one camera of an earlier run, whose picture was `size`."""

    folder: str
    camera: int
    size: tuple[int, int]


@dataclass(frozen=True)
class Feed:
    """The source of a camera's frames: a `recording`, MOT `detections`, `archived` boxes or, live, none of these."""

    name: str
    fps: float
    offset_s: float = 0.0
    frames: int = 0
    recording: Recording | None = None
    detections: str | None = None
    archived: Archived | None = None

    @property
    def paths(self) -> tuple[str, ...]:
        return self.recording.paths if self.recording else (self.detections,) if self.detections else ()


@dataclass(frozen=True)
class Plan:
    """All that the stages need to know about a run. `feeds` go with the hall's cameras, by index.

    `folder` is the run folder or, `live`, the folder of recordings. Only frames within `window_s` are used, and a
    `paced` run takes them no faster than real time. With `detect_fps`, only about that many frames a second of each
    camera's video are detected.
    """

    run: str
    folder: str
    hall: Hall
    feeds: tuple[Feed, ...]
    model: str
    model_sha256: str
    fusion: str
    live: bool = False
    window_s: tuple[float, float] = (-math.inf, math.inf)
    paced: bool = False
    detect_fps: float | None = None

    @property
    def fps(self) -> float:
        return max(feed.fps for feed in self.feeds)

    def stride(self, camera: int) -> int:
        feed = self.feeds[camera]
        return stride_of(feed.fps, self.detect_fps) if self.live or feed.recording else 1

    def detects(self, camera: int, t_us: int) -> bool:
        """The cameras take turns, so that the gaps of one are covered by the others."""
        stride = self.stride(camera)
        turn = camera % stride if stride <= len(self.feeds) else camera * stride // len(self.feeds)
        return (round(t_us * self.feeds[camera].fps / 1e6) + turn) % stride == 0


@dataclass(frozen=True)
class Start:
    """Tells ingest to read the plan's feeds."""


@dataclass(frozen=True)
class Part:
    """A stretch of one camera's time. The next one has the number `number + span`.

    From files, parts count from 0 and `last` marks the end. Live, frames are counted, and `arrived_us` is when the
    packet of each of the part's frames reached ingest.
    """

    camera: int
    number: int
    last: bool = False
    span: int = 1
    arrived_us: tuple[int, ...] = ()


@dataclass(frozen=True)
class Packets:
    part: Part
    segment: Segment


@dataclass(frozen=True)
class Opened:
    """A live segment has begun, with frame `part.number`. Its packets follow on a stream of their own."""

    part: Part
    codec: Codec


@dataclass(frozen=True)
class Detected:
    """`faults` says what was wrong with a file, and makes the run partial.

    Live, `shed` counts frames that were passed over to stay current, and `unchanged_s` is how long the picture has
    stood still.
    """

    part: Part
    frames: Frames[Boxes]
    faults: tuple[str, ...] = ()
    shed: int = 0
    unchanged_s: float = 0.0


@dataclass(frozen=True)
class Preview:
    """A live camera's frame as a small JPEG, with its `boxes` in the calibration's pixels, whose picture is `size`."""

    camera: int
    t_us: int
    jpeg: bytes
    size: tuple[int, int]
    boxes: Boxes
    unchanged_s: float


@dataclass(frozen=True)
class Sighted:
    part: Part
    frames: Frames[Sightings]


@dataclass(frozen=True)
class Positions:
    """Consecutive instants, or none in a `last` message. Messages count from 0."""

    number: int
    last: bool
    instants: Frames[People] | None


@dataclass(frozen=True)
class Broadcast:
    """One instant as JSON, for other programs."""

    json: str


@dataclass(frozen=True)
class Vitals:
    """The live fuser's account of itself. It goes to the metrics and not on the bus.

    `arrived_us` is of the frames just fused, `late` lists the camera of each frame that came too late, and
    `disagreement_m` is each camera's median distance from the fused positions.
    """

    arrived_us: tuple[int, ...]
    late: tuple[int, ...]
    people: int | None
    disagreement_m: dict[int, float]


@dataclass(frozen=True)
class Receipt:
    """The archiver has stored a part of a camera's boxes or, where `part.camera` is `FUSED`, of the positions."""

    part: Part
    frames: int


@dataclass(frozen=True)
class Failure:
    """A service cannot go on with this run."""

    service: str
    cause: str


Message = Start | Packets | Opened | Detected | Preview | Sighted | Positions | Broadcast | Vitals | Receipt | Failure
