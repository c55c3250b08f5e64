"""`courtfuse service` and `courtfuse health`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from courtfuse.cli.options import (
    METRICS_VARIABLE,
    RUNS,
    DeviceOption,
    FusionOption,
    KeepOption,
    ModelOption,
    RunsOption,
    UrlOption,
)
from courtfuse.detection.choice import BUNDLED, Device, resolve_model
from courtfuse.errors import CourtfuseError

DEFAULT_URL = "redis://127.0.0.1:6379"
_STUCK_S = 60


def service(
    name: Literal["ingest", "detector", "projector", "fuser", "archiver", "worker"],
    redis: UrlOption = None,
    run: Annotated[str | None, typer.Option(help="Serve only the run with this id.")] = None,
    site: Annotated[Path | None, typer.Option(help="Ingest: read this site's cameras live.")] = None,
    runs: RunsOption = RUNS,
    model: ModelOption = BUNDLED,
    fusion: FusionOption = "bodies",
    keep_days: KeepOption = None,
    device: DeviceOption = "cpu",
    metrics_port: Annotated[
        int | None, typer.Option(envvar=METRICS_VARIABLE, min=1, max=65535, help="Serve Prometheus metrics.")
    ] = None,
    metrics_host: Annotated[str, typer.Option(envvar="COURTFUSE_METRICS_HOST")] = "127.0.0.1",
) -> None:
    """Run one service on Redis Streams, until it is told to stop."""
    import logging
    import signal

    from courtfuse.bus import metrics
    from courtfuse.bus.loop import Service
    from courtfuse.bus.server import await_server
    from courtfuse.cli.stages import opener

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.INFO)
    url = redis or DEFAULT_URL
    if metrics_port:
        metrics.serve_metrics(metrics_host, metrics_port)
    if name == "detector":
        used = Device.parse(device)
        if used.is_gpu:
            from courtfuse.detection.detector import open_detector

            used = Device.parse(open_detector(BUNDLED, device).device)
        metrics.DEVICE.labels(str(used)).set(1)
        logging.info("detector runs on %s", used)
    if name == "worker":
        from courtfuse.worker.work import serve_jobs

        serve_jobs(await_server(url), runs)
        return
    if name == "ingest" and site:
        from courtfuse.archive.recordings import Recordings
        from courtfuse.ingest.live import LiveIngest
        from courtfuse.site.file import read_site

        live = LiveIngest(read_site(site), Recordings(runs), url, resolve_model(model), fusion, keep_days)
        stopping, serve = live.stopping, live.run
    else:
        loop = Service(name, opener(name, device), await_server(url), run)
        stopping, serve = loop.stopping, loop.run
    for stop in signal.SIGINT, signal.SIGTERM:
        signal.signal(stop, lambda *_: stopping.set())
    logging.info("%s is ready", name)
    serve()


def health(metrics_port: Annotated[int, typer.Option(envvar=METRICS_VARIABLE, min=1, max=65535)]) -> None:
    """Succeed if the service on this port of this machine is at work. For containers' health checks."""
    import http.client
    import re
    import time

    connection = http.client.HTTPConnection("127.0.0.1", metrics_port, timeout=3)
    try:
        connection.request("GET", "/metrics")
        page = connection.getresponse().read().decode()
    except (OSError, http.client.HTTPException) as error:
        raise CourtfuseError(f"no service answers on port {metrics_port}: {error}") from None
    beat = re.search(r"^courtfuse_heartbeat_seconds\S* (\S+)$", page, re.MULTILINE)
    if not beat or time.time() - float(beat[1]) > _STUCK_S:
        raise CourtfuseError(f"the service on port {metrics_port} has not done or looked for work in {_STUCK_S} s")
