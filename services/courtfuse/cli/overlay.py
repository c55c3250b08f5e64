"""`courtfuse overlay`."""

import math
from itertools import count
from pathlib import Path
from typing import Annotated

import typer


def overlay(
    run: Annotated[Path, typer.Argument(help="A run folder.")],
    out: Annotated[
        Path | None, typer.Option(help="The video to make [default: RUN/overlay.mp4, or the next free name].")
    ] = None,
    start: Annotated[float, typer.Option(help="Seconds.", show_default=False)] = -math.inf,
    stop: Annotated[float, typer.Option(help="Seconds.", show_default=False)] = math.inf,
) -> None:
    """Make a video of a run: the cameras beside the top view, with the players' names."""
    from courtfuse.cli.console import progress_bars
    from courtfuse.cli.overlay_video import write_overlay

    names = (run / f"overlay{f'-{number}' * (number > 1)}.mp4" for number in count(1))
    out = out or next(path for path in names if not path.exists())
    with progress_bars() as progress:
        write_overlay(run, out, start, stop, progress)
    typer.echo(f"Video: {out}")
