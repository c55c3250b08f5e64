"""Playing a run's videos in step, through the overlay, into a file."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rich.progress import Progress

from courtfuse.archive.files import refuse_existing, whole
from courtfuse.archive.folder import RunFolder
from courtfuse.archive.record import hall_of, site_of
from courtfuse.cli.console import usable_cores
from courtfuse.cli.replanning import recording_of
from courtfuse.errors import CourtfuseError
from courtfuse.geometry.window import Picture
from courtfuse.video.decode import pictures
from courtfuse.video.encode import VideoWriter
from courtfuse.video.overlay import Overlay
from courtfuse.video.values import Recording


def write_overlay(run: Path, out: Path, start_s: float, stop_s: float, progress: Progress) -> None:
    folder = RunFolder(run)
    record = folder.read_record()
    refuse_existing(out)
    site, hall, fps = site_of(record).site, hall_of(record), record["settings"]["fps"]
    times_s = (folder.read_table("frames")["t_us"] / 1e6).tolist() or [math.nan]
    if not max(start_s, min(times_s)) <= min(stop_s, max(times_s)):
        raise CourtfuseError(f"{run} has no frames at those times")
    ticks = range(round(max(start_s, min(times_s)) * fps), round(min(stop_s, max(times_s)) * fps) + 1)
    shown, players = {}, []
    for index, (name, section) in enumerate(site.cameras.items()):
        if recording := recording_of(run, record, name):
            shown[index] = name
            players.append(_played(recording, section.offset_s, ticks, fps))
    overlay = Overlay(hall, shown, folder.read_table("tracks"), fps)
    with (
        whole(out) as draft,
        VideoWriter(draft, overlay.size, fps, preset="superfast", threads=0) as writer,
        ThreadPoolExecutor(usable_cores()) as pool,
    ):
        for tick in progress.track(ticks, description="Drawing"):
            writer.write(overlay.draw(tick / fps, list(pool.map(next, players))))


def _played(recording: Recording, offset_s: float, ticks: range, fps: float) -> Iterator[Picture | None]:
    """The latest picture at each tick, or None before the camera starts and after it ends."""
    frames = pictures(recording, offset_s, ticks[0] / fps - 1 / recording.fps)
    current, coming = None, next(frames, None)
    for tick in ticks:
        while coming and coming[0] / 1e6 < (tick + 0.5) / fps:
            current, coming = coming, next(frames, None)
        yield current[1] if current and (coming or tick / fps - current[0] / 1e6 < 1 / recording.fps) else None
