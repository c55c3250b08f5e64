"""The runner on Redis: every stage is a service in a child process."""

import sys
import tempfile
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from courtfuse.bus.connection import connect
from courtfuse.bus.messages import Plan, Receipt
from courtfuse.bus.server import await_server, server_command
from courtfuse.bus.session import announced
from courtfuse.bus.topics import SERVICES
from courtfuse.cli.runner import Runner
from courtfuse.cli.service import URL_VARIABLE
from courtfuse.cli.supervisor import Supervisor

LOCAL = "local"


@contextmanager
def on_redis(url: str, workers: int, metrics_port: int | None) -> Iterator[Runner]:
    """A runner on a server that answers. With `metrics_port`, the services listen on that port and those after it."""
    with ExitStack() as stack:
        private = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="courtfuse-")))
        server = stack.enter_context(Supervisor(private))
        if url == LOCAL:
            command, url = server_command(private)
            server.start("redis", command, {})
            client = await_server(url)
        else:
            client = connect(url)

        def run(plan: Plan) -> Generator[Receipt]:
            detectors = ["detector"] * (workers if any(feed.recording for feed in plan.feeds) else 1)
            names = [*(name for name in SERVICES if name != "detector"), *detectors]
            # Leaving, the run is closed first: that wakes the services that are waiting on its streams.
            with Supervisor(private) as services, announced(client, plan) as session:
                for index, name in enumerate(names):
                    command = [sys.executable, "-P", "-m", "courtfuse", "service", name, "--run", plan.run]
                    port = str(metrics_port + index) if metrics_port else ""
                    services.start(name, command, {URL_VARIABLE: url, "COURTFUSE_METRICS_PORT": port})
                while True:
                    server.restart_dead()
                    services.restart_dead()
                    yield from session.receipts()

        yield run
