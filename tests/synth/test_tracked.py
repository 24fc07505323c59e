import numpy as np
import pytest

from rbfhand.errors import InputError
from rbfhand.geometry.rotations import to_matrices
from rbfhand.hand import state
from rbfhand.hand.anatomy import ANGLE_LIMITS
from rbfhand.hand.kinematics import joints_of
from rbfhand.synth.poses import prior, tracked
from rbfhand.synth.poses.inverse import bones_of
from rbfhand.synth.poses.tracked import articulations_from

COUNT = 300
ANGLES = prior.articulations(COUNT, np.random.default_rng(0))
LEFT = np.arange(COUNT) % 2 == 0


def posed(angles=ANGLES):
    states = state.neutral(len(angles))
    states[:, state.ANGLES : state.FOREARM] = angles
    return joints_of(states)


def recorded(joints):
    """The joints as a tracker would give them: anywhere, and half of them of left hands."""
    rng = np.random.default_rng(1)
    joints = np.where(LEFT[:, None, None], joints * state.MIRROR, joints)
    return joints @ to_matrices(rng.normal(size=(COUNT, 4))) + rng.normal(0, 500, (COUNT, 1, 3))


@pytest.fixture
def solve(tmp_path):
    def through_file(array=None, **arrays):
        path = tmp_path / ("poses.npz" if array is None else "poses.npy")
        np.savez(path, **arrays) if array is None else np.save(path, array)
        return articulations_from(path)

    return through_file


@pytest.mark.parametrize(("unit", "shape"), [(1, (-1, 21, 3)), (1e-3, (-1, 63)), (1e30, (-1, 2, 21, 3))])
def test_recovers_the_angles_of_either_side_in_any_unit(solve, unit, shape):
    angles = solve(recorded(posed()).reshape(shape) * unit)
    assert angles.dtype == np.float32
    np.testing.assert_allclose(angles, ANGLES, atol=0.08)  # a fist barely shows its spreads
    assert np.abs(angles - ANGLES).mean() < 0.002


def test_other_proportions_give_the_same_angles(solve):
    joints, rng = posed(), np.random.default_rng(2)
    bones = bones_of(joints) * rng.uniform(0.75, 1.25, (COUNT, 5, 3, 1))
    bases = joints[:, 1::4, None] * (1.15, 0.92, 1)
    joints[:, 1:] = np.cumsum(np.concatenate([bases, bones], axis=2), axis=2).reshape(COUNT, 20, 3)
    errors = np.abs(solve(joints=recorded(joints), is_left=LEFT) - ANGLES)
    assert np.degrees(errors.mean()) < 1


def test_noisy_joints_give_nearby_hands_within_limits(solve):
    angles = solve(joints=recorded(posed() + np.random.default_rng(3).normal(0, 1.5, (COUNT, 21, 3))), is_left=LEFT)
    assert np.linalg.norm(posed(angles) - posed(), axis=-1).mean() < 4
    assert ((ANGLE_LIMITS[:, 0] <= angles) & (angles <= ANGLE_LIMITS[:, 1])).all()


def test_skips_gaps_quietly_and_counts_frames_that_are_no_hand(solve, caplog):
    joints = recorded(posed())
    joints[:10, 7, 1] = np.nan
    assert len(solve(joints)) == COUNT - 10
    assert not caplog.records
    joints[10:15], joints[15:30] = 0, np.random.default_rng(4).normal(size=(15, 21, 3))
    np.testing.assert_allclose(solve(joints), ANGLES[30:], atol=0.08)
    assert f"dropped 20 of the {COUNT - 10} frames" in caplog.text


@pytest.mark.parametrize(
    "order",
    [
        np.r_[0, np.arange(1, 21).reshape(5, 4)[:, ::-1].ravel()],
        np.r_[0, np.arange(1, 21).reshape(5, 4)[::-1].ravel()],
        np.r_[0, np.arange(1, 21).reshape(5, 4).T.ravel()],
        np.r_[0, 5:21, 1:5],
    ],
    ids=["tips first", "little finger first", "knuckles first", "thumb last"],
)
def test_another_joint_order_is_refused(solve, order):
    with pytest.raises(InputError, match="joint order"):
        solve(recorded(posed())[:, order])


def test_is_left_is_obeyed(solve):
    fists = np.tile(np.radians([0, 20, 30, 30, *[0, 70, 80, 40] * 4]), (COUNT, 1))
    with pytest.raises(InputError, match="is_left"):
        solve(joints=recorded(posed(fists)), is_left=~LEFT)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"points": np.zeros((3, 21, 3))}, "no array named joints, only: points"),
        ({"joints": np.zeros((3, 21, 2))}, r"not float64 \(3, 21, 2\)"),
        ({"joints": np.full((3, 63), "a")}, "as numbers"),
        ({"joints": np.zeros((0, 21, 3))}, "no frame"),
        ({"joints": np.full((3, 63), np.nan)}, "no frame"),
        ({"joints": np.zeros((3, 63)), "is_left": np.zeros(2, bool)}, "is_left as booleans"),
        ({"joints": np.zeros((11, 63))}, "the limit is 10"),
    ],
)
def test_bad_files_name_their_cause(solve, monkeypatch, arrays, cause):
    monkeypatch.setattr(tracked, "MOST_FRAMES", 10)
    with pytest.raises(InputError, match=cause):
        solve(**arrays)
