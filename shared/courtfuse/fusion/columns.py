"""Tables kept as one array per column."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from courtfuse.geometry.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Columns:
    """Base of dataclasses whose fields are all arrays with one row per item."""

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self, rows: Mask | Ints | slice) -> Self:
        return type(self)(**{name: column[rows] for name, column in vars(self).items()})

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def sum_by(group: Ints, values: Floats, groups: int) -> Floats:
    """Rows of `values` (n, ...) added up into (groups, ...)."""
    width = math.prod(values.shape[1:])
    cells = (group[:, None] * width + np.arange(width)).ravel()
    return (
        np.bincount(cells, values.ravel(), groups * width).astype(float, copy=False).reshape(groups, *values.shape[1:])
    )


def best_by(group: Ints, value: Floats) -> Ints:
    """The row with the highest value in each group that has any, in the order of the groups."""
    order = np.lexsort((-value, group))
    return order[starts(group[order])]


def starts(group: Ints) -> Mask:
    """True at the first row of each run of equal values."""
    first = np.ones(len(group), bool)
    first[1:] = group[1:] != group[:-1]
    return first


def spans(first: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """The ranges first[i] to first[i] + counts[i] laid end to end: for each element, i and its value."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + (first + counts - np.cumsum(counts))[owner]
