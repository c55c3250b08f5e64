from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from courtfuse.calibration.adjust import FISHEYE, PLAIN, Optics
from courtfuse.calibration.clicks import Clicks, fit_clicks
from courtfuse.calibration.points import from_homography
from courtfuse.errors import CourtfuseError
from courtfuse.geometry.camera import Camera, at_height
from courtfuse.geometry.court import named_court
from courtfuse.geometry.lens import Lens
from courtfuse.site.file import read_site
from courtfuse.site.hall import clicks_of

SIZE, COURT = (1920, 1080), named_court("futsal")


def camera(focal_px=900, lens=Lens((-0.15, 0.02, 0, 0, 0))):  # noqa: B008
    return Camera.looking_at(np.array([9, -17, 7.0]), np.array([8, -2, 0.0]), SIZE, focal_px, lens)


def clicked(true, noise_px=1.0, seed=0):
    floor_m = np.array(list(COURT.landmarks_m.values()))
    pixels = true.project(at_height(floor_m))
    seen = true.in_picture(pixels)
    return Clicks(pixels[seen] + np.random.default_rng(seed).normal(0, noise_px, (seen.sum(), 2)), floor_m[seen], SIZE)


def test_real_clicks_land_within_nine_centimetres(shared):
    site = read_site(shared / "clicks" / "site.yaml").site
    fits = [fit_clicks(clicks_of(c.calibration.points, c.size, site.court.geometry())) for c in site.cameras.values()]
    assert not any(fit.complaints for fit in fits)
    assert np.average([fit.error_cm() for fit in fits], weights=[len(fit.clicks.pixels) for fit in fits]) < 9


@pytest.mark.parametrize("true", [camera(), camera(700, FISHEYE), camera(1000, PLAIN)])
def test_any_lens_is_found(true, off_m):
    assert off_m(true, fit_clicks(clicked(true, 0.5)).camera) < 0.1


def test_four_clicks_give_a_sane_camera_and_no_error_figure():
    floor_m, true = np.array([[0, -10], [20, -10], [20, 10], [0, 10.0]]), camera(700, PLAIN)
    found = fit_clicks(Clicks(true.project(at_height(floor_m)) + np.eye(4, 2), floor_m, SIZE))
    assert np.linalg.norm(found.camera.position_m - true.position_m) < 1.5
    assert found.error_cm() is None


def test_a_known_lens_stays_as_it_is(off_m):
    true = camera()
    found = fit_clicks(replace(clicked(true), known=Optics(SIZE, true.matrix, true.lens))).camera
    assert np.allclose(found.matrix, true.matrix)
    assert off_m(true, found) < 0.1


@settings(max_examples=4)
@given(st.integers(0, 11), st.floats(0, 6.3))
def test_a_wrong_click_is_named_and_left_out(off_m, row, angle):
    clicks = clicked(camera())
    clicks.pixels[row] += 70 * np.array([np.cos(angle), np.sin(angle)])
    found = fit_clicks(clicks)
    assert found.wrong == (row,)
    assert f"click {row + 1} " in found.complaints[0]
    assert off_m(camera(), found.camera) < 0.2


@settings(max_examples=4)
@given(st.lists(st.integers(0, 11), min_size=2, max_size=2, unique=True))
def test_swapped_clicks_are_named_and_swapped_back(off_m, pair):
    clicks = clicked(camera())
    clicks.pixels[pair] = clicks.pixels[pair[::-1]]
    found = fit_clicks(clicks)
    assert sorted(found.wrong) == sorted(pair)
    assert "swapped" in found.complaints[0]
    assert off_m(camera(), found.camera) < 0.2


@settings(max_examples=4)
@given(st.integers(0, 999))
def test_rough_clicks_are_not_called_wrong(seed):
    assert not fit_clicks(clicked(camera(), 5, seed)).complaints


def test_clicks_that_leave_the_camera_open_are_refused():
    clicks = clicked(camera())
    line_m = np.array([[0, -10], [0, -3], [0, 3], [0, 10], [14, 0.0]])
    for bad, words in (
        (replace(clicks, floor_m=clicks.floor_m * [1, -1]), "mirror"),
        (Clicks(camera().project(at_height(line_m)), line_m, SIZE), "collinear"),
        (Clicks(clicks.pixels[[0, 0, 1, 2]], clicks.floor_m[[0, 0, 1, 2]], SIZE), "four different"),
        (replace(clicks, size=(640, 360)), "outside the 640x360"),
    ):
        with pytest.raises(CourtfuseError, match=words):
            fit_clicks(bad)


def test_a_homography_is_taken_either_way_round(off_m):
    true = camera(900, PLAIN)
    to_pixels = true.matrix @ np.column_stack([true.rotation[:, :2], true.tvec_m])
    for homography in to_pixels, -3 * np.linalg.inv(to_pixels):
        assert off_m(true, from_homography(homography, COURT.outline_m, SIZE)) < 0.01
    with pytest.raises(CourtfuseError, match="mirror"):
        from_homography(to_pixels * [1, -1, 1], COURT.outline_m, SIZE)
