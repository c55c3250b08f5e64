"""An articulated body, and how a camera sees it."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from courtfuse.geometry.arrays import Floats
from courtfuse.geometry.camera import Camera
from courtfuse.simulation.venue import Spots

STANDARD_HEIGHT_M = 1.8
_THIGH_M, _SHIN_M, _ANKLE_M, _SPINE_M, _UPPER_ARM_M, _FOREARM_M = 0.44, 0.43, 0.075, 0.53, 0.3, 0.33


class Joint(IntEnum):
    """From `SHOULDER` on, each is the left one of a pair, and the right one follows it."""

    PELVIS = 0
    NECK = 1
    HEAD = 2
    NOSE = 3
    SHOULDER = 4
    ELBOW = 6
    HAND = 8
    HIP = 10
    KNEE = 12
    ANKLE = 14
    TOE = 16


# How far the body reaches beyond each joint, for a person of the standard height.
FLESH_M = np.array([0.13, 0.06, 0.115, 0, *np.repeat([0.065, 0.045, 0.04, 0.11, 0.06, 0.065, 0.035], 2)], np.float32)


@dataclass(frozen=True)
class Poses:
    """All fields have one shape, such as (times, people).

    `at_m` is the floor point under the pelvis. `facing` is an angle from the x axis, and `stride` the phase of the
    gait, in radians. `lift_m` is the height of a jump, or of the step underfoot. `crouch` and `sit` go from 0 to 1.
    """

    at_m: Spots
    velocity_m_s: Spots
    facing: Floats
    stride: Floats
    lift_m: Floats
    crouch: Floats
    sit: Floats


def skeleton(poses: Poses, height_m: Floats) -> Floats:
    """(joints, ..., 3) on the court, for poses (..., people)."""
    heading = np.exp(1j * poses.facing)
    travel = (poses.velocity_m_s * heading.conj()).astype(np.complex64)
    speed = np.abs(travel)
    crouch, sit, lift_m = (np.asarray(value, np.float32) for value in (poses.crouch, poses.sit, poses.lift_m))
    side = np.array([1, -1], np.float32).reshape(2, *[1] * speed.ndim)
    stride = (poses.stride % (2 * np.pi)).astype(np.float32)
    swing, recovery = side * np.sin(stride), side * np.cos(stride + 0.5)
    moving, running = np.minimum(speed / 0.8, 1), np.clip((speed - 1.6) / 2, 0, 1)
    reach = (0.27 * moving + 0.05 * speed) / (speed + 1e-6)
    jumping = np.minimum(4 * lift_m, 1) * (1 - sit)

    # Limbs are laid out in the body's own frame (forward, left, up), by their angles from straight down.
    thigh = 0.1 + 0.08 * moving + 0.16 * running + reach * travel.real * swing + 1.15 * crouch + 1.35 * sit
    knee = 0.18 + 0.25 * running + moving * (0.75 + 0.16 * speed) * ((1 + recovery) / 2) ** 2 + 1.8 * crouch + 1.4 * sit
    splay = side * (0.08 - 0.06 * moving + 0.2 * crouch + 0.08 * sit) + 0.45 * reach * travel.imag * swing
    arm = -0.05 - 0.25 * running - 0.9 * reach * travel.real * swing + 0.4 * crouch + 0.3 * sit + 0.9 * jumping
    elbow = 0.35 + 0.15 * moving + 1.05 * running + 0.5 * crouch + 0.7 * sit + 0.5 * jumping
    lean = 0.05 + 0.035 * travel.real + 0.6 * crouch + 0.15 * sit
    twist = 0.35 * reach * travel.real * swing

    def limb(length_m: float, angle: Floats, outward: Floats) -> Floats:
        level_m = length_m * np.sqrt(1 - outward**2)
        return np.stack(np.broadcast_arrays(level_m * np.sin(angle), length_m * outward, -level_m * np.cos(angle)))

    body = np.zeros((3, len(FLESH_M), *speed.shape), np.float32)
    shoulders, elbows, hands, hips, knees, ankles, toes = (body[:, j : j + 2] for j in Joint if j >= Joint.SHOULDER)
    straight = np.zeros_like(lean)
    body[:, Joint.NECK] = limb(_SPINE_M, np.pi - lean, straight)
    body[:, Joint.HEAD] = body[:, Joint.NECK] + limb(0.215, np.pi - 0.1 - 0.6 * lean, straight)
    body[:, Joint.NOSE] = body[:, Joint.HEAD] + limb(0.1, 1.45 - 0.3 * lean, straight)
    shoulders[:] = 0.92 * body[:, Joint.NECK, None]
    shoulders[0] -= 0.18 * twist
    shoulders[1] += 0.18 * side
    elbows[:] = shoulders + limb(_UPPER_ARM_M, arm, side * (0.2 + 0.12 * running + 0.3 * jumping))
    hands[:] = elbows + limb(_FOREARM_M, arm + elbow, side * (0.05 - 0.25 * running - 0.4 * sit))
    hips[1] = 0.085 * side
    knees[:] = hips + limb(_THIGH_M, thigh, splay)
    ankles[:] = knees + limb(_SHIN_M, thigh - knee, 0.6 * splay)
    toes[:] = ankles + limb(0.17, 1.33 + moving * np.minimum(thigh - knee + 0.3, 0.3), side * (straight + 0.2))
    sole_m = np.minimum(ankles[2] - _ANKLE_M, toes[2] - FLESH_M[Joint.TOE]).min(0)
    # A walker always has a foot on the floor. A runner's pelvis stays level, and he flies between steps.
    flight_m = running * (1 - crouch) * np.maximum(0.87 + sole_m, 0)
    body[2] += flight_m - sole_m
    body *= (height_m / STANDARD_HEIGHT_M).astype(np.float32)

    cos, sin = heading.real.astype(np.float32), heading.imag.astype(np.float32)
    x_m = poses.at_m.real.astype(np.float32) + cos * body[0] - sin * body[1]
    y_m = poses.at_m.imag.astype(np.float32) + sin * body[0] + cos * body[1]
    return np.stack([x_m, y_m, body[2] + lift_m], -1)


@dataclass(frozen=True)
class View:
    """Skeletons in a picture. `pixels` is (joints, ..., 2), NaN behind the camera, and `depth_m` is (joints, ...).

    `px_per_m` (...) is the size in the picture of a metre of the standard body.
    """

    pixels: Floats
    depth_m: Floats
    px_per_m: Floats

    @property
    def edges(self) -> Floats:
        """(..., 4): the tight box around each body."""
        flesh_px = np.multiply.outer(FLESH_M, self.px_per_m)
        x, y = self.pixels[..., 0], self.pixels[..., 1]
        return np.stack(
            [(x - flesh_px).min(0), (y - flesh_px).min(0), (x + flesh_px).max(0), (y + flesh_px).max(0)], -1
        )


def view(camera: Camera, joints_m: Floats, height_m: Floats) -> View:
    # Two more points beside the pelvis measure the local scale, which the lens changes across the picture.
    step_m = 0.1 * camera.rotation[:2].reshape(2, *[1] * (joints_m.ndim - 2), 3)
    points_m = np.concatenate([joints_m, joints_m[Joint.PELVIS] + step_m]).reshape(-1, 3)
    pixels = camera.project(points_m).astype(np.float32).reshape(len(joints_m) + 2, *joints_m.shape[1:-1], 2)
    px_per_m = np.linalg.norm(pixels[-2:] - pixels[Joint.PELVIS], axis=-1).mean(0) / 0.1
    depth_m = (points_m @ camera.rotation[2] + camera.tvec_m[2]).reshape(pixels.shape[:-1])
    return View(pixels[:-2], depth_m[:-2], (px_per_m * height_m / STANDARD_HEIGHT_M).astype(np.float32))
