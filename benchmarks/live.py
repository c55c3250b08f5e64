"""`courtfuse up` with four simulated 720p30 cameras on a real RTSP server, recording, and watched by Prometheus.

The cameras and the servers share the same two cores. It needs what scripts/test-tools gets on PATH.
"""

import argparse
import json
import os
import sys
import tempfile
import time
import urllib.parse
from pathlib import Path

import yaml

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

import rig

SERVICES = 8
WARM_UP_S = 20


def ask(port, query):
    answer = json.loads(rig.fetch(port, f"/api/v1/query?{urllib.parse.urlencode({'query': query})}"))
    return sum(float(series["value"][1]) for series in answer["data"]["result"])


def watch(port, minutes):
    """Everything counts from after the warm-up."""
    counters = {
        "received": 'courtfuse_frames_total{service="ingest"}',
        "dropped": "courtfuse_dropped_frames_total",
        "fused": "courtfuse_latency_seconds_count",
        "cpu_s": "process_cpu_seconds_total",
    }
    first, started_s = {name: ask(port, query) for name, query in counters.items()}, time.monotonic()
    print("minute  received  dropped    fused  p50 ms  p95 ms  cores  memory MB")
    for minute in range(1, minutes + 1):
        time.sleep(started_s + 60 * minute - time.monotonic())
        grown = {name: ask(port, query) - first[name] for name, query in counters.items()}
        buckets = f"sum by (le) (rate(courtfuse_latency_seconds_bucket[{minute}m]))"
        p50, p95 = (1000 * ask(port, f"histogram_quantile({share}, {buckets})") for share in (0.5, 0.95))
        print(
            f"{minute:6} {grown['received']:9.0f} {grown['dropped']:8.0f} {grown['fused']:8.0f} {p50:7.0f} {p95:7.0f}"
            f" {grown['cpu_s'] / 60 / minute:6.2f} {ask(port, 'process_resident_memory_bytes') / 1e6:10.0f}",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=30)
    parser.add_argument("--match", type=Path, default=Path(".bench/match-720p"), help="filmed here if absent")
    options = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    if not (options.match / "site.yaml").exists():
        from courtfuse.simulation.film import film

        film(options.match, duration_s=20, size=(1280, 720), seed=102, bitrate=4_000_000, preset="ultrafast")
    with tempfile.TemporaryDirectory() as name:
        folder, port = Path(name), rig.free_ports(SERVICES + 2)
        os.environ |= {"CAMERA_PASSWORD": "benchmark", "COURTFUSE_RUNS": str(folder / "runs")}
        targets = [{"targets": [f"127.0.0.1:{port + index}" for index in range(SERVICES)]}]
        jobs = [{"job_name": "courtfuse", "scrape_interval": "5s", "static_configs": targets}]
        (folder / "prometheus.yml").write_text(yaml.safe_dump({"scrape_configs": jobs}))
        prometheus = ["prometheus", f"--web.listen-address=127.0.0.1:{port + SERVICES}", "--storage.tsdb.path=data"]
        up = [*rig.COURTFUSE, "up", "--workers=2", f"--metrics-port={port}", f"--port={port + SERVICES + 1}"]
        with (
            rig.rtsp_server(folder, "benchmark") as rtsp,
            rig.Cameras(options.match / "site.yaml", rtsp, folder) as cameras,
            rig.running([*prometheus, "--config.file=prometheus.yml"], folder / "prometheus.log", cwd=folder),
            rig.running([*up, cameras.site], folder / "up.log"),
        ):
            rig.until(lambda: rig.metric(port + 2, "courtfuse_latency_seconds_count"))
            rig.courtfuse("record", "start", "match")
            time.sleep(WARM_UP_S)
            watch(port + SERVICES, options.minutes)
            rig.courtfuse("record", "stop", "--no-refine")
            print((folder / "up.log").read_text())


if __name__ == "__main__":
    main()
