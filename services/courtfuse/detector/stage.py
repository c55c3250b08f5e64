"""Segments in, each frame's boxes out."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice

import numpy as np

from courtfuse.archive.files import sha256
from courtfuse.bus.messages import Detected, Packets, Plan, Preview
from courtfuse.bus.stage import Arrival
from courtfuse.detection.choice import Device, model_path
from courtfuse.detection.detector import TRACKING_MIN_SCORE, Detector, open_detector
from courtfuse.detection.tiles import Tile
from courtfuse.detector.live import LiveWork
from courtfuse.errors import CourtfuseError
from courtfuse.geometry.boxes import Boxes
from courtfuse.geometry.frames import Frames, no_frames
from courtfuse.geometry.window import Picture
from courtfuse.video.decode import Decoding


class DetectorStage:
    def __init__(self, plan: Plan, detector: Detector) -> None:
        self._plan, self._detector, self.device = plan, detector, detector.device
        device = Device.parse(detector.device)
        self._gpu = device.index if device.is_gpu else None
        self._tiles: dict[tuple[int, tuple[int, int]], list[Tile]] = {}
        self._live = LiveWork(self._boxes, plan, detector.batch, self._gpu)

    def handle(self, message: Packets) -> Iterator[Detected]:
        camera, segment = message.part.camera, message.segment
        due = np.array([self._plan.detects(camera, t_us) for t_us in segment.t_us.tolist()])
        decoding = Decoding(segment.showing(due), self._gpu)
        times_us, found = [], []
        for batch in _batches(decoding, self._detector.batch):
            times_us += [t_us for t_us, _ in batch]
            found += self._boxes([(camera, picture) for _, picture in batch])
        faults = []
        if decoding.damaged:
            feed = self._plan.feeds[camera]
            t_s = segment.t_us[0] / 1e6 - feed.offset_s
            faults.append(f"camera '{feed.name}' has {decoding.damaged} damaged frames just after {t_s:.1f} s")
        yield Detected(message.part, Frames.of(times_us, found) if found else no_frames(), tuple(faults))

    def follow(self, arrivals: Sequence[Arrival]) -> Iterator[Detected | Preview]:
        return self._live.follow(arrivals)

    def _boxes(self, pictures: Sequence[tuple[int, Picture]]) -> list[Boxes]:
        """For each camera and picture, in the calibration's pixels, whatever the size of the picture."""
        hall = self._plan.hall
        for camera, picture in pictures:
            if (camera, picture.size) not in self._tiles:
                lens = hall.cameras[camera].resized(picture.size)
                self._tiles[camera, picture.size] = self._detector.tiles(picture.size, lens, hall.court)
        jobs = [(picture, self._tiles[camera, picture.size]) for camera, picture in pictures]
        found = zip(pictures, self._detector.detect(jobs, TRACKING_MIN_SCORE), strict=True)
        return [boxes.rescaled(picture.size, hall.cameras[camera].size) for (camera, picture), boxes in found]


def _batches(frames: Iterable[tuple[int, Picture]], size: int) -> Iterator[list[tuple[int, Picture]]]:
    """A device that takes batches works apart from the CPU, which meanwhile decodes the next one."""
    take = partial(lambda source: list(islice(source, size)), iter(frames))
    if size == 1:
        yield from iter(take, [])
        return
    with ThreadPoolExecutor(1) as decoder:
        coming = decoder.submit(take)
        while batch := coming.result():
            coming = decoder.submit(take)
            yield batch


def open_stage(plan: Plan, device: str = "cpu") -> DetectorStage:
    path = model_path(plan.model)
    if sha256(path) != plan.model_sha256:
        raise CourtfuseError(f"the model {path} is not the one that the run began with")
    return DetectorStage(plan, open_detector(plan.model, device))
