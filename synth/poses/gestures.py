"""Hands that make the built-in gestures, or none, held as people show them to a sensor."""

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.geometry.rotations import from_vectors, towards
from rbfhand.gestures import GESTURES
from rbfhand.hand import state
from rbfhand.hand.anatomy import ANGLE_LIMITS, FIRST_PAD
from rbfhand.hand.kinematics import joints_of
from rbfhand.synth.poses import prior

# A finger's styles: flexion at the knuckle and at the middle joint, then their spreads [degrees].
_STYLES = {"1": (2, 6, 9, 6), "0": (74, 90, 12, 10), "o": (42, 52, 11, 13), "r": (14, 14, 10, 9), "-": (26, 38, 9, 9)}
_FAN = np.array([14, 1, -10, -22])  # of an open hand [degrees]
# Each gesture's forms: the fingers' styles, index first, and where the thumb is.
_FORMS = {
    "thumbs_up": [("0000", "out"), ("0000", "leaning")],
    "thumbs_down": [("0000", "out"), ("0000", "leaning")],
    "fist": [("0000", "across"), ("0000", "across"), ("0000", "beside")],
    "crossed_fingers": [("1100", "across")],
    "victory": [("1100", "across")],
    "ok": [("orrr", "touching")],
    "raised_hand": [("1111", "out"), ("1111", "open")],
    "pointing": [("1000", "across")],
    "pinch": [("o000", "touching")],
    "none": [
        *[("----", "loose")] * 6,  # relaxed
        *[("1110", "across"), ("1111", "across"), ("1001", "across"), ("1001", "out"), ("0001", "out")],
        *[("0001", "across"), ("1100", "out"), ("0000", "out")],  # the last has its thumb sideways
    ],
}
_THUMB_GOALS = {  # its tip's place in the hand's frame, and the spread of that [mm]
    "out": ((97, 66, 14), (8, 13, 13)),
    "leaning": ((76, 100, 16), (8, 7, 12)),
    "open": ((74, 94, 14), (9, 8, 10)),
    "loose": ((56, 94, 42), (11, 8, 12)),
    "across": ((-4, 78, 50), (10, 7, 8)),
    "beside": ((40, 98, 32), (4, 5, 6)),
}


def _angles(name: str, fingers: str, thumb: str, count: int, rng: Generator) -> Array:
    styles = np.array([_STYLES[style] for style in fingers])
    shared, own = rng.normal(size=(count, 1, 2)), rng.normal(size=(count, 4, 2))
    flexion = styles[:, :2] + styles[:, 2:] * (0.75 * shared + 0.65 * own)
    opening = np.array([{"0": 0.25, "o": 0.3, "-": 0.5}.get(style, 1) for style in fingers])
    spread = (
        rng.uniform(0, 1.3, (count, 1)) * opening * _FAN + rng.normal(0, 3, (count, 4)) + rng.normal(-1, 3, (count, 1))
    )
    if name == "victory":
        spread[:, :2] = rng.uniform(9, 20, (count, 1)) * (1, -1) + rng.normal(2, 3, (count, 1))
    if name == "crossed_fingers":
        spread[:, :2] = rng.normal((-12, 11), 2.5, (count, 2))
        flexion[:, :2] = rng.normal(((22, 2), (-6, 18)), 4, (count, 2, 2))
    last = flexion[..., 1] * rng.uniform(0.35, 0.85, (count, 1)) + rng.normal(0, 5, (count, 4))
    bent = np.radians(np.concatenate([spread[..., None], flexion, last[..., None]], axis=-1)).reshape(count, 16)
    angles = np.clip(np.c_[np.zeros((count, 4)), bent], *ANGLE_LIMITS.T).astype(np.float32)
    if thumb == "touching":
        goals = prior.nodes_at(angles)[:, FIRST_PAD + 1, :3] + rng.uniform(12, 22, (count, 1)) * (0.45, -0.85, 0.1)
    else:
        goals = rng.normal(*_THUMB_GOALS[thumb], (count, 3))
    return prior.reaching(angles, goals, *prior.thumbs_and_tips(rng))


def making_gestures(count: int, rng: Generator) -> tuple[Array, Array]:
    """Angles (count, 20), and the index of each one's gesture; -1 is a thumb that has to point sideways to be none."""
    forms = [(name, *form) for name, forms in _FORMS.items() for form in forms]
    shares = np.array([(2.5 if name == "none" else 1) / len(_FORMS[name]) for name, *_ in forms])
    angles, labels = [], []
    for (name, fingers, thumb), n in zip(forms, rng.multinomial(count, shares / shares.sum()), strict=True):
        made = _angles(name, fingers, thumb, 2 * n + 8, rng)
        angles.append(made[np.argsort(prior.overlap(made) > 7, kind="stable")[:n]])
        labels += [-1 if (name, fingers) == ("none", "0000") else GESTURES.index(name)] * n
    order = rng.permutation(count)
    return np.concatenate(angles)[order], np.array(labels)[order]


def present(states: Array, labels: Array, centres: Array, rng: Generator) -> Array:
    """Put hands, left or right, at `centres`, and return their gestures' indices.

    A sign shows its palm to within about 40°, at any roll. A thumb points within 50° of up or down, and its fist shows
    its palm's side or its back.
    """
    n, thumbs = len(states), labels <= GESTURES.index("thumbs_down")
    axes = from_vectors(np.c_[rng.normal(0, 0.3, (n, 2)).clip(-0.55, 0.55), np.zeros(n)]) @ np.diag([1, -1, -1])
    axes[thumbs & (rng.random(n) < 0.35)] *= (-1, 1, -1)
    axes[rng.random(n) < 0.5] *= state.MIRROR
    state.place(states, axes, np.zeros(3))
    joints = joints_of(states)
    now = np.arctan2(joints[:, 4, 0] - joints[:, 2, 0], joints[:, 2, 1] - joints[:, 4, 1])  # clockwise from up
    wanted = np.where(labels < 0, rng.choice([-0.5, 0.5], n), labels) * np.pi
    wanted += rng.uniform(-1, 1, n) * np.where(labels < 0, 0.15, 0.9)
    rolls = np.where(thumbs, wanted - now, rng.uniform(-np.pi, np.pi, n))
    state.place(states, towards(centres) @ from_vectors(rolls[:, None] * (0, 0, 1)) @ axes, centres)
    return np.where(labels < 0, GESTURES.index("none"), labels)
