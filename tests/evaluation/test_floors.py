"""The default's accuracy on the reference scenes may not fall below these."""

import pytest

from courtfuse.evaluation.rules import rules_beside
from courtfuse.evaluation.scores import score_tracks
from courtfuse.evaluation.truth import read_truth
from courtfuse.site.file import read_site
from courtfuse.site.hall import solve_hall
from courtfuse.site.mot import read_mot
from tracking.walks import tracked


@pytest.mark.parametrize(
    ("scene", "mota", "idf1", "error_m"),
    [
        ("room-3", 0.99, 0.99, 0.065),
        ("room-10", 0.96, 0.85, 0.10),
        ("hall-basketball", 0.95, 0.85, 0.07),
        ("square", 0.90, 0.90, 0.08),
        ("sim-basketball", 0.995, 0.97, 0.06),
        ("sim-futsal", 0.995, 0.95, 0.06),
    ],
)
def test_floor(shared, scene, mota, idf1, error_m):
    site_file, truth = read_site(shared / "scenes" / scene / "site.yaml"), shared / "scenes" / scene / "truth.csv"
    cameras, rules = site_file.site.cameras.values(), rules_beside(truth)
    boxes = [read_mot(site_file.path(camera.detections), camera.fps, camera.offset_s) for camera in cameras]
    _, run = tracked(boxes, max(camera.fps for camera in cameras), solve_hall(site_file.site))
    scores = score_tracks(read_truth(truth), run.tracks, rules.match_m, rules.area_m)
    assert scores.mota >= mota
    assert scores.idf1 >= idf1
    assert round(scores.error_m, 3) <= error_m
    if scene.startswith("sim-"):
        assert abs(scores.distance_error) <= 0.02
        assert 0.93 <= scores.inside_uncertainty <= 0.985
