"""Ordinary scenes before an MLX90640: rooms, things, people, and up to two hands; as single frames or as takes."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.errors import InputError
from rbfhand.geometry.lens import Lens
from rbfhand.hand import state
from rbfhand.hand.kinematics import joints_of
from rbfhand.synth.scenes import Scenes
from rbfhand.synth.thermal import clothing, furnishing, holding, motion, people
from rbfhand.synth.thermal.arms import arms
from rbfhand.synth.thermal.radiance import BLURS, render
from rbfhand.synth.thermal.readout import read_out
from rbfhand.synth.thermal.scenes import gesturing_hands
from rbfhand.synth.thermal.solids import Solids
from rbfhand.synth.thermal.stage import Stage, between, in_view, stages
from rbfhand.thermal.mlx90640 import LENSES

FPS = 16
_STREAM, _TAKE_STREAM, _GESTURE_STREAM = 1004, 1005, 1006  # no bank draws from these
_BLOCK = 512  # frames that are made at once
_POOL = 64, 4096  # the fewest and the most articulations that one call makes
_PHASES = np.array([-0.5, 0.5, 0])  # when a frame's two subpages are read, and when its states hold
# A hand counts if this many of its joints are in view, and this much of its skin shows for each of them [mm²].
_FEWEST_JOINTS, _LEAST_SKIN = 5, 90.0
PLAIN: dict[str, Any] = {"busy": 0.25, "owners": 0.3, "faults": 0.4}  # conditions in which someone means to be seen


class Conditions(NamedTuple):
    """What `rooms` and `takes` accept by keyword."""

    pairs: float = 0.2  # the share of scenes with both hands
    owners: float = 0.5  # and with the person to whom they belong, who is often there without them too
    busy: float = 1.0  # scales the number of things and bystanders
    faults: float = 1.0  # scales the share of sensors with a large offset, stripes, bad pixels or a missing subpage
    noise: float | None = None  # the standard deviation in the middle [K]; drawn for each sensor if None
    sizes: tuple[float, float] = (160, 200)  # of hands [mm]
    pool: Array | None = None  # the articulations (P, 20) to draw from; new ones if None, which takes longer
    hands: Array | None = None  # (N, STATE) in view, to show one in each scene, in place of drawn ones


def rooms(
    count: int, seed: int = 0, lens: int = 55, with_hands: bool = True, coverage: Array | None = None, **conditions: Any
) -> Scenes:
    """Unrelated frames, in the driver's order. The states are (N, 2, STATE), and NaN where no such hand is in view.

    If `coverage` (N, 2, H, W) is given, it gets the share of each pixel that sees each hand, without its forearm.
    That is the mean of the two subpages' instants, with no blur, and it lies as `clean` leaves a frame, not mirrored.
    A hand of which too little shows has some coverage and no state. See `Conditions` for the rest.
    """
    rng, coverage = (
        np.random.default_rng([seed, _STREAM, lens, with_hands]),
        None if coverage is None else coverage[:, None],
    )
    frames, states, optics = _scenes(count, 1, False, lens, with_hands, coverage, Conditions(**conditions), rng)
    return Scenes(frames[:, 0], states[:, 0], optics)


def takes(
    count: int,
    length: int = 3 * FPS,
    seed: int = 0,
    lens: int = 55,
    with_hands: bool = True,
    coverage: Array | None = None,
    **conditions: Any,
) -> Scenes:
    """Takes of `length` frames at FPS, each of one room through one sensor, in which people and hands move.

    All is as in `rooms`, with time as the second axis. A hand keeps its index while it leaves and comes back.
    """
    rng = np.random.default_rng([seed, _TAKE_STREAM, lens, with_hands])
    return _scenes(count, length, True, lens, with_hands, coverage, Conditions(**conditions), rng)


def gesturing(count: int, seed: int, lens: int = 55, **conditions: Any) -> tuple[Scenes, Array]:
    """Frames of one of `gesturing_hands` each, with states (N, STATE), and their gestures' indices."""
    hands, labels = gesturing_hands(count, LENSES[lens], np.random.default_rng([seed, _GESTURE_STREAM]))
    return rooms(count, seed, lens, hands=hands, **conditions)._replace(states=hands), labels


