"""The depth initialiser's training samples: close views of hands, at arms, and at things that are neither."""

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.depth import cloud, initialiser
from rbfhand.depth.view import WIDE_FEATURES, DepthView
from rbfhand.geometry import rotations
from rbfhand.geometry.camera import Camera
from rbfhand.hand import state
from rbfhand.hand.anatomy import ELBOW, SIZE
from rbfhand.hand.kinematics import nodes_of
from rbfhand.search.detection import Frame
from rbfhand.synth.depth import cameras, people
from rbfhand.synth.poses import grasps, prior
from rbfhand.synth.recipe import Samples
from rbfhand.synth.render import clutter
from rbfhand.synth.render.boxes import draw_boxes
from rbfhand.synth.render.capsules import Renderer, render_capsules

DISTANCE = 500.0  # at which training samples are rendered [mm]
BATCH = 128  # scenes
_HOLDING = 0.35  # the share of hands that are offered a thing; about a third of them can grip it
_SCENE = (104, 104)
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
    """Raw features and targets of BATCH scenes, each asked about upright, rolled, and rolled in a mirror."""
    n = BATCH
    closure = pool[:, 6::4].mean(1).clip(0.9, None) ** 2.5  # fists are the hardest to tell from other things
    hands = prior.hands(rng.choice(pool, n, p=closure / closure.sum()), rng, (135, 245))
    kind = rng.choice(3, n, p=[0.47, 0.26, 0.27])  # a view of the hand's middle, at any of its surface, at a thing
    aims = np.zeros((n, 3))
    aims[:, 1] = np.where((kind == 1) & (rng.random(n) < 0.45), rng.uniform(60, 330, n), 0)  # up the arm
    roll = rng.uniform(-np.pi, np.pi, n)
    axes = rotations.rolls(roll) @ initialiser.nearly_upright(prior.sights(n, rng))
    centres = (0, 0, DISTANCE) + np.einsum("nij,nj->ni", axes, aims)
    state.place(hands, axes, centres)
    arms = np.flatnonzero(aims[:, 1])  # bring a point of the bent forearm to the middle
    along = (aims[arms, 1:2] - 60) / 280 * (nodes_of(hands[arms])[:, ELBOW, :3] - hands[arms, :3])
    hands[arms, :3] = (0, 0, DISTANCE) - along
    centres = state.centres_of(hands)
    frames = draw_holding(renderer, hands, _SCENE_CAMERA, _SCENE, rng)
    frames[kind == 2] = 0
    busy = np.flatnonzero((kind == 2) | (rng.random(n) < 0.15))
    things = clutter.things(len(busy), rng)
    aside = clutter.directions((len(busy),), rng) * 170 * (kind[busy, None] != 2)
    things[..., :3] += ((0, 0, DISTANCE) + np.c_[aside[:, :2], np.abs(aside[:, 2])] * (1, 1, 1.3))[:, None, None]
    frames[busy] = clutter.in_front(frames[busy], render_capsules(things, _SCENE_CAMERA, _SCENE))
    torn = np.flatnonzero((kind == 2) & (rng.random(n) < 0.3))
    frames[torn] = clutter.tatters(len(torn), _SCENE_CAMERA, _SCENE, DISTANCE, rng)
    for index in np.flatnonzero((kind == 2) & (rng.random(n) < 0.35)):
        frames[index] *= rng.random() < 0.25
        draw_boxes(clutter.heap(np.array([0, 0, DISTANCE]), rng), _SCENE_CAMERA, frames[index])
    for index in np.flatnonzero((kind != 2) & (rng.random(n) < 0.25)):
        frames[index] = clutter.in_front(frames[index], _desk(hands[index], rng))
    cameras.measure(frames, _SCENE_CAMERA.fx, np.full(n, DISTANCE), rng)

    turns = np.c_[rng.normal(roll, 0.3), rng.uniform(-np.pi, np.pi, (n, 2))]
    asked = rotations.rolls(turns.ravel()).reshape(n, 3, 3, 3)
    asked[:, 2] *= state.MIRROR
    queries = initialiser.posed(asked.reshape(-1, 3, 3)).reshape(n, 3, -1)
    aimed = centres + rng.normal(0, 11, (n, 3))
    features, turned = np.empty((n, 3, WIDE_FEATURES), np.float32), np.empty((n, 1, 3, 3))
    for i, frame in enumerate(frames):
        if kind[i]:  # seeds lie on surfaces, and the glances that follow them lie inside
            aimed[i] = _surface_point(frame, rng) + rng.integers(2) * rng.normal((0, 0, 20), 15)
        if rng.random() < (0.3 if kind[i] else 0.1):  # the frame ends nearby
            frame = frame[: int(_SCENE_CAMERA.project(aimed[i])[1]) + rng.integers(2 if kind[i] else 8, 30)]
        view = DepthView(Frame(frame, 1.0, _SCENE_CAMERA), aimed[i])
        queries[i, :, 2] += view.distance
        features[i], turned[i] = view.wide_features(queries[i]), view.axes

    targets = _answers(hands, kind != 2, turned @ asked, axes, centres - aimed)
    return features.reshape(3 * n, -1), targets.reshape(3 * n, -1)


def _desk(hand: Array, rng: Generator) -> Array:
    """A frame of a plane behind a hand, which may touch it."""
    normal, nodes = rotations.towards(np.r_[rng.normal(0, 0.8, 2), 1])[:, 2], np.delete(nodes_of(hand), ELBOW, 0)
    height = (nodes[:, :3] @ normal + nodes[:, 3]).max() + 120 * rng.random() ** 3
    slant = clutter.pixel_rays(_SCENE_CAMERA, _SCENE) @ normal
    return np.where(slant > 0.05, height / np.maximum(slant, 0.05), 0)


def _answers(hands: Array, is_hand: Array, asked: Array, axes: Array, offsets: Array) -> Array:
    """The right answers (N, K, OUTPUTS) to queries with axes (N, K, 3, 3), about hands `offsets` (N, 3) away."""
    to_query = np.swapaxes(asked, -1, -2)
    offsets = np.einsum("nkij,nj->nki", to_query, offsets)
    miss = np.linalg.norm(offsets, axis=-1, keepdims=True)
    present = is_hand[:, None, None] * np.exp(-((miss / 125) ** 6))
    cosines = (np.einsum("nkij,vij->nkv", to_query @ axes[:, None], initialiser.UPRIGHT, optimize=True) - 1) / 2
    scores = np.exp((cosines - 1) / 0.4**2) * np.array([[1], [1], [0]])
    scale = np.broadcast_to(np.log(hands[:, state.SIZE, None, None] / SIZE), miss.shape)
    return present * np.concatenate([np.ones_like(miss), offsets / initialiser.OFFSET_UNIT, scale, scores], axis=-1)


def _surface_point(frame: Array, rng: Generator) -> Array:
    """A random point of a surface near the middle of a scene, like those that `find_seeds` gives."""
    margin = (_SCENE[0] - 44) // 2
    rows, columns = np.nonzero(frame[margin:-margin, margin:-margin])
    if not len(rows):
        return np.array([0, 0, DISTANCE])
    i = rng.integers(len(rows))
    v, u = rows[i] + margin, columns[i] + margin
    return np.array([u - _SCENE_CAMERA.cx, v - _SCENE_CAMERA.cy, _SCENE_CAMERA.fx]) * frame[v, u] / _SCENE_CAMERA.fx
