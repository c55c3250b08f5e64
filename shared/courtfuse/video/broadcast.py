"""Playing a file to an RTSP server for ever, as a camera would."""

import math
import threading
import time
from itertools import count
from pathlib import Path

import av

from courtfuse.video.container import declared_s, open_video

_RETRY_S = 1.0


def broadcast(path: Path, url: str, stopping: threading.Event) -> None:
    """The place in the file follows the wall clock, so files of one length play in step, even from two processes."""
    while not stopping.is_set():
        try:
            _play(path, url, stopping)
        except av.FFmpegError:  # the server is not there yet, or no longer
            stopping.wait(_RETRY_S)


def _play(path: Path, url: str, stopping: threading.Event) -> None:
    options = {"rtsp_transport": "tcp"}
    with open_video(path) as (source, video), av.open(url, "w", "rtsp", options, timeout=5) as server:
        track, length_s = server.add_stream_from_template(video), declared_s(source, video)
        start_s, begun_s = math.floor(time.time() / length_s) * length_s, None
        for lap in count():
            source.seek(0)
            for packet in source.demux(video):
                if packet.pts is None or packet.dts is None:
                    continue
                due_s = start_s + lap * length_s + float(packet.dts * packet.time_base)
                if begun_s is None and (due_s < time.time() or not packet.is_keyframe):
                    continue
                if stopping.wait(due_s - time.time()):
                    return
                begun_s = begun_s or due_s
                shift = round((start_s + lap * length_s - begun_s) / packet.time_base)
                packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, track
                server.mux_one(packet)
