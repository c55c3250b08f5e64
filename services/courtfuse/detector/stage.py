"""A segment in, each frame's boxes out."""

from collections.abc import Iterator

from courtfuse.archive.files import sha256
from courtfuse.bus.messages import Detected, Packets, Plan
from courtfuse.detection.choice import model_path
from courtfuse.detection.detector import TRACKING_MIN_SCORE, detect
from courtfuse.detection.model import Model
from courtfuse.detection.tiles import Tile, court_tiles
from courtfuse.errors import CourtfuseError
from courtfuse.geometry.boxes import Boxes
from courtfuse.geometry.frames import Frames, no_frames
from courtfuse.geometry.window import Picture
from courtfuse.video.decode import Decoding


class Detector:
    def __init__(self, plan: Plan, model: Model) -> None:
        self._plan, self._model = plan, model
        self._tiles: dict[tuple[int, tuple[int, int]], list[Tile]] = {}

    def handle(self, message: Packets) -> Iterator[Detected]:
        camera = message.part.camera
        decoding = Decoding(message.segment)
        found = {t_us: self._boxes(camera, picture) for t_us, picture in decoding}
        faults = []
        if decoding.damaged:
            feed = self._plan.feeds[camera]
            t_s = message.segment.t_us[0] / 1e6 - feed.offset_s
            faults.append(f"camera '{feed.name}' has {decoding.damaged} damaged frames just after {t_s:.1f} s")
        frames = Frames.of(list(found), list(found.values())) if found else no_frames()
        yield Detected(message.part, frames, tuple(faults))

    def _boxes(self, index: int, picture: Picture) -> Boxes:
        """In the calibration's pixels, whatever the size of this frame."""
        hall = self._plan.hall
        camera, key = hall.cameras[index], (index, picture.size)
        if key not in self._tiles:
            self._tiles[key] = court_tiles(camera.resized(picture.size), hall.court)
        return detect(self._model, picture, self._tiles[key], TRACKING_MIN_SCORE).rescaled(picture.size, camera.size)


def open_stage(plan: Plan) -> Detector:
    path = model_path(plan.model)
    if sha256(path) != plan.model_sha256:
        raise CourtfuseError(f"the model {path} is not the one that the run began with")
    return Detector(plan, Model(path))
