"""Which model file `--model` means."""

from pathlib import Path

from courtfuse.errors import CourtfuseError

BUNDLED = "bundled"


def model_path(name: str) -> Path:
    path = Path(__file__).with_name("person.onnx") if name == BUNDLED else Path(name)
    if not path.is_file():
        raise CourtfuseError(f"there is no model file {path}")
    return path.absolute()
