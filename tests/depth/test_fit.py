import numba
import numpy as np
import pytest
from scipy import ndimage

from rbfhand.depth import cloud, energy
from rbfhand.depth.encoder import Encoder, aim_at
from rbfhand.depth.objective import DepthObjective
from rbfhand.depth.settings import SETTINGS
from rbfhand.depth.view import DepthView
from rbfhand.geometry.camera import Camera
from rbfhand.hand import solver, state
from rbfhand.hand.kinematics import joints_of
from rbfhand.hand.state import take_step
from rbfhand.search.detection import Frame, Wanted
from rbfhand.search.hypotheses import hypotheses_of
from rbfhand.synth.poses import prior
from rbfhand.synth.recipe import learn_prior
from rbfhand.synth.render.capsules import CapsuleRenderer

SHAPE = (300, 400)
CAMERA = Camera(400, 420, 190, 160)
evaluate = energy.evaluate
evaluated = numba.njit(lambda hand, *problem: evaluate(hand, 1, problem))
descended = numba.njit(lambda normal, hand: solver.descend(normal, hand, np.float32(0)))
step_in_place = numba.njit(lambda hand, step: take_step(hand, step))


@pytest.fixture(scope="module")
def objective():
    rng = np.random.default_rng(0)
    return DepthObjective(learn_prior(prior.articulations(2000, rng), rng), SETTINGS)


def seen(hand, background=0):
    """A view of a clean frame of the hand, and the hand in the view's frame."""
    frame = CapsuleRenderer().render(hand[None], CAMERA, SHAPE)[0]
    frame = np.where(frame > 0, frame, background).astype(np.float32)
    view = DepthView(Frame(frame, 1.0, CAMERA), state.centres_of(hand), hand[state.SIZE] / 180)
    return view, state.turned(hand, view.axes.T)


def stepped(hand, step):
    hand = hand.copy()
    step_in_place(hand, step.astype(np.float32))
    return hand


def test_the_gradient_matches_finite_differences(objective, random_hands):
    rng = np.random.default_rng(0)
    sizes = np.array([0.1] * 3 + [0.001] * 3 + [0.002] * 23 + [0.001] + [0.002] * 3)
    ours, reference = [], []
    for hand in random_hands[:24]:
        view, hand = seen(hand)
        hand = stepped(hand, rng.normal(size=state.STEP) * sizes * 20)
        hand = np.clip(hand, state.LIMITS[:, 0] + 0.01, state.LIMITS[:, 1] - 0.01)
        arguments = view.evidence, 256, objective.prior(Wanted()), objective.work, SETTINGS.energy
        costs = [[evaluated(stepped(hand, sign * step), *arguments) for sign in (1, -1)] for step in np.diag(sizes)]
        reference.append(np.subtract(*np.transpose(costs)) / 2)
        evaluated(hand, *arguments)
        ours.append(objective.work.normal[state.STEP, : state.STEP] * sizes)
    # The cost has kinks where a point changes capsule, so compare each entry over many hands.
    misfit = np.median(np.abs(np.subtract(ours, reference)), axis=0) / np.median(np.abs(reference), axis=0)
    assert misfit.max() < 0.25, misfit.round(2)


def test_the_fit_finds_its_way_back(objective, random_hands):
    rng = np.random.default_rng(1)
    before, after = [], []
    for hand in random_hands:
        view, truth = seen(hand)
        guess = stepped(truth, rng.normal(size=state.STEP) * np.r_[[5] * 3, [0.08] * 3, [0.12] * 23, [0.03] * 4])
        before.append(np.linalg.norm(joints_of(guess) - joints_of(truth), axis=1).mean())
        objective.fit(view, rows := hypotheses_of(guess[None]), objective.prior(Wanted(), 0.4), 256, 15)
        after.append(np.linalg.norm(joints_of(rows[0]) - joints_of(truth), axis=1).mean())
    assert np.median(before) > 10 and np.median(after) < 4


