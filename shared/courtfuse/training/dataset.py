"""Pictures with labelled people."""

import json
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from courtfuse.geometry.boxes import covered, iou
from courtfuse.video.stills import read_still

_SURE_SCORE = 0.95
_POSSIBLE_SCORE = 0.5
_SURE_HEIGHT_PX = 24


@dataclass(frozen=True)
class Picture:
    """Boxes are (n, 4) pixels: left, top, right, bottom. Inside `ignored`, a detection is neither right nor wrong."""

    path: Path
    people: NDArray[np.float32]
    ignored: NDArray[np.float32]
    scene: str = ""
    taught: int = 0  # how many of the last `people` are model-labelled

    def pixels(self) -> NDArray[np.uint8]:
        """The picture as (height, width, RGB)."""
        return read_still(self.path)

    def completed(self, taught: NDArray[np.float32]) -> "Picture":
        """With the people whom the labels leave out and a teacher found, given as (n, 5) boxes and scores."""
        boxes, score = taught[:, :4], taught[:, 4]
        new = iou(boxes, self.people).max(1, initial=0) < 0.4
        apart = covered(boxes, self.people).max(1, initial=0) < 0.6
        unique = (np.triu(iou(boxes, boxes), 1) > 0.6).sum(0) == 0
        sure = new & apart & unique & (score >= _SURE_SCORE) & (boxes[:, 3] - boxes[:, 1] >= _SURE_HEIGHT_PX)
        possible = new & apart & ~sure & (score >= _POSSIBLE_SCORE)
        return replace(
            self,
            people=np.concatenate([self.people, boxes[sure]]),
            ignored=np.concatenate([self.ignored, boxes[possible]]),
            taught=int(sure.sum()),
        )


def read_coco(path: Path) -> list[Picture]:
    """The pictures of a COCO file, which lie beside it. Crowd regions become `ignored`."""
    data = json.loads(path.read_bytes())
    person = {category["id"] for category in data["categories"] if category["name"] == "person"}
    boxes: dict[tuple[int, bool], list[list[float]]] = defaultdict(list)
    for label in data["annotations"]:
        if label["category_id"] in person:
            left, top, width, height = label["bbox"]
            boxes[label["image_id"], bool(label.get("iscrowd"))].append([left, top, left + width, top + height])
    return [
        Picture(
            path.parent / image["file_name"],
            np.array(boxes[image["id"], False], np.float32).reshape(-1, 4),
            np.array(boxes[image["id"], True], np.float32).reshape(-1, 4),
            image.get("scene", ""),
        )
        for image in data["images"]
    ]
