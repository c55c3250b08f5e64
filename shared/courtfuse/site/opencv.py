"""Calibrations as OpenCV's programs save them: FileStorage's YAML, XML and JSON, and NumPy's .npz."""

import re
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import cv2
import numpy as np
from yaml import YAMLError

from courtfuse.errors import CourtfuseError
from courtfuse.geometry.arrays import Floats
from courtfuse.site.file import LARGEST_BYTES, load_yaml

_MOST_BRACKETS = 2000  # OpenCV's parsers recurse into them without a limit
# In lower case, without underscores.
_NAMES = {
    "matrix": ("cameramatrix", "mtx", "k", "matrix", "intrinsicmatrix", "intrinsics"),
    "distortion": ("distortioncoefficients", "distcoeffs", "distcoeff", "dist", "d", "distortion"),
    "rvec": ("rvec", "rvecs", "r", "rotation", "rotationmatrix"),
    "tvec_m": ("tvec", "tvecs", "t", "translation", "tvecm"),
    "width": ("imagewidth", "width"),
    "height": ("imageheight", "height"),
    "fisheye": ("fisheyemodel",),
}


def read_opencv(path: Path) -> tuple[dict[str, Any], tuple[int, int] | None]:
    """The keys of a `calibration`, and the picture's size if the file states it.

    A pose counts only if there is exactly one: a chessboard's many say nothing about the court.
    """
    arrays = {re.sub("[_ ]", "", str(name).lower()): array for name, array in _arrays(path).items()}
    found = {key: next((arrays[n].ravel() for n in names if n in arrays), np.zeros(0)) for key, names in _NAMES.items()}
    if found["matrix"].size != 9:
        raise CourtfuseError(f"{path} has no 3x3 `camera_matrix` (or `mtx`, or `K`)")
    if found["fisheye"].any():
        raise CourtfuseError(f"{path} is from OpenCV's fisheye module: leave it out, and clicks or lines fit the lens")
    keys = {"matrix": found["matrix"].reshape(3, 3).tolist(), "distortion": found["distortion"].tolist()}
    if found["tvec_m"].size == 3 and found["rvec"].size in (3, 9):
        rvec = found["rvec"] if found["rvec"].size == 3 else cv2.Rodrigues(found["rvec"].reshape(3, 3))[0]
        keys |= {"rvec": rvec.ravel().tolist(), "tvec_m": found["tvec_m"].tolist()}
    sides = np.append(found["width"], found["height"])
    return keys, (int(sides[0]), int(sides[1])) if len(sides) == 2 and np.isfinite(sides).all() else None


def _arrays(path: Path) -> dict[str, Floats]:
    try:
        if path.stat().st_size > LARGEST_BYTES:
            raise CourtfuseError(f"{path} is over {LARGEST_BYTES // 10**6} MB, too large for a calibration")
        if path.suffix.lower() == ".npz":
            with np.load(path, allow_pickle=False) as saved:
                small = [name for name in saved if saved.zip.getinfo(f"{name}.npy").file_size < LARGEST_BYTES]
                return {name: saved[name].astype(float) for name in small if saved[name].dtype.kind in "fiub"}
        text = path.read_text("utf-8-sig").lstrip()
        if not text.startswith(("%YAML", "<")):
            return {name: np.array(_numbers(value)) for name, value in dict(load_yaml(text.encode())).items()}
        if sum(map(text.count, "[{<")) + text.count("- ") > _MOST_BRACKETS:
            raise ValueError
        storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        return {name: np.array(_numbers(storage.getNode(name))) for name in storage.root().keys()}  # noqa: SIM118
    except OSError as error:
        raise CourtfuseError(f"cannot read {path}: {error.strerror}") from None
    except (
        cv2.error,
        SystemError,
        ValueError,
        LookupError,
        TypeError,
        EOFError,
        RecursionError,
        BadZipFile,
        YAMLError,
    ):
        raise CourtfuseError(f"{path} is not an OpenCV calibration in YAML, XML, JSON or .npz") from None


def _numbers(value: object) -> list[float]:
    """All that there are in a number, in lists of them, or in a matrix's `data`."""
    if isinstance(value, cv2.FileNode):
        if value.isSeq():
            return _numbers([value.at(index) for index in range(value.size())])
        return _numbers(value.getNode("data")) if value.isMap() else [value.real()] * (value.isReal() or value.isInt())
    if isinstance(value, dict):
        return _numbers(value.get("data"))
    if isinstance(value, list):
        return [number for each in value for number in _numbers(each)]
    try:
        return [float(str(value))]  # YAML 1.1 takes 1e-05 for text
    except ValueError:
        return []
