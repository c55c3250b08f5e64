import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from courtfuse.calibration.adjust import FISHEYE
from courtfuse.geometry.camera import Camera, at_height
from courtfuse.geometry.court import named_court
from courtfuse.geometry.drawing import TopView, lines_seen
from courtfuse.geometry.lens import Lens

small = st.floats(-0.004, 0.004)
lenses = st.just(FISHEYE) | st.tuples(st.floats(-0.45, 0.1), st.floats(0, 0.2), small, small).map(Lens)
places = st.tuples(st.floats(-25, 25), st.floats(-20, -11), st.floats(3, 12)).map(np.array)
cameras = st.builds(
    Camera.looking_at, places, st.just(np.zeros(3)), st.just((1920, 1080)), st.floats(900, 3000), lenses
)
FLOOR_M = np.random.default_rng(0).uniform(-9, 9, (60, 2))


@given(cameras)
def test_projection_is_opencvs_where_the_lens_holds(camera):
    local = at_height(FLOOR_M) @ camera.rotation.T + camera.tvec_m
    held = np.hypot(local[:, 0], local[:, 1]) < camera.lens.valid_radius * local[:, 2]
    theirs = cv2.projectPoints(
        at_height(FLOOR_M), camera.rvec, camera.tvec_m, camera.matrix, np.array(camera.lens.coefficients)
    )[0][:, 0]
    assert held.any()
    assert np.allclose(camera.project(at_height(FLOOR_M))[held], theirs[held], atol=1e-6)


@given(cameras, st.floats(0, 2))
def test_a_pixel_goes_back_to_its_floor_point(camera, height_m):
    pixels = camera.project(at_height(FLOOR_M, height_m))
    seen = camera.in_picture(pixels)
    assert np.allclose(camera.to_floor(pixels[seen], height_m), FLOOR_M[seen], atol=0.02)


@given(lenses)
def test_a_lens_never_folds_back(lens):
    radial = Lens((*lens.coefficients[:2], 0, 0, *lens.coefficients[4:]))
    assert (np.diff(radial.distort(np.linspace(0, 20, 500)[:, None] * [1, 0])[:, 0]) > 0).all()


@given(cameras)
def test_what_is_behind_or_above_has_no_place(camera):
    assert np.isnan(camera.project(camera.position_m - camera.rotation[2])).all()
    above = camera.project(camera.position_m + camera.rotation[2] * [1, 1, 0] + [0, 0, 0.05])
    assert np.isnan(camera.to_floor(above)).all()


@given(cameras)
def test_resizing_scales_pixels(camera):
    points_m = at_height(FLOOR_M)
    assert np.allclose(camera.resized((960, 540)).project(points_m), camera.project(points_m) / 2, equal_nan=True)


@given(cameras)
def test_lines_seen_lie_on_the_court(camera):
    stretches = lines_seen(named_court("futsal"), camera)
    inside = np.vstack([pixels[camera.in_picture(pixels)] for pixels in stretches])
    assert (np.abs(camera.to_floor(inside)) < [20.1, 10.1]).all()


def test_the_top_view_has_y_up():
    view = TopView(named_court("futsal"), 400)
    (left, top), (right, bottom) = view.pixels(np.array([[-20, 10], [20, -10]]))
    assert 0 < left < right < view.size[0]
    assert 0 < top < bottom < view.size[1] == len(view.picture())
