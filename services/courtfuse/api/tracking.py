"""Tracking a site."""

from collections.abc import Callable
from pathlib import Path

from courtfuse.api.runs import Run, open_run
from courtfuse.cli.options import Method
from courtfuse.worker.commands import run_command


def track(
    site: Path | str,
    out: Path | str,
    *,
    model: Path | str | None = None,
    fusion: Method | None = None,
    device: str | None = None,
    workers: int | None = None,
    on_progress: Callable[[str], None] | None = None,
) -> Run:
    """`courtfuse track`, in a process of its own, so it works from any script, thread or notebook.

    `on_progress` is told lines such as "Tracking 40%". A partial run raises, and what was done stays in `out`.
    """
    options = {"out": out, "model": model, "fusion": fusion, "device": device, "workers": workers}
    given = [f"--{name}={value}" for name, value in options.items() if value is not None]
    for words in run_command(["track", *given, "--", str(site)]):
        if on_progress:
            on_progress(words)
    return open_run(out)
