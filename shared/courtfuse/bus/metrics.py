"""What every service tells Prometheus."""

from prometheus_client import Counter, Gauge, Histogram, start_http_server

from courtfuse.errors import CourtfuseError

MESSAGES = Counter("courtfuse_messages", "Messages handled", ["service", "topic"])
FRAMES = Counter("courtfuse_frames", "Frames whose boxes or sightings were published", ["service", "camera"])
STAGE_SECONDS = Histogram("courtfuse_stage_seconds", "Work per message, without waiting", ["service"])
BLOCKED_SECONDS = Counter("courtfuse_blocked_seconds", "Time spent waiting for a full topic", ["service", "topic"])
RETRIES = Counter("courtfuse_retries", "Messages taken up again after a fault", ["service"])
FAILURES = Counter("courtfuse_failures", "Messages that could not be handled", ["service"])
RUNS = Gauge("courtfuse_runs", "Runs being served", ["service"])


def serve_metrics(host: str, port: int) -> None:
    try:
        start_http_server(port, host)
    except OSError as error:
        raise CourtfuseError(f"cannot serve metrics on {host}:{port}: {error.strerror}") from None
