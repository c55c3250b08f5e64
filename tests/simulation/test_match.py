import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from courtfuse.errors import CourtfuseError
from courtfuse.geometry.camera import at_height
from courtfuse.geometry.court import NAMED_COURTS, area_court, named_court
from courtfuse.geometry.polygon import distance_outside, grid_within
from courtfuse.simulation.body import FLESH_M, Joint, skeleton
from courtfuse.simulation.cast import Team
from courtfuse.simulation.match import play
from courtfuse.simulation.motion import HARDEST_M_S2
from courtfuse.simulation.rig import hang_cameras

FUTSAL = named_court("futsal")


@pytest.fixture(scope="module", params=["futsal", "basketball-fiba"])
def match(request):
    return play(named_court(request.param), 300, 1, substitutions=True)


@pytest.mark.parametrize(
    ("court", "teams"),
    [("futsal", [4, 4, 1, 1, 2]), ("handball", [6, 6, 1, 1, 2]), ("basketball-nba", [5, 5, 0, 0, 2])],
)
def test_without_substitutions_the_same_people_stay_on(court, teams):
    match = play(named_court(court), 60, 0)
    truth = match.truth(match.times_s(5))
    assert len(truth) == 300 * sum(teams)
    assert np.bincount(truth[: sum(teams), 5].astype(int)).tolist() == teams
    assert not truth[:, 4].any()


def test_the_seed_decides_the_match():
    first, again, other = (play(FUTSAL, 5, seed).truth(np.array([0, 2.345, 5])) for seed in (7, 7, 8))
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


def test_people_move_like_people(match):
    poses = match.poses(match.times_s(50))
    speed = np.abs(poses.velocity_m_s)
    assert 7 < speed.max() < 8.5
    assert 0.05 < np.mean(speed[poses.sit == 0] < 0.1) < 0.4
    assert np.abs(np.diff(poses.velocity_m_s, axis=0)).max() * 50 <= HARDEST_M_S2 + 1e-6
    midway = (poses.velocity_m_s[1:] + poses.velocity_m_s[:-1]) / 2
    assert np.abs(np.diff(poses.at_m, axis=0) * 50 - midway).max() < 0.01
    assert poses.lift_m.max() > 0.2
    assert poses.crouch.max() > 0.6


def test_people_come_close_but_never_pass_through_each_other(match):
    at_m = match.poses(match.times_s(25)).at_m
    first, second = np.triu_indices(len(match.movers), 1)
    assert 0.3 < np.abs(at_m[:, first] - at_m[:, second]).min() < 0.7


def test_substitutes_leave_the_truth_by_way_of_ignored_rows(match):
    t_s, person, x_m, y_m, ignore, team = match.truth(match.times_s(5)).T
    outside_m = distance_outside(match.court.outline_m, np.column_stack([x_m, y_m]))
    assert outside_m[ignore == 1].min() > 1 > np.percentile(outside_m[ignore == 0], 99.99)
    assert len(np.unique(person)) > 14
    assert np.median(np.unique(t_s[ignore == 0], return_counts=True)[1]) == 12
    for own in person == np.unique(person)[:, None]:
        before_absence = np.diff(t_s[own], append=match.duration_s) > 0.3
        assert ignore[own][before_absence].all()
        assert team[own].min() == team[own].max() <= Team.REFEREE


def test_bodies_stand_on_the_floor_above_their_true_position(match):
    poses = match.poses(match.times_s(2))
    joints_m = skeleton(poses, match.movers.height_m)
    assert np.allclose(joints_m[Joint.PELVIS, ..., :2] @ [1, 1j], poses.at_m, atol=1e-4)
    assert joints_m[..., 2].min() > 0
    standing = (np.abs(poses.velocity_m_s) < 0.05) & (poses.sit + poses.crouch + poses.lift_m == 0)
    top_m = joints_m[Joint.HEAD, ..., 2] + FLESH_M[Joint.HEAD]
    assert np.abs(top_m - match.movers.height_m)[standing].max() < 0.03


@pytest.mark.parametrize(
    ("court", "duration_s", "seed", "words"),
    [
        (FUTSAL, 0, 0, "lasts"),
        (FUTSAL, float("nan"), 0, "lasts"),
        (FUTSAL, 1, -1, "seed"),
        (area_court(FUTSAL.outline_m), 1, 0, "named court"),
    ],
)
def test_a_match_that_cannot_be_played_is_refused(court, duration_s, seed, words):
    with pytest.raises(CourtfuseError, match=words):
        play(court, duration_s, seed)


@settings(max_examples=30)
@given(st.sampled_from(list(NAMED_COURTS)), st.integers(1, 16), st.integers(0, 1000))
def test_every_spot_is_seen_from_both_sides(name, count, seed):
    court = named_court(name)
    cameras = hang_cameras(court, (1280, 720), seed, count).cameras
    floor_m = at_height(grid_within(court.outline_m, 0, 30))
    assert len(cameras) == count
    assert sum(camera.in_picture(camera.project(floor_m)) for camera in cameras).min() >= min(count, 2)
    for camera in cameras:
        corner = camera.lens.undistort(camera.matrix[:2, 2] / camera.focal_px)
        assert np.hypot(*corner) < camera.lens.valid_radius
