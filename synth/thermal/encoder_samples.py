"""What the localiser and the encoder learn from: simulated rooms, and patches where the search would take them."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.geometry.lens import Lens
from rbfhand.geometry.rotations import from_vectors
from rbfhand.gestures import GESTURES
from rbfhand.hand import state
from rbfhand.hand.digits import raised_digits
from rbfhand.synth.thermal import answers, holding
from rbfhand.synth.thermal.rooms import PLAIN, rooms
from rbfhand.synth.thermal.scenes import gesturing_hands
from rbfhand.thermal.localiser import ODDS, Localiser, queries_of
from rbfhand.thermal.mlx90640 import LENSES
from rbfhand.thermal.patch import patches_of
from rbfhand.thermal.planes import Planes
from rbfhand.thermal.queries import misses

UNIT = 64  # pictures are kept as int8, at this to 1
_FIRST_SEED = 10**6  # beyond those of the verdict, the tests and the benchmarks
_BUSY: dict[str, Any] = {"busy": 0.7, "owners": 0.6, "faults": 0.7}
_POOL, _POOL_BATCHES = 4096, 8  # articulations, and the batches that share them
_UNLIKE = -3.5  # the localiser's log odds below which a thing is too easy to learn from
_NEGATIVES = 512  # patches with no hand, at most: the likeliest
_FOUND, _LOST = 1.0, 1.5  # see `misses`


class FrameSamples(NamedTuple):
    channels: Array
    answers: Array  # see `cell_answers`


class PatchSamples(NamedTuple):
    patches: Array
    is_hand: Array  # the rest holds only if so
    orientations: Array
    steps: Array
    joints: Array
    raised: Array  # (N, 5) digits


@lru_cache(2)
def _pool(number: int) -> Array:
    return holding.articulations(_POOL, np.random.default_rng([number, _FIRST_SEED]))


def _coded(pictures: Array) -> Array:
    return np.rint(pictures * UNIT).clip(-127, 127).astype(np.int8)


def _gesturing(count: int, lens: Lens, rng: Generator) -> Array:
    """Above all fists, with the thumb out or not, which are hardest to tell; and turned more loosely than in a test."""
    hands, labels = gesturing_hands(2 * count, lens, rng)
    hands = hands[np.argsort(rng.random(2 * count) * np.where(labels <= GESTURES.index("fist"), 1, 2.5))[:count]]
    hands[:, state.FOREARM : state.GIRTH] += rng.normal(0, 0.15, (count, 2))
    hands[:, state.ANGLES : state.ANGLES + 4] += rng.normal(0, 0.1, (count, 4))
    turns = from_vectors(rng.normal(0, (0.25, 0.35, 0), (count, 3)))
    state.place(hands, state.axes_of(hands) @ turns, state.centres_of(hands) * rng.uniform(0.75, 1.2, (count, 1)))
    return np.clip(hands, *state.LIMITS.T)


def encoder_samples(batch: int, weights: Mapping[str, Array]) -> tuple[FrameSamples, PatchSamples]:
    """`weights` are the localiser's, as far as it has got."""
    rng, lens = np.random.default_rng([batch, _FIRST_SEED]), LENSES[110 if batch % 3 == 2 else 55]
    pool, localiser = _pool(batch // _POOL_BATCHES), Localiser(weights, lens.shape)
    seeds, gesturing = _FIRST_SEED + 4 * batch + np.arange(4), _gesturing(224, lens, rng)
    scenes = [
        rooms(224, seeds[0], lens.lens, hands=gesturing, **PLAIN),
        rooms(256, seeds[1], lens.lens, pool=pool, pairs=0.15, **PLAIN),
        rooms(288, seeds[2], lens.lens, pool=pool, pairs=0.15, **_BUSY),
        rooms(384, seeds[3], lens.lens, with_hands=False, pool=pool, owners=0.6),
    ]
    planes = Planes.of(np.concatenate([part.frames for part in scenes]), lens)
    hands = answers.typical(np.concatenate([part.states for part in scenes]))
    peaks = [localiser(channels, 3, _UNLIKE) for channels in planes.channels]
    found, images = queries_of(np.concatenate(peaks), lens), np.repeat(np.arange(len(peaks)), list(map(len, peaks)))
    apart = misses(found, hands[images])
    met, astray = apart.min(1) < _FOUND, apart.min(1) > _LOST
    astray &= np.where(astray, -np.concatenate(peaks)[:, ODDS], np.inf).argsort().argsort() < _NEGATIVES
    shown = np.nonzero(np.isfinite(hands[..., 0]))
    owners = np.concatenate([hands[shown], hands[images, apart.argmin(1)][met]])
    queries = np.concatenate([answers.near_queries(hands[shown], rng), found[met], found[astray]])
    queries, which = answers.mirrored_at_random(queries, rng), np.r_[shown[0], images[met], images[astray]]
    seen, steps, joints = answers.corrections(queries[: len(owners)], owners)
    truths = (
        np.ones(len(owners), bool),
        seen,
        steps.astype(np.float16),
        joints.astype(np.float16),
        raised_digits(joints),
    )
    padded = (np.concatenate([part, np.zeros((astray.sum(), *part.shape[1:]), part.dtype)]) for part in truths)
    return (
        FrameSamples(_coded(planes.channels), answers.cell_answers(hands, lens).astype(np.float16)),
        PatchSamples(_coded(patches_of(planes, which, queries)), *padded),
    )
