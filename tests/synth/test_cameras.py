import numpy as np
import pytest

from rbfhand.geometry.camera import Camera
from rbfhand.geometry.rotations import to_matrices
from rbfhand.hand import state
from rbfhand.hand.distance import skin_distances
from rbfhand.hand.kinematics import joints_of
from rbfhand.synth.depth import cameras
from rbfhand.synth.depth.rooms import rooms
from rbfhand.synth.poses import grasps, prior
from rbfhand.synth.render.boxes import box, draw_boxes


def measured(family):
    """Two fingers 4 mm apart, half a metre away and as far before a wall, at 2 mm a pixel; through many cameras."""
    frames = np.full((100, 100, 100), 1000, np.float32)
    frames[:, 30:70, 41:49] = frames[:, 30:70, 51:59] = 500
    cameras.measure(frames, 250, np.full(100, 500), np.random.default_rng(0), family)
    return frames


def test_triangulating_cameras_merge_fingers_and_cast_shadows_to_one_side():
    timed, *others = map(measured, (cameras.TIME_OF_FLIGHT, cameras.STRUCTURED_LIGHT, cameras.STEREO))
    assert (timed[:, 35:65, 49:51] > 700).mean() > 0.6 and (timed[:, 35:65, 35:39] == 0).mean() < 0.05
    for frames in others:
        assert (abs(frames[:, 35:65, 49:51] - 500) < 30).mean() > 0.7
        beside = (frames[:, 35:65, 35:38], frames[:, 35:65, 62:65], frames[:, 24:27, 44:56], frames[:, 73:76, 44:56])
        assert (np.sum([(part == 0).mean((1, 2)) > 0.6 for part in beside], axis=0) == 1).mean() > 0.85


def test_a_boxs_points_lie_on_its_faces():
    camera, frame, axes = (
        Camera(100, 110, 40, 30),
        np.zeros((60, 80), np.float32),
        to_matrices(np.array([1.0, 2, 3, 4])),
    )
    draw_boxes(box(np.array([20, -10, 500]), (90, 40, 60), axes)[None], camera, frame)
    inside = np.abs((camera.unproject(frame)[frame > 0] - (20, -10, 500)) @ axes) / (90, 40, 60)
    assert 700 < len(inside) < 2000
    np.testing.assert_allclose(inside.max(1), 1, atol=1e-3)


def test_a_held_thing_touches_its_hand_and_grasps_hold_most():
    rng = np.random.default_rng(0)
    hands = prior.hands(np.concatenate([grasps.articulations(200, rng), prior.articulations(200, rng)]), rng)
    state.place(hands, to_matrices(rng.normal(size=(400, 4))), np.array([0, 0, 500]))
    things = grasps.held(hands, rng)
    holds = things[:, 0, 3] > 0
    gaps = [
        skin_distances(hand, np.linspace(*thing[:, :3], 30, dtype=np.float32)).min() - thing[0, 3]
        for hand, thing in zip(hands[holds], things[holds], strict=True)
    ]
    assert holds[:200].mean() > 0.65 and holds[200:].mean() < 0.35 and np.median(np.abs(gaps)) < 5


def test_rooms_show_their_hands_where_their_labels_say():
    frames, states, camera = rooms(60, 1, family=cameras.TIME_OF_FLIGHT, pairs=0.5)
    frame, hand = np.nonzero(np.isfinite(states[..., 0]))
    knuckles = joints_of(states[frame, hand])[:, 9]
    u, v = np.rint(camera.project(knuckles)).clip(0, (319, 239)).astype(int).T
    assert 12 < hand.sum() < 35 and np.median(knuckles[:, 2] - frames[frame, v, u]) == pytest.approx(15, abs=8)
    pairs = np.isfinite(states[..., 0]).all(1)
    assert (state.is_left(states[pairs]).sum(1) == 1).all()
