"""The recipe of the bundled model, from the corpus to trained weights."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rich.progress import Progress

from courtfuse.training.dataset import Picture, read_coco

STEPS = 36_000
LEFT_OUT = ("basketball-halls", "basketball-outdoor-fixed")
_FULLY_LABELLED = ("coco-train2017", "coco-val2017", "empty-coco", "people-drone")


def _teacher_labels(pictures: list[Picture], cache: Path, progress: Progress) -> list[list[list[float]]]:
    if not cache.exists():
        from courtfuse.training.teacher import Teacher

        teacher = Teacher()
        labels = [teacher.label(p.pixels()).tolist() for p in progress.track(pictures, description=cache.stem)]
        cache.parent.mkdir(parents=True, exist_ok=True)
        cache.write_text(json.dumps(labels))
    return list(json.loads(cache.read_bytes()))


def training_pictures(corpus: Path, work: Path, progress: Progress) -> Iterator[Picture]:
    """The corpus without the validation folders. A teacher fills in the people whom its labels leave out."""
    for labels in sorted(corpus.glob("*/boxes.json")):
        name = labels.parent.name
        if name in _FULLY_LABELLED:
            yield from read_coco(labels)
        elif name not in LEFT_OUT:
            pictures = read_coco(labels)
            taught = _teacher_labels(pictures, work / "labels" / f"{name}.json", progress)
            for picture, rows in zip(pictures, taught, strict=True):
                yield picture.completed(np.array(rows, np.float32).reshape(-1, 5))
