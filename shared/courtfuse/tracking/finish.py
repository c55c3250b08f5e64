"""What becomes of a run when it ends."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from courtfuse.fusion import mixture
from courtfuse.fusion.columns import spans, sum_by
from courtfuse.fusion.known import Truth
from courtfuse.geometry.arrays import Ints, Pixels
from courtfuse.geometry.boxes import Boxes
from courtfuse.geometry.frames import Frames
from courtfuse.geometry.hall import Hall
from courtfuse.tracking import refit
from courtfuse.tracking.dots import DotTracker, gaussians_of
from courtfuse.tracking.motion import PLACE
from courtfuse.tracking.people import People
from courtfuse.tracking.refine.footage import Clock
from courtfuse.tracking.refine.identity import identities
from courtfuse.tracking.refine.paths import Paths
from courtfuse.tracking.refine.run import Doubts, refine_run
from courtfuse.tracking.rerun import followed, instants
from courtfuse.tracking.teams import teams
from courtfuse.tracking.tracker import make_tracker

Table = dict[str, NDArray[Any]]
Progress = Callable[[float], None]


def _crossings(t_s: Any = (), ids: Any = (), floor_m: Any = (), chance: Any = ()) -> Table:
    ids, floor_m = (
        np.sort(np.reshape(ids, (-1, 2)).astype(np.int32)),
        np.reshape(floor_m, (-1, 2, 2)).astype(np.float32),
    )
    return {
        "t_s": np.asarray(t_s, float),
        "track_id": ids[:, 0].copy(),
        "other_id": ids[:, 1].copy(),
        "x_m": floor_m[..., 0].mean(1),
        "y_m": floor_m[..., 1].mean(1),
        "apart_m": np.linalg.norm(floor_m[:, 0] - floor_m[:, 1], axis=1),
        "swap_chance": np.asarray(chance, np.float32),
    }


@dataclass(frozen=True)
class Finished:
    """`tracks` has `t_s` and the columns of `People`, by time and then id. `crossings` are the doubtful ones.

    `learned` can be written as JSON, `notes` are for the user, and `pictures` are RGB.
    """

    tracks: Table
    crossings: Table = field(default_factory=_crossings)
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
    on_progress: Progress | None = None,
) -> Finished:
    """From all live positions (`t_s` and the columns of `People`) and each camera's boxes, however few they are.

    Only the mixture reads `annotations`. `on_progress` is told the share that is done.
    """
    people = People(**{name: live.get(name, none) for name, none in vars(People.nobody()).items()})
    tick, clock = np.round(live.get("t_s", np.zeros(0)) * fps).astype(int), Clock.covering(boxes, fps)
    if (np.diff(tick) < 0).any():
        tick, people = np.sort(tick), people[np.argsort(tick, kind="stable")]
    on_progress = on_progress or (lambda _: None)
    if not clock.ticks or method == "none":
        return Finished(_table(tick, people, fps))
    if method == "mixture":
        return _mixed(hall, clock, tick, people, boxes, annotations, on_progress)
    return _refined(hall, clock, tick, people, boxes, on_progress)


def live_table(hall: Hall, fps: float, method: str, boxes: Sequence[Frames[Boxes]]) -> Table:
    """The live positions that the fuser would give for these boxes, ready for `finish`."""
    tick, people = followed(make_tracker(hall, fps, method).update, hall, boxes, Clock.covering(boxes, fps))
    return {"t_s": tick / fps, **vars(people)}


def _table(tick: Ints, people: People, fps: float) -> Table:
    return {"t_s": np.sort(tick) / fps, **vars(people[np.lexsort((people.track_id, tick))])}


def _refined(
    hall: Hall, clock: Clock, tick: Ints, live: People, boxes: Sequence[Frames[Boxes]], on_progress: Progress
) -> Finished:
    paths, doubts, model = refine_run(hall, clock, tick, live, boxes, on_progress)
    paths = paths.in_play(hall, clock)
    if not len(paths):
        return Finished(_table(tick[:0], People.nobody(), clock.fps), learned=model.summary())
    paths = paths.handed_over(hall, clock)
    paths = paths.bridged(identities(paths, hall, clock), hall, clock)
    share = np.bincount(paths.track) / (np.ptp(paths.knot) + 1)
    team, colours = teams(sum_by(paths.track, paths.kit, len(share)), share)
    tick, people = paths.people(clock, team)
    learned = model.summary() | {"team_colours_rgb": (255 * colours.clip(0, 1)).round().reshape(-1, 2, 3).tolist()}
    return Finished({"t_s": tick / clock.fps, **vars(people)}, _named(doubts, paths, clock), learned)


def _named(doubts: Doubts, paths: Paths, clock: Clock) -> Table:
    """The doubtful crossings between people who are reported, in time order."""
    doubts, order = doubts[np.argsort(doubts.knot, kind="stable")], np.argsort(paths.knot, kind="stable")
    first, stop = (np.searchsorted(paths.knot[order], np.repeat(doubts.knot, 2), side) for side in ("left", "right"))
    side, row = spans(first, stop - first)
    there = (paths.state[order[row], PLACE] == doubts.floor_m.reshape(-1, 2)[side]).all(1)
    ids = np.zeros((len(doubts), 2), int)
    ids.flat[side[there]] = paths.track[order[row[there]]] + 1
    named = np.flatnonzero(ids.all(1))
    doubts, ids = doubts[named], ids[named]
    t_s = (clock.first_tick + doubts.knot * clock.stride) / clock.fps
    return _crossings(t_s, ids, doubts.floor_m, doubts.chance)


def _mixed(
    hall: Hall,
    clock: Clock,
    tick: Ints,
    people: People,
    boxes: Sequence[Frames[Boxes]],
    annotations: Truth | None,
    on_progress: Progress,
) -> Finished:
    errors: list[mixture.CameraError | None] = [None] * len(boxes)
    learned: dict[str, Any] = {}
    notes = []
    if annotations is not None:
        errors, samples = refit.fit_errors(hall, clock.fps, boxes, annotations)
        learned = {
            "mixture_samples": samples,
            "mixture_mean_m": [error and error.mean_m.tolist() for error in errors],
            "mixture_covariance_m2": [error and error.covariance_m2.tolist() for error in errors],
        }
        if few := [f"{n} for camera {i + 1}" for i, n in enumerate(samples) if n < mixture.FEWEST_SAMPLES]:
            notes.append(
                f"Too few projections lie within {mixture.NEAREST_M:g} m of one annotation and over "
                f"{mixture.SECOND_NEAREST_M:g} m from all others to fit the mixture: {', '.join(few)}, where "
                f"{mixture.FEWEST_SAMPLES} are needed. Those cameras' geometry is used instead. "
                "Annotate moments at which people stand far apart."
            )
        if any(errors):
            tick, people = followed(DotTracker(hall, True, errors).update, hall, boxes, clock, on_progress)
    shown = int(tick[len(tick) // 2]) if len(tick) else clock.first_tick
    pictures = {}
    for instant in instants(hall, boxes, Clock(clock.fps, shown, 1)):
        pictures["density"] = refit.density_picture(hall, gaussians_of(hall, errors, instant)[0])
        learned["density_t_s"] = instant.t_s
    return Finished(_table(tick, people, clock.fps), learned=learned, notes=notes, pictures=pictures)
