"""The files of a run folder. Each is written whole or not at all."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from courtfuse.archive.files import whole
from courtfuse.archive.journal import Journal
from courtfuse.errors import CourtfuseError
from courtfuse.geometry.arrays import Pixels
from courtfuse.geometry.boxes import Boxes
from courtfuse.geometry.frames import Frames

FORMAT = 1
RESUMED = ".resumed"  # the boxes that a resumed run began with
_EDGES = ("left", "top", "right", "bottom")
_KIT = tuple(f"{garment}_{channel}" for garment in ("shirt", "shorts") for channel in "rgb")


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def create(self) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        Journal(self.path).path.touch(exist_ok=False)  # of two runs that start at once, only one gets the folder

    def write_record(self, record: Mapping[str, Any]) -> None:
        with whole(self.path / "run.json") as draft:
            draft.write_text(json.dumps({"format": FORMAT, **record}, indent=2, ensure_ascii=False) + "\n", "utf-8")

    def read_record(self) -> dict[str, Any]:
        try:
            record: dict[str, Any] = json.loads((self.path / "run.json").read_bytes())
        except (OSError, ValueError):
            raise CourtfuseError(f"{self.path} is not a run folder: it has no readable run.json") from None
        if record["format"] > FORMAT:
            raise CourtfuseError(f"{self.path} has format {record['format']}: it needs a newer courtfuse")
        return record

    def write_table(self, name: str, columns: Mapping[str, NDArray[Any]]) -> None:
        with whole(self.path / f"{name}.parquet") as draft:
            pq.write_table(pa.table({key: _arrow(values) for key, values in columns.items()}), draft)

    def read_table(self, name: str) -> dict[str, NDArray[Any]]:
        try:
            table = pq.ParquetFile(self.path / f"{name}.parquet").read()
        except FileNotFoundError:
            advice = "finish it with `courtfuse refine`" if Journal(self.path).path.exists() else "it is damaged"
            raise CourtfuseError(f"the run {self.path} has no {name}.parquet: {advice}") from None
        except pa.ArrowException:
            raise CourtfuseError(f"{self.path / name}.parquet is damaged") from None
        return {column: _numpy(table[column]) for column in table.column_names}

    def write_picture(self, name: str, rgb: Pixels) -> None:
        with whole(self.path / f"{name}.png") as draft:
            draft.write_bytes(cv2.imencode(".png", rgb[..., ::-1])[1].tobytes())

    def write_boxes(self, cameras: Sequence[Frames[Boxes]]) -> None:
        """`frames.parquet` lists every frame, the empty ones too. `boxes.parquet` has their boxes, in that order."""
        frames = Frames.joined(cameras)
        camera = np.repeat(np.arange(len(cameras), dtype=np.int16), [len(each) for each in cameras])
        self.write_table("frames", {"camera": camera, "t_us": frames.t_us, "boxes": frames.counts})
        boxes = frames.rows
        columns = dict(zip((*_EDGES, "score", *_KIT), (*boxes.edges.T, boxes.score, *boxes.kit.T), strict=True))
        owners = {"camera": np.repeat(camera, frames.counts), "t_us": np.repeat(frames.t_us, frames.counts)}
        self.write_table("boxes", owners | columns)

    def read_camera(self, camera: int) -> Frames[Boxes]:
        frames, table = self.read_table("frames"), self.read_table("boxes")
        own_frames, own = frames["camera"] == camera, table["camera"] == camera
        if frames["boxes"].sum() != len(own):
            raise CourtfuseError(f"frames.parquet and boxes.parquet in {self.path} do not belong together")
        edges, kit = (np.column_stack([table[name][own] for name in names]) for names in (_EDGES, _KIT))
        return Frames(
            frames["t_us"][own_frames], frames["boxes"][own_frames], Boxes.of(edges, table["score"][own], kit)
        )

    def read_boxes(self) -> list[Frames[Boxes]]:
        return [self.read_camera(camera) for camera in range(len(self.read_record()["frames_detected"]))]


def _arrow(values: NDArray[Any]) -> pa.Array:
    """`pa.array` would import pandas, which takes longer than writing a short run."""
    if values.dtype.kind not in "biuf":
        return pa.array(values)
    data = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(data)])


def _numpy(column: pa.ChunkedArray) -> NDArray[Any]:
    """`to_numpy` would import pandas too."""
    if column.type == pa.bool_():
        return _numpy(column.cast(pa.uint8())).view(bool)
    if column.null_count or not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
        return np.asarray(column.to_numpy())
    return np.concatenate([np.zeros(0, column.type.to_pandas_dtype()), *map(np.from_dlpack, column.chunks)])
