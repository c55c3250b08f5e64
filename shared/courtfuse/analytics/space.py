"""Where people were: heat maps and a team's shape."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from courtfuse.analytics.motion import Motion
from courtfuse.analytics.schedule import Schedule
from courtfuse.geometry.arrays import Floats

_CELLS_ALONG = 80
_FEWEST = 2


@dataclass(frozen=True)
class Shape:
    """Means over the instants with two or more of the team. `depth_m` is along the court and `width_m` across it.

    `spread_m` is the players' mean distance from their centre, and `players` how many there were.
    """

    centre_x_m: float
    centre_y_m: float
    width_m: float
    depth_m: float
    spread_m: float
    players: float


def attacking_east(motion: Motion, schedule: Schedule, team: int) -> Motion:
    """The rows in play, turned half round whenever `team` attacks west. Anybody else turns with the first team."""
    motion = motion[schedule.in_play(motion.tick)]
    turn = schedule.attacks(motion.tick) * (-1 if team == 1 else 1)
    return replace(motion, x_m=motion.x_m * turn, y_m=motion.y_m * turn)


def heat_s(motion: Motion, outline_m: Floats, fps: float) -> Floats:
    """Seconds spent in each cell of the outline's bounding box, (rows, columns), north first."""
    low, sides = outline_m.min(0), np.ptp(outline_m, axis=0)
    columns, rows = np.maximum(np.round(sides / sides.max() * _CELLS_ALONG), 1).astype(int).tolist()
    column = ((motion.x_m - low[0]) / sides[0] * columns).astype(int).clip(0, columns - 1)
    row = rows - 1 - ((motion.y_m - low[1]) / sides[1] * rows).astype(int).clip(0, rows - 1)
    return np.bincount(row * columns + column, minlength=rows * columns).reshape(rows, columns) / fps


def shape_of(team: Sequence[Motion]) -> Shape | None:
    if len(team) < _FEWEST:
        return None
    together = Motion.joined(team)
    together = together[np.argsort(together.tick, kind="stable")]
    _, first, count = np.unique(together.tick, return_index=True, return_counts=True)
    if not (enough := count >= _FEWEST).any():
        return None
    place = np.column_stack([together.x_m, together.y_m]).astype(float)
    centre = np.add.reduceat(place, first) / count[:, None]
    depth, width = (np.maximum.reduceat(place, first) - np.minimum.reduceat(place, first)).T
    spread = np.add.reduceat(np.hypot(*(place - np.repeat(centre, count, 0)).T), first) / count
    return Shape(*(float(each[enough].mean()) for each in (*centre.T, width, depth, spread, count)))


def pace_m_min(team: Sequence[Motion], edges: Floats) -> Floats:
    """A player's mean pace between each pair of ticks in `edges`. NaN where there is nobody."""
    together = Motion.joined(team)
    rows = np.histogram(together.tick, edges)[0]
    summed = np.histogram(together.tick, edges, weights=together.speed_m_s.astype(float))[0]
    return np.asarray(60 * summed / np.where(rows, rows, np.nan))
