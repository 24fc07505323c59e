import numpy as np
import pytest

from rbfhand.errors import InputError
from rbfhand.hand import state
from rbfhand.hand.anatomy import CAPSULES, HAND_CAPSULES
from rbfhand.hand.kinematics import joints_of, nodes_of
from rbfhand.synth import bodies
from rbfhand.synth.render.boxes import box
from rbfhand.synth.thermal import holding, people, scenes
from rbfhand.synth.thermal.radiance import BLURS, celsius_of, radiance_of, render
from rbfhand.synth.thermal.readout import read_out
from rbfhand.synth.thermal.rooms import rooms, takes
from rbfhand.synth.thermal.solids import Solids, surfaces
from rbfhand.synth.thermal.stage import in_view, stages
from rbfhand.thermal.clean import clean
from rbfhand.thermal.mlx90640 import LENSES
from rbfhand.thermal.silhouette import layers_of

both_lenses = pytest.mark.parametrize("lens", LENSES)
PLAIN = {"owners": 0, "busy": 0, "faults": 0, "noise": 0.05}


@pytest.fixture(scope="module")
def pool():
    return holding.articulations(200, np.random.default_rng(0))


def solids(shapes, celsius):
    """One scene for each group of shapes, all of one temperature."""
    count = shapes.shape[-3]
    finish = surfaces(np.full((len(shapes), count, 2), celsius), 0, 100, np.random.default_rng(0))
    return Solids(np.arange(len(shapes)), shapes, finish)


def drawn(lens, capsules, boxes=()):
    n = len(capsules[0].scenes)
    return render(np.full((n, 24, 32), 20.0), list(boxes), capsules, 1, LENSES[lens], np.full(n, 10))[0][:, 0]


@both_lenses
def test_a_hand_has_the_outline_that_the_fit_draws(lens):
    nodes, pairs = nodes_of(scenes.stills(40, 0, lens).states), CAPSULES[:HAND_CAPSULES]
    expected = layers_of(nodes, 0 * nodes[..., 0], pairs, LENSES[lens], np.full(40, BLURS[10]))[:, 0]
    room, skin = radiance_of(np.array([20.0, 30]))
    cover = (drawn(lens, [solids(nodes[:, None, pairs], 30)]) - room) / (skin - room)
    assert cover.sum() == pytest.approx(expected.sum(), rel=0.03) and np.abs(cover - expected).max() < 0.17


def test_the_nearest_surface_shows():
    def ball(z, radius, celsius):
        return solids(np.array([[[[(0, 0, z, radius)] * 2]]], float), celsius)

    def middle(*scene):
        return celsius_of(drawn(55, *scene))[0, 12, 16]

    near, far = ball(400, 80, 35), ball(900, 300, 5)
    assert middle([near, far]) == pytest.approx(35, abs=0.01) == middle([far, near])
    for z, expected in ((200, 50), (500, 35)):
        screen = solids(box(np.array([0, 0, z]), (200, 200, 5), np.eye(3))[None, None], 50)
        assert middle([near, far], [screen]) == pytest.approx(expected, abs=0.01)
    assert middle([ball(-400, 80, 35)]) == pytest.approx(20, abs=0.01)


@both_lenses
def test_states_coverage_and_frames_agree(lens, pool):
    coverage = np.empty((200, 2, 24, 32), np.float32)
    frames, states, optics = rooms(200, 1, lens, coverage=coverage, pairs=0.5, pool=pool, **PLAIN)
    seen = np.isfinite(states).all(-1)
    assert (seen | np.isnan(states).all(-1)).all() and seen[:, 0].mean() > 0.95 and 0.35 < seen[:, 1].mean() < 0.6
    assert coverage.min() >= 0 and coverage.sum(1).max() < 1.0001
    knuckles = joints_of(states[seen])[:, 9]
    columns, rows = np.rint(optics.project(knuckles)).clip(0, (31, 23)).astype(int).T
    assert (coverage[seen][np.arange(seen.sum()), rows, columns] > 0.4)[in_view(knuckles, optics)].mean() > 0.93
    images, hands = clean(frames), coverage.sum(1)
    warmer = (images * hands).sum((1, 2)) / hands.sum((1, 2)).clip(1e-3) - np.quantile(images, 0.05, axis=(1, 2))
    assert np.quantile(warmer[seen[:, 0]], 0.03) > 1.2 and np.median(warmer) > 5


