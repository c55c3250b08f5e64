import cv2
import numpy as np
import pytest

from courtfuse.geometry.window import Still
from courtfuse.simulation.body import skeleton, view
from courtfuse.simulation.render import render
from courtfuse.simulation.scene import Scene


@pytest.fixture(scope="session")
def instant():
    """One simulated instant: the court and, for each camera, its picture and the players' true boxes."""
    match, hall = Scene("basketball-fiba", 2, (960, 540), seed=5, cameras=2).stage()
    t_s, height_m, views = np.array([1.0]), match.movers.height_m, []
    for camera in hall.cameras:
        rgb = cv2.cvtColor(next(render(match, camera, t_s, 5)), cv2.COLOR_YUV2RGB_I420)
        true = view(camera, skeleton(match.poses(t_s), height_m), height_m).edges[0]
        views.append((camera, Still(rgb), true[camera.in_picture(true[:, :2]) & camera.in_picture(true[:, 2:])]))
    return hall.court, views
