from pathlib import Path

import cv2
import numpy as np
import pytest

from courtfuse.detection.choice import BUNDLED, half_twin, model_path, resolve_model
from courtfuse.detection.detector import TRACKING_MIN_SCORE, open_detector
from courtfuse.errors import CourtfuseError
from courtfuse.geometry.boxes import iou
from courtfuse.geometry.window import Still
from courtfuse.video.container import probe
from courtfuse.video.decode import pictures

CASCADE = Path(cv2.data.haarcascades, "haarcascade_fullbody.xml")


def test_the_bundled_model_finds_simulated_players_and_their_feet(instant):
    (court, views), detector = instant, open_detector(BUNDLED)
    jobs = [(still, detector.tiles(still.size, camera, court)) for camera, still, _ in views]
    together, misses = detector.detect(jobs, TRACKING_MIN_SCORE), []
    for job, found, (*_, true) in zip(jobs, together, views, strict=True):
        overlap = iou(true, found.edges)
        assert (overlap.max(1) > 0.5).mean() > 0.75
        misses.extend(abs(found.edges[overlap.argmax(1), 3] - true[:, 3]) / (true[:, 3] - true[:, 1]))
        assert np.array_equal(detector.detect([job], TRACKING_MIN_SCORE)[0].edges, found.edges)
    assert np.median(misses) < 0.07  # shadows lie in front of the feet in one view


@pytest.mark.parametrize("size", [(1, 1), (3, 500), (500, 3), (640, 360)])
@pytest.mark.parametrize("model", [BUNDLED, str(CASCADE)], ids=["bundled", "cascade"])
def test_a_blank_picture_of_any_shape_has_nobody(model, size):
    detector, still = open_detector(model), Still(np.full((*size[::-1], 3), 114, np.uint8))
    assert len(detector.detect([(still, detector.tiles(size))], TRACKING_MIN_SCORE)[0]) == 0


def test_a_stock_cascade_gives_opencvs_own_boxes(shared):
    _, picture = next(pictures(probe([shared / "scenes/campus-video/cam1.avi"], None)))
    detector = open_detector(resolve_model(str(CASCADE)))
    (tile,) = detector.tiles(picture.size)
    grey = cv2.cvtColor(picture.window(tile.rectangle, tile.size), cv2.COLOR_RGB2GRAY)
    theirs = cv2.CascadeClassifier(str(CASCADE)).detectMultiScale(grey) * picture.size[0] / tile.size[0]
    theirs[:, 2:] += theirs[:, :2]
    (ours,) = detector.detect([(picture, [tile])], TRACKING_MIN_SCORE)
    assert len(ours) == len(theirs) >= 2
    assert iou(theirs, ours.edges).max(1).min() > 0.98


def test_a_cascade_refuses_a_gpu():
    with pytest.raises(CourtfuseError, match="only on the CPU"):
        open_detector(str(CASCADE), "cuda")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cut.onnx", model_path(BUNDLED).read_bytes()[:50_000], "cannot load the model"),
        ("empty.onnx", b"", "cannot load the model"),
        ("page.onnx", b"<html>Not found</html>", "cannot load the model"),
        ("cut.xml", CASCADE.read_bytes()[:5000], "damaged, or not an OpenCV cascade"),
        ("site.yaml", b"court: futsal\n", "damaged, or not an OpenCV cascade"),
        ("best.pt", b"PK", "export it to ONNX"),
        ("absent.onnx", None, "there is no model file"),
        ("", None, "no config.json"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_model_is_named(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(CourtfuseError, match=message) as error:
        resolve_model(str(tmp_path / name))
    assert str(tmp_path / name) in str(error.value)


def test_the_bundled_files_hold_no_paths():
    for path in model_path(BUNDLED), half_twin(model_path(BUNDLED)):
        assert b"site-packages" not in path.read_bytes()
