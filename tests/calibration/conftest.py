import numpy as np
import pytest

from courtfuse.geometry.camera import at_height
from courtfuse.geometry.court import named_court
from courtfuse.geometry.polygon import grid_within
from courtfuse.simulation.boxes import simulate_boxes
from courtfuse.simulation.scene import Scene


@pytest.fixture(scope="session")
def off_m():
    """The mean distance between where two cameras put the court that the first one sees."""

    def off_m(true, found, court="futsal"):
        floor_m = grid_within(named_court(court).outline_m, 0.0, 16)
        pixels = true.project(at_height(floor_m))
        seen = true.in_picture(pixels)
        return np.linalg.norm(found.to_floor(pixels[seen]) - floor_m[seen], axis=1).mean()

    return off_m


@pytest.fixture(scope="session")
def played():
    """A hall, and each camera's boxes of 40 s of simulated basketball at 15 frames a second."""
    match, hall = Scene("basketball-fiba", 40, seed=5).stage()
    return hall, simulate_boxes(match, hall, 15, 5)
