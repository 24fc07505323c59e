"""What the localiser and the encoder learn from: patches of simulated rooms, aimed as the search would aim them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.depth import answers
from rbfhand.depth.encoder import COARSE, FINE, LOCALISER, OFFSET_UNIT, aim_at, localised
from rbfhand.depth.finder import find_seeds
from rbfhand.depth.fovea import Aim, Fovea
from rbfhand.depth.sensor import DEPTH
from rbfhand.geometry.camera import Camera
from rbfhand.hand import anatomy, state
from rbfhand.hand.distance import skin_distances
from rbfhand.hand.kinematics import joints_of
from rbfhand.kernels.convolution import Network
from rbfhand.kernels.perceptron import load_layers
from rbfhand.search.detection import Frame
from rbfhand.search.verdict import FINDER
from rbfhand.synth.depth.rooms import rooms

SCENES = 128  # in a batch
MASKED = 170.0  # [mm] from a patch's middle, on a hand of 180 mm; the mask says nothing of what is farther
_FIRST_SEED = 10**6  # beyond those of the verdict, the tests and the benchmarks
_SHAPE = 160, 160
_UNLIKE = -3.0  # the localiser's log odds below which a thing is too easy to learn from
_NO_HAND = state.neutral(1)[0]
_OWN = 9.0  # [mm] from the skin
_FOUND, _LOST = 95.0, 125.0  # [mm] from a hand's middle: a place within the first is at it, and beyond the second not


class CoarseSamples(NamedTuple):
    codes: Array
    answers: Array  # as the localiser's, with a chance for the log odds
    weights: Array  # of all but that chance


class FineSamples(NamedTuple):
    codes: Array
    is_hand: Array  # the rest holds only if so
    answers: Array  # the initialiser's
    joints: Array  # (N, 63) in the patch's frame, from its middle, in OFFSET_UNIT on a hand of 180 mm
    masks: Array  # packed bits: which pixels are the hand's; and which are within MASKED


def near_aim(hand: Array, rng: Generator) -> Aim:
    """At a hand, with the localiser's errors."""
    miss = 0.6 + 2.2 * rng.random() ** 6
    up = state.axes_of(hand)[:, 1] + rng.normal(0, 0.16 * miss + 3 * (rng.random() < 0.03), 3)
    scale = hand[state.SIZE] / anatomy.SIZE * np.exp(rng.normal(0, 0.06 * miss**0.5))
    return aim_at(state.centres_of(hand) + rng.normal(0, 10 * miss, 3), up, scale)


