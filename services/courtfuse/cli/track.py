"""`courtfuse track`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from courtfuse.detection.choice import BUNDLED

ModelOption = Annotated[str, typer.Option(help="An ONNX file, instead of the bundled detector.")]


def track(
    site: Annotated[Path, typer.Argument(help="The site file.")],
    out: Annotated[Path, typer.Option(help="The run folder to make.")],
    redis: Annotated[
        str | None,
        typer.Option(metavar="URL|local", help="Run the stages as services on this Redis, or a private one."),
    ] = None,
    model: ModelOption = BUNDLED,
    fusion: Annotated[Literal["bodies", "mixture", "none"], typer.Option(help="How cameras are combined.")] = "bodies",
    workers: Annotated[
        int | None, typer.Option(min=1, max=256, help="Detector processes [default: one per core].")
    ] = None,
    metrics_port: Annotated[
        int | None, typer.Option(min=1, max=65000, help="With --redis: the first of the services' Prometheus ports.")
    ] = None,
) -> None:
    """Find every player's position in a site's videos or detections."""
    import time

    started_s = time.monotonic()
    from contextlib import nullcontext
    from functools import partial

    from courtfuse.archive.files import refuse_existing
    from courtfuse.cli.console import progress_bars, usable_cores
    from courtfuse.cli.planning import make_plan
    from courtfuse.cli.pool import run_pooled
    from courtfuse.cli.runner import execute, require_complete
    from courtfuse.site.file import read_site

    site_file = read_site(site)
    refuse_existing(out)
    plan = make_plan(site_file, out, model, fusion)
    workers = workers or usable_cores()
    if redis is not None:
        from courtfuse.cli.services import on_redis
    with (
        on_redis(redis, workers, metrics_port)
        if redis is not None
        else nullcontext(partial(run_pooled, workers=workers)) as runner,
        progress_bars() as progress,
    ):
        outcome = execute(site_file, plan, runner, progress)
    spent_s = time.monotonic() - started_s
    for note in outcome.notes:
        typer.echo(f"note: {note}", err=True)
    speed = f"{outcome.frames} frames in {spent_s:.1f} s ({outcome.frames / spent_s:.0f} frames/s)"
    typer.echo(f"{outcome.tracks} tracks from {speed}: {out / 'tracks.parquet'}")
    require_complete(outcome)
