"""`courtfuse record`."""

import time
from typing import Annotated

import typer

from courtfuse.cli.options import RUNS, RunsOption
from courtfuse.errors import CourtfuseError

app = typer.Typer(help="Start and stop recordings of the live system.", no_args_is_help=True, rich_markup_mode=None)

_LEAD_S = 0.1  # so that every service knows of the recording by its first moment
_IN_FLIGHT_S = 2.0  # for the last frames to get through the pipeline
_CLOSING_S = 0.5


@app.command()
def start(
    name: Annotated[str | None, typer.Argument(help="The run folder's name [default: the date and time].")] = None,
    runs: RunsOption = RUNS,
) -> None:
    """Begin to record every camera into a new run folder."""
    from datetime import UTC, datetime

    from courtfuse.archive.files import refuse_existing
    from courtfuse.archive.folder import RunFolder
    from courtfuse.archive.recordings import RESERVE_BYTES, Recordings

    recordings = Recordings(runs)
    record, folder = recordings.live_record(), RunFolder(recordings.folder(name or time.strftime("%Y-%m-%d_%H%M%S")))
    if current := recordings.current():
        raise CourtfuseError(f"{current[0]} is still being recorded: end it with `courtfuse record stop`")
    if recordings.free_bytes() < RESERVE_BYTES:
        raise CourtfuseError(f"the disk of {runs} is full")
    refuse_existing(folder.path)
    folder.create()
    start_us = round((time.time() + _LEAD_S) * 1e6)
    folder.write_record(
        record | {"started": datetime.now(UTC).isoformat(timespec="seconds"), "recorded_us": [start_us, None]}
    )
    recordings.begin(folder.path.name, start_us)
    typer.echo(f"Recording to {folder.path}, with {recordings.free_bytes() / 1e9:.0f} GB free")


@app.command()
def stop(
    runs: RunsOption = RUNS,
    refine: Annotated[bool, typer.Option(help="Finish it now, or leave that to `courtfuse refine` or a job.")] = True,
) -> None:
    """End the recording and finish its run folder. This also rescues one that a crash or power cut left open."""
    from courtfuse.archive.folder import RunFolder
    from courtfuse.archive.recordings import Recordings
    from courtfuse.cli.replay import refine as finish

    recordings, now_s = Recordings(runs), time.time()
    current = recordings.current()
    if current is None:
        raise CourtfuseError(f"nothing is being recorded in {runs}")
    folder, start_us = RunFolder(current[0]), current[1]
    if not folder.path.exists():
        recordings.end()
        raise CourtfuseError(f"the recording has ended, but its folder {folder.path} is gone")
    last_write_s = max(path.stat().st_mtime for path in folder.path.rglob("*"))
    stop_us = max(round((now_s if now_s - last_write_s < _IN_FLIGHT_S else last_write_s) * 1e6), start_us + 1)
    record = folder.read_record()
    record["recorded_us"], record["settings"]["window_s"] = [start_us, stop_us], [0, (stop_us - start_us) / 1e6]
    folder.write_record(record)
    time.sleep(_IN_FLIGHT_S)
    recordings.end()
    time.sleep(_CLOSING_S)
    typer.echo(f"Recorded {(stop_us - start_us) / 1e6:.1f} s to {folder.path}")
    if refine:
        finish(folder.path)
