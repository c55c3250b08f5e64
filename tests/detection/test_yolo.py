"""Small graphs with each family's layout. `benchmarks/exports.py` checks real exports against their libraries."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from courtfuse.detection.detector import open_detector
from courtfuse.errors import CourtfuseError
from courtfuse.geometry.window import Still

SIDE, CELL = 128, 7 * 16 + 5  # the person is in row 7 and column 5 at stride 8
CENTRE_AND_SIDES, CORNERS = [46, 62, 20, 40], [36, 42, 56, 82]
ULTRALYTICS = {"description": "Ultralytics YOLO26n model", "names": "{0: 'ball', 1: 'player'}"}


def cells(anchors=1):
    rows = [
        [(x + 0.5) * stride, (y + 0.5) * stride, 2 * stride, 2 * stride]
        for stride in (8, 16, 32)
        for _ in range(anchors)
        for y in range(SIDE // stride)
        for x in range(SIDE // stride)
    ]
    return np.array(rows)


def table(boxes, box, chances):
    """What never changes, and what grows with the input."""
    fixed, growing = np.zeros((2, len(boxes), 4 + len(chances)))
    fixed[:, :4], fixed[CELL, :4] = boxes, box
    growing[CELL, 4:] = chances
    return fixed, growing


def graph(path, fixed, growing, metadata=None, level=1.0):
    """Its chances grow with the brightest value of the first channel, of which `level` is the most."""
    constants = {"fixed": fixed[None], "growing": growing[None] / level}
    model = helper.make_model(
        helper.make_graph(
            [
                helper.make_node("Gather", ["images", "first"], ["channel"], axis=1),
                helper.make_node("ReduceMax", ["channel"], ["brightest"], keepdims=0),
                helper.make_node("Mul", ["brightest", "growing"], ["grown"]),
                helper.make_node("Add", ["fixed", "grown"], ["output0"]),
            ],
            "yolo",
            [helper.make_tensor_value_info("images", TensorProto.FLOAT, [1, 3, SIDE, SIDE])],
            [helper.make_tensor_value_info("output0", TensorProto.FLOAT, [1, *fixed.shape])],
            [numpy_helper.from_array(np.array(0), "first")]
            + [numpy_helper.from_array(value.astype(np.float32), name) for name, value in constants.items()],
        ),
        opset_imports=[helper.make_opsetid("", 17)],
        ir_version=9,
    )
    helper.set_model_props(model, metadata or {})
    onnx.save(model, path / "model.onnx")
    return str(path / "model.onnx")


def v8(path, chances=(0, 1), metadata=ULTRALYTICS):
    return graph(path, *(part.T for part in table(cells(), CENTRE_AND_SIDES, chances)), metadata)


def v5(path):
    return graph(path, *table(cells(3), CENTRE_AND_SIDES, [1, 1, *[0] * 79]))


def finished(path, metadata=ULTRALYTICS):
    fixed, growing = table(np.zeros((300, 4)), CORNERS, [1, 0])
    fixed[CELL, 5] = 1
    return graph(path, fixed, growing, metadata)


def yolox(path):
    raw = [46 / 8 - 5, 62 / 8 - 7, np.log(20 / 8), np.log(40 / 8)]
    return graph(path, *table(np.ones_like(cells()) * [0.2, 0.8, 1, 1], raw, [1, 1]), level=255)


def found_by(model):
    detector, still = open_detector(model), Still(np.full((192, 256, 3), (204, 0, 153), np.uint8))
    return detector.detect([(still, detector.tiles(still.size))], 0.25)[0]


@pytest.mark.parametrize(("family", "score"), [(v5, 0.8 * 0.8), (v8, 0.8), (finished, 0.8)])
def test_rgb_from_0_to_1_is_centred_in_its_padding(tmp_path, family, score):
    found = found_by(family(tmp_path))
    assert found.edges.tolist() == [[72, 52, 112, 132]]
    assert found.score == pytest.approx([score])


def test_yolox_gets_bgr_up_to_255_in_the_top_left_corner(tmp_path):
    found = found_by(yolox(tmp_path))
    assert found.edges == pytest.approx(np.array([[72, 84, 112, 164]]), abs=1e-3)
    assert found.score == pytest.approx([0.6 * 0.6])


def test_a_box_that_is_more_likely_a_ball_is_no_person(tmp_path):
    assert len(found_by(v8(tmp_path, (1, 0.9)))) == 0


def corners_in_place_of_centres(path):
    centre, half = cells()[:, :2], cells()[:, 2:] / 2
    return graph(path, *(part.T for part in table(np.hstack([centre - half, centre + half]), CORNERS, [1])))


def shares_in_place_of_pixels(path):
    return graph(path, *table(cells() / SIDE, np.divide(CENTRE_AND_SIDES, SIDE), [1, 1]))


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (corners_in_place_of_centres, "not that of YOLOv5"),
        (shares_in_place_of_pixels, "not that of YOLOv5"),
        (lambda path: finished(path, {}), "not that of YOLOv5"),
        (lambda path: graph(path, np.zeros(1000), np.zeros(1000)), "one table of boxes"),
        (lambda path: v8(path, metadata={}), "no `names`"),
        (lambda path: v8(path, metadata={"names": "['cat', 'dog']"}), "none of its classes (cat, dog)"),
        (lambda path: v8(path, metadata={"names": "['person']"}), "does not fit"),
        (lambda path: v8(path, metadata={"names": "{0: person"}), "cannot be read"),
        (lambda path: v8(path, metadata=ULTRALYTICS | {"task": "pose"}), "its task is 'pose'"),
    ],
)
def test_boxes_are_never_guessed(tmp_path, make, reason):
    with pytest.raises(CourtfuseError) as error:
        open_detector(make(tmp_path))
    assert reason in str(error.value)
    assert "inputs: images float [1, 3, 128, 128]\n  outputs: output0 float [1, " in str(error.value)
