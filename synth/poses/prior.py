"""What real hands do and look like: articulations, shapes and forearms, drawn at random."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.hand import state
from rbfhand.hand.anatomy import ANGLE_LIMITS, CONTACTS, FIRST_PAD, PROBES
from rbfhand.hand.kinematics import nodes_of

# A finger's styles: mean flexion at the knuckle and at the middle joint, then their spreads [degrees].
_RAISED = np.array([[0, 5, 10, 6], [0, 5, 10, 6], [15, 18, 12, 12], [30, 10, 18, 8], [8, 65, 14, 20]])
_FOLDED = np.array([[78, 90, 11, 11], [78, 90, 11, 11], [55, 88, 15, 13], [45, 60, 15, 18], [72, 35, 12, 22]])
_PINCHING = np.array([42, 48, 14, 20])
# Which fingers stand, index first, in counting and in the signs of manual alphabets.
_MODES = (
    "0000",
    "0000",
    "1000",
    "1000",
    "1100",
    "1100",
    "1110",
    "1111",
    "0111",
    "0001",
    "1001",
    "1011",
    "1101",
    "0011",
)
_FAN = np.array([16, 1, -11, -24])  # spread of a hand that is wide open [degrees]
_FAMILIES = "together", "signs", "pinch", "free", "crossed"
_THUMBS, _THUMB_TRIES = 1536, 6


class Habits(NamedTuple):
    """How often hands do what."""

    families: tuple[float, ...]  # the share of each of _FAMILIES
    raised: Array  # styles, all equally likely
    folded: Array
    signs: tuple[str, ...]
    firmness: float  # the higher, the fewer hands are on their way to a sign
    splay: float  # how much farther apart the raised fingers of a sign usually are [degrees]
    opposes: bool  # the thumb of a half-closed hand is never stretched out
    unusual: float  # the share of signs in which any fingers stand
    thumbs: tuple[float, ...]  # the shares that are anywhere, stretched out, along the index finger, across the palm
    outstretched: tuple[tuple[float, ...], tuple[float, ...]]  # where such a thumb points: mean and spread [mm]


EVERYDAY = Habits(
    families=(0.35, 0.33, 0.18, 0.12, 0.02),
    raised=_RAISED,
    folded=_FOLDED,
    signs=_MODES,
    firmness=5,
    unusual=0.2,
    thumbs=(0.3, 0.3, 0.15, 0.25),
    outstretched=((100, 64, 12), (8, 24, 20)),
    splay=0,
    opposes=False,
)
# Someone who addresses a sensor mostly holds a common sign, with each finger either straight or folded.
SIGNING = Habits(
    families=(0.32, 0.5, 0.12, 0.03, 0.03),
    raised=_RAISED[[0] * 8 + [2, 2, 3, 4]],
    folded=np.array([*[[78, 90, 10, 11]] * 8, *[[54, 92, 13, 11]] * 2, [45, 60, 15, 18], [72, 35, 12, 22]]),
    signs=(*_MODES, *["0000"] * 4, "1000", "1100", "1110", *["1111"] * 3),
    firmness=16,
    unusual=0.05,
    thumbs=(0.14, 0.24, 0.18, 0.44),
    outstretched=((90, 68, 14), (12, 28, 18)),
    splay=9,
    opposes=True,
)


def articulations(count: int, rng: Generator, habits: Habits = EVERYDAY) -> Array:
    """`count` sets of joint angles (count, 20) [rad], within limits and with no digit inside another."""
    kept = np.empty((0, 20), np.float32)
    while len(kept) < count:
        family = rng.choice(_FAMILIES, count + 16, p=habits.families)
        partner = rng.choice(4, len(family), p=[0.55, 0.2, 0.13, 0.12])
        angles = _with_thumbs(_fingers(family, partner, habits, rng), family == "pinch", partner, habits, rng)
        kept = np.concatenate([kept, angles[overlap(angles) < 6]])
    return kept[:count]


def overlap(angles: Array) -> Array:
    """How deep digits reach into each other or the thumb into the palm [mm], for angles (..., 20)."""
    probes = nodes_at(angles)[..., PROBES, :].mean(-2)
    first, second = probes[..., CONTACTS[:, 0], :], probes[..., CONTACTS[:, 1], :]
    depth = first[..., 3] + second[..., 3] - np.linalg.norm((first - second)[..., :3], axis=-1)
    x, y, z = np.moveaxis(probes[..., 3:5, :3], -1, 0)
    return np.maximum(depth.max(-1), np.minimum(np.minimum(36 - x, 100 - y), 22 - z).max(-1))


def hands(angles: Array, rng: Generator, sizes: tuple[float, float] = (140, 215)) -> Array:
    """States (N, STATE) at the origin with these angles (N, 20), each with a shape and a forearm of its own."""
    n = len(angles)
    states = state.neutral(n)
    states[:, state.ANGLES : state.FOREARM] = angles
    states[:, state.FOREARM :] += rng.normal(size=(n, 7)) * (0.25, 0.4, 0, 0, 0.12, 0.06, 0.035)
    states[:, state.FOREARM + 1] -= (rng.random(n) < 0.2) * 0.9  # a hand held up at the end of an outstretched arm
    states[:, state.GIRTH] = np.interp(rng.random(n), (0, 0.75, 1), (0.75, 1.15, 1.7))  # the upper end is a sleeve
    states[:, state.THICKNESS] += 0.03  # most cameras widen what they see
    states[:, state.SIZE] = rng.uniform(*sizes, n)
    return np.clip(states, *state.LIMITS.T)


def sights(count: int, rng: Generator) -> Array:
    """Lines of sight (count, 3) in the hand's frame. Any can occur, but people often hold out their palm."""
    vectors = rng.normal(size=(count, 3))
    vectors += rng.choice(np.array([(0, 0, 0), (0, -1.3, -2.6), (0, 0, 2.6)]), count, p=[0.62, 0.28, 0.1])
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def nodes_at(angles: Array) -> Array:
    """The nodes of a typical hand with these angles (..., 20), in its own frame."""
    states = state.neutral(angles.size // 20).reshape(*angles.shape[:-1], -1)
    states[..., state.ANGLES : state.FOREARM] = angles
    return nodes_of(states)


def _fingers(family: Array, partner: Array, habits: Habits, rng: Generator) -> Array:
    """Angles (N, 20) whose thumbs are still zero."""
    n = len(family)

    def styled(style: Array) -> Array:
        shared, own = rng.normal(size=(n, 1, 2)), rng.normal(size=(n, 4, 2))
        return style[..., None, :2] + style[..., None, 2:] * (0.8 * shared + 0.6 * own)

    raised, folded = styled(rng.choice(habits.raised, n)), styled(rng.choice(habits.folded, n))
    stands = np.array([[digit == "1" for digit in sign] for sign in habits.signs])[
        rng.integers(len(habits.signs), size=n)
    ]
    stands = np.where(rng.random((n, 1)) < habits.unusual, rng.random((n, 4)) < 0.5, stands)
    crossed, pinch, free = (family == name for name in ("crossed", "pinch", "free"))
    stands[crossed] = (True, True, False, False)
    stands[pinch] = rng.random((pinch.sum(), 1)) < 0.65
    closure = np.where(stands, 0.0, 1.0)
    closure += (0.5 - closure) * rng.random((n, 1)) ** habits.firmness  # some hands are on their way to a sign
    together = np.clip(rng.uniform(-0.5, 1.15, (n, 1)) + rng.normal(0.04, 0.08, (n, 1)) * np.arange(4), 0, 1)
    closure = np.where((family == "together")[:, None], together, closure)
    closure[free] = rng.random((free.sum(), 4))
    flexion = raised + closure[..., None] * (folded - raised)
    touches = (np.arange(4) == partner[:, None]) | (np.arange(4) <= partner[:, None]) & (rng.random((n, 1)) < 0.3)
    flexion = np.where((touches & pinch[:, None])[..., None], styled(_PINCHING), flexion)
    for finger, slack in ((2, 60), (3, 70)):  # shared tendons keep neighbouring knuckles close
        knuckle, neighbour = flexion[:, finger, 0], flexion[:, finger - 1, 0]
        flexion[:, finger, 0] = np.clip(knuckle, neighbour - slack, neighbour + slack)
    fan = rng.uniform(-0.25, 1.35, (n, 1)) * (1 - 0.5 * closure)
    spread = fan * _FAN + rng.normal(0, 4.5, (n, 4)) + rng.normal(-2, 4.5, (n, 1))
    if habits.splay:
        rank = np.arange(4) - (stands * np.arange(4)).sum(1, keepdims=True) / stands.sum(1, keepdims=True).clip(1)
        few = stands * (family == "signs")[:, None] * 2 / stands.sum(1, keepdims=True).clip(2)
        spread -= habits.splay * few * rank * rng.uniform(-0.3, 2.3, (n, 1))
    spread[crossed, :2] = rng.normal((-12, 11), 2.5, (crossed.sum(), 2))
    flexion[crossed, :2] = rng.normal(((22, 2), (-6, 18)), 4, (crossed.sum(), 2, 2))
    last = flexion[..., 1] * rng.uniform(0.3, 0.9, (n, 1)) + rng.normal(0, 7, (n, 4))
    fingers = np.radians(np.concatenate([spread[..., None], flexion, last[..., None]], axis=-1)).reshape(n, 16)
    return np.clip(np.c_[np.zeros((n, 4)), fingers], *ANGLE_LIMITS.T).astype(np.float32)


def thumbs_and_tips(rng: Generator) -> tuple[Array, Array]:
    """Many thumbs' angles (N, 20), and where their tips are (N, 3)."""
    thumbs = np.zeros((_THUMBS, 20), np.float32)
    curl = rng.normal(size=(_THUMBS, 1))
    thumbs[:, :4] = np.radians(
        (-6, -2, 21, 16) + curl * (0, 10, 14, 18) + rng.normal(size=(_THUMBS, 4)) * (20, 20, 16, 24)
    )
    thumbs = np.clip(thumbs, *ANGLE_LIMITS.T)
    return thumbs, nodes_at(thumbs)[:, FIRST_PAD, :3]


def _with_thumbs(angles: Array, pinch: Array, partner: Array, habits: Habits, rng: Generator) -> Array:
    """Give each hand a thumb that reaches for something: a fingertip, the folded fingers, the palm, or the air."""
    n, (thumbs, tips) = len(angles), thumbs_and_tips(rng)
    nodes = nodes_at(angles)[..., :3]
    choice = rng.choice(4, n, p=habits.thumbs)
    open_hand, fist = angles[:, 6::4].max(1) < 0.5, angles[:, 6::4].min(1) > 1.1
    choice[(open_hand | fist) & (rng.random(n) < 0.35)] = 1
    if habits.opposes:
        half_closed = (np.abs(angles[:, 6::4] - 0.75) < 0.45).all(1) | (angles[:, 5::4].min(1) > 0.6) & ~fist
        choice[half_closed & (choice == 1)] = 0
    goals = np.stack(
        [
            tips[rng.integers(_THUMBS, size=n)],
            rng.normal(*habits.outstretched, (n, 3)),
            nodes[:, 5:7].mean(1) + rng.normal((22, 0, 12), 6, (n, 3)),  # along the index finger
            rng.normal((-2, 78, 52), (14, 8, 12), (n, 3)),  # across the palm or the folded fingers
        ]
    )[choice, np.arange(n)]
    gap = 12 + 45 * rng.random((n, 1)) ** 3
    goals[pinch] = (nodes[np.arange(n), FIRST_PAD + 1 + partner] + gap * (0.45, -0.85, 0.1))[pinch]
    return reaching(angles, goals, thumbs, tips)


def reaching(angles: Array, goals: Array, thumbs: Array, tips: Array) -> Array:
    """Give hands that have no thumb the one of `thumbs` whose tip gets nearest to their goal (N, 3)."""
    distance = (tips**2).sum(1) - 2 * goals.astype(np.float32) @ tips.T
    nearest = np.argpartition(distance, _THUMB_TRIES, axis=1)[:, :_THUMB_TRIES]
    tries = angles[:, None] + thumbs[nearest]
    cost = np.linalg.norm(tips[nearest] - goals[:, None], axis=-1) + 5 * np.maximum(overlap(tries) - 4, 0)
    return tries[np.arange(len(angles)), cost.argmin(1)]