def test_a_fresh_start_frees_a_finger_that_descent_cannot(objective):
    hand = state.neutral(1)
    hand[0, state.ANGLES : state.FOREARM] = np.radians([5, 20, 45, 40, 5, 0, 3, 3, *[0, 80, 95, 60] * 3])
    state.place(hand, np.diag([-1.0, -1, 1])[None], np.array([0, 0, 500]))
    view, truth = seen(hand[0])
    guess, known = truth.copy(), objective.prior(Wanted(shape=state.TYPICAL_SHAPE))
    guess[state.ANGLES + 4 : state.ANGLES + 8] = np.radians([0, 80, 95, 60])
    objective.retry_digits(view, rows := hypotheses_of(guess[None]), known, 256, range(5))
    assert np.linalg.norm(joints_of(rows[0])[8] - joints_of(truth)[8]) < 8


def test_the_outline_is_a_signed_distance(random_hands):
    view, _ = seen(random_hands[1])
    inside = view.evidence.maps[0] < 0
    expected = np.where(
        inside, 0.5 - ndimage.distance_transform_edt(inside), ndimage.distance_transform_edt(~inside) - 0.5
    )
    assert inside[view.kept > 0].all()
    np.testing.assert_allclose(view.evidence.maps[0][2:-2, 2:-2], expected[2:-2, 2:-2], rtol=0.1, atol=0.1)


def test_a_desk_under_the_hand_is_cut_away():
    hand = state.neutral(1)
    state.place(hand, np.diag([-1.0, -1, 1])[None], np.array([0, 0, 500]))
    alone, on_desk = seen(hand[0])[0], seen(hand[0], background=hand[0, 2] + 22)[0]
    assert 0.85 * alone.count < on_desk.count <= alone.count


def test_the_descriptor_does_not_change_when_hand_and_hypothesis_roll_together(random_hands):
    hand = random_hands[2]
    hand[:3] += (0, 0, 550) - state.centres_of(hand)
    rolled = state.turned(hand, np.array([[0.6, -0.8, 0], [0.8, 0.6, 0], [0, 0, 1]]))
    first, second = (view.close_features(local[None])[0] for view, local in (seen(hand), seen(rolled)))
    assert np.corrcoef(first, second)[0, 1] > 0.98


def test_a_step_solves_the_normal_equations():
    rng = np.random.default_rng(0)
    rows, normal, hand = rng.normal(size=(80, state.STEP + 1)), solver.new_normal(), state.neutral(1)[0]
    system = (rows * np.r_[np.ones(state.STEP), 0.05]).T @ (rows * np.r_[np.ones(state.STEP), 0.05])
    normal[: len(system), : len(system)] = np.tril(system)
    expected = stepped(hand, -np.linalg.solve(system[:-1, :-1], system[-1, :-1]))
    descended(normal, hand)
    np.testing.assert_allclose(hand, expected, atol=1e-4)


def test_flying_pixels_are_dropped():
    patch = np.zeros((cloud.PATCH, cloud.PATCH), np.float32)
    patch[20:60, 20:40], patch[20:60, 40] = 500, 530
    points = np.empty((3, cloud.MOST_POINTS), np.float32)
    count = cloud.gather(patch, np.float32(125), points)
    assert count == 400 and (points[2, :count] == 500).all()


def test_features_mean_what_stored_banks_expect():
    """If this fails, stored banks no longer fit the code: see docs/development.md."""
    hand = state.neutral(1)
    hand[0, state.ANGLES : state.FOREARM] = np.linspace(0, 0.6, 20)
    state.place(hand, np.diag([1.0, -1, -1])[None], np.array([20, 10, 500]))
    view, local = seen(hand[0])
    encoding = Encoder().encode(view.frame, aim_at(state.centres_of(hand[0])))
    features = view.close_features(local[None])[0], encoding.features, joints_of(local).ravel()
    moments = [np.average(np.arange(len(values)), weights=np.abs(values)) for values in features]
    assert [len(values) for values in features] == [2340, 96, 63]
    np.testing.assert_allclose(moments, [1136.0, 42.65, 31.31], rtol=1e-3)
