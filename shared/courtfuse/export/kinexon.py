"""CSV in the style of Kinexon's, as floodlight reads it."""

import re
from collections import Counter
from pathlib import Path

from courtfuse.errors import CourtfuseError
from courtfuse.export.sampling import everybody
from courtfuse.export.tables import inert
from courtfuse.review.match import Match

# floodlight takes the rate from the shortest step in whole milliseconds, so at any other rate its rows drift.
_RATES = (1, 2, 4, 5, 8, 10, 20, 25, 40, 50, 100, 125, 200)
# It also keeps the line end as part of the last column, so that one is of no use to it.
_HEADER = "ts in ms,sensor id,mapped id,full name,number,group id,group name,x in m,y in m,speed in m/s,measured\n"


def write_kinexon(match: Match, path: Path, fps: float | None) -> list[str]:
    if fps and fps not in _RATES:
        raise CourtfuseError(f"this format has whole milliseconds, so --fps is one of {', '.join(map(str, _RATES))}")
    rate = int(fps or max((rate for rate in _RATES if rate <= match.tracks.fps * 1.01), default=1))
    names = _distinct({id_: player.label for id_, player in match.players.items()})
    groups = _distinct({team + 1: side.name for team, side in match.sides.items()})
    who = {
        id_: f"{id_},{id_},{names[id_]},{player.entry.number},{player.team + 1},{groups[player.team + 1]}"
        for id_, player in match.players.items()
    }
    player, found = everybody(match, rate)
    columns = found.frame * (1000 // rate), player, *found.values.T, match.tracks.motion.measured[found.rows]
    with path.open("w", encoding="utf-8") as file:
        file.write(_HEADER)
        rows = zip(*(column.tolist() for column in columns), strict=True)
        file.writelines(f"{ms},{who[id_]},{x:.3f},{y:.3f},{v:.2f},{seen:d}\n" for ms, id_, x, y, v, seen in rows)
    return [f"positions were resampled to {rate} a second"] * (not fps and rate != match.tracks.fps)


def _distinct(names: dict[int, str]) -> dict[int, str]:
    """floodlight splits at every comma, quoted or not, and tells groups and players apart by name."""
    plain = {key: inert(" ".join(re.sub(r'[,;"]', " ", name).split())) for key, name in names.items()}
    counts = Counter(plain.values())
    return {key: name if counts[name] == 1 else f"{name} ({key})" for key, name in plain.items()}
