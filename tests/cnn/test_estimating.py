import json
import os
import re

import numpy as np
import pytest

import rbfhand
from rbfhand.cnn.model_file import shipped
from rbfhand.hand.joint_fit import states_near
from rbfhand.hand.kinematics import joints_of
from rbfhand.hand.state import is_left
from rbfhand.synth.thermal.scenes import stills


@pytest.mark.parametrize("method", ["nano", "tapor"])
def test_a_hand_is_found_and_its_pose_gives_its_joints(method, thermal_film):
    results = rbfhand.estimate(thermal_film.frames[::4], method=method)
    errors = np.linalg.norm(results.joints - joints_of(thermal_film.states[::4]), axis=-1).mean(1)
    assert results.found.mean() > 0.75 and np.nanmedian(errors) < 36 and results.is_left.mean() < 0.3
    back = rbfhand.forward_kinematics(results.pose, results.is_left, results.shape)
    np.testing.assert_allclose(back, results.joints, atol=0.01)
    empty = np.concatenate([stills(100, 2, present=False).frames, np.full((1, 24, 32), 22)])
    assert rbfhand.estimate(empty, method=method).found.mean() < 0.05


def test_a_mirrored_frame_shows_the_other_hand_and_a_given_side_or_size_holds(thermal_film):
    frames = thermal_film.frames[::4]
    plain, mirrored = (rbfhand.estimate(frames, method="nano", mirror=mirror) for mirror in (False, True))
    assert np.nanmedian(np.linalg.norm(plain.joints * (-1, 1, 1) - mirrored.joints, axis=-1)) < 15
    assert (plain.is_left != mirrored.is_left).mean() > 0.8
    left = rbfhand.estimate(frames, method="nano", hand="left")
    assert (left.is_left == left.found).all()
    small = rbfhand.estimate(frames, method="nano", calibration=rbfhand.Calibration(150))
    np.testing.assert_allclose(small.joints, plain.joints * 150 / 180, atol=0.01)


def test_the_fit_recovers_any_typical_hand_and_its_side(random_hands):
    random_hands[:, -4:] = 180, 1, 1, 1
    hands, misses = states_near(joints_of(random_hands))
    assert (is_left(hands) == is_left(random_hands)).all() and np.median(misses) < 0.5 and misses.max() < 3


def test_nano_needs_neither_pytorch_nor_a_bank(run, open_hand, tmp_path):
    np.save(tmp_path / "frame.npy", open_hand()[0])
    variables = os.environ | {"PYTHONPROFILEIMPORTTIME": "1", "RBFHAND_HOME": str(tmp_path / "home")}
    done = run("estimate", tmp_path / "frame.npy", "--method", "nano", env=variables)
    assert json.loads(done.stdout)["hands"] and not (tmp_path / "home").exists()
    assert not set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE)) & {"torch", "sklearn", "onnxruntime"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "format 2"),
        ({"kind": "tapor"}, "for the method tapor"),
        ({"shape": "other"}, "damaged"),
        ({"poser_1_weights": np.zeros(3)}, "damaged"),
        ({"finder_steps": np.zeros(6)}, "damaged"),
    ],
)
def test_a_wrong_model_is_refused(change, cause, tmp_path):
    np.savez(tmp_path / "model.npz", **(dict(np.load(shipped("nano"))) | change))
    with pytest.raises(rbfhand.InputError, match=cause):
        rbfhand.estimate(np.zeros((24, 32)), method="nano", model=tmp_path / "model.npz")


def test_the_neural_methods_are_for_thermal_frames():
    with pytest.raises(rbfhand.InputError, match="not depth"):
        rbfhand.estimate(np.zeros((48, 64)), method="nano")


def test_export_writes_and_checks_every_form(run, needs, tmp_path):
    needs("cc")
    said = run("export", "--output", tmp_path).stdout + run("export", "--method", "tapor", "-o", tmp_path).stdout
    assert said.count("bit-exact") == said.count("ONNX Runtime") == 2
    assert {"finder.onnx", "poser.tflite", "nano_model.c", "nano.h", "tapor.onnx"} <= set(os.listdir(tmp_path))
