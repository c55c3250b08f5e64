"""Each command's time and peak memory, on a small simulated input and on one ten times as long."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import yaml
from speed import COURTFUSE, timed

VIDEO_S, BOXES_S = 3, 24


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
        "overlay": ["overlay", filmed],
        "doctor": ["doctor", videos, "--runs", out],
        "track, boxes": ["track", boxes, "--out", run],
        "replay --boxes": ["replay", run, "--boxes", "--out", out / "again"],
        "sync": ["sync", boxes, "--out", out / "synced.yaml"],
        "calibrate --players": ["calibrate", boxes, "--players", "--out", out / "solved.yaml"],
        "coverage": ["coverage", boxes, "--out", out / "coverage.png"],
        "evaluate": ["evaluate", run, "--truth", boxes.with_name("truth.csv")],
        "report": ["report", run],
        **{f"export {form}": ["export", run, "--format", form, "--out", out / form] for form in ("csv", "epts")},
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", type=Path, default=Path(".bench/commands"), help="simulated here if absent")
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        sizes = zip(inputs(parser.parse_args().inputs.absolute()), (small, large), strict=True)
        both = [commands(*sites, Path(out)) for sites, out in sizes]
        print("| command | small, s | MB | ten times, s | MB |\n|---|---|---|---|---|")
        for name in both[0]:
            cells = (f"{s:.2f} | {mb:.0f}" for s, mb, _ in (timed([*COURTFUSE, *each[name]]) for each in both))
            print(f"| `{name}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
