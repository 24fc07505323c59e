import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import rbfhand
from rbfhand.geometry import rotations
from rbfhand.hand import anatomy, pose, state
from rbfhand.hand.distance import articulation_distances, landmarks_of
from rbfhand.hand.kinematics import joints_of
from rbfhand.kernels.jit import kernel


def bones(joints):
    return np.stack([np.linalg.norm(np.diff(joints[:, chain], axis=1), axis=-1) for chain in anatomy.CHAINS], 1)


@kernel
def _blend(hands, weights, out):
    state.blend(hands, weights, out)


def test_angles_and_placement_leave_bone_lengths_alone(random_hands):
    rest = state.neutral(len(random_hands))
    rest[:, state.SHAPE :] = random_hands[:, state.SHAPE :]
    np.testing.assert_allclose(bones(joints_of(random_hands)), bones(joints_of(rest)), atol=1e-3)


def test_size_is_the_way_from_wrist_to_middle_fingertip(random_hands):
    np.testing.assert_allclose(bones(joints_of(random_hands))[:, 2].sum(1), random_hands[:, state.SIZE], atol=0.1)


def test_pose_side_and_shape_give_back_the_joints(random_hands):
    poses, left = pose.poses_of(random_hands), state.is_left(random_hands)
    assert poses.shape == (40, 27) and left.sum() == 20
    joints = rbfhand.forward_kinematics(poses, left, random_hands[:, state.SHAPE :])
    np.testing.assert_allclose(joints, joints_of(random_hands), atol=2e-3)


def test_a_right_palm_that_faces_the_camera_has_its_thumb_on_the_right():
    upright = np.r_[0, 0, 500, 1, 0, 0, 0, [0, 0.3, 0.3, 0.3] * 5]
    joints = rbfhand.forward_kinematics(upright)
    assert joints[4, 0] > joints[20, 0]
    assert joints[12, 1] < joints[0, 1] and joints[12, 2] < joints[9, 2]  # fingers point up, and curl towards it
    np.testing.assert_allclose(rbfhand.forward_kinematics(upright, True), joints * (-1, 1, 1), atol=1e-3)


def test_articulation_distance_is_the_mean_joint_distance(random_hands):
    hands = state.neutral(40)
    hands[:, state.ANGLES : state.FOREARM] = angles = random_hands[:, state.ANGLES : state.FOREARM]
    joints, landmarks = joints_of(hands), landmarks_of(angles)
    expected = np.linalg.norm(joints - joints[3], axis=-1).mean(1)
    np.testing.assert_allclose(articulation_distances(landmarks, landmarks[:, 3]), expected, atol=1e-3)


def test_rotations_agree_with_scipy():
    reference = Rotation.random(50, random_state=0)
    np.testing.assert_allclose(rotations.to_matrices(3 * reference.as_quat()), reference.as_matrix(), atol=1e-6)
    np.testing.assert_allclose(rotations.from_vectors(reference.as_rotvec()), reference.as_matrix(), atol=1e-6)
    np.testing.assert_allclose(rotations.to_quaternions(reference.as_matrix()), reference.as_quat(True), atol=1e-6)
    assert rotations.quaternion_distance(reference.as_quat(), -reference.as_quat()) == pytest.approx(0, abs=1e-9)
    axes, distance = rotations.axes_towards(np.array([100.0, -200, 400]))
    np.testing.assert_allclose(axes @ (0, 0, distance), (100, -200, 400), atol=1e-3)
    np.testing.assert_allclose(axes @ axes.T, np.eye(3), atol=1e-6)


def test_the_mean_of_states_has_the_nearest_rigid_axes_and_the_mean_middle(random_hands):
    for hands in (random_hands[:6:2], random_hands[1:6:2]):
        weights = np.array([0.7, 0.2, 0.1])
        mean, (u, _, vt) = np.empty_like(hands[0]), np.linalg.svd(state.axes_of(weights @ hands))
        _blend(hands, weights.astype(np.float32), mean)
        np.testing.assert_allclose(state.axes_of(mean), u @ vt, atol=1e-5)
        np.testing.assert_allclose(state.centres_of(mean), weights @ state.centres_of(hands), atol=1e-3)
