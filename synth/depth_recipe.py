"""The training samples of the depth networks."""

import numpy as np
from numpy.random import Generator

from rbfhand import starts
from rbfhand.arrays import Array
from rbfhand.basis import Basis
from rbfhand.camera import Camera
from rbfhand.depth import cloud, traits, voxels
from rbfhand.depth.view import WIDE_FEATURES, DepthView
from rbfhand.hand import state
from rbfhand.hand.anatomy import ELBOW, SIZE
from rbfhand.hand.kinematics import nodes_of
from rbfhand.jit import f32
from rbfhand.rotations import from_vectors, to_matrices
from rbfhand.synth import clutter, depth_noise, prior
from rbfhand.synth.recipe import Samples, Tables, learn_basis, learn_prior, quantise
from rbfhand.synth.render import Renderer, render_capsules

DISTANCE = 500.0  # [mm]
PATCH_CAMERA = Camera.centred((cloud.PATCH, cloud.PATCH), DISTANCE / cloud.PIXEL)
_SCENE = (104, 104)
_SCENE_CAMERA = Camera.centred(_SCENE, DISTANCE / cloud.PIXEL)
_SCENES = 128  # in one batch
_CENTRE_BATCHES = 26


class DepthRecipe:
    """A cell shows a hand near its articulation and rotation, to a hypothesis that has them exactly."""

    sensor, method = "depth", "rbfn"
    size, outputs = 96, state.STEP
    start_size = 64
    narrowest = 0.7
    start_batches = 300
    start_centres: int | None = 4096
    importance = np.array([*[1] * 3, *[90] * 3, *[12, 14, 8, 3] * 5, 0, 0, 0, 90, 0, 10, 10], np.float32)
    start_importance = np.where(np.arange(starts.OUTPUTS) < starts.SCORES, 1, 2)

    def __init__(self, renderer: Renderer) -> None:
        self.renderer = renderer

    def learn(self, pool: Array, rng: Generator) -> Tables:
        def close() -> Array:
            axes = to_matrices(rng.normal(size=(_SCENES, 4)))
            return self._cell_features(rng.choice(pool, _SCENES), axes, rng)[0]

        tables = learn_basis("close", (close() for _ in range(48)), self.size) | learn_prior(pool, rng)
        return tables | learn_basis(
            "wide", (self._start_features(pool, rng)[0] for _ in range(16)), self.start_size, traits.TRAITS
        )

    def cells(self, tables: Tables, angles: Array, rotation: Array, rng: Generator) -> Samples:
        features, targets = self._cell_features(angles, np.tile(to_matrices(rotation), (len(angles), 1, 1)), rng)
        return quantise(Basis.named(tables, "close").project(features), targets)

    def starts(self, tables: Tables, batch: int, rng: Generator) -> Samples:
        features, targets = self._start_features(tables["pool"], rng)
        if batch < _CENTRE_BATCHES:  # the first samples become centres, which upright hands need most
            keep = (targets[:, starts.SCORES :].max(1) > 0.5) | (rng.random(len(targets)) < 0.3)
            features, targets = features[keep], targets[keep]
        return quantise(Basis.named(tables, "wide").project(features), targets)

    def _draw(self, hands: Array, camera: Camera, shape: tuple[int, int], rng: Generator) -> Array:
        """Render hands, some with no forearm: it can hide behind the hand, or someone may have cut it off."""
        hands = hands.copy()
        hands[rng.random(len(hands)) < 0.22, state.GIRTH] = 0
        return self.renderer.render(hands, camera, shape)

    def _cell_features(self, angles: Array, axes: Array, rng: Generator) -> Samples:
        n = len(angles)
        hands = prior.hands(angles + rng.normal(0, 0.07, (n, 20)), rng, (155, 205))
        miss = rng.uniform(0.2, 1.2, (n, 1))  # some hypotheses are nearly right, some far off
        turn = rng.normal(0, 0.22, (n, 3)) * miss
        guesses = state.neutral(n)
        guesses[:, state.SIZE] = hands[:, state.SIZE] * np.exp(rng.normal(0, 0.08, n) * miss[:, 0])
        state.place(guesses, axes, np.array([0, 0, DISTANCE]))
        state.place(hands, axes @ from_vectors(turn), (0, 0, DISTANCE) + rng.normal(0, 11, (n, 3)) * miss)
        patches = self._draw(hands, PATCH_CAMERA, (cloud.PATCH, cloud.PATCH), rng)
        depth_noise.corrupt(patches, rng)
        features, focal = np.empty((n, voxels.CELLS), np.float32), f32(PATCH_CAMERA.fx)
        points = np.empty((3, cloud.MOST_POINTS), np.float32)
        for patch, guess, out in zip(patches, guesses[:, None], features[:, None], strict=True):
            voxels.splat(points, cloud.gather(patch, focal, points), focal, guess, out)
        shift = np.einsum("nij,ni->nj", axes, hands[:, :3] - guesses[:, :3]) * SIZE / guesses[:, [state.SIZE]]
        hands[:, state.SIZE] = np.log(hands[:, state.SIZE] / guesses[:, state.SIZE])
        return features, np.c_[shift, turn, hands[:, state.ANGLES :]]

    def _start_features(self, pool: Array, rng: Generator) -> Samples:
        """Scenes with and without a hand, each asked about three times: upright, rolled, and rolled in a mirror."""
        n = _SCENES
        closure = pool[:, 6::4].mean(1).clip(0.9, None) ** 2.5  # fists are the hardest to tell from other things
        hands = prior.hands(rng.choice(pool, n, p=closure / closure.sum()), rng, (135, 245))
        kind = rng.choice(3, n, p=[0.42, 0.33, 0.25])  # a look at the hand's middle, at any of its surface, at a thing
        aims = np.zeros((n, 3))
        aims[:, 1] = np.where((kind == 1) & (rng.random(n) < 0.45), rng.uniform(60, 330, n), 0)  # up the arm
        roll = rng.uniform(-np.pi, np.pi, n)
        axes = starts.rolls(roll) @ starts.nearly_upright(prior.sights(n, rng))
        centres = (0, 0, DISTANCE) + np.einsum("nij,nj->ni", axes, aims)
        state.place(hands, axes, centres)
        arms = np.flatnonzero(aims[:, 1])  # bring a point of the bent forearm to the middle
        along = (aims[arms, 1:2] - 60) / 280 * (nodes_of(hands[arms])[:, ELBOW, :3] - hands[arms, :3])
        hands[arms, :3] = (0, 0, DISTANCE) - along
        centres = state.centres_of(hands)
        frames = self._draw(hands, _SCENE_CAMERA, _SCENE, rng)
        frames[kind == 2] = 0
        busy = np.flatnonzero((kind == 2) | (rng.random(n) < 0.15))
        things = clutter.things(len(busy), rng)
        aside = clutter.directions((len(busy),), rng) * 170 * (kind[busy, None] != 2)
        things[..., :3] += ((0, 0, DISTANCE) + np.c_[aside[:, :2], np.abs(aside[:, 2])] * (1, 1, 1.3))[:, None, None]
        frames[busy] = clutter.in_front(frames[busy], render_capsules(things, _SCENE_CAMERA, _SCENE))
        torn = np.flatnonzero((kind == 2) & (rng.random(n) < 0.45))
        frames[torn] = clutter.tatters(len(torn), _SCENE_CAMERA, _SCENE, DISTANCE, rng)
        depth_noise.corrupt(frames, rng)

        turns = np.c_[rng.normal(roll, 0.3), rng.uniform(-np.pi, np.pi, (n, 2))]
        asked = starts.rolls(turns.ravel()).reshape(n, 3, 3, 3)
        asked[:, 2] *= state.MIRROR
        questions = starts.posed(asked.reshape(-1, 3, 3)).reshape(n, 3, -1)
        looks = centres + rng.normal(0, 11, (n, 3))
        features, turned = np.empty((n, 3, WIDE_FEATURES), np.float32), np.empty((n, 1, 3, 3))
        for i, frame in enumerate(frames):
            if kind[i]:  # seeds lie on surfaces, and the looks that follow them lie inside
                looks[i] = _surface_point(frame, rng) + rng.integers(2) * rng.normal((0, 0, 20), 15)
            if rng.random() < (0.3 if kind[i] else 0.1):  # the frame ends nearby
                frame = frame[: int(_SCENE_CAMERA.project(looks[i])[1]) + rng.integers(2 if kind[i] else 8, 30)]
            view = DepthView(frame, 1.0, _SCENE_CAMERA, looks[i])
            questions[i, :, 2] += view.distance
            features[i], turned[i] = view.wide_features(questions[i]), view.axes

        to_question = np.swapaxes(turned @ asked, -1, -2)
        offsets = np.einsum("nkij,nj->nki", to_question, centres - looks)
        miss = np.linalg.norm(offsets, axis=-1, keepdims=True)
        present = (kind != 2)[:, None, None] * np.exp(-((miss / 125) ** 6))
        cosines = (np.einsum("nkij,vij->nkv", to_question @ axes[:, None], starts.UPRIGHT, optimize=True) - 1) / 2
        scores = np.exp((cosines - 1) / 0.4**2) * np.array([[1], [1], [0]])
        scale = np.broadcast_to(np.log(hands[:, state.SIZE, None, None] / SIZE), miss.shape)
        targets = present * np.concatenate([np.ones_like(miss), offsets / starts.OFFSET_UNIT, scale, scores], axis=-1)
        return features.reshape(3 * n, -1), targets.reshape(3 * n, -1)


def _surface_point(frame: Array, rng: Generator) -> Array:
    """A random point of a surface near the middle of a scene, like those that `find_seeds` gives."""
    margin = (_SCENE[0] - 44) // 2
    rows, columns = np.nonzero(frame[margin:-margin, margin:-margin])
    if not len(rows):
        return np.array([0, 0, DISTANCE])
    i = rng.integers(len(rows))
    v, u = rows[i] + margin, columns[i] + margin
    return np.array([u - _SCENE_CAMERA.cx, v - _SCENE_CAMERA.cy, _SCENE_CAMERA.fx]) * frame[v, u] / _SCENE_CAMERA.fx
