"""Whole depth frames with known joints, for the demo, the tests and the benchmarks."""

from functools import partial

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.geometry import rotations
from rbfhand.geometry.camera import Camera
from rbfhand.geometry.rotations import from_vectors
from rbfhand.hand import state
from rbfhand.hand.anatomy import ELBOW, HAND_CAPSULES
from rbfhand.hand.kinematics import nodes_of
from rbfhand.synth.depth import noise
from rbfhand.synth.poses import gestures, prior
from rbfhand.synth.render import clutter
from rbfhand.synth.render.capsules import CapsuleRenderer, Renderer, capsules_of, render_capsules
from rbfhand.synth.scenes import Scenes, eased

SHAPE = (240, 320)
CAMERA = Camera.centred(SHAPE, 250.0)
_STREAM, _GESTURE_STREAM = 1000, 1002  # no bank draws from these, so no bank has seen these poses


def stills(
    count: int,
    seed: int = 0,
    camera: Camera = CAMERA,
    shape: tuple[int, int] = SHAPE,
    renderer: Renderer | None = None,
    with_hands: bool = True,
    sizes: tuple[float, float] = (140, 215),
) -> Scenes:
    """Unrelated cluttered frames of either hand, of these `sizes` [mm], in any rotation, 30–100 cm away."""
    rng = np.random.default_rng([seed, _STREAM])
    hands = prior.hands(prior.articulations(count, rng), rng, sizes)
    axes = rotations.rolls(rng.uniform(-np.pi, np.pi, count)) @ rotations.upright(prior.sights(count, rng))
    axes[axes[:, 2, 1] > 0.8] *= (1, -1, -1)  # nobody's elbow is inside the camera
    axes[rng.random(count) < 0.5] *= state.MIRROR
    hands[rng.random(count) < 0.12, state.GIRTH] = 0
    distance = 300 + 700 * rng.random((count, 1)) ** 1.5
    room = np.maximum(distance * (shape[1] / camera.fx, shape[0] / camera.fy) / 2 - 130, 0)
    state.place(hands, axes, np.c_[rng.uniform(-0.8, 0.8, (count, 2)) * room, distance])
    return Scenes(photographed(hands, rng, camera, shape, renderer, with_hands), hands, camera)


def gesturing(count: int, seed: int) -> tuple[Scenes, Array]:
    """Hands that make the built-in gestures, or none, at 30–70 cm among clutter; and their indices in GESTURES."""
    rng = np.random.default_rng([seed, _GESTURE_STREAM])
    angles, labels = gestures.making_gestures(count, rng)
    hands, centres = prior.hands(angles, rng), rng.uniform((-0.2, -0.12, 1), (0.2, 0.12, 1), (count, 3))
    labels = gestures.present(hands, labels, centres * rng.uniform(300, 700, (count, 1)), rng)
    return Scenes(photographed(hands, rng), hands, CAMERA), labels


def photographed(
    hands: Array,
    rng: Generator,
    camera: Camera = CAMERA,
    shape: tuple[int, int] = SHAPE,
    renderer: Renderer | None = None,
    with_hands: bool = True,
) -> Array:
    """Frames (N, H, W) of placed hands, each among its own clutter and with its own camera's faults."""
    depth = np.empty((len(hands), *shape), np.uint16)
    for hand, out in zip(hands[:, None], depth, strict=True):
        frame = _surroundings(hand, camera, shape, rng, with_hands)
        if with_hands:
            frame = clutter.in_front((renderer or CapsuleRenderer()).render(hand, camera, shape), frame)
            darken_sleeve(frame[0], hand[0], camera)
        out[:] = _measured(warped(frame, camera.fx / float(state.centres_of(hand)[0, 2]), rng), rng)
    return depth


def darken_sleeve(frame: Array, hand: Array, camera: Camera) -> None:
    """A hand with no forearm has one that the camera does not read: take the readings of what that hides, in place."""
    if not hand[state.GIRTH]:
        whole = hand[None].copy()
        whole[0, state.GIRTH] = 1
        arm = render_capsules(capsules_of(whole)[:, HAND_CAPSULES:], camera, frame.shape)[0]
        frame[(arm > 0) & (frame > arm + 40)] = 0


