"""`courtfuse init`."""

from pathlib import Path
from typing import Annotated

import typer


def init(
    sources: Annotated[
        list[str], typer.Argument(metavar="VIDEO|PICTURE|URL...", help="One for each camera, or a folder of videos.")
    ],
    court: Annotated[str, typer.Option(help="futsal, handball, basketball-fiba or basketball-nba.")] = "futsal",
    near: Annotated[
        list[str] | None,
        typer.Option(metavar="X,Y", help="Roughly where each camera hangs, in metres, in their order."),
    ] = None,
    out: Annotated[Path, typer.Option(help="The site file to make.")] = Path("site.yaml"),
) -> None:
    """Write a commented site file for some videos or streams."""
    from courtfuse.site.template import new_site
    from courtfuse.site.writing import refuse_other, write_private

    refuse_other(out, None)
    text, variables = new_site(sources, court, near or [], out.parent)
    out.parent.mkdir(parents=True, exist_ok=True)
    write_private(out, text.encode(), secret=any("://" in source for source in sources))
    typer.echo(f"Wrote {out}, for the court `{court}`")
    if variables:
        typer.echo(f"URLs that may hold a password were left out of it: set {', '.join(variables)} to them")
    first = "" if near else "Fill in each camera's `near`, then run: "
    typer.echo(f"{first or 'Next: '}courtfuse calibrate {out} --out {out}")
