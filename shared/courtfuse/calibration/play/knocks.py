"""A camera that was knocked during a run: noticed by the others, and its boxes turned back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from courtfuse.calibration.play.joint import AT_ONCE_S, matches, moved, refine_cameras, sampled
from courtfuse.calibration.play.spots import SLACK_M, Spots, all_pairs, at_once, spots_of
from courtfuse.geometry.arrays import Floats
from courtfuse.geometry.boxes import Boxes
from courtfuse.geometry.camera import Camera
from courtfuse.geometry.frames import Frames, between, chosen
from courtfuse.geometry.hall import Hall

FEWEST_CAMERAS = 3  # of two that disagree, either may be the one
_MOMENTS, _STEP_S, _WINDOW_S, _MOST_WINDOWS = 1200, 0.4, 2.4, 120
_BIN_M, _BINS = 0.08, 64  # at the people's range, and either side of no turn at all
_LEAST_VOTERS = 12
_LEAST_JUMP_M, _LEAST_ASKEW_M = 0.11, 0.25
_GAIN, _GAIN_THROUGHOUT, _LOST = 1.12, 1.6, 0.35
_KNOCKED = np.array([0.05] * 3 + [0.0] * 4)


@dataclass(frozen=True)
class Knock:
    """From `at_s` on, give or take `blur_s`, the camera looked as `turned` does. None if that could not be found."""

    camera: int
    at_s: float
    blur_s: float
    turned: Camera | None

    def undone(self, calibrated: Camera, frames: Frames[Boxes]) -> Frames[Boxes]:
        """The boxes that the camera would have given without it. Frames that are in doubt are left out."""
        before = between(frames, -np.inf, self.at_s - self.blur_s)
        if self.turned is None:
            return before
        after = between(frames, self.at_s + self.blur_s, np.inf)
        edges = after.rows.edges.astype(float)
        # A box that the border cut would pass for a whole one once it had moved inwards.
        whole = ((edges[:, :2] > 2) & (edges[:, 2:] < np.subtract(calibrated.size, 3))).all(1)
        middle = (edges[:, :2] + edges[:, 2:]) / 2
        sides = np.where(np.eye(2, dtype=bool)[[0, 1, 0, 1]], edges[..., None], middle[:, None])
        edges = calibrated.project(calibrated.position_m + self.turned.rays(sides))[:, range(4), [0, 1, 0, 1]]
        kept = whole & np.isfinite(edges).all(1)
        counts = np.bincount(np.repeat(np.arange(len(after)), after.counts)[kept], minlength=len(after))
        rows = replace(after.rows, edges=edges.astype(np.float32))[kept]
        return Frames.joined([before, Frames(after.t_us, counts, rows)])


def find_knock(hall: Hall, boxes: Sequence[Frames[Boxes]]) -> Knock | None:
    """The clearest one. It counts only if the cameras agree clearly better once it is undone."""
    filmed = [frames.t_us for frames in boxes if len(frames) > 1]
    if len(filmed) < FEWEST_CAMERAS:
        return None
    start_s, stop_s = min(t[0] for t in filmed) / 1e6, max(t[-1] for t in filmed) / 1e6
    spots = sampled(hall, boxes, min(_MOMENTS, int((stop_s - start_s) / _STEP_S) + 1))
    ends_s = np.linspace(start_s, stop_s, int(np.clip((stop_s - start_s) / _WINDOW_S, 1, _MOST_WINDOWS)) + 1)
    trials = [
        _tried(hall, boxes, spots, camera, *suspicion)
        for camera in range(len(boxes))
        if len(spots[camera].rows)
        for suspicion in _suspicions(hall.cameras[camera], spots, camera, ends_s)
    ]
    return max(filter(None, trials), key=lambda trial: trial[0], default=(0, None))[1]


def _bearings(camera: Camera, spots: Spots) -> Floats:
    """(n, 2): pan and tilt of each body's middle."""
    local = spots.place_m * [1, 1, 0.5] @ camera.rotation.T + camera.tvec_m
    return np.arctan2(local[:, :2], local[:, 2:])


