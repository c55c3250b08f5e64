"""Decoding a segment on its own."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, dropwhile, islice, takewhile

import av

from courtfuse.video.picture import VideoPicture
from courtfuse.video.segments import MOST_REORDERED, EndsEarlyError, segments
from courtfuse.video.values import Recording, Segment


class Decoding:
    """Iterates over (time in microseconds, picture), in time order. Afterwards, `damaged` counts the bad frames."""

    def __init__(self, segment: Segment) -> None:
        self._segment = segment
        self.damaged = 0

    def __iter__(self) -> Iterator[tuple[int, VideoPicture]]:
        segment = self._segment
        decoded, latest_us = 0, None
        for t_us, frame in self._timed() if segment.timed else self._counted():
            decoded += 1
            self.damaged += frame.is_corrupt
            if latest_us is None or t_us > latest_us:
                latest_us = t_us
                yield t_us, VideoPicture(frame, segment.codec.quarter_turns)
        if segment.timed:
            self.damaged += max(0, sum(segment.shown) - decoded)

    def _frames(self) -> Iterator[av.VideoFrame]:
        """In the order shown, each with the index of its packet as `pts`."""
        codec = self._segment.codec
        decoder = av.CodecContext.create(codec.name, "r")
        assert isinstance(decoder, av.VideoCodecContext)
        decoder.extradata, decoder.pix_fmt = codec.extradata or None, codec.pixel_format
        decoder.width, decoder.height = codec.size
        decoder.codec_tag = codec.tag
        decoder.thread_count = 1  # segments are the unit of parallel work
        for index, data in enumerate(self._segment.packets):
            packet = av.Packet(data)
            packet.pts = index
            with suppress(av.FFmpegError):  # its frame will be missed, and counted
                yield from decoder.decode(packet)
        with suppress(av.FFmpegError):
            yield from decoder.decode(None)

    def _timed(self) -> Iterator[tuple[int, av.VideoFrame]]:
        for frame in self._frames():
            if frame.pts is not None and self._segment.shown[frame.pts]:
                yield int(self._segment.t_us[frame.pts]), frame

    def _counted(self) -> Iterator[tuple[int, av.VideoFrame]]:
        """Without times, the frames from this keyframe to the next take the packets' counts in turn."""
        from_keyframe = dropwhile(lambda frame: frame.pts != 0, self._frames())
        frames = takewhile(lambda frame: frame.pts != self._segment.own, from_keyframe)
        head = list(islice(frames, MOST_REORDERED + 2))
        shown_before_keyframe = min((frame.pts for frame in head if frame.pts), default=1) - 1
        return zip(self._segment.t_us[shown_before_keyframe:].tolist(), chain(head, frames), strict=False)


def pictures(
    recording: Recording, offset_s: float = 0.0, from_s: float = -math.inf
) -> Iterator[tuple[int, VideoPicture]]:
    """What can be read of a recording, from the keyframe before `from_s` on, through the detector's own path."""
    with suppress(EndsEarlyError):
        for segment in segments(recording, offset_s):
            if segment.t_us.max() >= from_s * 1e6:
                yield from Decoding(segment)
