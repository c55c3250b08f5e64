"""`courtfuse service`."""

from typing import Annotated, Literal

import typer

URL_VARIABLE = "COURTFUSE_REDIS_URL"


def service(
    name: Literal["ingest", "detector", "projector", "fuser", "archiver"],
    redis: Annotated[
        str, typer.Option(envvar=URL_VARIABLE, help="Redis URL. The variable keeps a password out of process lists.")
    ] = "redis://127.0.0.1:6379",
    run: Annotated[str | None, typer.Option(help="Serve only the run with this id.")] = None,
    metrics_port: Annotated[
        int | None, typer.Option(envvar="COURTFUSE_METRICS_PORT", min=1, max=65535, help="Serve Prometheus metrics.")
    ] = None,
    metrics_host: Annotated[str, typer.Option(envvar="COURTFUSE_METRICS_HOST")] = "127.0.0.1",
) -> None:
    """Run one service on Redis Streams, until it is told to stop."""
    import logging
    import signal

    from courtfuse.bus.loop import Service
    from courtfuse.bus.metrics import serve_metrics
    from courtfuse.bus.server import await_server
    from courtfuse.cli.stages import opener

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.INFO)
    if metrics_port:
        serve_metrics(metrics_host, metrics_port)
    loop = Service(name, opener(name), await_server(redis), run)
    for stop in signal.SIGINT, signal.SIGTERM:
        signal.signal(stop, lambda *_: loop.stopping.set())
    logging.info("%s is ready", name)
    loop.run()