def film(count: int, seed: int = 0, camera: Camera = CAMERA, shape: tuple[int, int] = SHAPE) -> Scenes:
    """One right hand at 30 frames a second, turning and changing its articulation twice a second, before a wall."""
    rng = np.random.default_rng([seed, _STREAM])
    keys = count // 15 + 2
    smooth = partial(eased, count=count, interval=15)
    angles = prior.articulations(keys, rng)
    hands = np.repeat(prior.hands(angles[:1], rng), count, axis=0)
    hands[:, state.ANGLES : state.FOREARM] = smooth(angles)
    tilt, twist = smooth(rng.normal(0, 0.3, (keys, 3))), smooth(rng.normal(0, 0.7, (keys, 1)).cumsum(0)) * (0, 1, 0)
    centres = smooth(rng.normal((0, 0, 480), 35, (keys, 3)))
    state.place(hands, from_vectors(tilt) @ np.diag([1, -1, -1]) @ from_vectors(twist), centres)
    wall = np.full((1, *shape), 1500, np.float32)
    frames = [clutter.in_front(CapsuleRenderer().render(hand, camera, shape), wall) for hand in hands[:, None]]
    faults = rng.random(noise.FAULTS)
    return Scenes(np.stack([_measured(frame, rng, faults) for frame in frames]), hands, camera)


def _surroundings(hand: Array, camera: Camera, shape: tuple[int, int], rng: Generator, keep_clear: bool) -> Array:
    """A frame (1, H, W) of what is around a hand and does not hide it: its owner, things, a desk, a wall."""
    nodes, centre = nodes_of(hand)[0], state.centres_of(hand)[0]
    things = clutter.things(3, rng)
    away = clutter.directions((3,), rng) * rng.uniform(330 * keep_clear, 700, (3, 1))
    things[..., :3] += (centre + np.c_[away[:, :2], np.abs(away[:, 2]) + 100])[:, None, None]
    things[rng.random(3) < 0.5] = 0
    body = np.zeros((4, 2, 4))
    if hand[0, state.GIRTH] and rng.random() < 0.5 and nodes[ELBOW, 2] > centre[2] - 60:
        shoulder = np.r_[nodes[ELBOW, :2] + rng.normal((0, -120), 90), nodes[:, 2].max() + rng.uniform(60, 250)]
        chest = shoulder + (rng.choice([-170, 170]), 60, 60)
        body[:] = [
            (nodes[ELBOW], (*shoulder, 50)),
            ((*chest - (70, 0, 0), 110), (*chest + (-60, 450, 0), 110)),
            ((*chest + (70, 0, 0), 110), (*chest + (60, 450, 0), 110)),
            ((*chest - (0, 240, 0), 85), (*chest - (0, 170, 10), 65)),
        ]
    frame = render_capsules(np.concatenate([*things, body])[None], camera, shape)
    rays = clutter.pixel_rays(camera, shape)
    if rng.random() < 0.5:  # a desk, which the hand or the arm may touch
        normal = from_vectors(np.array([rng.uniform(-1.2, 0), rng.normal(0, 0.2), 0]))[:, 2]
        height = (nodes[:, :3] @ normal + nodes[:, 3]).max() + 250 * rng.random() ** 2
        desk = height / np.maximum(rays @ normal, 1e-3)
        near = np.linalg.norm(rays * desk[..., None] - centre, axis=-1) < rng.uniform(400, 900)
        frame = clutter.in_front(frame, np.where(near & (desk > 0), desk, 0))
    if rng.random() < 0.4:
        frame = clutter.in_front(
            frame, clutter.tatters(1, camera, shape, centre[2] + rng.uniform(500 * keep_clear, 1500), rng)
        )
    if rng.random() < 0.6:
        frame = clutter.in_front(frame, np.full(shape, rng.uniform(1200, 3500)))
    speckle = (rng.random(shape) < 0.03 * rng.random() ** 3) & (frame == 0)
    return np.where(speckle, rng.uniform(200, 2000, shape), frame)


def warped(frame: Array, per_mm: float, rng: Generator) -> Array:
    """No real hand has exactly our model's shape, so push the picture about by up to 4 mm and dent it by up to 6."""
    v, u = np.ogrid[: frame.shape[1], : frame.shape[2]]

    def field(size: float) -> Array:
        waves = (np.sin(at / per_mm * rng.uniform(0.05, 0.16) + rng.uniform(0, 7)) for at in (v, u))
        return size * np.multiply(*waves)

    amount = rng.random() ** 0.5
    rows, columns = (np.rint(at + field(4 * amount * per_mm)).clip(0, at.size - 1).astype(int) for at in (v, u))
    frame = frame[:, rows, columns]
    return np.where(frame > 0, frame + field(6 * amount), 0)


def _measured(frame: Array, rng: Generator, faults: Array | None = None) -> Array:
    noisy = frame.astype(np.float32)
    noise.corrupt(noisy, rng, faults)
    return np.rint(noisy[0]).astype(np.uint16)
