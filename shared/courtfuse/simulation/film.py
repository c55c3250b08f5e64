"""Filming a simulated match to H.264 files, several cameras at once."""

import multiprocessing
import os
import signal
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from pathlib import Path

import cv2

from courtfuse.errors import CourtfuseError
from courtfuse.simulation.render import render
from courtfuse.simulation.scene import Scene, camera_name, describe, make_folder
from courtfuse.video.encode import VideoWriter


@dataclass(frozen=True)
class _Shoot:
    """Small enough to hand to a process, which plays the same match again from the seed."""

    folder: Path
    scene: Scene
    bitrate: int
    preset: str

    def record(self, cameras: range, on_frames: Callable[[int], None]) -> None:
        scene = self.scene
        match, hall = scene.stage()
        for index in cameras:
            path = self.folder / f"{camera_name(index)}.mp4"
            with VideoWriter(path, scene.size, scene.fps, bitrate=self.bitrate, preset=self.preset) as writer:
                for frame in render(match, hall.cameras[index], match.times_s(scene.fps), scene.seed, index):
                    writer.write_yuv(frame)
                    on_frames(1)


def film(
    folder: Path,
    *,
    court: str = "futsal",
    duration_s: float,
    size: tuple[int, int] = (1920, 1080),
    fps: float = 30,
    seed: int = 0,
    cameras: int = 4,
    substitutions: bool = False,
    bitrate: int = 8_000_000,
    preset: str = "veryfast",
    workers: int | None = None,
    on_frames: Callable[[int], None] | None = None,
) -> Path:
    """Fills a new or empty folder with videos, a site file and the truth, and returns the site file.

    `on_frames` is told how many more frames are done. One worker films in this process; the default is one a core.
    """
    shoot = _Shoot(folder, Scene(court, duration_s, size, fps, seed, cameras, substitutions), bitrate, preset)
    match, hall = shoot.scene.stage()
    make_folder(folder)
    workers = min(cameras, workers or os.cpu_count() or 1)
    report = on_frames or (lambda _: None)
    if workers > 1:
        _in_processes(shoot, workers, report)
    else:
        shoot.record(range(cameras), report)
    return describe(folder, match, hall, fps, lambda name: {"video": f"{name}.mp4"})


def _in_processes(shoot: _Shoot, workers: int, on_frames: Callable[[int], None]) -> None:
    context, started, running = multiprocessing.get_context("spawn"), [], {}
    resource_tracker.ensure_running()  # now, because starting it unblocks signals
    try:
        # Workers inherit the mask, so Ctrl-C reaches only this process, which ends them.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            for first in range(workers):
                receiver, sender = context.Pipe(duplex=False)
                with sender:
                    cameras = range(first, shoot.scene.cameras, workers)
                    process = context.Process(target=_work, args=(shoot, cameras, sender), daemon=True)
                    process.start()
                started.append((process, receiver))
                running[receiver] = process
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        while running:
            ready = wait(list(running))
            for receiver in [receiver for receiver in running if receiver in ready]:
                try:
                    news = receiver.recv_bytes().decode()
                except EOFError:
                    process = running.pop(receiver)
                    process.join()
                    if process.exitcode:
                        raise CourtfuseError(f"a filming process ended with status {process.exitcode}") from None
                    continue
                if not news.isdigit():
                    raise CourtfuseError(news)
                on_frames(int(news))
    finally:
        for process, receiver in started:
            process.kill()
            process.join()
            receiver.close()


def _work(shoot: _Shoot, cameras: range, sender: Connection) -> None:
    """Sends counts of frames, or an error's words. The pipe breaks if the parent dies, which ends this process too."""
    cv2.setNumThreads(1)
    with suppress(BrokenPipeError):
        try:
            shoot.record(cameras, lambda count: sender.send_bytes(b"%d" % count))
        except CourtfuseError as error:
            sender.send_bytes(str(error).encode())
