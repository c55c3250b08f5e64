"""Rows that belong to a run of one camera's frames."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Generic, Protocol, Self, TypeVar

import numpy as np

from courtfuse.geometry.arrays import Ints


class _Rows(Protocol):
    def __getitem__(self, rows: slice, /) -> Self: ...


Rows = TypeVar("Rows", bound=_Rows)


@dataclass(frozen=True)
class Frames(Generic[Rows]):
    """Frame i was taken at `t_us[i]`, which rises, and owns the next `counts[i]` of `rows`. It may own none."""

    t_us: Ints
    counts: Ints
    rows: Rows

    def __len__(self) -> int:
        return len(self.t_us)

    def __iter__(self) -> Iterator[tuple[int, Rows]]:
        stops = np.cumsum(self.counts).tolist()
        for t_us, start, stop in zip(self.t_us.tolist(), [0, *stops], stops, strict=False):
            yield t_us, self.rows[start:stop]

    def pieces(self, length: int) -> Iterator[Self]:
        """Consecutive runs of at most `length` frames."""
        start = 0
        for first in range(0, len(self), length):
            counts = self.counts[first : first + length]
            stop = start + int(counts.sum())
            yield type(self)(self.t_us[first : first + length], counts, self.rows[start:stop])
            start = stop