def encoder_samples(batch: int, weights: Mapping[str, Array]) -> tuple[CoarseSamples, FineSamples]:
    """`weights` are the localiser's, as far as it has got."""
    localiser = Network(LOCALISER, weights)
    rng, finder = np.random.default_rng([batch, _FIRST_SEED]), load_layers(DEPTH.weights, FINDER)
    camera = Camera.centred(_SHAPE, rng.uniform(130, 300))
    parts = [
        rooms(count, _FIRST_SEED + 2 * batch + with_hands, camera, _SHAPE, with_hands, aimed=True)
        for count, with_hands in ((SCENES * 3 // 4, True), (SCENES // 4, False))
    ]
    coarse, fine = [], []
    for pixels, hands in (pair for part in parts for pair in zip(part.frames, part.states, strict=True)):
        frame, hands = DEPTH.frame(pixels, camera), hands[np.isfinite(hands[:, 0])]
        seeds = find_seeds(frame, finder, DEPTH.settings.finder._replace(unlikely=-4.0))
        coarse += _coarse(frame, hands, seeds, rng)
        fine += _fine(frame, hands, seeds, localiser, rng)
    codes, is_hand, hands, axes, centres, scales, masks = map(np.array, zip(*fine, strict=True))
    joints = (joints_of(hands) - centres[:, None]) @ axes / (OFFSET_UNIT * scales[:, None, None])
    targets = answers.right_answers(hands, axes, centres, scales).astype(np.float16)
    return (
        CoarseSamples(*map(np.array, zip(*coarse, strict=True))),
        FineSamples(codes, is_hand, targets, joints.reshape(len(joints), -1).astype(np.float16), masks),
    )


def _mirrored(aim: Aim, rng: Generator) -> Aim:
    return aim._replace(axes=aim.axes * state.MIRROR) if rng.random() < 0.5 else aim


def _codes(fovea: Fovea, frame: Frame, aim: Aim) -> Array:
    return fovea.codes(fovea.depths(frame, aim), aim)


def _coarse(frame: Frame, hands: Array, seeds: Array, rng: Generator) -> list[tuple[Array, Array, np.float32]]:
    """At the finder's seeds and beside them, on the hands, and at their middles."""
    joints, centres, samples = joints_of(hands), state.centres_of(hands), []
    on_hands = joints[:, rng.integers(21, size=2)].reshape(-1, 3)
    spots = np.concatenate(
        [seeds, seeds[:3] + rng.normal(0, 25, seeds[:3].shape), on_hands + rng.normal(0, 14, on_hands.shape)]
    )
    aims = [aim_at(spot, rng.normal(size=3), np.exp(rng.normal(0, 0.1))) for spot in spots if spot[2] > 100]
    for aim in (_mirrored(aim, rng) for aim in (*aims, *(near_aim(hand, rng) for hand in hands))):
        answer, weight = np.zeros(7, np.float32), 0.0
        if len(hands):
            own = np.square(joints - aim.centre).sum(-1).min(1).argmin()
            offset, scale = (centres[own] - aim.centre) @ aim.axes, hands[own, state.SIZE] / anatomy.SIZE
            apart, up = np.linalg.norm(offset) / scale, state.axes_of(hands[own])[:, 1] @ aim.axes[:, :2]
            chance, weight = np.clip((np.array([_LOST, _LOST + 40]) - apart) / (_LOST - _FOUND), 0, 1)
            answer[:] = chance, *offset / (OFFSET_UNIT * aim.scale), *up, np.log(scale / aim.scale)
        samples.append((_codes(COARSE, frame, aim), answer, np.float32(weight)))
    return samples


def _fine(frame: Frame, hands: Array, seeds: Array, localiser: Network, rng: Generator) -> list[tuple[object, ...]]:
    """A few at each hand; and at the things that the localiser finds most like one."""
    samples: list[tuple[object, ...]] = []
    for index, hand in enumerate(hands.repeat(4, 0)):
        aim = _mirrored(near_aim(hand, rng), rng)
        if index % 2 and _apart(hand, better := localised(localiser, frame, aim)[0]) < _FOUND:
            aim = _mirrored(better, rng)
        depths = FINE.depths(frame, aim)
        masks = np.packbits(_masks(depths, aim, hand))
        samples.append((FINE.codes(depths, aim), True, hand, aim.axes, aim.centre, aim.scale, masks))
    firsts = (localised(localiser, frame, aim_at(seed)) for seed in seeds)
    walks = [localised(localiser, frame, aim) for aim, odds in firsts if odds > _UNLIKE]
    for aim, odds in walks:
        if _apart(hands, aim) > _LOST and odds > _UNLIKE:
            aim, nothing = _mirrored(aim, rng), np.zeros(2 * FINE.side**2 // 8, np.uint8)
            samples.append((_codes(FINE, frame, aim), False, _NO_HAND, aim.axes, aim.centre, aim.scale, nothing))
    return samples


def _apart(hands: Array, aim: Aim) -> float:
    return float(np.linalg.norm(state.centres_of(hands) - aim.centre, axis=-1).min(initial=np.inf))


def _points(depths: Array, aim: Aim) -> Array:
    """(side, side, 3) in the patch's frame, from its middle [mm]."""
    spans = depths * np.float32(aim.scale / aim.distance)
    return np.stack([FINE.grid * spans, FINE.grid[:, None] * spans, depths - np.float32(aim.distance)], axis=-1)


def _masks(depths: Array, aim: Aim, hand: Array) -> Array:
    points, masks = _points(depths, aim), np.zeros((2, *depths.shape), bool)
    masks[1] = (depths > 0) & (np.einsum("vui,vui->vu", points, points) < (MASKED * aim.scale) ** 2)
    masks[0, masks[1]] = skin_distances(hand, points[masks[1]] @ aim.axes.T + aim.centre) < _OWN
    return masks
