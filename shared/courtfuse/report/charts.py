"""The geometry of the report's pictures. The template turns it into SVG, which prints and needs no script."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from courtfuse.analytics.schedule import Schedule, clock
from courtfuse.geometry.arrays import Floats
from courtfuse.geometry.court import Court

_BLUR_CELLS = 1.8
_HEAT_LEVELS = 40
_HEAT_STOPS = (0, 0.12, 0.35, 0.6, 0.82, 1)
_HEAT_BGRA = np.array(
    [
        [190, 150, 30, 0],
        [200, 170, 35, 95],
        [150, 215, 70, 190],
        [70, 225, 250, 230],
        [50, 150, 255, 245],
        [60, 65, 245, 255],
    ]
)
_TICKS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600)
_MOST_TICKS = 6


@dataclass(frozen=True)
class Floor:
    """In SVG's terms: metres, with y down. `box` and `view` are x, y, width and height."""

    outline: str
    lines: str
    box: tuple[float, ...]
    view: tuple[float, ...]


def floor_of(court: Court) -> Floor:
    def path(line: Floats) -> str:
        return "M" + " ".join(f"{x:.2f},{-y:.2f}" for x, y in line.tolist())

    (left, bottom), (right, top) = court.outline_m.min(0).tolist(), court.outline_m.max(0).tolist()
    margin = 0.025 * max(right - left, top - bottom)
    box = np.array([left, -top, right - left, top - bottom])
    view = box + margin * np.array([-1, -1, 2, 2])
    outline = path(court.outline_m) + "Z"
    return Floor(
        outline, "".join(map(path, court.lines_m)) or outline, *(tuple(b.round(2).tolist()) for b in (box, view))
    )


def heat_picture(heat_s: Floats) -> str:
    """A data URL. The square root lets the paths between a player's favourite spots show."""
    blurred = np.sqrt(cv2.GaussianBlur(heat_s, (0, 0), _BLUR_CELLS))
    level = np.round(blurred / max(blurred.max(), 1e-9) * _HEAT_LEVELS).astype(int)
    steps = np.linspace(0, 1, _HEAT_LEVELS + 1)
    palette = np.column_stack([np.interp(steps, _HEAT_STOPS, channel) for channel in _HEAT_BGRA.T]).astype(np.uint8)
    return "data:image/png;base64," + base64.b64encode(cv2.imencode(".png", palette[level])[1].tobytes()).decode()


@dataclass(frozen=True)
class Axis:
    """A scope's time, from 0 to 100."""

    schedule: Schedule

    def at(self, tick: float) -> float:
        start, stop = self.schedule.periods[0].start, self.schedule.periods[-1].stop
        return round(min(max(100 * (tick - start) / (stop - start), 0), 100), 2)

    def span(self, start: int, stop: int) -> tuple[float, float]:
        return self.at(start), round(self.at(stop) - self.at(start), 2)

    @property
    def marks(self) -> list[tuple[float, str]]:
        fps = self.schedule.fps
        start_s, stop_s = self.schedule.periods[0].start / fps, self.schedule.periods[-1].stop / fps
        step_s = next((s for s in _TICKS_S if (stop_s - start_s) / s <= _MOST_TICKS), _TICKS_S[-1])
        times_s = np.arange(np.ceil(start_s / step_s) * step_s, stop_s + 1e-6, step_s).tolist()
        return [(self.at(t_s * fps), clock(t_s)) for t_s in times_s]

    @property
    def pauses(self) -> list[tuple[float, float]]:
        periods = self.schedule.periods
        breaks = [(before.stop, after.start) for before, after in pairwise(periods)]
        return [span for pause in (*breaks, *self.schedule.stoppages) if (span := self.span(*pause))[1]]


def pace_lines(paces_m_min: Mapping[int, Floats]) -> tuple[int, dict[int, str]]:
    """The top of the scale, and each team's path in a box of 100 by 100. It is broken where nobody played."""
    top = 50 * (int(max(np.nan_to_num(pace).max() for pace in paces_m_min.values())) // 50 + 1)
    paths = {}
    for team, pace in paces_m_min.items():
        known, x, y = np.isfinite(pace), 100 * (np.arange(len(pace)) + 0.5) / len(pace), 100 - 100 * pace / top
        paths[team] = "".join(
            f"{'L' if step and known[step - 1] else 'M'}{x[step]:.1f},{y[step]:.1f}h0"
            for step in np.flatnonzero(known).tolist()
        )
    return top, paths
