"""The detector on its own, over a video or a folder of pictures, with no calibration to guide it."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

import numpy as np

from courtfuse.detection.detector import detect
from courtfuse.detection.model import Model
from courtfuse.detection.tiles import pyramid_tiles
from courtfuse.errors import CourtfuseError
from courtfuse.geometry.boxes import Boxes
from courtfuse.geometry.window import Picture, Still
from courtfuse.video.container import probe
from courtfuse.video.decode import Decoding
from courtfuse.video.segments import segments
from courtfuse.video.stills import list_stills, read_still

_ANY_FPS = 25.0  # for video without timestamps: frames are only counted here
_tiles = lru_cache(pyramid_tiles)


class Search:
    """Iterates over (frame number from 1, boxes). Afterwards, `faults` says what could not be read."""

    def __init__(self, source: Path, model: Model, min_score: float, threads: int) -> None:
        self._model, self._min_score, self._threads = model, min_score, threads
        self._stills = list_stills(source) if source.is_dir() else []
        self._recording = None if self._stills else probe([source], _ANY_FPS)
        self.frames = self._recording.frames if self._recording else len(self._stills)
        self.faults: list[str] = []

    def __iter__(self) -> Iterator[tuple[int, Boxes]]:
        busy: deque[tuple[int, Future[Boxes]]] = deque()
        with ThreadPoolExecutor(self._threads) as pool:  # the network and OpenCV both release the GIL
            for frame, picture in self._pictures():
                busy.append((frame, pool.submit(self._boxes, picture)))
                if len(busy) > 2 * self._threads:
                    yield busy[0][0], busy.popleft()[1].result()
            yield from ((frame, future.result()) for frame, future in busy)

    def _boxes(self, picture: Picture) -> Boxes:
        boxes = detect(self._model, picture, _tiles(picture.size), self._min_score)
        return boxes.rescaled(picture.size, self._recording.size if self._recording else picture.size)

    def _pictures(self) -> Iterator[tuple[int, Picture]]:
        for frame, path in enumerate(self._stills, 1):
            try:
                yield frame, Still(read_still(path))
            except CourtfuseError as error:
                self.faults.append(str(error))
        try:
            before = 0
            for segment in segments(self._recording) if self._recording else ():
                decoding, times_us = Decoding(segment), np.sort(segment.t_us[np.frombuffer(segment.shown, bool)])
                # A frame keeps its number even where one before it does not decode.
                yield from ((before + int(times_us.searchsorted(t_us)) + 1, picture) for t_us, picture in decoding)
                if decoding.damaged:
                    self.faults.append(f"{decoding.damaged} frames just after frame {before + 1} are damaged")
                before += len(times_us)
        except CourtfuseError as error:
            self.faults.append(str(error))
