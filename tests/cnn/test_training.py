import json

import numpy as np
import pytest
import torch

import rbfhand
from rbfhand.cnn.pytorch import training
from rbfhand.cnn.pytorch.train_nano import cropping_weights
from rbfhand.cnn.pytorch.training import Run
from rbfhand.cnn.user_set import UserSet
from rbfhand.hand.kinematics import joints_of
from rbfhand.hand.state import is_left
from rbfhand.methods import open_model
from rbfhand.synth.thermal import training_sets
from rbfhand.synth.thermal.scenes import stills


def curve(path, stage):
    return [error for _, _, error in json.loads(str(np.load(path)["record"]))["curves"][stage]]


def test_a_stopped_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "_SAVE_EVERY", 0)
    source, test, cpu, calls = training_sets.Simulated(0, 1024), training_sets.test_frames(32), torch.device("cpu"), []

    def stopping(count, rng):
        calls.append(count)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return source(count, rng)

    def weights(source, checkpoint):
        return cropping_weights(source, test, 512 * 28, Run({"seed": 1}, checkpoint, device=cpu)).networks["poser"]

    with pytest.raises(KeyboardInterrupt):
        weights(stopping, tmp_path / "run")
    for resumed, whole in zip(weights(stopping, tmp_path / "run"), weights(source, None), strict=True):
        np.testing.assert_array_equal(resumed.weights, whole.weights)
    assert len(calls) == 5  # it made no frames again but the last
    with pytest.raises(rbfhand.InputError, match="is of a run with"):
        Run({"seed": 2}, tmp_path / "run")


def test_a_distilled_student_learns_a_users_frames_and_is_exported(run, thermal_film, tmp_path):
    order = np.random.default_rng(0).permutation(len(thermal_film.frames))
    np.savez(tmp_path / "own.npz", thermal=thermal_film.frames[order], joints=joints_of(thermal_film.states[order]))
    done = run("train", "nano", "--shape", "released", "--data", "own.npz", "--samples", 20000, cwd=tmp_path)
    assert done.stdout == "nano.npz\n" and "error" in done.stderr and not list(tmp_path.glob("*.checkpoint"))
    first, last = curve(tmp_path / "nano.npz", "whole")
    assert first < 68 and last < min(first - 2, 63)
    report = run("evaluate", "own.npz", "--method", "nano", "--model", "nano.npz", cwd=tmp_path).stdout
    assert json.loads(report)["frames"] == len(order)
    assert run("export", "--model", "nano.npz", "-o", "out", cwd=tmp_path).stdout.count("bit-exact") == 2
    assert "exists" in run("train", "nano", status=2, cwd=tmp_path).stderr
    assert "also an input" in run("train", "nano", "--data", "own.npz", "-o", "own.npz", status=1, cwd=tmp_path).stderr


def test_tapor_learns_from_its_authors_layout(run, thermal_film, write_recording, tmp_path):
    write_recording(tmp_path / "set" / "P1_U1_R_x.pkl", thermal_film.frames, joints_of(thermal_film.states))
    run("train", "tapor", "--data", tmp_path / "set", "--samples", 32, "-o", tmp_path / "own.npz")
    assert np.isfinite(curve(tmp_path / "own.npz", "tapor")).all()
    ours, shipped = (open_model("tapor", path) for path in (tmp_path / "own.npz", None))
    assert not torch.equal(ours.model.identity, shipped.model.identity)


def test_a_users_hands_get_their_sides_and_mirroring_keeps_frames_and_labels_together(tmp_path):
    scenes = stills(200, seed=4, busy=0)
    np.savez(tmp_path / "own.npz", thermal=scenes.frames, joints=joints_of(scenes.states))
    recorded = UserSet(tmp_path / "own.npz", None, training_sets.Simulated(0, 1024, empty=1))
    assert (recorded.held_out.is_left == is_left(scenes.states[180:])).all()
    examples = recorded(400, np.random.default_rng(0))
    hands = examples.part(examples.present)
    column, row = np.rint(hands.project(hands.joints[:, 9])).clip(0, (31, 23)).astype(int).T
    warmth = hands.images[np.arange(len(row)), row, column] - hands.images.min((1, 2))
    assert len(row) == 340 and (warmth > 0.5 * np.ptp(hands.images, axis=(1, 2))).mean() > 0.85
