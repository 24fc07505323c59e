"""Ordinary scenes, through every family of camera: people, tables, shelves, things, and up to two hands."""

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.geometry import rotations
from rbfhand.geometry.camera import Camera
from rbfhand.geometry.rotations import from_vectors
from rbfhand.hand import state
from rbfhand.hand.kinematics import joints_of
from rbfhand.synth.depth import cameras, people
from rbfhand.synth.depth.furnishing import Furnishing
from rbfhand.synth.depth.scenes import CAMERA, SHAPE, darken_sleeve, warped
from rbfhand.synth.poses import grasps, prior
from rbfhand.synth.scenes import Scenes

_STREAM = 1003  # no bank draws from it
_SEEN = 0.45  # the share of its joints that has to be in view, and behind nothing else, for a hand to count


def rooms(
    count: int,
    seed: int = 0,
    camera: Camera = CAMERA,
    shape: tuple[int, int] = SHAPE,
    with_hands: bool = True,
    family: int | None = None,
    pairs: float = 0.25,
    aimed: bool = False,
) -> Scenes:
    """Unrelated frames with hands at 0.2–1.5 m. The states are (N, 2, STATE), and NaN where no such hand is in view.

    An `aimed` frame stands for the part of a larger one that is around its first hand.
    """
    rng = np.random.default_rng([seed, _STREAM])
    at_table = rng.random(count) < 0.4
    grasping = at_table & (rng.random(count) < 0.6)
    angles = np.where(grasping[:, None], grasps.articulations(count, rng), grasps.everyday(count, rng, 0.15))
    angles = np.where(
        (~at_table & (rng.random(count) < 0.25))[:, None], prior.articulations(count, rng, prior.SIGNING), angles
    )
    flat = at_table & (rng.random(count) < 0.15)  # these lie on it
    angles[flat] *= rng.uniform(0.05, 0.35, (flat.sum(), 1))
    firsts, others = prior.hands(angles, rng, (135, 240)), grasps.everyday(count, rng)
    pitches = np.where(at_table, rng.uniform(0.2, np.pi / 2, count), rng.normal(0.1, 0.3, count))
    downs = (rotations.rolls(rng.normal(0, 0.15, count)) @ from_vectors(pitches[:, None] * (1, 0, 0)))[:, :, 1]
    centres = _centres(count, camera, shape, aimed, rng)
    state.place(firsts, _turned(firsts, at_table, flat, downs, centres[:, 2], rng), centres)
    things = grasps.held(firsts, rng) * (rng.random(count) < np.where(at_table, 0.6, 0.4))[:, None, None]
    frames, states = np.empty((count, *shape), np.uint16), np.full((count, 2, state.STATE), np.nan, np.float32)
    for index, (first, down) in enumerate(zip(firsts, downs, strict=True)):
        hands = np.array([first, people.other_hand(first, others[index], rng)] if rng.random() < pairs else [first])
        frame = _staged(hands, things[index], down, at_table[index], with_hands, camera, shape, rng)
        if with_hands:
            states[index, : len(hands)] = np.where(_are_seen(hands, frame, camera)[:, None], hands, np.nan)
        frames[index] = _delivered(frame, states[index], float(state.centres_of(first)[2]), camera, family, rng)
    return Scenes(frames, states, camera)


def _turned(hands: Array, at_table: Array, flat: Array, downs: Array, depths: Array, rng: Generator) -> Array:
    """Axes in any rotation; or, at a table, about level with the palm down or to the side. Forearms change to suit."""
    n = len(hands)
    axes = rotations.rolls(rng.uniform(-np.pi, np.pi, n)) @ rotations.upright(prior.sights(n, rng))
    axes[(axes[:, 2, 1] > 0.8) & (depths < 450)] *= (1, -1, -1)  # nobody's elbow is inside the camera
    level = rotations.towards(downs) @ rotations.rolls(rng.uniform(-np.pi, np.pi, n))
    dips, twists = rng.normal(0.15, 0.25, (n, 1)) * (1, 0, 0), rng.normal(0.35, 0.55, (n, 1)) * (0, 1, 0)
    dips, twists = (from_vectors(turn * np.where(flat, 0.15, 1)[:, None]) for turn in (dips, twists))
    axes[at_table] = (level @ dips @ twists)[at_table]
    axes[rng.random(n) < 0.5] *= state.MIRROR
    hands[at_table, state.FOREARM + 1] = rng.normal(-0.25, 0.25, at_table.sum())
    hands[~at_table & (rng.random(n) < 0.08), state.GIRTH] = 0
    return axes


