"""The files behind a run's feeds."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

from courtfuse.bus.messages import Feed, Plan
from courtfuse.errors import CourtfuseError
from courtfuse.geometry.boxes import Boxes
from courtfuse.geometry.frames import Frames
from courtfuse.ingest.stage import Ingest
from courtfuse.site.mot import read_mot
from courtfuse.video.segments import segments
from courtfuse.video.values import Segment

_FRAMES_PER_PART = 60


def _pieces(feed: Feed) -> Iterable[Segment | Frames[Boxes]]:
    if feed.recording:
        return segments(feed.recording, feed.offset_s)
    return read_mot(Path(str(feed.detections)), feed.fps, feed.offset_s).pieces(_FRAMES_PER_PART)


def open_stage(plan: Plan) -> Ingest:
    for path in (path for feed in plan.feeds for path in feed.paths):
        if not Path(path).is_file():
            raise CourtfuseError(f"{path} is not on this machine")
    return Ingest([partial(_pieces, feed) for feed in plan.feeds])
