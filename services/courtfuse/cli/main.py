"""The command's entry point. Commands import what they need when they run, so `--help` and each service start fast."""

import gc
import os
import signal
import sys

import typer

from courtfuse.cli import (
    adapt,
    calibrate,
    coverage,
    demo,
    detect,
    doctor,
    evaluate,
    export,
    init,
    job,
    overlay,
    record,
    replay,
    report,
    service,
    simulate,
    sync,
    track,
    train,
    up,
    view,
)
from courtfuse.errors import CourtfuseError

app = typer.Typer(
    help="Player positions on the court, in metres, from fixed cameras.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # they would print local variables, passwords among them
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    init.init,
    calibrate.calibrate,
    sync.sync,
    coverage.coverage,
    track.track,
    view.view,
    report.report,
    overlay.overlay,
    export.export,
    evaluate.evaluate,
    doctor.doctor,
    up.up,
    replay.replay,
    replay.refine,
    detect.detect,
    train.train,
    adapt.adapt,
    simulate.simulate,
    up.broadcast,
    service.service,
    service.health,
):
    app.command()(command)
app.add_typer(record.app, name="record")
app.add_typer(job.app, name="job")


def main() -> None:
    # Work is spread over processes. Idle library threads would only take time from them.
    for variable in "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM":
        os.environ.setdefault(variable, "1")
    for stop in signal.SIGINT, signal.SIGTERM:  # a script's background job starts with SIGINT ignored
        signal.signal(stop, signal.default_int_handler)
    try:
        app(prog_name="courtfuse")
    except CourtfuseError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
    finally:
        gc.freeze()  # the last collection would take a tenth of a second, to free what the exit frees anyway
