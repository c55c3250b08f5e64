"""A first site file, with comments that say what to fill in."""

import json
import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from courtfuse.errors import CourtfuseError
from courtfuse.geometry.court import NAMED_COURTS
from courtfuse.site.file import parse_site
from courtfuse.site.schema import MOST_CAMERAS, unknown
from courtfuse.site.writing import relative
from courtfuse.video.container import probe
from courtfuse.video.stills import SUFFIXES, read_still

_VIDEO_SUFFIXES = {".mp4", ".mov", ".mkv", ".avi", ".ts", ".mts", ".m2ts", ".m4v", ".webm"}
_HEAD = """\
# A courtfuse site. Metres, from the centre of the court: x runs along its length, and y is to the left of x.
# The corners are at [{x:g}, {y:g}] and [-{x:g}, -{y:g}]. Paths start from this file's folder.
# For a hall of another size, write court: {{name: {court}, length_m: {length:g}, width_m: {width:g}}}
court: {court}

# Floor polygons where nobody is tracked, such as the benches:
#   exclude: [[[-8, -{bench:g}], [8, -{bench:g}], [8, -{wall:g}], [-8, -{wall:g}]]]
exclude: []

# `near` is roughly where a camera hangs. The court's lines give the rest. If they cannot, add four or more clicks:
#   points:
#   - {{pixel: [412, 630], landmark: west-corner-south}}
#   - {{pixel: [1508, 622], court: [0, -{y:g}]}}
# For videos that were started by hand, `courtfuse sync` fills in each camera's `offset_s`.
cameras:
"""


def new_site(sources: Sequence[str], court: str, near: Sequence[str], folder: Path) -> tuple[str, list[str]]:
    """The text of a site file in `folder`, and the environment variables that stand in it for secret URLs."""
    if (court := court.lower()) not in NAMED_COURTS:
        raise CourtfuseError(unknown("court", court, NAMED_COURTS))
    sources = [each for source in sources for each in _listed(source)]
    if len(sources) > MOST_CAMERAS:
        raise CourtfuseError(f"that is {len(sources)} cameras; the limit is {MOST_CAMERAS}")
    if near and len(near) != len(sources):
        raise CourtfuseError(f"give --near once for each of the {len(sources)} cameras, not {len(near)} times")
    length, width = NAMED_COURTS[court].length_m, NAMED_COURTS[court].width_m
    x, y = length / 2, width / 2
    text = _HEAD.format(court=court, length=length, width=width, x=x, y=y, bench=y + 1, wall=y + 4)
    names, variables = list[str](), []
    for index, source in enumerate(sources):
        stem = f"camera{index + 1}" if "://" in source else re.sub(r"[^\w-]+", "-", Path(source).stem)
        names.append(next(name for n in count(1) if (name := stem if n == 1 else f"{stem}-{n}") not in names))
        if "://" in source and re.search("[@?]|passw|pwd", source, re.IGNORECASE):
            variables.append(f"{stem.upper()}_URL")
            source = f"${{{variables[-1]}}}"
        lines = [f"video: {_quoted(source)}"] if re.search(r"://|^\$\{", source) else _file_lines(Path(source), folder)
        example = f"# near: [{(-1) ** (index + 1) * round(x / 2)}, {(-1) ** (index // 2 + 1) * round(y + 5)}]"
        lines += ["calibration:", f"  near: {_place(near[index])}" if near else f"  {example}"]
        name = names[-1] if re.fullmatch(r"[a-z]+[\d_-][\w-]*|north|south|east|west", names[-1]) else _quoted(names[-1])
        text += f"  {name}:\n" + "".join(f"    {line}\n" for line in lines)
    parse_site(text.encode(), "the new site")
    return text, variables


def _listed(source: str) -> list[str]:
    if "://" in source or not Path(source).is_dir():
        return [source]
    videos = [p for p in Path(source).iterdir() if p.suffix.lower() in _VIDEO_SUFFIXES and not p.name.startswith(".")]
    if not videos:
        raise CourtfuseError(f"{source} has no videos in it")
    return sorted(map(str, videos))


def _file_lines(path: Path, folder: Path) -> list[str]:
    is_picture = path.suffix.lower() in SUFFIXES
    size = read_still(path).shape[1::-1] if is_picture else probe([path]).size
    return [f"{'picture' if is_picture else 'video'}: {_quoted(relative(path, folder))}", f"size: {list(size)}"]


def _quoted(text: str) -> str:
    """A JSON string is a YAML one."""
    return json.dumps(text, ensure_ascii=False)


def _place(written: str) -> list[float]:
    try:
        x_m, y_m = map(float, written.strip("[]() ").split(","))
    except ValueError:
        raise CourtfuseError(f"--near is two numbers of metres, such as 10,-15: not {written!r}") from None
    return [x_m, y_m]
