"""From a site file to a run's plan. Whatever can be wrong with the input is found here, before anything is written."""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from courtfuse.archive.files import sha256
from courtfuse.bus.messages import Feed, Plan
from courtfuse.detection.choice import model_path, resolve_model
from courtfuse.errors import CourtfuseError
from courtfuse.site.file import SiteFile
from courtfuse.site.hall import require_shape, solve_hall
from courtfuse.site.mot import read_mot
from courtfuse.site.schema import CameraSection


@contextmanager
def about_camera(name: str) -> Iterator[None]:
    try:
        yield
    except CourtfuseError as error:
        raise CourtfuseError(f"camera '{name}': {error}") from None


def plan_site(site_file: SiteFile, folder: Path, model: str, fusion: str) -> Plan:
    feeds = []
    for name, section in site_file.site.cameras.items():
        with about_camera(name):
            feeds.append(_feed(site_file, name, section))
    sizes = {feed.name: feed.recording.size for feed in feeds if feed.recording}
    return plan_feeds(site_file, feeds, sizes, folder, model, fusion)


def plan_feeds(
    site_file: SiteFile,
    feeds: Sequence[Feed],
    sizes: Mapping[str, tuple[int, int]],
    folder: Path,
    model: str,
    fusion: str,
) -> Plan:
    hall, model = solve_hall(site_file.site, sizes), resolve_model(model)
    return Plan(
        uuid.uuid4().hex[:12], str(folder.absolute()), hall, tuple(feeds), model, sha256(model_path(model)), fusion
    )


def _feed(site_file: SiteFile, name: str, section: CameraSection) -> Feed:
    if section.detections and section.fps:
        path = site_file.path(section.detections)
        return Feed(name, section.fps, section.offset_s, len(read_mot(path, section.fps)), detections=str(path))
    if not section.video:
        raise CourtfuseError("there is nothing to track: give it a `video` or `detections`")
    from courtfuse.video.container import probe

    recording = probe([site_file.path(chapter) for chapter in section.video], section.fps)
    require_shape(recording.size, section.size)
    return Feed(name, recording.fps, section.offset_s, recording.frames, recording)
