"""From a site file to a run's plan. Whatever can be wrong with the input is found here, before anything is written."""

import uuid
from pathlib import Path

from courtfuse.archive.files import sha256
from courtfuse.bus.messages import Feed, Plan
from courtfuse.detection.choice import BUNDLED, model_path
from courtfuse.errors import CourtfuseError
from courtfuse.site.file import SiteFile
from courtfuse.site.hall import solve_hall
from courtfuse.site.mot import read_mot
from courtfuse.site.schema import CameraSection

_SHAPE_TOLERANCE = 0.02


def make_plan(site_file: SiteFile, folder: Path, model: str, fusion: str) -> Plan:
    feeds = []
    for name, section in site_file.site.cameras.items():
        try:
            feeds.append(_feed(site_file, name, section))
        except CourtfuseError as error:
            raise CourtfuseError(f"camera '{name}': {error}") from None
    hall = solve_hall(site_file.site, {feed.name: feed.recording.size for feed in feeds if feed.recording})
    path = model_path(model)
    if model != BUNDLED:
        from courtfuse.detection.model import Model

        Model(path)
    model = BUNDLED if model == BUNDLED else str(path)
    return Plan(uuid.uuid4().hex[:12], str(folder.absolute()), hall, tuple(feeds), model, sha256(path), fusion)


def _feed(site_file: SiteFile, name: str, section: CameraSection) -> Feed:
    if section.detections and section.fps:
        path = site_file.path(section.detections)
        return Feed(name, section.fps, section.offset_s, len(read_mot(path, section.fps)), None, str(path))
    if not section.video:
        raise CourtfuseError("there is nothing to track: give it a `video` or `detections`")
    from courtfuse.video.container import probe

    recording = probe([site_file.path(chapter) for chapter in section.video], section.fps)
    (width, height), (stated_width, stated_height) = recording.size, section.size or recording.size
    if abs(width * stated_height / (height * stated_width) - 1) > _SHAPE_TOLERANCE:
        raise CourtfuseError(
            f"its video is {width}x{height}, which is not the shape of its `size`, {stated_width}x{stated_height}: "
            "calibrate it on a picture from this video"
        )
    return Feed(name, recording.fps, section.offset_s, recording.frames, recording, None)
