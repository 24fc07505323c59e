"""The depth initialiser's training samples: close views of hands."""

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.depth import cloud
from rbfhand.depth.answers import right_answers
from rbfhand.depth.encoder import Encoder
from rbfhand.geometry import rotations
from rbfhand.geometry.camera import Camera
from rbfhand.hand import state
from rbfhand.hand.anatomy import ELBOW
from rbfhand.hand.kinematics import nodes_of
from rbfhand.search.detection import Frame
from rbfhand.synth.depth import cameras, people
from rbfhand.synth.depth.encoder_samples import near_aim
from rbfhand.synth.poses import grasps, prior
from rbfhand.synth.recipe import Samples
from rbfhand.synth.render import clutter
from rbfhand.synth.render.capsules import Renderer, render_capsules

DISTANCE = 500.0  # at which training samples are rendered [mm]
BATCH = 128  # scenes
_HOLDING = 0.35  # the share of hands that are offered a thing; about a third of them can grip it
_SCENE = (128, 128)
_SCENE_CAMERA = Camera.centred(_SCENE, DISTANCE / cloud.PIXEL)


def draw(renderer: Renderer, hands: Array, camera: Camera, shape: tuple[int, int], rng: Generator) -> Array:
    """Render hands, some with no forearm: it can hide behind the hand, or someone may have cut it off."""
    hands = hands.copy()
    hands[rng.random(len(hands)) < 0.22, state.GIRTH] = 0
    return renderer.render(hands, camera, shape)


def draw_holding(renderer: Renderer, hands: Array, camera: Camera, shape: tuple[int, int], rng: Generator) -> Array:
    """The same, some in a sleeve, and some with a thing in their grip."""
    extras = np.stack([people.sleeves(hands, rng), np.zeros((len(hands), 2, 4))], axis=1)
    holding = np.flatnonzero(rng.random(len(hands)) < _HOLDING)
    extras[holding, 1] = grasps.held(hands[holding], rng)
    frames, some = draw(renderer, hands, camera, shape, rng), extras[..., 0, 3].any(1)
    frames[some] = clutter.in_front(frames[some], render_capsules(extras[some], camera, shape))
    return frames


def start_samples(renderer: Renderer, pool: Array, rng: Generator) -> Samples:
    """The encoder's features and the right answers for BATCH hands, some beside a thing or on a desk."""
    n, encoder = BATCH, Encoder()
    hands = prior.hands(rng.choice(pool, n), rng, (135, 245))
    axes = rotations.rolls(rng.uniform(-np.pi, np.pi, n)) @ rotations.upright(prior.sights(n, rng))
    axes[rng.random(n) < 0.5] *= state.MIRROR
    state.place(hands, axes, np.array([0, 0, DISTANCE]))
    frames = draw_holding(renderer, hands, _SCENE_CAMERA, _SCENE, rng)
    busy = np.flatnonzero(rng.random(n) < 0.2)
    things, aside = clutter.things(len(busy), rng), clutter.directions((len(busy),), rng) * 170
    things[..., :3] += ((0, 0, DISTANCE) + np.c_[aside[:, :2], 1.3 * np.abs(aside[:, 2])])[:, None, None]
    frames[busy] = clutter.in_front(frames[busy], render_capsules(things, _SCENE_CAMERA, _SCENE))
    for index in np.flatnonzero(rng.random(n) < 0.4):
        frames[index] = clutter.in_front(frames[index], _desk(hands[index], rng))
    cameras.measure(frames, _SCENE_CAMERA.fx, np.full(n, DISTANCE), rng)
    aims = [near_aim(hand, rng) for hand in hands]
    features = [
        encoder.encode(Frame(frame, 1.0, _SCENE_CAMERA), aim).features for frame, aim in zip(frames, aims, strict=True)
    ]
    patches = map(np.array, zip(*((aim.axes, aim.centre, aim.scale) for aim in aims), strict=True))
    return np.array(features), right_answers(hands, *patches)


def _desk(hand: Array, rng: Generator) -> Array:
    """A frame of a plane behind a hand, which may touch it."""
    normal, nodes = rotations.towards(np.r_[rng.normal(0, 0.8, 2), 1])[:, 2], np.delete(nodes_of(hand), ELBOW, 0)
    height = (nodes[:, :3] @ normal + nodes[:, 3]).max() + 120 * rng.random() ** 3
    slant = clutter.pixel_rays(_SCENE_CAMERA, _SCENE) @ normal
    return np.where(slant > 0.05, height / np.maximum(slant, 0.05), 0)
