"""A detection network on ONNX Runtime."""

import os
from pathlib import Path

import numpy as np

from courtfuse.errors import CourtfuseError
from courtfuse.geometry.arrays import Floats, Pixels

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read when ONNX Runtime loads
import onnxruntime

FORMAT_KEY, FORMAT = "courtfuse.format", "1"
_ERRORS_ONLY = 3


class Model:
    """Takes uint8 RGB `pixels` (1, height, width, 3), and gives `scores` (1, n) and `boxes` (1, n, 4)."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # one process per core is faster than threads within a frame
        options.log_severity_level = _ERRORS_ONLY
        try:
            self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise CourtfuseError(f"cannot load the model {path}: {str(error).split(' : ')[-1].strip()}") from None
        if self._session.get_modelmeta().custom_metadata_map.get(FORMAT_KEY) != FORMAT:
            raise CourtfuseError(f"{path} is not a courtfuse model of format {FORMAT}")

    def candidates(self, rgb: Pixels, min_score: float) -> tuple[Floats, Floats]:
        """Boxes (n, 4) and scores (n,), several for each person. The sides of `rgb` are multiples of 32."""
        scores, boxes = self._session.run(None, {"pixels": rgb[None]})
        kept = np.flatnonzero(scores[0] >= min_score)
        return boxes[0, kept], scores[0, kept]
