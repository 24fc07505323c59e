import json

import numpy as np
import pytest

import rbfhand
from rbfhand.hand import state
from rbfhand.hand.kinematics import joints_of
from rbfhand.rbf.network import Network
from rbfhand.results import Hand, Origin, Result, Results
from rbfhand.search.detection import Detection
from rbfhand.synth.depth import scenes
from rbfhand.synth.thermal import scenes as thermal_scenes


def perfect(states, camera):
    found = (Detection(hand, 1, 0, np.zeros(21, bool), camera) for hand in states)
    return Results(Result((Hand.of(each, joints_of(each.state), "none"),), camera, Origin("thermal")) for each in found)


def biased(states):
    """Labels from a device 15 mm to the side, that sees the index finger straighter."""
    states = states.copy()
    states[:, state.ANGLES + 6] *= 0.7
    return joints_of(states) + (15, 0, -8)


@pytest.fixture(scope="module")
def hands():
    return thermal_scenes.stills(700, seed=3)


@pytest.fixture(scope="module")
def correction(hands):
    return rbfhand.Correction.fit(perfect(hands.states[:600], hands.camera), biased(hands.states[:600]))


def test_a_systematic_difference_is_learned_and_carries_to_other_frames(correction, hands):
    unseen = hands.states[600:]
    error = np.linalg.norm(joints_of(correction(unseen)) - biased(unseen), axis=-1).mean()
    assert correction.sensor == "thermal" and correction.errors[0] > 16 and error < 3
    assert correction.errors[1] == pytest.approx(error, abs=1.5)


def test_it_is_the_same_from_its_file(correction, hands, tmp_path):
    correction.save(tmp_path / "fix.npz")
    assert len({rbfhand.Correction.load(tmp_path / "fix.npz") for _ in range(2)}) == 1
    np.testing.assert_array_equal(rbfhand.Correction.load(tmp_path / "fix.npz")(hands.states), correction(hands.states))


@pytest.mark.usefixtures("thermal_bank")
@pytest.mark.parametrize(
    ("options", "cause"),
    [({"method": "nano"}, "--method rbfn, not nano"), ({"fit": False}, "--no-fit"), ({"lens": 110}, "55, not 110")],
)
def test_it_is_refused_under_another_method_or_lens(options, cause, correction, open_hand, tmp_path):
    correction.save(path := tmp_path / "fix.npz")
    assert rbfhand.estimate(open_hand()[0][0], correction=path).hand
    with pytest.raises(rbfhand.InputError, match=cause):
        rbfhand.estimate(open_hand()[0][0], correction=path, **options)


def format_1(path, **changes):
    """One centre far away, so the answer is the intercept: 10 mm along the hand's x."""
    weights, intercept = np.ones((state.STEP, 1)), 10 * np.eye(state.STEP)[0]
    network = Network(np.full((32, 1), 50.0), np.array([8e4]), weights, weights[:, 0], intercept, 1.0)
    np.savez(path, **{"format": 1, "sensor": "depth", "errors": [2.0, 1.0], **network.tables("network"), **changes})
    return path


def test_a_correction_of_format_1_opens(random_hands, tmp_path):
    moved = rbfhand.Correction.load(format_1(tmp_path / "old.npz"))(random_hands) - random_hands
    expected = state.axes_of(random_hands)[:, :, 0] * random_hands[:, [state.SIZE]] / 18
    np.testing.assert_allclose(moved[:, :3], expected, atol=1e-3)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"format": 3}, "format 3"), ({"network_norms": np.ones(5)}, "damaged"), ({"network_gamma": [np.nan]}, "damaged")],
)
def test_other_files_are_refused(changes, cause, tmp_path):
    with pytest.raises(rbfhand.InputError, match=cause):
        rbfhand.Correction.load(format_1(tmp_path / "fix.npz", **changes))


def test_too_few_frames_or_nothing_to_learn_are_refused(hands):
    results, joints = perfect(hands.states[:100], hands.camera), joints_of(hands.states[:100])
    with pytest.raises(rbfhand.InputError, match="needs 30"):
        rbfhand.Correction.fit(results, joints * np.nan)
    with pytest.raises(rbfhand.InputError, match="no correction helps"):
        rbfhand.Correction.fit(results, joints + np.random.default_rng(0).normal(0, 5, (100, 1, 3)))


@pytest.mark.usefixtures("bank")
def test_the_commands_adapt_a_depth_camera(run, tmp_path):
    for name, seed in (("seen", 1), ("unseen", 2)):
        frames = scenes.stills(150, seed)
        labels = {"joints": biased(frames.states), "intrinsics": frames.camera.intrinsics}
        np.savez(tmp_path / name, depth=frames.frames, **labels)
    assert "MPJPE goes from" in run("adapt", tmp_path / "seen.npz", "-o", tmp_path / "fix.npz").stdout
    before, after = (
        json.loads(run("evaluate", tmp_path / "unseen.npz", *more).stdout)["median"]
        for more in ((), ("--correction", tmp_path / "fix.npz"))
    )
    assert after < before - 5
    np.save(tmp_path / "thermal.npy", np.full((24, 32), 25.0))
    assert (
        "for depth" in run("estimate", tmp_path / "thermal.npy", "--correction", tmp_path / "fix.npz", status=1).stderr
    )
    assert "also an input" in run("adapt", tmp_path, "-o", tmp_path / "seen.npz", status=1).stderr
