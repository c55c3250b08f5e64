"""Who is in the hall, and what they wear."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np

from courtfuse.geometry.arrays import Floats, Ints
from courtfuse.simulation.venue import STAFF, Venue

SPECTATORS = 20


class Team(IntEnum):
    """The codes in the truth's `team` column. Staff and spectators are never in the truth."""

    HOME = 0
    AWAY = 1
    HOME_KEEPER = 2
    AWAY_KEEPER = 3
    REFEREE = 4
    STAFF = 5
    SPECTATOR = 6


class Paint(IntEnum):
    """The parts of a person that have a colour of their own."""

    SHIRT = 0
    SHORTS = 1
    SLEEVE = 2
    FOREARM = 3
    KNEE = 4
    SOCK = 5
    SHOE = 6
    SKIN = 7
    HAIR = 8
    PRINT = 9
    EYES = 10


_WHITE, _BLACK, _NAVY = (0.9, 0.9, 0.9), (0.1, 0.1, 0.11), (0.1, 0.13, 0.3)
_SHIRTS = np.array(
    [
        _WHITE,
        (0.78, 0.12, 0.13),
        (0.13, 0.27, 0.72),
        (0.92, 0.8, 0.16),
        (0.12, 0.55, 0.27),
        (0.95, 0.45, 0.1),
        (0.45, 0.72, 0.9),
        (0.48, 0.18, 0.58),
    ]
)
_CONTRAST = 0.5  # the rules make the teams wear shirts that can be told apart
_SHOES = np.array([_WHITE, _WHITE, _BLACK, _BLACK, (0.9, 0.35, 0.15), (0.75, 0.85, 0.25)])
_HAIR = np.array([(0.07, 0.06, 0.06), (0.12, 0.08, 0.06), (0.22, 0.14, 0.09), (0.45, 0.34, 0.2)])
_DARK_SKIN, _LIGHT_SKIN = np.array([0.33, 0.21, 0.15]), np.array([0.9, 0.7, 0.59])


@dataclass(frozen=True)
class Cast:
    """One row for each person. `colours` is (n, len(Paint), 3), RGB from 0 to 1. `number` is 0 on a plain shirt."""

    team: Ints
    number: Ints
    height_m: Floats
    girth: Floats
    colours: Floats

    def __len__(self) -> int:
        return len(self.team)

    def __getitem__(self, rows: Ints | slice) -> Self:
        return type(self)(self.team[rows], self.number[rows], self.height_m[rows], self.girth[rows], self.colours[rows])


def dress(venue: Venue, rng: np.random.Generator) -> Cast:
    """Both squads, each led by its keeper if the sport has one; then two referees, the staff and the spectators."""
    team = np.repeat(
        [Team.HOME, Team.AWAY, Team.REFEREE, Team.STAFF, Team.SPECTATOR],
        [venue.squad, venue.squad, 2, 2 * STAFF, SPECTATORS],
    )
    if venue.has_goals:
        team[[0, venue.squad]] = Team.HOME_KEEPER, Team.AWAY_KEEPER
    count, plays = len(team), team < Team.REFEREE
    shirts = rng.permutation(_SHIRTS)
    while np.linalg.norm(shirts[Team.HOME] - shirts[Team.AWAY]) < _CONTRAST:
        shirts = rng.permutation(_SHIRTS)
    shirts[Team.REFEREE] = 0.2, 0.2, 0.22
    shorts = np.array([rng.choice(np.array([shirt, shirt, _BLACK, _NAVY, _WHITE])) for shirt in shirts[:4]] + [_BLACK])
    in_kit, kit = (team <= Team.REFEREE)[:, None], np.minimum(team, Team.REFEREE)
    shirt = np.where(in_kit, shirts[kit], rng.uniform(0.08, 0.65, (count, 1)) + rng.uniform(0, 0.25, (count, 3)))
    short = np.where(in_kit, shorts[kit], rng.uniform(0.5, 1.8, (count, 1)) * [0.14, 0.16, 0.22])
    skin = _DARK_SKIN + (_LIGHT_SKIN - _DARK_SKIN) * rng.beta(1.6, 1, (count, 1))
    trousers = ~plays[:, None] & (~in_kit | (not venue.has_goals))
    long_sleeves = ((team >= Team.STAFF) | np.isin(team, [Team.HOME_KEEPER, Team.AWAY_KEEPER]))[:, None]
    colours = {
        Paint.SHIRT: shirt,
        Paint.SHORTS: short,
        Paint.SLEEVE: np.where(plays[:, None] & (not venue.has_goals), skin, shirt),
        Paint.FOREARM: np.where(long_sleeves, shirt, skin),
        Paint.KNEE: np.where(trousers, short, skin),
        Paint.SOCK: np.where(trousers, short, shirt if venue.has_goals else skin),
        Paint.SHOE: rng.choice(_SHOES, count),
        Paint.SKIN: skin,
        Paint.HAIR: rng.choice(_HAIR, count) * skin[:, :1],
        Paint.PRINT: np.where(shirt.mean(1, keepdims=True) > 0.55, _BLACK, _WHITE),
        Paint.EYES: skin * 0.45,
    }
    number = np.where(plays, np.arange(count) % venue.squad + 1, 0)
    height_m = 1.6 + 0.4 * rng.beta(2, 2.4 if venue.has_goals else 1.3, count)
    return Cast(team, number, height_m, rng.uniform(0.95, 1.12, count), np.stack([colours[p] for p in Paint], 1))