def test_two_hands_are_one_persons(pool):
    states = rooms(200, 2, pairs=1, pool=pool).states
    states = states[np.isfinite(states).all((1, 2))]
    assert len(states) > 160 and (state.is_left(states).sum(1) == 1).all()
    assert np.array_equal(states[:, 0, state.SHAPE :], states[:, 1, state.SHAPE :])
    first, second = joints_of(states).swapaxes(0, 1)
    assert np.quantile(np.linalg.norm(first[:, :, None] - second[:, None], axis=-1).min((1, 2)), 0.05) > 15
    assert ((states >= state.LIMITS[:, 0] - 1e-5) & (states <= state.LIMITS[:, 1] + 1e-5)).all()


@both_lenses
def test_without_hands_there_are_no_states_and_other_warm_things(lens):
    frames, states, _ = rooms(300, 3, lens, with_hands=False, faults=0)
    assert np.isnan(states).all() and np.isfinite(frames).all()
    assert (np.ptp(clean(frames), axis=(1, 2)) > 4).mean() > 0.7


@both_lenses
def test_no_bystander_shows_a_hand_to_pose(lens):
    rng = np.random.default_rng(0)
    stage = stages(np.tile(np.linspace(0, 2, 5), (300, 1)), LENSES[lens], rng)
    figures = people.bystanders(np.arange(300), stage, rng)[0].shapes
    hands = figures[:, :, bodies.part("hand")].mean(-2)
    near = np.linalg.norm(hands[..., :3], axis=-1) < holding.FARTHEST[lens]
    assert not (near & in_view(hands[..., :3], stage.lens) & (hands[..., 3] > 0)).any()
    assert (np.linalg.norm(figures[..., :3], axis=-1) - figures[..., 3]).min() > 200


def test_limbs_keep_their_lengths_and_stay_joined():
    rng = np.random.default_rng(0)
    figures = bodies.bodies(bodies.postures(100, rng), np.tile(np.linspace(0, 1, 4), (100, 1)), rng)[..., :3]
    assert np.ptp(np.linalg.norm(np.diff(figures, axis=-2), axis=-1), axis=1).max() < 0.01
    upper, lower = bodies.part("upper_arm", "forearm", "thigh", "shin"), bodies.part("forearm", "hand", "shin", "foot")
    assert np.allclose(figures[:, :, upper, 1], figures[:, :, lower, 0], atol=0.01)


def test_a_sensor_keeps_its_faults():
    room = np.full((400, 1, 1), 22, np.float32)
    radiance = np.broadcast_to(radiance_of(room)[:, None, None], (400, 2, 2, 24, 32))
    frames = read_out(radiance, room, LENSES[55], np.random.default_rng(0), 0, 1)
    first, second = frames[(np.abs(frames - 22) < 21).all((1, 2, 3))].swapaxes(0, 1)
    assert np.abs(first - second).max() < 1
    assert first.mean((1, 2)).min() < 10 and first.mean((1, 2)).max() > 34
    for axis in (1, 2):
        assert 0.01 < (np.ptp(first.mean(axis), axis=1) > 3).mean() < 0.1


@both_lenses
def test_hands_come_and_go_before_a_still_room(lens, pool):
    coverage = np.empty((40, 40, 2, 24, 32), np.float32)
    frames, states, _ = takes(40, 40, 4, lens, coverage=coverage, pairs=0, pool=pool, **PLAIN)
    seen = np.isfinite(states[:, :, 0, 0])
    changes = np.diff(seen.astype(int), axis=1)
    assert (changes > 0).sum() > 5 and (changes < 0).sum() > 5 and seen.all(1).any()
    assert (coverage[:, :, 0].sum((2, 3))[seen] > 0).all() and np.isnan(states[:, :, 1]).all()
    steps = np.linalg.norm(np.diff(state.centres_of(states[:, :, 0]), axis=1), axis=-1)
    assert np.nanmedian(steps) < 8 and np.nanmax(steps) > 60
    assert np.nanmax(np.abs(np.diff(states[..., state.SHAPE :], axis=1))) == 0
    assert np.median(frames.std(1)) < 0.3


def test_a_seed_gives_its_own_frames(pool):
    first, again, other = (rooms(8, seed, pool=pool).frames for seed in (0, 0, 1))
    assert np.array_equal(first, again, equal_nan=True) and not np.allclose(first, other, equal_nan=True)


@pytest.mark.parametrize("count", [0, 1])
def test_few_frames(count):
    assert rooms(count, with_hands=False).states.shape == (count, 2, state.STATE)
    assert takes(count, 1, owners=0, busy=0).frames.shape == (count, 1, 24, 32)


def test_wrong_arguments_are_named():
    with pytest.raises(InputError, match="55, 110"):
        rooms(1, lens=90)
    with pytest.raises(InputError, match="coverage"):
        rooms(2, coverage=np.empty((2, 24, 32)))
    with pytest.raises(InputError, match="0 frames"):
        takes(1, 0)