def _scenes(
    count: int,
    length: int,
    moving: bool,
    lens: int,
    with_hands: bool,
    coverage: Array | None,
    conditions: Conditions,
    rng: Generator,
) -> Scenes:
    if lens not in LENSES:
        raise InputError(f"there is no lens of {lens} degrees; choose from {', '.join(map(str, LENSES))}")
    if count < 0 or length < 1:
        raise InputError(f"cannot make {count} scenes of {length} frames each")
    optics = LENSES[lens]
    if coverage is not None and coverage.shape != (count, length, 2, *optics.shape):
        raise InputError(f"coverage needs two maps of {optics.shape} for each of the {count * length} frames")
    frames = np.empty((count, length, *optics.shape), np.float32)
    states, step = np.empty((count, length, 2, state.STATE), np.float32), max(_BLOCK // length, 1)
    pool = conditions.pool
    if conditions.hands is not None:
        pool, conditions = conditions.hands[:, state.ANGLES : state.FOREARM], conditions._replace(pairs=0)
    elif pool is None:
        wanted = count * (2 + length // 8 if moving else 1) * with_hands
        pool = holding.articulations(int(np.clip(wanted, *_POOL)), rng)
    for start in range(0, count, step):
        n, block = min(step, count - start), slice(start, start + step)
        # The time between subpages. Some drivers deliver a frame after each, and single frames may be of any rate.
        gaps = rng.choice([0.5, 1], (n, 1, 1), p=[0.7, 0.3]) / FPS if moving else between(rng, 1 / 64, 1 / 4, (n, 1, 1))
        times = np.arange(length)[:, None] / FPS + gaps * _PHASES
        stage = stages(times[..., :2].reshape(n, -1), optics, rng)
        own = conditions if conditions.hands is None else conditions._replace(hands=conditions.hands[block])
        solids, hands, stage = _cast(stage, times if moving else None, pool, with_hands, own, rng)
        frames[block], cover = _exposed(solids, stage, with_hands, conditions, rng)
        states[block] = np.where(_are_seen(hands, cover, optics)[..., None], hands, np.nan)
        if coverage is not None:
            coverage[block] = cover
    return Scenes(frames, states, optics)


def _cast(
    stage: Stage, times: Array | None, pool: Array, with_hands: bool, conditions: Conditions, rng: Generator
) -> tuple[list[Solids], Array, Stage]:
    """Arms and their owners; the states (N, frames, 2, STATE); and the stage with room for them.

    `times` (N, frames, _PHASES) are those of takes, or None for single frames.
    """
    n, lens = len(stage.room), stage.lens
    paired, owned = with_hands & (rng.random(n) < conditions.pairs), rng.random(n) < conditions.owners
    shown = np.c_[np.full(n, with_hands), paired]
    held = holding.held_up(rng.choice(pool, (n, 2)), paired, stage, conditions.sizes, rng)
    if conditions.hands is not None:
        held[:, 0] = conditions.hands
    if not with_hands:
        owned &= rng.random(n) < 0.6
        shown[:, 0] = reaching = ~owned & (rng.random(n) < 0.08)
        held[reaching, 0] = holding.withdrawn(held[reaching, 0], stage, rng)
    scenes, theirs = np.flatnonzero(owned), held[owned]
    figures = people.owners(theirs, stage.of(scenes), rng)
    held[owned] = theirs
    if times is None:
        hands = motion.drifting(held, _PHASES, lens, rng)
    elif with_hands:
        hands = motion.performing(held, pool, times.reshape(n, -1), lens, rng)
    else:
        hands = held[:, None].repeat(times[0].size, axis=1)
    hands = hands.reshape(n, -1, len(_PHASES), 2, state.STATE)
    drawn, states = hands[:, :, :2].reshape(n, -1, 2, state.STATE), hands[:, :, 2]
    if not with_hands:
        shown &= ~in_view(joints_of(states)[..., 1:, :], lens).any((1, 3))
    shoulders, worn = people.unseen_shoulders(drawn, rng), clothing.outfits(n, rng)
    shoulders[owned] = people.hand_over(figures, theirs, shown[owned])
    owners = people.dressed(figures, scenes, worn.of(scenes), stage, rng)
    farthest = (np.linalg.norm(state.centres_of(states), axis=-1) * shown[:, None]).max((1, 2))
    stage = stage._replace(clear=np.maximum(farthest + 120 * shown[:, 0], owned * (farthest + 450)))
    return [owners, arms(drawn, shown, shoulders, worn, stage, rng)], states, stage


def _exposed(
    solids: list[Solids], stage: Stage, with_hands: bool, conditions: Conditions, rng: Generator
) -> tuple[Array, Array]:
    """Frames (N, frames, H, W) of those solids in furnished rooms, and the hands' coverage."""
    (n, instants), lens = stage.times.shape, stage.lens
    crowded = conditions.busy * rng.exponential(1.4 if with_hands else 2, n)
    boxes, capsules = furnishing.furnish(np.minimum(rng.poisson(crowded), 8), stage, rng)
    occupied = with_hands | (stage.clear > 0)
    visited = rng.random(n) < conditions.busy * np.where(occupied, 0.2, 0.68)
    scenes = np.repeat(np.arange(n), visited * rng.choice([1, 2, 3, 4], n, p=[0.66, 0.22, 0.08, 0.04]))
    bystanders, screens = people.bystanders(scenes, stage, rng)
    blurs = np.asarray(len(BLURS) * rng.beta(1.4, 2, n), int)
    radiance, cover = render(
        furnishing.backdrops(stage, rng), [*boxes, screens], [*capsules, bystanders, *solids], instants, lens, blurs
    )
    frames = read_out(
        radiance.reshape(n, -1, 2, *lens.shape), stage.room, lens, rng, conditions.noise, conditions.faults
    )
    return frames, (cover[:, ::2] + cover[:, 1::2]) / 2


def _are_seen(hands: Array, cover: Array, lens: Lens) -> Array:
    joints = in_view(joints_of(hands), lens).sum(-1)
    skin = cover.sum((-2, -1)) * np.square(lens.pitch * np.linalg.norm(state.centres_of(hands), axis=-1))
    return (joints >= _FEWEST_JOINTS) & (skin > _LEAST_SKIN * joints)
