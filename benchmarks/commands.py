"""The time of each command and web endpoint, on a small simulated input and on one ten times as long."""

import argparse
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

import yaml
from speed import COURTFUSE, timed

VIDEO_S, BOXES_S = 3, 24
FORMATS = "csv", "summary", "epts", "kinexon", "mot"
ENDPOINTS = (
    "status",
    "runs",
    *(f"runs/run{part}" for part in ("", "/samples", "/review", "/figures", "/report", "/exports/csv")),
    "runs/filmed/cameras/0/still?t_s=2",
    "runs/filmed/cameras/0/clips/0",
    *(f"site{part}" for part in ("", "/coverage", "/cameras/0/picture")),
)


def inputs(folder):
    """Small and large sites of videos, and of boxes. The large videos are the small ones as ten chapters."""
    for name, flags in {
        "video": [f"--seconds={VIDEO_S}"],
        "boxes-1": [f"--seconds={BOXES_S}", "--boxes"],
        "boxes-10": [f"--seconds={10 * BOXES_S}", "--boxes"],
    }.items():
        if not (folder / name / "site.yaml").exists():
            subprocess.run([*COURTFUSE, "simulate", f"--out={folder / name}", "--seed=103", *flags], check=True)
    site = yaml.safe_load((folder / "video/site.yaml").read_text())
    for camera in site["cameras"].values():
        camera["video"] = [camera["video"]] * 10
    (folder / "video/long.yaml").write_text(yaml.safe_dump(site))
    return (
        (folder / "video/site.yaml", folder / "boxes-1/site.yaml"),
        (folder / "video/long.yaml", folder / "boxes-10/site.yaml"),
    )


def commands(videos, boxes, out):
    run, filmed = out / "run", out / "filmed"
    return {
        "--help": ["--help"],
        "track, videos": ["track", videos, "--out", filmed],
        "track --detect-fps 10": ["track", videos, "--detect-fps=10", "--out", out / "thinned"],
        "overlay": ["overlay", filmed],
        "doctor": ["doctor", videos, "--runs", out],
        "track, boxes": ["track", boxes, "--out", run],
        "replay --boxes": ["replay", run, "--boxes", "--out", out / "again"],
        "sync": ["sync", boxes, "--out", out / "synced.yaml"],
        "calibrate --players": ["calibrate", boxes, "--players", "--out", out / "solved.yaml"],
        "coverage": ["coverage", boxes, "--out", out / "coverage.png"],
        "evaluate": ["evaluate", run, "--truth", boxes.with_name("truth.csv")],
        "report": ["report", run],
        **{f"export {form}": ["export", run, "--format", form, "--out", out / form] for form in FORMATS},
    }


def endpoints_ms(site, runs):
    """Each is asked once, of a server that has just started."""
    with subprocess.Popen([*COURTFUSE, "view", site, "--runs", runs, "--port=18643"], stdout=subprocess.PIPE) as server:
        try:
            url = server.stdout.readline().split()[1].decode()
            for path in ENDPOINTS:
                started_s = time.perf_counter()
                urllib.request.urlopen(f"{url}/api/{path}").read()
                yield path, 1000 * (time.perf_counter() - started_s)
        finally:
            server.terminate()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", type=Path, default=Path(".bench/commands"), help="simulated here if absent")
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        sizes = list(zip(inputs(parser.parse_args().inputs.absolute()), (small, large), strict=True))
        both = [commands(*sites, Path(out)) for sites, out in sizes]
        print("| command | small, s | MB | ten times, s | MB |\n|---|---|---|---|---|")
        for name in both[0]:
            cells = (f"{s:.2f} | {mb:.0f}" for s, mb, _ in (timed([*COURTFUSE, *each[name]]) for each in both))
            print(f"| `{name}` | {' | '.join(cells)} |", flush=True)
        few, many = (dict(endpoints_ms(videos, out)) for (videos, _), out in sizes)
        print("\n| `GET /api/` | small, ms | ten times, ms |\n|---|---|---|")
        print(*(f"| `{path}` | {few[path]:.0f} | {many[path]:.0f} |" for path in ENDPOINTS), sep="\n")


if __name__ == "__main__":
    main()
