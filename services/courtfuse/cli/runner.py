"""A run from start to finish, whichever runner carries its messages."""

import signal
import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from rich.progress import Progress

from courtfuse.archive.files import sha256
from courtfuse.archive.folder import RunFolder
from courtfuse.archive.journal import Journal
from courtfuse.bus.messages import Plan, Receipt
from courtfuse.errors import CourtfuseError
from courtfuse.evaluation.truth import Truth, read_truth
from courtfuse.site.file import SiteFile

Runner = Callable[[Plan], Generator[Receipt]]
_FAULTS_SHOWN = 5


@dataclass(frozen=True)
class Outcome:
    """The run is complete only if it has no `faults`."""

    frames: int
    tracks: int
    faults: list[str]
    notes: list[str]


def require_complete(outcome: Outcome) -> None:
    if outcome.faults:
        more = len(outcome.faults) - _FAULTS_SHOWN
        causes = "; ".join(outcome.faults[:_FAULTS_SHOWN]) + (f"; and {more} more in run.json" if more > 0 else "")
        raise CourtfuseError(f"the run is partial: {causes}")


class _Tally:
    """Counts receipts, each once, until every part of every camera and of the positions has one."""

    def __init__(self, cameras: int) -> None:
        self.frames = 0
        self._sources = cameras + 1
        self._seen: set[tuple[int, int]] = set()
        self._lengths: dict[int, int] = {}

    def add(self, receipt: Receipt) -> None:
        part = receipt.part
        if (part.camera, part.number) not in self._seen and part.camera >= 0:
            self.frames += receipt.frames
        self._seen.add((part.camera, part.number))
        if part.last:
            self._lengths[part.camera] = part.number + 1

    @property
    def complete(self) -> bool:
        return len(self._lengths) == self._sources and len(self._seen) == sum(self._lengths.values())


def execute(site_file: SiteFile, plan: Plan, runner: Runner, progress: Progress) -> Outcome:
    """Whatever stops the run, what was done by then is finished and kept."""
    site, started_s = site_file.site, time.monotonic()
    annotations = (
        read_truth(site_file.path(site.annotations)) if site.annotations and plan.fusion == "mixture" else None
    )
    folder, record = RunFolder(Path(plan.folder)), _record(site_file, plan)
    folder.create()
    folder.write_record(record)
    faults = []
    tally, task = (
        _Tally(len(plan.feeds)),
        progress.add_task("Tracking", total=sum(f.frames for f in plan.feeds) or None),
    )
    try:
        with closing(runner(plan)) as receipts:
            for receipt in receipts:
                tally.add(receipt)
                progress.update(task, completed=tally.frames)
                if tally.complete:
                    break
    except KeyboardInterrupt:
        faults.append("it was interrupted")
    except (CourtfuseError, OSError) as error:
        faults.append(str(error))
    # One Ctrl-C often arrives twice, from the terminal and from a parent such as make. Neither may lose the result.
    handlers = {stop: signal.signal(stop, signal.SIG_IGN) for stop in (signal.SIGINT, signal.SIGTERM)}
    try:
        return _finish(
            plan, record | {"tracking_s": round(time.monotonic() - started_s, 2)}, faults, annotations, progress
        )
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)


def _finish(
    plan: Plan, record: dict[str, Any], faults: list[str], annotations: Truth | None, progress: Progress
) -> Outcome:
    from courtfuse.archive.contents import gather
    from courtfuse.tracking.finish import finish

    folder, journal = RunFolder(Path(plan.folder)), Journal(Path(plan.folder))
    task = progress.add_task("Refining", total=1)
    contents = gather(plan, journal)
    folder.write_boxes(contents.boxes)
    folder.write_table("live", contents.live)
    finished = finish(
        plan.hall,
        plan.fps,
        plan.fusion,
        contents.live,
        contents.boxes,
        annotations,
        lambda share: progress.update(task, completed=share),
    )
    folder.write_table("tracks", finished.tracks)
    folder.write_table("crossings", finished.crossings)
    for name, picture in finished.pictures.items():
        folder.write_picture(name, picture)
    faults = faults + contents.faults
    detected = {feed.name: len(frames) for feed, frames in zip(plan.feeds, contents.boxes, strict=True)}
    results = {"frames_detected": detected, "faults": faults, "notes": finished.notes, "learned": finished.learned}
    folder.write_record(record | {"status": "partial" if faults else "complete"} | results)
    journal.path.unlink()
    progress.update(task, completed=1)
    return Outcome(sum(detected.values()), len(set(finished.tracks["track_id"].tolist())), faults, finished.notes)


def _record(site_file: SiteFile, plan: Plan) -> dict[str, Any]:
    def source(path: Path) -> dict[str, Any]:
        return {"path": str(path), "bytes": path.stat().st_size, "sha256": sha256(path)}

    return {
        "courtfuse": version("courtfuse"),
        "id": plan.run,
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "status": "running",
        "frames_detected": {feed.name: 0 for feed in plan.feeds},
        "model": {"name": plan.model, "sha256": plan.model_sha256},
        "settings": {"fusion": plan.fusion, "fps": plan.fps},
        "site": site_file.site.model_dump(mode="json", exclude_none=True),
        "site_folder": str(site_file.folder),
        "cameras": {
            feed.name: {"fps": feed.fps, "size": camera.size, "sources": [source(Path(path)) for path in feed.paths]}
            for feed, camera in zip(plan.feeds, plan.hall.cameras, strict=True)
        },
    }
