"""`courtfuse train`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

NetworkName = Literal["courtfuse", "yolov5s", "yolov5-mobilenet", "yolov5-efficientnet", "cascade"]
TorchDevice = Annotated[str, typer.Option(help="Where torch runs: cpu, cuda or cuda:N.")]
_STEPS, _STAGES = 2000, 20


def train(
    data: Annotated[list[Path], typer.Argument(help="COCO or YOLO data sets: a .json, a data.yaml or a folder.")],
    out: Annotated[Path, typer.Option(help="The folder to make. The same command again resumes the run in it.")],
    network: Annotated[NetworkName, typer.Option(help="What to train.")] = "courtfuse",
    steps: Annotated[
        int | None,
        typer.Option(min=1, help=f"Batches of 16 mosaics [default: {_STEPS}], or a cascade's stages [{_STAGES}]."),
    ] = None,
    from_nothing: Annotated[
        bool, typer.Option("--from-nothing", help="Start from random weights, not pretrained ones.")
    ] = False,
    validate: Annotated[list[Path] | None, typer.Option(help="A data set to validate on.")] = None,
    leave_out: Annotated[list[str] | None, typer.Option(help="A `scene` of a COCO file to validate on.")] = None,
    classes: Annotated[
        list[str] | None, typer.Option("--class", help="A class that means a person [default: the usual names].")
    ] = None,
    device: TorchDevice = "cpu",
) -> None:
    """Train a person detector on labelled pictures."""
    from courtfuse.detection.cache import require_train_extra

    require_train_extra("`courtfuse train`")
    from courtfuse.cli.console import progress_bars
    from courtfuse.errors import CourtfuseError
    from courtfuse.training.split import load_split

    with progress_bars() as progress:
        split = load_split(data, validate or [], leave_out or [], classes or [], progress)
        progress.console.print(f"{len(split[0])} pictures for training, {len(split[1])} for validation")
        from courtfuse.training.hardware import torch_device
        from courtfuse.training.job import Settings, run_training

        settings = Settings(network, steps or (_STAGES if network == "cascade" else _STEPS), not from_nothing)
        try:
            result = run_training(split, settings, out, torch_device(device), progress)
        except KeyboardInterrupt:
            raise CourtfuseError("training was interrupted: the same command resumes it") from None
    typer.echo(f"{result.scores}: {out / result.model}")
