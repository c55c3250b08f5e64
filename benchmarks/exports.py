"""Our decoding of YOLO exports against each exporting library's own predictions: `exports.py PICTURE`.

It needs an environment of its own, with courtfuse[train], ultralytics, yolov5, pixeltable-yolox and setuptools<80.
Each network has 80 classes and random weights, which make it answer to every pixel, so any slip in colour order,
scaling or padding shows. The library predicts in torch, and courtfuse from the ONNX file.
"""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from torchvision.ops import nms

from courtfuse.detection.detector import open_detector
from courtfuse.geometry.window import Still
from courtfuse.video.stills import read_still

SIDE_PX, COMPARED, LEAST_SCORE = 320, 20, 1e-3
NAMES = dict(enumerate(["person", *(f"thing{index}" for index in range(79))]))


def awaken(network, biases, rgb):
    """A batch for the batch norms to measure: until they have, random weights give one answer everywhere."""
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum, module.eps = 1.0, 1e-3
            module.weight.data.fill_(0.3)
    small = cv2.resize(rgb, None, fx=0.5, fy=0.5)
    spare = SIDE_PX - len(small)
    padded = [np.pad(small, ((top, spare - top), (0, 0), (0, 0)), constant_values=114) for top in (0, spare // 2)]
    with torch.no_grad():
        for bias in biases:
            bias.fill_(-2)  # people become the likeliest class
    return torch.from_numpy(np.stack([*padded, padded[0][..., ::-1]])).permute(0, 3, 1, 2).float()


def ultralytics(name, rgb, folder, **options):
    from ultralytics import YOLO

    model = YOLO(f"{name}.yaml")
    network, head = model.model, model.model.model[-1]
    network.names = NAMES
    branches = [*head.cv3, *(getattr(head, "one2one_cv3", None) or ())]
    with torch.no_grad():
        for branch in head.cv2:  # boxes of a few cells, or none would lie within the picture
            branch[-1].bias.view(4, -1).sub_(0.5 * torch.arange(head.reg_max))
        network.train()(awaken(network, [branch[-1].bias[:1] for branch in branches], rgb) / 255)
    network.eval()
    path = model.export(format="onnx", imgsz=SIDE_PX, simplify=False, conf=LEAST_SCORE, **options)
    choice = {"nms": False} if options.get("nms") is False else {}
    rect = options.get("dynamic", False)
    found = model.predict(rgb[..., ::-1], imgsz=SIDE_PX, conf=LEAST_SCORE, rect=rect, verbose=False, **choice)[0]
    rows = found.boxes.data[found.boxes.cls == 0, :5]
    if choice:  # courtfuse merges overlapping boxes even for a model that needs no suppression, since tiles overlap
        rows = rows[nms(rows[:, :4], rows[:, 4], 0.7)]
    return folder / path, rows.numpy()


def yolov5(rgb, folder):
    import yolov5
    from yolov5.models.yolo import DetectionModel
    from yolov5.utils.augmentations import letterbox
    from yolov5.utils.general import non_max_suppression, scale_boxes

    network = DetectionModel(Path(yolov5.__file__).parent / "models/yolov5n.yaml")
    head = network.model[-1]
    with torch.no_grad():
        network.train()(awaken(network, [level.bias.view(3, -1)[:, 4:6] for level in head.m], rgb) / 255)
        head.export = True
        tensor = torch.from_numpy(letterbox(rgb, SIDE_PX, auto=False)[0]).permute(2, 0, 1)[None] / 255
        rows = non_max_suppression(network.eval()(tensor), LEAST_SCORE, classes=[0])[0]
    scale_boxes(tensor.shape[2:], rows[:, :4], rgb.shape)
    torch.onnx.export(network, (tensor,), folder / "yolov5.onnx", dynamo=False)
    return folder / "yolov5.onnx", rows[:, :5].numpy()


def yolox(rgb, folder, decoded):
    from yolox.config import YoloxConfig
    from yolox.data import ValTransform
    from yolox.utils import postprocess

    network = YoloxConfig.get_named_config("yolox_nano").get_model()
    biases = [level.bias[:1] for level in (*network.head.cls_preds, *network.head.obj_preds)]
    tensor = torch.from_numpy(ValTransform()(rgb[..., ::-1], None, (SIDE_PX, SIDE_PX))[0])[None]
    with torch.no_grad():
        network.train().head.training = network.training = False  # in training they would ask for labels
        network(awaken(network, biases, rgb))
        rows = postprocess(network.eval()(tensor), len(NAMES), LEAST_SCORE)[0].numpy()
    network.head.decode_in_inference = decoded
    torch.onnx.export(network, (tensor,), folder / "yolox.onnx", dynamo=False)
    rows = rows[rows[:, 6] == 0]
    edges = (rows[:, :4] * rgb.shape[1] / SIDE_PX).clip(0, rgb.shape[1::-1] * 2)
    return folder / "yolox.onnx", np.column_stack([edges, rows[:, 4] * rows[:, 5]])


EXPORTS = {
    "YOLOv5": yolov5,
    "YOLOv8": partial(ultralytics, "yolov8n"),
    "YOLO11, any size": partial(ultralytics, "yolo11n", dynamic=True),
    "YOLO11, suppression inside": partial(ultralytics, "yolo11n", nms=True),
    "YOLO26": partial(ultralytics, "yolo26n"),
    "YOLO26, end to end": partial(ultralytics, "yolo26n", nms=False),
    "YOLOX": partial(yolox, decoded=False),
    "YOLOX, decoded inside": partial(yolox, decoded=True),
}


def gaps(path, theirs, rgb):
    """The worst differences in edges and in score, for the library's best boxes that lie within the picture."""
    detector, still = open_detector(str(path)), Still(rgb)
    (ours,) = detector.detect([(still, detector.tiles(still.size))], LEAST_SCORE)
    theirs = theirs[((theirs[:, :4] > 0) & (theirs[:, :4] < still.size * 2)).all(1)]
    theirs = theirs[np.argsort(-theirs[:, 4])[:COMPARED]]
    apart_px = np.abs(theirs[:, None, :4] - ours.edges).max(2)
    return len(theirs), apart_px.min(1).max(), np.abs(theirs[:, 4] / ours.score[apart_px.argmin(1)] - 1).max()


def main(picture, *names):
    rgb, lines, agreed = cv2.resize(read_still(Path(picture)), (2 * SIDE_PX, 480)), [], True
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_CONFIG_DIR=folder, YOLOV5_CONFIG_DIR=folder)
        os.chdir(folder)
        for name in names or EXPORTS:
            torch.manual_seed(0)
            count, edge_px, score = gaps(*EXPORTS[name](rgb, Path(folder)), rgb)
            lines.append(f"{name}: {count} boxes, within {edge_px:.3f} px and {100 * score:.3f}% of their scores")
            print(lines[-1], flush=True)
            agreed &= edge_px < 0.1 and score < 0.01
    print("", *lines, sep="\n")
    sys.exit(not agreed)


if __name__ == "__main__":
    main(*sys.argv[1:])
