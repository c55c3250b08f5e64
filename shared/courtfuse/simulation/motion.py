"""From wishes to movement: people with limited acceleration, who give way to each other."""

import cv2
import numpy as np

from courtfuse.geometry.arrays import Floats, Mask
from courtfuse.simulation.tactics import Tactics
from courtfuse.simulation.venue import Spots, Venue, unit

STEP_S = 0.1
HARDEST_M_S2 = 8.0
_DRIVE_M_S2 = 4.5
_BRAKE_M_S2 = 2.8
_REACTION_S = 0.35
_ROOM_M = 0.8
_LOOK_AHEAD_S = 0.9
_SITTING_DOWN_S = 1.0
_PASS_M_S = 14.0
_STEPS_PER_WISH = 3


def move(venue: Venue, steps: int, rng: np.random.Generator, substitutions: bool) -> tuple[Floats, Floats]:
    """People (steps, n, 7) and the ball (steps, 3) at each step.

    A person's row is x_m, y_m, and the facing, stride, lift_m, crouch and sit of `Poses`.
    """
    at, sit, ball = _run(Tactics(venue, rng, substitutions), steps)
    velocity = np.gradient(at, STEP_S, axis=0)
    speed = np.abs(velocity)
    # People watch the ball, but turn to where they run. Off the court they look ahead, and turn round to sit down.
    watching = np.where(at.imag < -venue.y_m - 1, 0.3j, unit(ball[:, None] - at))
    looking = watching + 0.7 * velocity * np.minimum(speed, 1.5) + 20j * sit
    facing = np.unwrap(np.arctan2(_smooth(looking.imag, 0.25), _smooth(looking.real, 0.25)), axis=0)
    stride = rng.uniform(0, 7, at.shape[1]) + np.cumsum(2 * np.pi * (0.75 + 0.17 * speed) * STEP_S, 0)
    playing = np.abs(at.imag) < venue.y_m
    playing[:, -2:] = False
    lift_m = 0.5 * _now_and_then(playing & (speed < 4), 120 if venue.has_goals else 35, 0.6, rng)
    crouch = np.minimum(1.5 * _now_and_then(playing & (speed < 1), 25, 2.5, rng), 1) / (1 + (speed / 2) ** 2)
    bounce_m = 0.0 if venue.has_goals else 0.9 * np.abs(np.sin(0.5 * np.arange(steps)))
    people = np.stack([at.real, at.imag, _smooth(facing, 0.1), stride, lift_m, crouch, sit], -1)
    return people, np.column_stack([ball.real, ball.imag, np.full(steps, 0.11) + bounce_m])


def _run(tactics: Tactics, steps: int) -> tuple[Spots, Floats, Spots]:
    at = tactics.kick_off()
    velocity, sit, ball = np.zeros_like(at), tactics.benched.astype(float), complex(at[tactics.holder])
    paths, sits, balls = np.empty((steps, len(at)), complex), np.empty((steps, len(at))), np.empty(steps, complex)
    for step in range(steps):
        if step % _STEPS_PER_WISH == 0:
            targets, paces_m_s = tactics.wishes(step * STEP_S, at)
        way = targets - at
        left_m = np.abs(way)
        resting = tactics.benched & (left_m < 0.1)
        sit = np.minimum(np.maximum(sit + (2 * resting - 1) * (STEP_S / _SITTING_DOWN_S), 0), 1)
        upright = sit == 0
        speed = np.minimum(paces_m_s, np.minimum(np.sqrt(2 * _BRAKE_M_S2 * left_m), 1.3 * left_m)) * upright
        drive = _limited((way * (speed / (left_m + 1e-9)) - velocity) / _REACTION_S, _DRIVE_M_S2)
        velocity = velocity + STEP_S * _limited(drive + _give_way(at, velocity, upright), HARDEST_M_S2)
        at = at + STEP_S * velocity
        heading = complex(velocity[tactics.holder]) + 0.3
        to_feet = complex(at[tactics.holder]) + 0.5 * heading / (abs(heading) + 0.1) - ball
        ball += to_feet * min(1, _PASS_M_S * STEP_S / (abs(to_feet) + 1e-9))
        paths[step], sits[step], balls[step] = at, sit, ball
    return paths, sits, balls


def _give_way(at: Spots, velocity: Spots, upright: Mask) -> Spots:
    """The acceleration that opens up each pair's closest approach, in the time left until it."""
    apart, closing = at[:, None] - at, velocity[:, None] - velocity
    until_s = -(apart * closing.conj()).real / ((closing * closing.conj()).real + 1e-6)
    until_s = np.minimum(np.maximum(until_s, 0), _LOOK_AHEAD_S)
    miss = apart + closing * until_s
    miss_m = np.abs(miss)
    push = np.maximum(_ROOM_M - miss_m, 0) * 5 / ((miss_m + 1e-6) * (until_s + 0.22) ** 2)
    return np.asarray((miss * push) @ upright * upright)


def _limited(vectors: Spots, longest: float) -> Spots:
    return np.asarray(vectors * (longest / np.maximum(np.abs(vectors), longest)))


def _smooth(series: Floats, sigma_s: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(np.ascontiguousarray(series), (1, 0), 0.1, sigmaY=sigma_s / STEP_S), float)


def _now_and_then(allowed: Mask, every_s: float, lasting_s: float, rng: np.random.Generator) -> Floats:
    """(steps, n): zero, but for parabolas of height 0.5 to 1 that start at random where `allowed`."""
    series = np.zeros(allowed.shape)
    arc = 1 - np.linspace(-1, 1, round(lasting_s / STEP_S) + 1) ** 2
    for step, person in np.argwhere(allowed & (rng.random(allowed.shape) < STEP_S / every_s)):
        during = series[step : step + len(arc), person]
        np.maximum(during, rng.uniform(0.5, 1) * arc[: len(during)], out=during)
    return series
