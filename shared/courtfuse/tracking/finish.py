"""A finished run, refined with hindsight."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from courtfuse.evaluation.truth import Truth
from courtfuse.geometry.arrays import Pixels
from courtfuse.geometry.boxes import Boxes
from courtfuse.geometry.frames import Frames
from courtfuse.geometry.hall import Hall

Table = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Finished:
    """`tracks` has `t_s` and the columns of `People`, by time and then id. `learned` can be written as JSON."""

    tracks: Table
    crossings: Table = field(default_factory=dict)
    learned: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    pictures: dict[str, Pixels] = field(default_factory=dict)


def finish(
    hall: Hall,
    fps: float,
    method: str,
    live: Table,
    boxes: Sequence[Frames[Boxes]],
    annotations: Truth | None = None,
    on_progress: Callable[[float], None] | None = None,
) -> Finished:
    return Finished(live)
