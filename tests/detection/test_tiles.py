import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from courtfuse.detection.layouts import fitted_tiles, pyramid_tiles, sides
from courtfuse.detection.tiles import LARGEST_PX, PIXEL_BUDGET, SMALLEST_PX, court_tiles
from courtfuse.geometry.camera import Camera, at_height
from courtfuse.geometry.court import area_court, named_court
from courtfuse.geometry.lens import Lens
from courtfuse.simulation.rig import hang_cameras

FUTSAL = named_court("futsal")
SIZES = st.sampled_from([(640, 360), (1281, 721), (1920, 1080), (1080, 1920), (3840, 2160)])


@st.composite
def cameras(draw):
    size, place_m = draw(SIZES), [draw(st.floats(-24, 24)), draw(st.floats(-20, -11)), draw(st.floats(2, 14))]
    target_m = [draw(st.floats(-15, 15)), draw(st.floats(-5, 5)), 0]
    focal_px, lens = draw(st.floats(0.45, 1.2)) * max(size), Lens((draw(st.floats(-0.2, 0)),))
    return Camera.looking_at(np.array(place_m), np.array(target_m), size, focal_px, lens)


def standing(camera, floor_m):
    """The boxes of those adults who are whole in the picture."""
    feet, head = (camera.project(at_height(floor_m, z)) for z in (0, 1.8))
    room = np.linalg.norm(head - feet, axis=1)[:, None] * [0.15, 0]
    boxes = np.hstack([np.minimum(feet, head) - room, np.maximum(feet, head) + room])
    return boxes[camera.in_picture(boxes[:, :2] - 2) & camera.in_picture(boxes[:, 2:] + 2)]


def heights_seen(tiles, boxes):
    """(tiles, boxes): each person's size in the network's pixels, and 0 where the tile does not answer for them."""
    size = (boxes[:, 2:] - boxes[:, :2]).max(1)
    return np.array(
        [
            ((boxes[:, :2] >= tile.rectangle[:2]) & (boxes[:, 2:] <= tile.rectangle[2:])).all(1)
            * ((size > tile.person_px[0]) & (size <= tile.person_px[1]))
            * (size * tile.size[1] / sides(tile.rectangle)[1])
            for tile in tiles
        ]
    )


def scattered(half_sides_m):
    return np.random.default_rng(0).uniform(-1, 1, (300, 2)) * half_sides_m


@given(cameras())
def test_everyone_on_the_court_is_whole_in_a_tile_at_a_size_that_the_network_knows(camera):
    tiles, boxes = court_tiles(camera, FUTSAL), standing(camera, scattered((20, 10)))
    seen = heights_seen(tiles, boxes[boxes[:, 3] - boxes[:, 1] > SMALLEST_PX])
    assert ((seen > 0.8 * SMALLEST_PX) & (seen < 1.35 * LARGEST_PX)).any(0).all()
    for tile in tiles:
        left, top, right, bottom = tile.rectangle
        assert 0 <= left < right <= camera.size[0]
        assert 0 <= top < bottom <= camera.size[1]
        assert not any(edge % 2 for edge in tile.rectangle)  # colour planes are half the size


@pytest.mark.parametrize("size", [(1920, 1080), (3840, 2160)])
def test_a_hall_camera_costs_the_budget_whatever_its_resolution(size):
    for camera in hang_cameras(FUTSAL, size, seed=1).cameras:
        assert sum(math.prod(tile.size) for tile in court_tiles(camera, FUTSAL)) < 1.1 * PIXEL_BUDGET


def test_a_portrait_camera_in_a_small_room_sees_near_and_far_people_large():
    room = area_court(np.array([[-2.5, -2.5], [2.5, -2.5], [2.5, 2.5], [-2.5, 2.5]]))
    camera = Camera.looking_at(np.array([1.5, -2, 1.9]), np.array([0, 0, 0.8]), (1080, 1920), 1680, Lens())
    seen = heights_seen(court_tiles(camera, room), standing(camera, scattered(2.5)))
    assert seen.shape[1] > 20
    assert ((seen > 60) & (seen < 1.1 * LARGEST_PX)).any(0).all()


def test_a_camera_that_looks_away_has_no_court_tiles():
    camera = Camera.looking_at(np.array([0, -15, 5]), np.array([0, -30, 0]), (1920, 1080), 1200, Lens())
    assert court_tiles(camera, FUTSAL) == []


@given(st.integers(2, 8000), st.integers(2, 8000), st.floats(0, 1))
def test_the_pyramid_answers_for_every_size(width, height, share):
    tiles, person_px = pyramid_tiles((width, height)), 1 + share * (height - 1)
    assert any(low < person_px <= high for low, high in (tile.person_px for tile in tiles))
    assert sum(math.prod(tile.size) for tile in tiles) < 2_900_000


@given(cameras(), st.sampled_from([(320, 320), (640, 384), (1333, 800)]))
def test_fitted_tiles_keep_a_models_limit_and_hold_everyone(camera, limit):
    tiles = fitted_tiles(camera.size, court_tiles(camera, FUTSAL), limit)
    assert all(tile.size[0] <= limit[0] and tile.size[1] <= limit[1] for tile in tiles)
    assert heights_seen(tiles, standing(camera, scattered((20, 10)))).any(0).all()