def _centres(count: int, camera: Camera, shape: tuple[int, int], aimed: bool, rng: Generator) -> Array:
    """Where a hand is in the frame, and its fingers are resolved."""
    span = (1500 - camera.fx) * min(camera.fx / 330, 1)
    depths = max(0.9 * camera.fx, 200) + span * rng.beta(1.2, 2.4, (count, 1))
    spreads = rng.random((count, 1)) ** 0.3
    if aimed:
        depths, spreads = camera.fx * rng.uniform(1.9, 4.8, (count, 1)), spreads**8
    room = np.maximum(depths * (shape[1] / camera.fx, shape[0] / camera.fy) / 2 - 50, 0)
    return np.c_[rng.uniform(-1, 1, (count, 2)) * room * spreads, depths]


def _staged(
    hands: Array,
    thing: Array,
    down: Array,
    at_table: bool,
    with_hands: bool,
    camera: Camera,
    shape: tuple[int, int],
    rng: Generator,
) -> Array:
    """A clean frame."""
    own = np.concatenate([people.fleshed(hands, rng), *[thing[None]] * bool(thing.any())])
    room = Furnishing(centre := state.centres_of(hands[0]), with_hands, rng)
    if with_hands and thing.any() and rng.random() < 0.35:
        room.add_held_box(thing, hands[0])
    room.capsules += [own, people.sleeves(hands, rng)] * with_hands
    if hands[0, state.GIRTH] and rng.random() < 0.55:
        owner = people.body(hands, down, rng, with_hands)
        if not with_hands:  # then any part of them may be where a hand would
            owner[..., :3] += centre - owner[rng.integers(len(owner)), 0, :3] + rng.normal(0, 80, 3)
        room.capsules.append(owner[np.linalg.norm(owner[..., :3], axis=-1).min(1) > 260])
    if at_table:
        near = own[np.linalg.norm(own[..., :3] - centre, axis=-1) < 150]
        drop = (near[:, :3] @ down + near[:, 3]).max() - centre @ down + 160 * max(rng.uniform(-0.5, 1), 0) ** 2
        room.add_table(centre + drop * down, down)
    if with_hands and rng.random() < (0.3 if at_table else 0.1):
        room.add_touched(hands[0])
    room.add_things()
    frame = room.drawn(camera, shape)
    for hand in hands if with_hands else ():
        darken_sleeve(frame, hand, camera)
    return frame


def _are_seen(hands: Array, frame: Array, camera: Camera) -> Array:
    joints = joints_of(hands)
    positions = np.rint(camera.project(joints)).astype(int)
    inside = ((positions >= 0) & (positions < frame.shape[::-1])).all(-1) & (joints[..., 2] > 100)
    columns, rows = np.moveaxis(positions.clip(0, np.array(frame.shape[::-1]) - 1), -1, 0)
    return (inside & (frame[rows, columns] > joints[..., 2].min(1, keepdims=True) - 50)).mean(1) > _SEEN


def _delivered(
    frame: Array, hands: Array, distance: float, camera: Camera, family: int | None, rng: Generator
) -> Array:
    """As a camera measures it; now and then with dark patches, cut off in depth, cropped, or with holes."""
    frame = warped(frame[None], camera.fx / distance, rng)[0].astype(np.float32)
    if rng.random() < 0.6:
        cameras.soften(frame, camera.fx / distance, rng)
    if rng.random() < (0.4 if np.isnan(hands).all() else 0.15):
        cameras.dim(frame, ~(np.abs(frame[..., None] - state.centres_of(hands)[:, 2]) < 110).any(-1), rng)
    if rng.random() < 0.12:  # skin, too, can shine or be too plain to match
        cameras.dim(frame, frame > 0, rng, least=1.2)
    cameras.measure(frame[None], camera.fx, np.array([distance]), rng, family)
    if rng.random() < 0.15:
        frame[frame > distance + rng.uniform(200, 600)] = 0
    if rng.random() < 0.1 and np.isnan(hands[1, 0]) and np.isfinite(hands[0, 0]):
        positions, margins = camera.project(joints_of(hands[0])), rng.uniform(5, 40, (2, 2)) * camera.fx / distance
        (left, top), (right, bottom) = (
            np.array([positions.min(0) - margins[0], positions.max(0) + margins[1]]).clip(0).astype(int)
        )
        frame[:top] = frame[bottom:] = frame[:, :left] = frame[:, right:] = 0
    if rng.random() < 0.08:
        cameras.punch(frame, rng)
    return np.rint(frame.clip(0, 60_000))
