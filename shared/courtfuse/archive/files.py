"""Care with users' files: nothing is overwritten, and nothing is left half written."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from courtfuse.errors import CourtfuseError


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def refuse_existing(path: Path) -> None:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise CourtfuseError(f"{path} already exists: choose another --out, or move it away")


@contextmanager
def whole(path: Path) -> Iterator[Path]:
    """A name to write to, which becomes `path` if the block succeeds."""
    draft = path.with_name(f".part-{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
