"""Everything that travels between stages. Times are whole microseconds: camera time plus the camera's offset."""

from dataclasses import dataclass

from courtfuse.fusion.sightings import Sightings
from courtfuse.geometry.boxes import Boxes
from courtfuse.geometry.frames import Frames
from courtfuse.geometry.hall import Hall
from courtfuse.tracking.people import People
from courtfuse.video.values import Recording, Segment


@dataclass(frozen=True)
class Feed:
    """Where one camera's frames come from: a `recording`, or the path of MOT `detections`."""

    name: str
    fps: float
    offset_s: float
    frames: int
    recording: Recording | None
    detections: str | None

    @property
    def paths(self) -> tuple[str, ...]:
        return self.recording.paths if self.recording else (str(self.detections),)


@dataclass(frozen=True)
class Plan:
    """All that the stages need to know about a run. `feeds` go with the hall's cameras, by index."""

    run: str
    folder: str
    hall: Hall
    feeds: tuple[Feed, ...]
    model: str
    model_sha256: str
    fusion: str

    @property
    def fps(self) -> float:
        return max(feed.fps for feed in self.feeds)


@dataclass(frozen=True)
class Start:
    """Tells ingest to read the plan's feeds."""


@dataclass(frozen=True)
class Part:
    """A stretch of one camera's time. Each camera's parts count from 0, and `last` is set on its final one."""

    camera: int
    number: int
    last: bool


@dataclass(frozen=True)
class Packets:
    part: Part
    segment: Segment


@dataclass(frozen=True)
class Detected:
    """`faults` says what was wrong with the video. Any fault makes the run partial."""

    part: Part
    frames: Frames[Boxes]
    faults: tuple[str, ...] = ()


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
class Receipt:
    """The archiver has stored a part of a camera's boxes or, where `part.camera` is `FUSED`, of the positions."""

    part: Part
    frames: int


FUSED = -1


@dataclass(frozen=True)
class Failure:
    """A service cannot go on with this run."""

    service: str
    cause: str


Message = Start | Packets | Detected | Sighted | Positions | Receipt | Failure
