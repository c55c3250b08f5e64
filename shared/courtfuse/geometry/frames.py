"""Rows that belong to a run of one camera's frames."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np

from courtfuse.geometry.arrays import Ints
from courtfuse.geometry.boxes import Boxes


class _Rows(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, rows: Ints | slice, /) -> Self: ...


Rows = TypeVar("Rows", bound=_Rows)


def join_rows(parts: Sequence[Rows]) -> Rows:
    """One or more dataclasses of arrays, end to end."""
    first: Any = parts[0]
    joined: Rows = type(first)(*(np.concatenate([getattr(p, field.name) for p in parts]) for field in fields(first)))
    return joined


@dataclass(frozen=True)
class Frames(Generic[Rows]):
    """Frame i was taken at `t_us[i]`, which rises, and owns the next `counts[i]` of `rows`. It may own none."""

    t_us: Ints
    counts: Ints
    rows: Rows

    @classmethod
    def of(cls, t_us: Sequence[int], each: Sequence[Rows]) -> Self:
        """From one or more frames' own rows."""
        return cls(np.array(t_us, np.int64), np.array([len(rows) for rows in each], np.int64), join_rows(each))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        t_us, counts = np.concatenate([p.t_us for p in parts]), np.concatenate([p.counts for p in parts])
        return cls(t_us, counts, join_rows([part.rows for part in parts]))

    def __len__(self) -> int:
        return len(self.t_us)

    def __iter__(self) -> Iterator[tuple[int, Rows]]:
        stops = np.cumsum(self.counts).tolist()
        for t_us, start, stop in zip(self.t_us.tolist(), [0, *stops], stops, strict=False):
            yield t_us, self.rows[start:stop]

    def part(self, start: int, stop: int) -> Self:
        """Frames `start` up to `stop`, without a copy."""
        first, counts = int(self.counts[:start].sum()), self.counts[start:stop]
        return type(self)(self.t_us[start:stop], counts, self.rows[first : first + int(counts.sum())])

    def pieces(self, length: int) -> Iterator[Self]:
        """Consecutive runs of at most `length` frames."""
        start = 0
        for first in range(0, len(self), length):
            counts = self.counts[first : first + length]
            stop = start + int(counts.sum())
            yield type(self)(self.t_us[first : first + length], counts, self.rows[start:stop])
            start = stop


def chosen(frames: Frames[Rows], indices: Ints) -> Frames[Rows]:
    """Those frames, in that order."""
    counts = frames.counts[indices]
    shifts = np.cumsum(frames.counts)[indices] - np.cumsum(counts)
    return Frames(frames.t_us[indices], counts, frames.rows[np.arange(counts.sum()) + np.repeat(shifts, counts)])


def between(frames: Frames[Boxes], start_s: float, stop_s: float) -> Frames[Boxes]:
    return frames.part(*np.searchsorted(frames.t_us, [start_s * 1e6, stop_s * 1e6]).tolist())


def no_frames() -> Frames[Boxes]:
    return Frames(np.empty(0, np.int64), np.empty(0, np.int64), Boxes.of(np.empty((0, 4))))
