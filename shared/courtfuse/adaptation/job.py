"""Adapting a model to a hall: label, fine-tune, compare, and keep the better one."""

import json
import math
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from rich.progress import Progress

from courtfuse.adaptation.footage import Footage
from courtfuse.adaptation.labelling import choose_instants, label
from courtfuse.detection.choice import half_twin
from courtfuse.detection.detector import open_detector
from courtfuse.errors import CourtfuseError
from courtfuse.evaluation.detection import SCORING_MIN_SCORE, DetectionScores, score_boxes
from courtfuse.geometry.camera import Camera
from courtfuse.geometry.court import Court
from courtfuse.geometry.polygon import distance_outside
from courtfuse.geometry.window import Still
from courtfuse.training.dataset import Picture
from courtfuse.training.export import export
from courtfuse.training.formats import write_coco
from courtfuse.training.hardware import torch_device
from courtfuse.training.loop import Schedule, train
from courtfuse.training.mosaic import Mosaics
from courtfuse.training.restore import FINE_PACE, read_layers, restore
from courtfuse.training.teacher import Teacher

_LEFT_OUT_SHARE = 0.2
_FEWEST_PEOPLE = 5
_ANYWHERE_SHARE = 0.25  # a hall's own posts, benches and banners are what it has to learn to pass over
_NEAR_COURT_M = 1.0


@dataclass(frozen=True)
class Settings:
    model: Path
    teacher: str
    steps: int
    instants: int | None = None
    span_s: tuple[float, float] = (-math.inf, math.inf)
    device: str = "cpu"


@dataclass(frozen=True)
class Report:
    """Scores are against the model-labelled people on the court, in the last fifth of the frames."""

    frames_taught: int
    frames_left_out: int
    people: int
    added: int
    dropped: int
    before: DetectionScores
    after: DetectionScores

    @property
    def better(self) -> bool:
        return self.after.ap50 + self.after.ap50_95 > self.before.ap50 + self.before.ap50_95


def adapt_model(cameras: Sequence[Footage], court: Court, settings: Settings, out: Path, progress: Progress) -> Report:
    """Fills `out` with `model.onnx`, which is the old model if the new one is no better, its frames and its report."""
    device, layers = torch_device(settings.device), read_layers(settings.model)
    teacher = Teacher(settings.teacher, device)
    times_s = choose_instants(cameras, court, teacher, settings.span_s, settings.instants, progress)
    (out / "frames").mkdir(parents=True)
    labelled = label(cameras, court, times_s, teacher, open_detector(str(settings.model)), out / "frames", progress)
    first_left_out = len(labelled.instants) - math.ceil(_LEFT_OUT_SHARE * len(labelled.instants))
    taught = [picture for instant in labelled.instants[:first_left_out] for picture in instant]
    held = [picture for instant in labelled.instants[first_left_out:] for picture in instant]
    write_coco(taught + held, out / "frames" / "boxes.json")
    people = sum(len(picture.people) for picture in taught + held)
    lenses = {each.name: each.camera for each in cameras}
    held = [_on_court(picture, lenses[picture.scene], court) for picture in held]
    counts = [sum(len(picture.people) for picture in part) for part in (taught, held)]
    if min(counts) < _FEWEST_PEOPLE:
        raise CourtfuseError(
            f"the teacher found {counts[0]} people to learn from and {counts[1]} on the court to check with, "
            f"and each needs {_FEWEST_PEOPLE}: choose a time of play with --from and --until"
        )
    mosaics, task = Mosaics(taught, _ANYWHERE_SHARE), progress.add_task("Training", total=settings.steps)
    network, checkpoint, path = restore(layers, mosaics), out / "checkpoint.pt", out / "model.onnx"
    train(network, mosaics, Schedule(settings.steps, FINE_PACE), checkpoint, lambda *_: progress.advance(task), device)
    for _ in progress.track([path], description="Exporting"):
        export(network, mosaics, path)
    checkpoint.unlink()
    before, after = (_score(model, held, lenses, court) for model in (settings.model, path))
    report = Report(len(taught), len(held), people, labelled.added, labelled.dropped, before, after)
    if not report.better:
        half_twin(path).unlink()
        for old, new in (settings.model, path), (half_twin(settings.model), half_twin(path)):
            if old.exists():
                shutil.copyfile(old, new)
    (out / "report.json").write_text(json.dumps(asdict(report) | {"better": report.better}, indent=1))
    return report


def _on_court(picture: Picture, camera: Camera, court: Court) -> Picture:
    """Tracking does not look for people who are off the court, so they count neither way."""
    height, width = picture.pixels().shape[:2]
    feet = np.column_stack([picture.people[:, ::2].mean(1), picture.people[:, 3]])
    floor_m = np.nan_to_num(camera.resized((width, height)).to_floor(feet), nan=1e6)
    near = distance_outside(court.outline_m, floor_m) < _NEAR_COURT_M
    return replace(
        picture, people=picture.people[near], ignored=np.concatenate([picture.ignored, picture.people[~near]])
    )


def _score(model: Path, pictures: list[Picture], cameras: dict[str, Camera], court: Court) -> DetectionScores:
    """With the tiles that tracking uses."""
    detector, found = open_detector(str(model)), []
    for picture in pictures:
        still = Still(picture.pixels())
        tiles = detector.tiles(still.size, cameras[picture.scene].resized(still.size), court)
        found += detector.detect([(still, tiles)], SCORING_MIN_SCORE)
    return score_boxes(found, [picture.people for picture in pictures], [picture.ignored for picture in pictures])
