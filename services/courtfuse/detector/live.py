"""Working on several live segments at once, and shedding evenly when there is more than can be done."""

import heapq
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from courtfuse.bus.messages import Detected, Opened, Part, Preview
from courtfuse.bus.stage import Arrival
from courtfuse.geometry.boxes import Boxes
from courtfuse.geometry.frames import Frames, no_frames
from courtfuse.geometry.window import Picture
from courtfuse.video.decode import PacketDecoder
from courtfuse.video.frozen import Stillness
from courtfuse.video.picture import VideoPicture
from courtfuse.video.values import LivePacket

BUDGET_S = 0.5  # the most detection that one round takes on, which bounds the delay under overload
STALE_S = 1.5  # a segment that ended this long ago is not even decoded
FROZEN_S = 2.0
_LEARNING = 0.2
_PREVIEW_EVERY_US, _PREVIEW_PX = 500_000, 480


@dataclass
class _Segment:
    """`packets` are those fed so far, without their data. `number` is the first frame not yet answered for."""

    camera: int
    first: int
    number: int
    decoder: PacketDecoder | None
    packets: list[LivePacket] = field(default_factory=list)
    passed: int = 0

    def claim(self, frames: int, arrived_us: int = 0) -> Part:
        """The part that covers the frames passed over, and `frames` more."""
        part = Part(self.camera, self.number, span=self.passed + frames, arrived_us=arrived_us)
        self.number, self.passed = self.number + part.span, 0
        return part


class LiveWork:
    def __init__(
        self,
        find: Callable[[Sequence[tuple[int, Picture]]], list[Boxes]],
        sizes: Sequence[tuple[int, int]],
        batch: int,
        gpu: int | None,
    ) -> None:
        """`find` gives boxes in each camera's calibrated picture, which is of `sizes`."""
        self._find, self._sizes, self._batch, self._gpu = find, sizes, batch, gpu
        self._previewed: dict[int, int] = {}
        self._segments: dict[Part, _Segment] = {}
        self._stillness: dict[int, Stillness] = defaultdict(Stillness)
        self._frame_s = 0.0

    def follow(self, arrivals: Sequence[Arrival]) -> Iterator[Detected | Preview]:
        """In order of arrival over all cameras, each of which gets the same share of its waiting frames."""
        current = [arrival for arrival in arrivals if not (arrival.ended and arrival.age_s > STALE_S)]
        waiting = sum(len(arrival.packets) for arrival in current)
        share = min(1.0, BUDGET_S / max(self._frame_s * waiting, 1e-9))
        each = [self._decoded(arrival, share if arrival in current else 0.0) for arrival in arrivals]
        batch: list[tuple[Part, int, VideoPicture]] = []
        for part, t_us, picture in heapq.merge(*each, key=lambda frame: frame[0].arrived_us):
            if picture is None:
                yield Detected(part, no_frames(), shed=part.span)
                continue
            batch.append((part, t_us, picture))
            if len(batch) == self._batch:
                yield from self._detected(batch)
                batch = []
        yield from self._detected(batch)

    def _segment(self, opened: Opened, *, decoded: bool) -> _Segment:
        part = opened.part
        if part not in self._segments:
            decoder = PacketDecoder(opened.codec, self._gpu) if decoded else None
            self._segments[part] = _Segment(part.camera, part.number, part.number, decoder)
        return self._segments[part]

    def _decoded(self, arrival: Arrival, share: float) -> Iterator[tuple[Part, int, VideoPicture | None]]:
        """Every packet must be decoded for the next one's sake, but only `share` of them go on, the last included."""
        segment, count = self._segment(arrival.opened, decoded=share > 0), len(arrival.packets)
        wanted = set(np.linspace(count - 1, -1, max(1, round(share * count)), endpoint=False).round().tolist())
        for place, packet in enumerate(arrival.packets):
            segment.packets.append(replace(packet, data=b""))
            for index, picture in segment.decoder.decode(packet.data) if segment.decoder and share else ():
                source = segment.packets[index]
                if source.shown and place in wanted and not picture.damaged:
                    yield segment.claim(1, source.arrived_us), source.t_us, picture
                else:
                    segment.passed += source.shown
        if arrival.ended:
            del self._segments[arrival.opened.part]
            segment.passed = segment.first + sum(packet.shown for packet in segment.packets) - segment.number
            if segment.passed > 0:
                yield segment.claim(0), 0, None

    def _detected(self, batch: list[tuple[Part, int, VideoPicture]]) -> Iterator[Detected | Preview]:
        if not batch:
            return
        started_s = time.perf_counter()
        found = self._find([(part.camera, picture) for part, _, picture in batch])
        spent_s = (time.perf_counter() - started_s) / len(batch)
        self._frame_s += _LEARNING * (spent_s - self._frame_s)
        for (part, t_us, picture), boxes in zip(batch, found, strict=True):
            unchanged_s = self._stillness[part.camera].unchanged_s(t_us, picture.thumbnail())
            # People in a frozen picture would become statues. An empty hall that is simply still is reported as empty.
            frames = no_frames() if unchanged_s > FROZEN_S and len(boxes) else Frames.of([t_us], [boxes])
            yield Detected(part, frames, shed=part.span - 1, unchanged_s=unchanged_s)
            if self._previewed.get(part.camera) != (slot := t_us // _PREVIEW_EVERY_US):
                self._previewed[part.camera] = slot
                yield Preview(part.camera, t_us, _jpeg(picture), self._sizes[part.camera], boxes, unchanged_s)


def _jpeg(picture: Picture) -> bytes:
    (width, height), scale = picture.size, _PREVIEW_PX / max(picture.size)
    rgb = picture.window((0, 0, width, height), (max(round(width * scale), 1), max(round(height * scale), 1)))
    return cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes()
