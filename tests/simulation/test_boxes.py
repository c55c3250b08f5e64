import numpy as np
import pytest

from courtfuse.errors import CourtfuseError
from courtfuse.geometry.boxes import covered, iou
from courtfuse.simulation.body import skeleton, view
from courtfuse.simulation.boxes import simulate_boxes
from courtfuse.simulation.cast import Paint, Team
from courtfuse.simulation.scene import Scene, write_boxes
from courtfuse.site.file import read_site
from courtfuse.site.hall import solve_hall
from courtfuse.site.mot import read_mot

MATCH, HALL = Scene("basketball-fiba", 60, seed=2).stage()


def test_clear_people_are_boxed_in_their_kit_and_hidden_ones_are_lost():
    camera, movers = HALL.cameras[0], MATCH.movers
    frames = simulate_boxes(MATCH, HALL, 10, 0)[0]
    poses = MATCH.poses(frames.t_us / 1e6)
    true_edges = view(camera, skeleton(poses, movers.height_m), movers.height_m).edges
    ranges_m = np.abs(poses.at_m - complex(*camera.position_m[:2]))
    clear, hidden, right_team = [], [], []
    shirts = movers.colours[[np.argmax(movers.team == team) for team in (Team.HOME, Team.AWAY)], Paint.SHIRT]
    for (_, boxes), edges, range_m in zip(frames, true_edges, ranges_m, strict=True):
        whole = camera.in_picture(edges[:, :2]) & camera.in_picture(edges[:, 2:])
        cover, overlap = covered(edges, edges) - np.eye(len(edges)), iou(edges, boxes.edges)
        alone = whole & (cover.max(1) < 0.01)
        clear += (overlap.max(1) > 0.6)[alone].tolist()
        hidden += (overlap.max(1) > 0.8)[whole & ((cover > 0.85) & (range_m < range_m[:, None])).any(1)].tolist()
        players = alone & (overlap.max(1) > 0.6) & (movers.team <= Team.AWAY)
        seen = boxes.kit[overlap.argmax(1)[players], None, :3]
        right_team += (np.linalg.norm(seen - shirts, axis=-1).argmin(1) == movers.team[players]).tolist()
    assert 0.93 < np.mean(clear) < 0.995
    assert len(hidden) > 10
    assert np.mean(hidden) < 0.5
    assert np.mean(right_team) > 0.9


def test_cameras_of_their_own_rates_do_not_fire_together():
    rates = [5, 5, 2, 12.5]
    found = simulate_boxes(MATCH, HALL, rates, 0)
    assert len({frames.t_us[0] for frames in found}) == 4
    for frames, rate, camera in zip(found, rates, HALL.cameras, strict=True):
        assert len(frames) == 60 * rate
        assert np.allclose(np.diff(frames.t_us), 1e6 / rate, atol=1)
        assert frames.counts.sum() == len(frames.rows)
        assert camera.in_picture(frames.rows.edges.reshape(-1, 2)).all()
        assert (frames.rows.edges[:, 2:] > frames.rows.edges[:, :2]).all()
        assert 0 <= frames.rows.kit.min() < frames.rows.kit.max() <= 1


@pytest.mark.parametrize("fps", [0, float("nan"), [30, 30]])
def test_wrong_rates_are_refused(fps):
    with pytest.raises(CourtfuseError, match="frame rate"):
        simulate_boxes(MATCH, HALL, fps, 0)


def test_a_written_scene_reads_back_the_same(tmp_path):
    scene = Scene("futsal", 2, fps=10, cameras=3)
    site = read_site(write_boxes(tmp_path, scene))
    match, hall = scene.stage()
    points_m = np.array([[-15.0, 5, 0], [0, -3, 2]])
    for read, hung in zip(solve_hall(site.site).cameras, hall.cameras, strict=True):
        assert np.allclose(read.project(points_m), hung.project(points_m), atol=0.01)
    read, made = read_mot(tmp_path / "cam3.txt", 10), simulate_boxes(match, hall, 10, 0)[2]
    assert np.array_equal(read.t_us, made.t_us)
    assert np.allclose(np.sort(read.rows.edges, 0), np.sort(made.rows.edges, 0), atol=0.02)
    truth = np.loadtxt(tmp_path / "truth.csv", delimiter=",", skiprows=1)
    assert np.allclose(truth, match.truth(match.times_s(10)), atol=1e-3)
