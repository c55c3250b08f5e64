"""`courtfuse overlay`."""

import math
from pathlib import Path
from typing import Annotated

import typer


def overlay(
    run: Annotated[Path, typer.Argument(help="A run folder.")],
    out: Annotated[Path | None, typer.Option(help="The video to make [default: RUN/overlay.mp4].")] = None,
    start: Annotated[float, typer.Option(help="Seconds.", show_default=False)] = -math.inf,
    stop: Annotated[float, typer.Option(help="Seconds.", show_default=False)] = math.inf,
) -> None:
    """Make a video of a run: the cameras beside the top view."""
    from courtfuse.cli.console import progress_bars
    from courtfuse.cli.overlay_video import write_overlay

    out = out or run / "overlay.mp4"
    with progress_bars() as progress:
        write_overlay(run, out, start, stop, progress)
    typer.echo(f"Video: {out}")
