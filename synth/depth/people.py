"""A person, as capsules (C, 2, 4) around one hand or two."""

from itertools import zip_longest

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.geometry.rotations import from_vectors
from rbfhand.hand import state
from rbfhand.hand.anatomy import ELBOW
from rbfhand.hand.kinematics import nodes_of
from rbfhand.synth.poses import prior
from rbfhand.synth.render.capsules import capsules_of
from rbfhand.synth.render.clutter import directions

_UPPER_ARM = 290.0  # [mm]
# From the right shoulder: towards the left one, down, and backwards; and the radius [mm].
_BODY = np.array(
    [
        [(20, 0, 0, 55), (340, 0, 0, 55)],
        [(125, 70, 5, 100), (135, 480, 0, 110)],
        [(235, 70, 5, 100), (225, 480, 0, 110)],
        [(180, 0, 5, 55), (180, -130, -5, 50)],
        [(180, -215, -10, 84), (180, -145, -35, 58)],
        [(180, -180, -92, 9), (180, -150, -108, 13)],
    ]
)


def unit(vector: Array) -> Array:
    return vector / np.linalg.norm(vector)


def fleshed(hands: Array, rng: Generator) -> Array:
    """Hands that differ from the model as real ones do: bony, plump or gloved, with other bones, and webbed."""
    unlike = rng.random()
    shifts = rng.normal((0, 0, 0, rng.uniform(-1.5, 4.5)), (3, 3, 3, 1.2), nodes_of(hands).shape)
    capsules = capsules_of(hands, unlike * shifts)
    bases, tops = np.moveaxis(capsules[:, 3:15:3], 2, 0)  # of the fingers' first bones
    ends = (bases + (tops - bases) * unlike * rng.uniform(0.3, 0.7)) * (1, 1, 1, 0.7)
    arms = capsules[:, -1].copy()  # a muscle from somewhere along the forearm, or a watch
    start = rng.uniform(0.1, 0.45)
    shares = np.array([start, 1 if rng.random() < 0.8 else start + 0.05])[:, None]
    arms = arms[:, :1] + shares * (arms[:, 1:] - arms[:, :1])
    arms += rng.normal(0, 4, arms.shape) * (arms[..., 3:] > 0)
    return np.concatenate([*capsules, *np.stack([ends[:, :-1], ends[:, 1:]], axis=2), arms])


def other_hand(hand: Array, angles: Array, rng: Generator) -> Array:
    """The same person's other hand (STATE,), with these angles, about where a mirror beside the first would show it."""
    other, centre = prior.hands(angles[None], rng), state.centres_of(hand)
    other[0, state.GIRTH :] = hand[state.GIRTH :]
    aside = np.cross(state.axes_of(hand)[:, 1], unit(centre)) * rng.choice([-1, 1])
    aside = unit(unit(aside) + rng.normal(0, 0.25, 3))
    axes = from_vectors(rng.normal(0, 0.3, 3)) @ (np.eye(3) - 2 * np.outer(aside, aside)) @ state.axes_of(hand)
    axes = axes @ from_vectors(np.array([0, rng.normal(0, 0.7), 0]))
    apart = aside * (90 + 330 * rng.random() ** 1.5) + rng.normal(0, 30, 3)
    if rng.random() < 0.3:  # one passes before the other
        apart = (
            aside * rng.uniform(-130, 130)
            + rng.normal(0, 25, 3)
            + unit(centre) * rng.uniform(60, 200) * rng.choice([-1, 1])
        )
    state.place(other, axes[None], centre + apart * min(centre[2] / 400, 1))
    return other[0]


def body(hands: Array, down: Array, rng: Generator, reaching: bool = True) -> Array:
    """The owner of the first hand of (1 or 2, STATE). An arm with no hand hangs down, as both do unless `reaching`."""
    elbows, centre = nodes_of(hands)[:, ELBOW], state.centres_of(hands[0])
    away = elbows[0, :3] - centre + 0.3 * centre + rng.normal(0, 60, 3)
    back = unit(away - (away @ down) * down)
    shoulder = elbows[0, :3] + _UPPER_ARM * unit(back * rng.random() - down * rng.random() + rng.normal(0, 0.15, 3))
    across = np.cross(down, back) * (-1 if state.is_left(hands[0]) else 1)
    parts = _BODY * rng.uniform(0.85, 1.2) * (1, 1, 1, rng.uniform(0.9, 1.15))
    parts[..., :3] = shoulder + parts[..., :3] @ np.array([across, down, back])
    arms = []
    for joint, elbow in zip_longest(parts[0], elbows[: len(hands) * reaching]):
        if elbow is None:
            elbow = np.r_[joint[:3] + _UPPER_ARM * unit(down + 0.35 * directions((), rng)), 42]
            arms.append((elbow, np.r_[elbow[:3] + 520 * unit(down + 0.5 * back * rng.random()), 26]))
        arms.append((joint, elbow))
    return np.concatenate([parts, arms])


def sleeves(hands: Array, rng: Generator) -> Array:
    """A loose sleeve for each hand, which ends up to 12 cm from the wrist; of radius 0 for a bare arm."""
    elbows, wrists = nodes_of(hands)[:, ELBOW], hands[:, :3]
    radii = rng.uniform(30, 48, (len(hands), 1)) * (rng.random((len(hands), 1)) < 0.25) * (hands[:, [state.GIRTH]] > 0)
    cuffs = wrists + (elbows[:, :3] - wrists) * (radii + rng.uniform(-15, 120, radii.shape)) / 250
    return np.stack([np.c_[cuffs, radii], np.c_[elbows[:, :3], 1.3 * radii]], axis=1)
