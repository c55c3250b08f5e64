import multiprocessing

import av
import cv2
import numpy as np
import pytest
from typer import Typer
from typer.testing import CliRunner

from courtfuse.cli.simulate import simulate
from courtfuse.errors import CourtfuseError
from courtfuse.geometry.camera import at_height
from courtfuse.simulation.body import skeleton, view
from courtfuse.simulation.film import film
from courtfuse.simulation.render import render
from courtfuse.simulation.scene import Scene
from courtfuse.simulation.scenery import empty_hall
from courtfuse.video.encode import VideoWriter

SMALL = {"duration_s": 1.2, "size": (320, 180), "fps": 10, "cameras": 2, "bitrate": 300_000}


def test_any_number_of_workers_films_the_same_high_profile_files(tmp_path):
    done = []
    site = film(tmp_path / "two", **SMALL, workers=2, on_frames=done.append)
    film(tmp_path / "one", **SMALL, workers=1)
    assert sum(done) == 24
    assert "truth" not in site.read_text()
    files = sorted(site.parent.iterdir())
    assert [file.name for file in files] == ["cam1.mp4", "cam2.mp4", "scene.yaml", "site.yaml", "truth.csv"]
    for file in files:
        assert file.read_bytes() == (tmp_path / "one" / file.name).read_bytes()
    with av.open(files[1]) as video:
        frames = list(video.decode(video=0))
        assert video.streams.video[0].profile == "High"
    assert [frame.time for frame in frames] == pytest.approx(np.arange(12) / 10)
    assert [number for number, frame in enumerate(frames) if frame.key_frame] == [0, 10]


def test_an_interrupted_film_leaves_no_process_and_no_site(tmp_path):
    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        film(tmp_path, **SMALL | {"duration_s": 120}, workers=2, on_frames=interrupt)
    assert not multiprocessing.active_children()
    assert not (tmp_path / "site.yaml").exists()


def test_a_fault_in_a_worker_keeps_its_words(tmp_path):
    with pytest.raises(CourtfuseError, match="unknown preset 'quick'"):
        film(tmp_path, **SMALL, workers=2, preset="quick")


def test_people_are_drawn_where_the_truth_puts_them_and_nowhere_else():
    match, hall = Scene("futsal", 40, (960, 540)).stage()
    camera, times_s, height_m = hall.cameras[0], match.times_s(0.5), match.movers.height_m
    pictures = np.array([cv2.cvtColor(f, cv2.COLOR_YUV2RGB_I420) for f in render(match, camera, times_s, 0)])
    changed = np.abs(pictures[-1] - np.median(pictures, 0)).max(-1) > 50
    edges = view(camera, skeleton(match.poses(times_s[-1:]), height_m), height_m).edges[0]
    inside = np.zeros_like(changed)
    shares = []
    for left, top, right, bottom in edges[camera.in_picture(edges[:, :2])].round().astype(int):
        inside[top : bottom + 1, left : right + 1] = True
        shares.append(changed[top:bottom, left:right].mean())
    assert len(shares) > 4
    assert np.median(shares) > 0.25
    assert changed[inside].sum() > 0.9 * changed.sum()


def test_lines_are_painted_where_the_calibration_puts_them():
    match, hall = Scene("futsal", 1, (960, 540)).stage()
    camera = hall.cameras[0]
    grey = empty_hall(match.court, camera, 0).mean(-1)
    errors_px = []
    for x, y in camera.project(at_height(np.column_stack([np.zeros(30), np.linspace(-9, -5, 30)]))):
        slope = np.divide(*np.diff(camera.project(np.array([[0.0, -9, 0], [0, -5, 0]])), axis=0)[0])
        columns = round(x) + np.arange(-8, 9)
        paint = np.abs(grey[round(y), columns] - np.median(grey[round(y), columns])) ** 2
        errors_px.append(np.average(columns, weights=paint) - x - slope * (round(y) - y))
    assert abs(np.mean(errors_px)) < 0.25


def test_written_colours_come_back(tmp_path):
    with VideoWriter(tmp_path / "red.mp4", (64, 48), 30000 / 1001) as writer:
        writer.write(np.full((48, 64, 3), (200, 40, 90), np.uint8))
    with av.open(tmp_path / "red.mp4") as video:
        (frame,) = video.decode(video=0)
    assert np.abs(frame.to_ndarray(format="rgb24") - np.array([200, 40, 90])).max() <= 4


@pytest.mark.parametrize(
    ("name", "size", "words"), [("no/a.mp4", (64, 48), "cannot write"), ("a.mp4", (63, 48), "even")]
)
def test_a_video_that_cannot_be_written_says_why(tmp_path, name, size, words):
    with pytest.raises(CourtfuseError, match=words):
        VideoWriter(tmp_path / name, size, 30)


def run(*arguments):
    app = Typer()
    app.command()(simulate)
    return CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)


def test_the_command_writes_a_scene_and_never_over_one(tmp_path):
    assert run("--out", tmp_path, "--boxes", "--seconds", 1).exit_code == 0
    written = (tmp_path / "cam4.txt").read_text()
    with pytest.raises(CourtfuseError, match="not empty"):
        run("--out", tmp_path, "--boxes", "--seed", 1)
    assert (tmp_path / "cam4.txt").read_text() == written


@pytest.mark.parametrize(
    ("option", "value", "words"),
    [
        ("--size", "big", "1920x1080"),
        ("--size", "641x360", "even"),
        ("--court", "futsl", "did you mean 'futsal'"),
        ("--fps", 0, "frames a second"),
        ("--seconds", "inf", "lasts"),
        ("--cameras", 17, "1 to 16"),
    ],
)
def test_the_command_refuses_bad_options_before_it_makes_the_folder(tmp_path, option, value, words):
    with pytest.raises(CourtfuseError, match=words):
        run("--out", tmp_path / "new", option, value)
    assert not (tmp_path / "new").exists()
