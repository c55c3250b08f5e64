import json
import subprocess
import sys

import cv2
import pytest


@pytest.fixture(scope="module")
def scene(shared):
    return shared / "scenes" / "hall-basketball"


@pytest.fixture(scope="module")
def run(courtfuse, scene, tmp_path_factory):
    """The mixture makes every kind of mistake, so it tries each measure."""
    out = tmp_path_factory.mktemp("mixture") / "run"
    courtfuse("track", scene / "site.yaml", "--out", out, "--workers", 1, "--fusion", "mixture")
    return out


def test_it_agrees_with_the_independent_scorer_and_draws_the_plot(courtfuse, shared, scene, run, tmp_path):
    courtfuse("evaluate", run, "--out", tmp_path)
    saved = json.loads((tmp_path / "scores.json").read_text())
    other = json.loads(subprocess.check_output([sys.executable, shared / "score.py", scene, run / "tracks.parquet"]))
    other["distance_error"] = other.pop("path_error")
    assert {name: saved["tracks"][name] for name in other} == pytest.approx(other, abs=0.001)
    assert len(saved["cameras"]) == 3
    unfused, fused = (sum(c[key]["mean_m"] for c in saved["cameras"].values()) for key in ("without_fusion", "mixture"))
    assert fused < unfused
    assert cv2.imread(str(tmp_path / "errors.png")).std() > 10
    assert "already exists" in courtfuse("evaluate", run, "--out", tmp_path, fails=True)


def test_truth_of_another_time_is_named(courtfuse, run, tmp_path):
    (tmp_path / "late.csv").write_text("t_s,id,x_m,y_m\n900,1,0,0\n")
    assert "covers 900 to 900 s" in courtfuse("evaluate", run, "--truth", tmp_path / "late.csv", fails=True)
