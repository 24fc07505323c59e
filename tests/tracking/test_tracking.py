import numpy as np
import pytest

import rbfhand
from rbfhand.depth.settings import SETTINGS
from rbfhand.evaluation import metrics
from rbfhand.hand import state
from rbfhand.hand.kinematics import joints_of
from rbfhand.synth.depth import noise, scenes
from rbfhand.synth.render.capsules import CapsuleRenderer
from rbfhand.tracking.kalman import Kalman
from rbfhand.tracking.one_euro import OneEuro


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


def test_the_kalman_filter_finds_a_steady_velocity_and_lessens_noise():
    rng, path = np.random.default_rng(0), np.arange(300)[:, None] / 60 * np.array([200, 0, -50], np.float32)
    measured = (path + rng.normal(0, 15, path.shape)).astype(np.float32)
    follow = Kalman(measured[0], 15, SETTINGS.tracking.tip_agility)
    positions, velocities = np.array([follow(point, 1 / 60) for point in measured[1:]]).swapaxes(0, 1)
    assert (positions - path[1:]).std() < 0.7 * 15
    np.testing.assert_allclose(velocities[60:].mean(0), (200, 0, -50), atol=10)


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
