import numpy as np
import pytest

import rbfhand
from rbfhand.depth.settings import SETTINGS
from rbfhand.evaluation import metrics
from rbfhand.geometry.rotations import from_vectors, rolls
from rbfhand.hand import state
from rbfhand.hand.kinematics import joints_of
from rbfhand.search.settings import OutlineSettings
from rbfhand.synth.depth import noise, scenes
from rbfhand.synth.render.capsules import CapsuleRenderer
from rbfhand.tracking.kalman import Kalman
from rbfhand.tracking.one_euro import OneEuro
from rbfhand.tracking.outline_filter import OutlineFilter


@pytest.mark.usefixtures("bank")
def test_tracking_follows_loses_and_recovers(film):
    other = scenes.film(20, seed=8)
    left = np.array([state.turned(hand, np.diag(state.MIRROR)) for hand in other.states])  # and of another size
    frames = np.concatenate(
        [film.frames[:30], np.zeros_like(film.frames[:3]), film.frames[45:], other.frames[..., ::-1]]
    )
    truth = joints_of(np.concatenate([film.states[:33], film.states[45:], left]))
    results = rbfhand.estimate(frames, film.camera, track=True)
    error = metrics.joint_errors(results.joints, truth).mean(1)
    assert not results.found[30:33].any()
    for stretch in (error[:30], error[35:48], error[51:]):
        assert stretch.mean() < 10 and stretch.max() < 30
    assert results.is_left[51:].all()
    np.testing.assert_allclose(
        rbfhand.forward_kinematics(results.pose[:30], False, results.shape[:30]), results.joints[:30], atol=0.01
    )


@pytest.mark.usefixtures("bank")
def test_tracking_steadies_a_still_hand(film):
    frames = np.repeat(CapsuleRenderer().render(film.states[:1], film.camera, scenes.SHAPE), 40, axis=0)
    noise.corrupt(frames, np.random.default_rng(0), np.array([0.8, 0.3, 0.3, 0, 0, 0, 0]))
    single, tracked = (rbfhand.estimate(frames, film.camera, track=track).joints[10:] for track in (False, True))
    assert np.abs(np.diff(tracked, axis=0)).mean() < 0.6 * np.abs(np.diff(single, axis=0)).mean()


@pytest.mark.usefixtures("bank")
def test_ids_survive_crossing_and_a_short_gap_but_not_a_long_one(pair_film):
    frames = np.concatenate([pair_film.frames, np.zeros_like(pair_film.frames[:30]), pair_film.frames[-1:]])
    frames[10:16] = 0
    results = rbfhand.estimate(frames, pair_film.camera, track=True)
    right, left = (results.of_hand(side).id[0] for side in ("right", "left"))
    for index, number in enumerate((right, left)):
        own = results.of_hand(number)[:60]
        error = metrics.joint_errors(own.joints, joints_of(pair_film.states[:, index])).mean(1)
        in_view = np.delete(own.found, np.r_[10:16, 21 : 21 + 17 * index])  # the left is largely hidden for a while
        assert in_view.all() and error[own.found].mean() < 10
    assert {right, left} == {0, 1} and results.id[59] == 0 and min(hand.id for hand in results[-1].hands) > 1


@pytest.mark.usefixtures("bank")
def test_a_given_side_follows_that_hand_alone(pair_film):
    results = rbfhand.estimate(pair_film.frames, pair_film.camera, track=True, hand="left")
    apart = np.linalg.norm(results.joints[:, None] - joints_of(pair_film.states), axis=-1).mean(-1)[results.found]
    assert results.found.mean() > 0.8 and (apart[:, 1] < apart[:, 0]).all()


@pytest.mark.usefixtures("bank")
def test_a_tracked_quaternion_keeps_its_sign_through_a_whole_turn():
    hands, turns = state.neutral(80), rolls(np.radians(np.arange(80) * 5))
    state.place(hands, from_vectors(np.array([0.3, 0.3, 0])) @ turns @ np.diag([-1, -1, 1]), np.array([0, 0, 500]))
    frames = CapsuleRenderer().render(hands, scenes.CAMERA, scenes.SHAPE)
    single, tracked = (rbfhand.estimate(frames, scenes.CAMERA, track=track).pose[:, 3:7] for track in (False, True))
    assert (single[1:] * single[:-1]).sum(1).min() < -0.9 and (tracked[1:] * tracked[:-1]).sum(1).min() > 0.9


def test_the_kalman_filter_finds_a_steady_velocity_and_lessens_noise():
    rng, path = np.random.default_rng(0), np.arange(300)[:, None] / 60 * np.array([200, 0, -50], np.float32)
    measured = (path + rng.normal(0, 15, path.shape)).astype(np.float32)
    follow = Kalman(measured[0], 15, SETTINGS.tracking.tip_agility)
    positions, velocities = np.array([follow(point, 1 / 60) for point in measured[1:]]).swapaxes(0, 1)
    assert (positions - path[1:]).std() < 0.7 * 15
    np.testing.assert_allclose(velocities[60:].mean(0), (200, 0, -50), atol=10)


def test_the_outline_filter_steadies_distance_and_follows_a_move_across(random_hands):
    hand, rng, misses = random_hands[0], np.random.default_rng(0), []
    smooth = OutlineFilter(hand, OutlineSettings())
    for step in range(60):
        hand = state.turned(hand, from_vectors(np.array([0, 0.03 * (step >= 40), 0])))
        seen = hand.copy()
        seen[:3] += state.centres_of(hand) * rng.normal(0, 0.05) * (step > 0)
        misses.append(
            [np.linalg.norm(joints_of(each) - joints_of(hand), axis=1).mean() for each in (seen, smooth(seen, 1 / 16))]
        )
    for raw, steadied in (np.mean(part, 0) for part in (misses[:40], misses[40:])):
        assert steadied < 0.6 * raw


def test_the_filter_lags_little_in_fast_motion_and_keeps_rotations_rigid(random_hands):
    first = random_hands[0]
    smooth = OneEuro(first, SETTINGS.tracking)
    for step in range(1, 20):
        cos, sin = np.cos(0.03 * step), np.sin(0.03 * step)
        hand = state.turned(first, np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]]))
        steadied = smooth(hand, 1 / 30)
    assert np.linalg.norm(joints_of(steadied) - joints_of(hand), axis=1).max() < 3  # of 17 mm a frame
    np.testing.assert_allclose(state.axes_of(steadied) @ state.axes_of(steadied).T, np.eye(3), atol=1e-5)
    assert np.linalg.det(state.axes_of(steadied)) < 0
