"""Known positions: the truth for scoring, and the annotations that the mixture is fitted to."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from courtfuse.errors import CourtfuseError
from courtfuse.fusion.columns import Columns, spans, starts
from courtfuse.geometry.arrays import Floats, Ints, Mask
from courtfuse.site.table import read_table

_COLUMNS = ({"t_s"}, {"id", "track_id"}, {"x_m"}, {"y_m"})


@dataclass(frozen=True)
class Truth(Columns):
    """One row per person and instant, in time order. `floor_m` is (n, 2). Rows to `ignore` count neither way."""

    t_s: Floats
    id: Ints
    floor_m: Floats
    ignore: Mask

    def nearest(self, t_s: Floats, floor_m: Floats, within_s: float) -> tuple[Ints, Ints, Floats]:
        """The points (n, 2) that have an annotated instant within reach of their times (n,).

        With each, the row of that instant that is nearest to it, and its distance from the second nearest.
        """
        after = np.searchsorted(self.t_s, t_s)
        earlier, later = self.t_s[np.maximum(after - 1, 0)], self.t_s[np.minimum(after, len(self) - 1)]
        instant_s = np.where(t_s - earlier < later - t_s, earlier, later)
        first, stop = np.searchsorted(self.t_s, instant_s), np.searchsorted(self.t_s, instant_s, "right")
        point, row = spans(first, (stop - first) * (np.abs(instant_s - t_s) <= within_s + 1e-6))
        gap_m = np.hypot(*(floor_m[point] - self.floor_m[row]).T)
        order = np.lexsort((gap_m, point))
        best = np.flatnonzero(starts(point))
        second_m = np.where(np.diff(best, append=len(point)) > 1, np.append(gap_m[order], 0)[best + 1], np.inf)
        return point[best], row[order[best]], second_m


def read_truth(path: Path) -> Truth:
    """Columns t_s, id, x_m, y_m and perhaps ignore: by name where the file has these names, else in this order."""
    table = read_table(path, len(_COLUMNS))
    named = [i for names in (*_COLUMNS, {"ignore"}) for i, name in enumerate(table.header) if name in names]
    by_name = all(len(names.intersection(table.header)) == 1 for names in _COLUMNS)
    if not by_name and {"frame", "left", "bb_left"}.intersection(table.header):
        raise CourtfuseError(f"{path} has columns {', '.join(table.header)}; known positions need t_s,id,x_m,y_m")
    values = table.values[:, [i for i in named if i < table.values.shape[1]]] if by_name else table.values
    values = values[np.isfinite(values[:, :4]).all(1)]  # an empty cell is a position that nobody knows
    if not len(values):
        raise CourtfuseError(f"{path} has no positions: it needs rows of t_s,id,x_m,y_m")
    if (values[:, 1] != values[:, 1].round()).any() or np.abs(values[:, :4]).max() > 1e15:
        raise CourtfuseError(f"{path} needs rows of t_s,id,x_m,y_m, with whole numbers as ids")
    values = values[np.lexsort((values[:, 1], values[:, 0]))]
    twice = np.flatnonzero((values[1:, :2] == values[:-1, :2]).all(1))
    if len(twice):
        raise CourtfuseError(f"{path} has id {values[twice[0], 1]:.0f} twice at {values[twice[0], 0]:g} s")
    ignore = values[:, 4] > 0 if values.shape[1] > 4 else np.zeros(len(values), bool)
    return Truth(values[:, 0], values[:, 1].astype(np.int64), values[:, 2:4], ignore)
