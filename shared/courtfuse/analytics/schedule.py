"""When the game was on, and which way it was played."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from courtfuse.analytics.motion import Motion
from courtfuse.geometry.arrays import Ints, Mask

EAST, WEST = 1, -1


def clock(t_s: float) -> str:
    """Minutes and seconds, as on a scoreboard."""
    minutes, seconds = divmod(abs(round(t_s)), 60)
    return f"{'-' * (round(t_s) < 0)}{minutes}:{seconds:02}"


@dataclass(frozen=True)
class Period:
    """From tick `start` up to `stop`. The first team `attacks` `EAST` or `WEST`; 0 is not yet known."""

    name: str
    start: int
    stop: int
    attacks: int = 0


@dataclass(frozen=True)
class Schedule:
    """One or more periods, in order and apart. Stoppages are first and stop ticks, and may overlap."""

    fps: float
    periods: tuple[Period, ...]
    stoppages: tuple[tuple[int, int], ...] = ()

    @cached_property
    def _on(self) -> Mask:
        """For each tick from the first period's start, and one after the last's end."""
        origin = self.periods[0].start
        on = np.zeros(self.periods[-1].stop - origin + 1, bool)
        for period in self.periods:
            on[period.start - origin : period.stop - origin] = True
        for start, stop in self.stoppages:
            on[max(start - origin, 0) : max(stop - origin, 0)] = False
        return on

    def in_play(self, tick: Ints) -> Mask:
        return self._on[np.clip(tick - self.periods[0].start, -1, len(self._on) - 1)]

    def playing_s(self, start: int, stop: int) -> float:
        origin = self.periods[0].start
        return np.count_nonzero(self._on[max(start - origin, 0) : max(stop - origin, 0)]) / self.fps

    @property
    def length_s(self) -> float:
        return self.playing_s(self.periods[0].start, self.periods[-1].stop)

    def period_at(self, tick: Ints) -> Ints:
        """The index of the latest period to have begun, or of the first."""
        return np.maximum(np.searchsorted([period.start for period in self.periods], tick, "right") - 1, 0)

    def attacks(self, tick: Ints) -> Ints:
        return np.array([period.attacks for period in self.periods], np.int8)[self.period_at(tick)]

    def only(self, period: Period) -> Self:
        return replace(self, periods=(period,))

    def with_ends(self, first_team: Sequence[Motion], second_team: Sequence[Motion]) -> Self:
        """Ends change after half of the periods. Unless one says otherwise, a team defends the end it is nearer to."""
        count = len(self.periods)
        turns = np.where((np.arange(count) >= count // 2) & (count > 1), -1, 1)
        stated = [period.attacks * turn for period, turn in zip(self.periods, turns, strict=True) if period.attacks]

        def mean_x_m(team: Sequence[Motion]) -> float:
            x_m = [(each.x_m * turns[self.period_at(each.tick)])[self.in_play(each.tick)] for each in team]
            return sum(float(each.sum()) for each in x_m) / max(sum(map(len, x_m)), 1)

        opening = stated[0] if stated else EAST if mean_x_m(first_team) <= mean_x_m(second_team) else WEST
        periods = [replace(p, attacks=p.attacks or int(opening * t)) for p, t in zip(self.periods, turns, strict=True)]
        return replace(self, periods=tuple(periods))
