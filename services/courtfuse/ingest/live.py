"""Live ingest: a thread for each camera, one that publishes, and one that looks after the disk."""

import hashlib
import logging
import threading
import time
from contextlib import suppress
from dataclasses import replace

from courtfuse.archive.files import sha256
from courtfuse.archive.record import describe
from courtfuse.archive.recordings import Recordings
from courtfuse.bus import metrics
from courtfuse.bus.codec import encode
from courtfuse.bus.connection import client_of
from courtfuse.bus.messages import Feed, Plan
from courtfuse.bus.publisher import Publisher
from courtfuse.bus.topics import LIVE_PREFIX
from courtfuse.detection.choice import model_path
from courtfuse.errors import CourtfuseError
from courtfuse.ingest.camera import LiveCamera
from courtfuse.site.file import SiteFile
from courtfuse.site.hall import solve_hall

_ROUND_S = 1.0
_FIRST_CONTACT_S = 4.0
_RETENTION_EVERY_S = 3600
_UNKNOWN_FPS = 1.0

log = logging.getLogger("courtfuse")


def live_cameras(site_file: SiteFile) -> list[LiveCamera]:
    cameras = []
    for index, (name, section) in enumerate(site_file.site.cameras.items()):
        url = site_file.url(name)
        if url is None:
            raise CourtfuseError(f"camera '{name}' needs a stream's URL as its `video`; `courtfuse track` takes files")
        if not (section.size or section.calibration.matrix):
            raise CourtfuseError(f"camera '{name}' needs the `size` of the picture that its clicks were made on")
        cameras.append(LiveCamera(index, name, url, section))
    solve_hall(site_file.site, _sizes(cameras))
    return cameras


def _sizes(cameras: list[LiveCamera]) -> dict[str, tuple[int, int]]:
    """Until a camera answers, twice its principal point stands in: it has no frames for that to matter to."""
    return {
        camera.name: camera.size or (round(2 * matrix[0][2]), round(2 * matrix[1][2]))
        for camera in cameras
        if (matrix := camera.section.calibration.matrix)
    }


class LiveIngest:
    def __init__(
        self, site_file: SiteFile, recordings: Recordings, url: str, model: str, fusion: str, keep_days: float | None
    ) -> None:
        self.stopping = threading.Event()
        self._site_file, self._recordings, self._keep_days = site_file, recordings, keep_days
        self._model, self._digest, self._fusion = model, sha256(model_path(model)), fusion
        self._cameras = live_cameras(site_file)
        self._plan: Plan | None = None
        self._planned_on: object = None
        self._publisher = Publisher(client_of(url), lambda: self._plan)

    def run(self) -> None:
        self._recordings.path.mkdir(parents=True, exist_ok=True)
        with self._recordings.sole_system():
            self._serve()

    def _serve(self) -> None:
        metrics.begin("ingest")
        arguments = self._recordings, self._publisher.outbox.put, self.stopping
        threads = [threading.Thread(target=camera.run, args=arguments, daemon=True) for camera in self._cameras]
        threading.Thread(target=self._publisher.run, args=[self.stopping], daemon=True).start()
        for thread in threads:
            thread.start()
        deadline_s, expired_s = time.monotonic() + _FIRST_CONTACT_S, -float("inf")
        for camera in self._cameras:
            camera.tried.wait(deadline_s - time.monotonic())
        while not self.stopping.is_set():
            try:
                self._round()
                if self._keep_days is not None and time.monotonic() - expired_s > _RETENTION_EVERY_S:
                    expired_s = time.monotonic()
                    for folder in self._recordings.expire_video(self._keep_days):
                        log.info("deleted the video of %s, which is over %g days old", folder, self._keep_days)
            except OSError as error:
                log.error("ingest cannot use %s: %s", self._recordings.path, error)
                metrics.WRITE_ERRORS.labels("ingest").inc()
            self.stopping.wait(_ROUND_S)
        deadline_s = time.monotonic() + _ROUND_S
        for thread in threads:  # each closes its file at its next packet
            thread.join(max(deadline_s - time.monotonic(), 0))

    def _round(self) -> None:
        metrics.HEARTBEAT.labels("ingest").set_to_current_time()
        metrics.DISK_FREE.labels("ingest").set(self._recordings.free_bytes())
        metrics.RECORDING.labels("ingest").set(self._recordings.current() is not None)
        known = [(camera.size, camera.fps) for camera in self._cameras]
        if known != self._planned_on:
            with suppress(CourtfuseError):  # the plan so far stands
                self._plan = self._make_plan()
            if self._plan:
                self._recordings.describe_live(describe(self._site_file, self._plan))
            self._planned_on = known
        self._recordings.show_alive()
        for camera in self._cameras:
            if camera.tape:
                camera.tape.sync()

    def _make_plan(self) -> Plan:
        """Its name comes from its content, so it changes, and ids start again, only if the geometry or rates do."""
        fastest = max(camera.fps or camera.section.fps or _UNKNOWN_FPS for camera in self._cameras)
        feeds = tuple(Feed(camera.name, camera.fps or camera.section.fps or fastest) for camera in self._cameras)
        hall = solve_hall(self._site_file.site, _sizes(self._cameras))
        plan = Plan("", str(self._recordings.path), hall, feeds, self._model, self._digest, self._fusion, live=True)
        return replace(plan, run=LIVE_PREFIX + hashlib.sha256(encode(plan)).hexdigest()[:12])
