"""Where each player and referee wants to be, and how fast he will go there."""

import numpy as np

from courtfuse.geometry.arrays import Floats
from courtfuse.simulation.venue import Spots, Venue, unit

# Standing, walking, jogging, running and sprinting.
_PACES_M_S = np.array([0.0, 1.4, 2.9, 4.6, 7.8])
_PACE_ODDS = np.cumsum([0.17, 0.23, 0.27, 0.21, 0.12])
_WALK_M_S = 1.4
_STAY_M = 0.35
_CHANGE_EVERY_S = (30.0, 90.0)


class Tactics:
    """People are numbered as in the cast: both squads, then the referees. The first team attacks to the east."""

    def __init__(self, venue: Venue, rng: np.random.Generator, substitutions: bool) -> None:
        self._venue, self._rng = venue, rng
        count = 2 * venue.squad + 2
        self._lineup = np.arange(venue.team_size) + np.array([[0], [venue.squad]])
        self._first_outfield = int(venue.has_goals)
        self._seats = np.append(venue.seats[:, : venue.squad], [0, 0])
        self.benched = np.ones(count, bool)
        self.benched[[*self._lineup.ravel(), -2, -1]] = False
        self._attacking = int(rng.integers(2))
        self.holder = int(self._lineup[self._attacking, -1])
        self._spots, self._paces_m_s, self._rethink_s = np.zeros(count, complex), np.zeros(count), np.zeros(count)
        self._gaps_m = np.ones(count)
        self._pass_s, self._restart_s, self._turnover_s = 2.0, 0.0, 0.0
        self._change_s = rng.uniform(5, 40, 2) if substitutions else np.full(2, np.inf)
        self._leaving: dict[int, int] = {}

    def kick_off(self) -> Spots:
        x_m, y_m, size = self._venue.x_m, self._venue.y_m, self._venue.team_size
        spots = self._seats.copy()
        for lineup, side in zip(self._lineup, (-1, 1), strict=True):
            across = self._rng.permutation(np.linspace(-0.7, 0.7, size))
            spots[lineup] = side * x_m * self._rng.uniform(0.05, 0.55, size) + 1j * y_m * across
            spots[lineup[: self._first_outfield]] = side * (x_m - 2)
        spots[-2:] = np.array([-1, 1]) * (4 + 1j * y_m)
        return spots

    def wishes(self, t_s: float, at: Spots) -> tuple[Spots, Floats]:
        """Each person's target and top speed, given where everybody is."""
        if t_s >= self._pass_s:
            self._move_ball(t_s, at)
        for person in np.flatnonzero(self._rethink_s <= t_s).tolist():
            self._rethink(person, t_s, at)
        targets, paces_m_s = self._spots.copy(), self._paces_m_s.copy()
        x_m, y_m, ball = self._venue.x_m, self._venue.y_m, at[self.holder]

        # Defenders keep between their man and their goal, and hurry when he gets away.
        attackers, markers = self._lineup[[self._attacking, 1 - self._attacking], self._first_outfield :]
        goal = (1 - 2 * self._attacking) * (x_m - 1)
        gaps_m = np.where(attackers == self.holder, 0.9, self._gaps_m[markers])
        targets[markers] = 0.75 * at[attackers] + 0.25 * targets[attackers]
        targets[markers] += gaps_m * unit(goal - at[attackers])
        paces_m_s[markers] = np.maximum(paces_m_s[markers], np.minimum(0.7 * np.abs(targets - at)[markers] - 0.5, 5))
        if self._venue.has_goals:
            goals = np.array([-x_m, x_m])
            targets[self._lineup[:, 0]] = goals + unit(ball - goals) * (1 + 0.08 * np.abs(ball - goals))
            paces_m_s[self._lineup[:, 0]] = 2.0
        if t_s < self._restart_s:
            paces_m_s = np.minimum(paces_m_s, _WALK_M_S)
            paces_m_s[self.holder] = 2.5
        paces_m_s[np.abs(targets - at) < _STAY_M] = 0

        for side in (0, 1):
            if t_s >= self._change_s[side]:
                self._substitute(side, t_s, at, targets, paces_m_s)
        # Seats are reached from the front and left to the front, so nobody walks through those who sit.
        aside_m = np.abs(self._seats.real - at.real)
        targets = np.where(self.benched, self._seats + 1j * np.clip(6 * (aside_m - 0.15), 0, 1.8), targets)
        rising = ~self.benched & (at.imag < -y_m - 1.6)
        targets[rising] = at[rising] + 3j
        paces_m_s[self.benched | rising] = _WALK_M_S
        return targets, paces_m_s

    def _move_ball(self, t_s: float, at: Spots) -> None:
        """A pass, a lost ball, or a stoppage after which the ball is brought in from over the touchline."""
        luck = self._rng.random()
        self._pass_s = t_s + self._rng.uniform(1.2, 3.5)
        if luck > 0.2:
            self.holder = int(self._rng.choice(self._lineup[self._attacking, self._first_outfield :]))
            return
        self._attacking, self._turnover_s = 1 - self._attacking, t_s
        winners = self._lineup[self._attacking, self._first_outfield :]
        self.holder = int(winners[np.abs(at[winners] - at[self.holder]).argmin()])
        self._rethink_s = np.minimum(self._rethink_s, t_s + self._rng.uniform(0, 1, len(at)))
        if luck < 0.07:
            self._restart_s = self._pass_s = self._rethink_s[self.holder] = t_s + self._rng.uniform(5, 12)
            spot = at[self.holder]
            self._spots[self.holder] = spot.real + 1j * np.copysign(self._venue.y_m + 0.65, spot.imag)

    def _rethink(self, person: int, t_s: float, at: Spots) -> None:
        x_m, y_m = self._venue.x_m, self._venue.y_m
        wait, luck, along, across, gap = self._rng.random(5).tolist()
        self._rethink_s[person] = t_s + 1.5 + 3 * wait
        if person >= 2 * self._venue.squad:
            side = 1 if person % 2 else -1
            outside_m = 0.4 * across if self._venue.has_goals else 0.3 - 2 * across
            level_m = np.clip(at[self.holder].real + side * 5 * along, 1 - x_m, x_m - 1)
            self._spots[person] = level_m + 1j * side * (y_m + outside_m)
            behind_m = abs(level_m - at[person].real)
            self._paces_m_s[person] = 0 if behind_m < 2.5 else _WALK_M_S if behind_m < 8 else 3.2
            return
        countering = t_s - self._turnover_s < 2
        pace_m_s = _PACES_M_S[np.searchsorted(_PACE_ODDS, 0.999 * luck ** (0.4 if countering else 1))]
        forward = 1 - 2 * self._attacking
        front_m = min(forward * at[self.holder].real + 4 + pace_m_s, 0.6 * x_m)
        depth_m = np.clip(front_m + x_m * 0.8 * (along - 0.5), 3 - x_m, x_m - 1.5)
        self._spots[person] = forward * depth_m + 1j * (2 * across - 1) * (y_m - 0.4)
        if pace_m_s == _PACES_M_S[-1]:  # a sprint needs room: it goes to the other half
            self._spots[person] += -np.sign(at[person].real) * x_m * (0.2 + 0.6 * along) - forward * depth_m
            self._rethink_s[person] = t_s + 3 + wait
        self._paces_m_s[person] = pace_m_s * (0.92 + 0.08 * gap)
        self._gaps_m[person] = 0.9 + 2.5 * gap**2

    def _substitute(self, side: int, t_s: float, at: Spots, targets: Spots, paces_m_s: Floats) -> None:
        """Sends a player to the touchline by his bench. When he is nearly there, a substitute takes his place."""
        if side not in self._leaving:
            self._leaving[side] = int(self._rng.integers(self._first_outfield, self._venue.team_size))
        person = self._lineup[side, self._leaving[side]]
        targets[person], paces_m_s[person] = self._seats[person].real - 1j * (self._venue.y_m + 1), 3.0
        if abs(targets[person] - at[person]) < 2.5:
            squad = side * self._venue.squad + np.arange(self._venue.squad)
            fresh = int(self._rng.choice(squad[self.benched[squad]]))
            self._lineup[side, self._leaving.pop(side)] = fresh
            self.benched[[person, fresh]] = True, False
            self._change_s[side] = t_s + self._rng.uniform(*_CHANGE_EVERY_S)
            if self.holder == person:
                self.holder = int(self._lineup[side, -1 if self._lineup[side, -1] != fresh else -2])