def _suspicions(
    camera: Camera, spots: Sequence[Frames[Spots]], own: int, ends_s: Floats
) -> Iterator[tuple[float, float, Floats]]:
    """Since when the camera may be askew, give or take how long, and by what pan and tilt.

    In each window of time, its boxes vote for the turns that would lay them on what other cameras see.
    """
    mine, side = spots[own], 2 * _BINS + 1
    range_m = float(np.median(np.linalg.norm(mine.rows.place_m - camera.position_m, axis=1)))
    window, bearing = np.searchsorted(ends_s[1:-1], mine.t_us / 1e6), _bearings(camera, mine.rows)
    cells, voters = [np.zeros(0, int)], np.zeros(len(ends_s) - 1)
    for other in (each for index, each in enumerate(spots) if index != own):
        frames, others = at_once(mine, other, AT_ONCE_S)
        pairs = all_pairs(mine, frames, other, others)
        pairs = pairs[camera.in_picture(camera.project(other.rows.place_m * [1, 1, 0.5]))[pairs.b]]
        step = np.round((bearing[pairs.a] - _bearings(camera, other.rows)[pairs.b]) * range_m / _BIN_M).astype(int)
        at = window[frames][pairs.moment]
        cells.append((at * side**2 + (step + _BINS) @ [side, 1])[(np.abs(step) <= _BINS).all(1)])
        voters += np.minimum(
            *(np.bincount(at[np.unique(r, return_index=True)[1]], None, len(voters)) for r in (pairs.a, pairs.b))
        )
    votes = np.bincount(np.concatenate(cells), minlength=len(voters) * side**2).reshape(-1, side, side)
    windows = np.flatnonzero(voters >= _LEAST_VOTERS)
    if not len(windows):
        return
    peaks_m = _BIN_M * np.array([_peak(votes[window].astype(np.float32)) for window in windows])

    def scatter_m(part: Floats) -> Floats:
        return np.asarray(np.minimum(np.linalg.norm(part - np.median(part, 0), axis=1), 4 * _LEAST_JUMP_M))

    splits = range(1, len(windows) - 1)
    if splits:
        split = min(splits, key=lambda at: scatter_m(peaks_m[:at]).sum() + scatter_m(peaks_m[at:]).sum())
        before_m, after_m = peaks_m[:split], peaks_m[split:]
        jump_m = np.median(np.linalg.norm(after_m - np.median(before_m, 0), axis=1))
        if jump_m > max(_LEAST_JUMP_M, 2.5 * np.median(scatter_m(before_m))):
            first_s, last_s = ends_s[windows[max(split - 2, 0)]], ends_s[windows[split] + 1]
            yield float(first_s), float(last_s), np.median(after_m, 0) / range_m
    if np.linalg.norm(usual_m := np.median(peaks_m, 0)) > _LEAST_ASKEW_M:
        yield -np.inf, float(ends_s[0]), usual_m / range_m


def _peak(votes: Floats) -> Floats:
    """In bins from the middle."""
    smooth = cv2.GaussianBlur(votes, (0, 0), 1.2)
    return np.subtract(np.unravel_index(smooth.argmax(), smooth.shape), _BINS).astype(float)


def _matched(mine: Frames[Spots], spots: Sequence[Frames[Spots]], own: int) -> Floats:
    """For each frame of `mine`, how many of the other cameras' boxes match its own."""
    frame, total = np.repeat(np.arange(len(mine)), mine.counts), np.zeros(len(mine))
    for pairs, closeness in (matches(mine, other, SLACK_M) for index, other in enumerate(spots) if index != own):
        total += np.bincount(frame[pairs.a], closeness, len(mine))
    return total


def _tried(
    hall: Hall,
    boxes: Sequence[Frames[Boxes]],
    spots: Sequence[Frames[Spots]],
    own: int,
    first_s: float,
    last_s: float,
    turn: Floats,
) -> tuple[float, Knock] | None:
    """The knock between those two times, if there was one, and how much agreement undoing it gains."""
    cameras, freedom = list(hall.cameras), np.zeros((len(boxes), len(_KNOCKED)))
    cameras[own], freedom[own] = moved(cameras[own], np.array([-turn[1], turn[0], 0, 0, 0, 0, 0])), _KNOCKED
    later = [between(frames, (first_s + 2 * last_s) / 3, np.inf) for frames in boxes]
    turned = refine_cameras(replace(hall, cameras=tuple(cameras)), later, freedom, 60).cameras[own]
    t_s, same = spots[own].t_us / 1e6, chosen(boxes[own], np.searchsorted(boxes[own].t_us, spots[own].t_us))
    old, new = (_matched(each, spots, own) for each in (spots[own], spots_of(hall.court, turned, same, 1e-3)))
    before, after = t_s < first_s + (last_s - first_s) / 3 if np.isfinite(first_s) else t_s < first_s, t_s >= last_s
    if not after.any():
        return None
    if not before.any():
        gained = new.sum() > _GAIN_THROUGHOUT * old.sum() and new.sum() > 0.25 * len(same.rows)
        return (float((new - old).sum()), Knock(own, float(t_s[0]), 0.0, turned)) if gained else None
    usual, counts = old[before].sum() / max(spots[own].counts[before].sum(), 1), spots[own].counts
    lost = max(old[after].sum(), new[after].sum()) < _LOST * usual * counts[after].sum()
    if lost:
        new = 0.5 * usual * counts
    elif new[after].sum() < _GAIN * old[after].sum() or old[before].sum() < new[before].sum():
        return None
    gains = np.cumsum((new - old)[::-1])[::-1]
    at = max(int(gains.argmax()), 1)
    gap_s = float(t_s[at] - t_s[at - 1])
    return float(gains[at]), Knock(own, float(t_s[at]) - gap_s / 2, gap_s, None if lost else turned)
