"""Identities, teams and memory over a whole simulated match with substitutions: `python benchmarks/long_match.py`.

Boxes and kit colours are simulated without video. The truth is scored twice a second.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as the command sets it, before NumPy loads

import resource
import time

import numpy as np
import typer

from courtfuse.evaluation.scores import score_tracks
from courtfuse.fusion.known import Truth
from courtfuse.simulation.boxes import simulate_boxes
from courtfuse.simulation.scene import Scene
from courtfuse.tracking.finish import finish, live_table
from courtfuse.tracking.people import OTHER_KIT


def right_team(truth, team, tracks, fps):
    """The share of the positions near a person that have his team, whichever team is called 0."""
    scored = np.flatnonzero(np.isin(np.round(tracks["t_s"] * fps), np.round(truth.t_s * fps)))
    floor_m = np.column_stack([tracks["x_m"], tracks["y_m"]])[scored]
    point, row, _ = truth.nearest(tracks["t_s"][scored], floor_m, 0.5 / fps)
    near = (np.hypot(*(floor_m[point] - truth.floor_m[row]).T) < 0.5) & ~truth.ignore[row]
    given, true = tracks["team"][scored[point[near]]], np.minimum(team[row[near]], OTHER_KIT).astype(int)
    return max((given == np.array(names)[true]).mean() for names in ([0, 1, OTHER_KIT], [1, 0, OTHER_KIT]))


def main(minutes: float = 40, fps: float = 30, court: str = "futsal", seed: int = 0) -> None:
    print("Simulating", flush=True)
    match, hall = Scene(court, 60 * minutes, seed=seed, substitutions=True).stage()
    boxes = simulate_boxes(match, hall, fps, seed)
    print(f"Tracking {sum(len(frames.rows) for frames in boxes):,} boxes", flush=True)
    started_s = time.process_time()
    live = live_table(hall, fps, "bodies", boxes)
    tracked_s = time.process_time()
    run = finish(hall, fps, "bodies", live, boxes, on_progress=lambda share: print(f"Refining {share:.0%}", end="\r"))
    spent_s, peak_mb = time.process_time() - tracked_s, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"CPU: {tracked_s - started_s:.0f} s live and {spent_s:.0f} s refining. Peak memory: {peak_mb:.0f} MB.")
    rows = match.truth(match.times_s(fps)[:: max(round(fps / 2), 1)])
    truth = Truth.of(rows)
    for name, table in ("refined", run.tracks), ("live", live):
        scores, team = score_tracks(truth, table), right_team(truth, rows[:, -1], table, fps)
        print(
            f"{name}: MOTA {scores.mota:.3f}, IDF1 {scores.idf1:.3f}, {scores.id_switches} switches, "
            f"{len(np.unique(table['track_id']))} ids for {len(np.unique(truth.id))} people, right team {team:.2%}, "
            f"error {scores.error_m:.3f} m, inside the uncertainty {scores.inside_uncertainty:.1%}, "
            f"distance {scores.distance_error:+.1%}"
        )
    print(f"{len(run.crossings['t_s'])} doubtful crossings")


if __name__ == "__main__":
    typer.run(main)
