"""What `--model` and `--device` mean. Imports nothing heavy, since every command's help needs it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from courtfuse.errors import CourtfuseError

BUNDLED = "bundled"
DEFAULT_TEACHER = "facebook/detr-resnet-50"
MODELS = "An ONNX file, an OpenCV cascade, or a transformers detector's hub name or folder."
DEVICES = "Where the detector runs: cpu, cuda, cuda:N, tensorrt or tensorrt:N."
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_FILE_SUFFIXES = {".onnx", ".xml", ".yml", ".yaml", ".pt", ".pth", ".engine", ".safetensors"}


@dataclass(frozen=True)
class Device:
    kind: str = "cpu"
    index: int = 0

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"cpu|(cuda|tensorrt)(?::([0-9]{1,3}))?", text.lower())
        if not match:
            raise CourtfuseError(f"'{text}' is not a device: use cpu, cuda, cuda:N, tensorrt or tensorrt:N")
        return cls(match[1] or "cpu", int(match[2] or 0))

    @property
    def is_gpu(self) -> bool:
        return self.kind != "cpu"

    def __str__(self) -> str:
        return f"{self.kind}:{self.index}" if self.is_gpu else self.kind


def resolve_model(name: str) -> str:
    """`BUNDLED`, or the absolute path of a file that is known to load. A transformers detector is exported once."""
    if name == BUNDLED:
        return name
    if not name.strip():
        raise CourtfuseError("--model is empty")
    path = Path(name).expanduser()
    on_hub = _HUB_NAME.fullmatch(name) and path.suffix.lower() not in _FILE_SUFFIXES and not path.exists()
    if on_hub or path.is_dir():
        from courtfuse.detection.cache import exported

        path = exported(name if on_hub else path.absolute())
    from courtfuse.detection.detector import open_detector

    resolved = str(model_path(str(path)))
    open_detector(resolved)
    return resolved


def model_path(resolved: str) -> Path:
    path = Path(__file__).with_name("person.onnx") if resolved == BUNDLED else Path(resolved)
    if not path.is_file():
        raise CourtfuseError(f"there is no model file {path}")
    return path.absolute()


def half_twin(path: Path) -> Path:
    """Beside each model that `train` or `adapt` made lie its float16 weights, for GPUs and for further training."""
    return path.with_suffix(".half.onnx")
