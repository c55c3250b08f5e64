import socket

import numpy as np
import pytest
import torch
from huggingface_hub import constants

from conftest import missing
from courtfuse.detection.choice import DEFAULT_TEACHER, resolve_model
from courtfuse.detection.detector import open_detector
from courtfuse.errors import CourtfuseError
from courtfuse.geometry.window import Still
from courtfuse.training.formats import read_coco
from courtfuse.training.teacher import Teacher
from courtfuse.training.yolov5 import YoloNet


def test_an_unreachable_hub_is_named(courtfuse, pegs, tmp_path):
    with socket.socket() as deaf:  # bound, but not listening
        deaf.bind(("127.0.0.1", 0))
        hub = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        places = {"HF_ENDPOINT": hub, "HF_HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path), "no_proxy": "*"}
        options = "--model", DEFAULT_TEACHER, "--out", tmp_path / "boxes.txt"
        said = courtfuse("detect", pegs[0].path.parent, *options, fails=True, env=places)
    assert f"cannot reach the hub at {hub}, and {DEFAULT_TEACHER} is not in its cache" in said
    assert not list(tmp_path.rglob("*.onnx"))


def test_without_the_hub_a_backbone_can_be_trained_from_nothing(monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(CourtfuseError, match=r"cannot reach the hub.*--from-nothing"):
        YoloNet(torch.ones(9, 2), "mobilenetv3_small_100.lamb_in1k")


@pytest.mark.hub
def test_detr_is_exported_once_and_gives_the_boxes_that_transformers_does(shared, tmp_path, monkeypatch):
    try:
        teacher = Teacher()
    except CourtfuseError as error:
        missing(str(error))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    path = resolve_model(DEFAULT_TEACHER)
    monkeypatch.setattr("subprocess.run", None)
    assert resolve_model(DEFAULT_TEACHER) == path
    detector, still = (
        open_detector(path),
        Still(read_coco(shared / "corpus/fencing/boxes.json")[0].pixels()[:360, :640]),
    )
    (tile,) = detector.tiles(still.size)
    theirs = teacher.find(still.window(tile.rectangle, tile.size), 0.9, still.rgb.shape[:2], exact=True)
    (ours,) = detector.detect([(still, [tile])], 0.9)
    assert len(ours) >= 2
    for row in np.column_stack([ours.edges, ours.score]):
        assert np.abs(theirs.clip(0, (*still.size * 2, 1)) - row).max(1).min() < 0.1
