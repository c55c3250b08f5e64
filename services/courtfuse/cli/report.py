"""`courtfuse report`."""

import typer

from courtfuse.cli.options import RunArgument


def report(run: RunArgument) -> None:
    """Write RUN/report.html, with the names and corrections made in `courtfuse view`."""
    from courtfuse.report.page import write_report

    typer.echo(f"Report: {write_report(run)}")
