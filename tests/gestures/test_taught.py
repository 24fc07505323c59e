import json

import numpy as np
import pytest

import rbfhand
from rbfhand.hand import state
from rbfhand.synth.depth import scenes
from rbfhand.synth.poses import gestures, prior

UP, FOLDED = [0, 0, 3, 3], [0, 80, 95, 60]
HORNS, THREE = [[5, 20, 45, 40], UP, FOLDED, FOLDED, UP], [[5, 20, 45, 40], UP, UP, UP, FOLDED]


def save(path, digits, seed, count=30):
    """Either hand, of any shape and at any roll."""
    rng = np.random.default_rng(seed)
    hands = prior.hands(np.radians(digits).ravel() + rng.normal(0, 0.05, (count, 20)), rng)
    hands[:, state.FOREARM + 1] = 0
    gestures.present(hands, np.full(count, 9), np.tile([0.0, 0, 450], (count, 1)), rng)
    np.savez(path, depth=scenes.photographed(hands, rng), intrinsics=scenes.CAMERA.intrinsics)
    return path


def named(run, path):
    hands = (json.loads(line)["hands"] for line in run("estimate", path).stdout.splitlines())
    return np.array([hand[0]["gesture"] if hand else "none" for hand in hands])


@pytest.mark.usefixtures("bank")
def test_teach_use_list_and_remove(run, tmp_path):
    shown, again = save(tmp_path / "a.npz", HORNS, 1, 100), save(tmp_path / "b.npz", HORNS, 2, 300)
    frames = np.load(again)["depth"]
    assert "horns" not in rbfhand.estimate(frames, scenes.CAMERA).gesture
    run("gesture", "teach", "horns", shown)
    try:
        assert (named(run, again) == "horns").mean() > 0.75 and "horns" not in named(run, save(again, THREE, 3))
        assert "horns" in rbfhand.estimate(frames, scenes.CAMERA).gesture
        assert "horns" not in run("estimate", shown, "--no-taught").stdout
        assert "--replace" in run("gesture", "teach", "horns", again, status=1).stderr
        path = run("gesture", "list").stdout.splitlines()[-1].removeprefix("horns\t")
        np.savez(path, format=2)
        assert "format 2" in run("estimate", again, status=1).stderr
    finally:
        run("gesture", "remove", "horns")
    assert "horns" not in run("gesture", "list").stdout + run("estimate", shown).stdout


@pytest.mark.usefixtures("bank")
def test_frames_that_show_no_one_sign_teach_nothing(run, stills, tmp_path):
    np.save(tmp_path / "any.npy", stills.frames[:60])
    assert "the same sign" in run("gesture", "teach", "any", tmp_path / "any.npy", status=1).stderr


@pytest.mark.parametrize("name", ["fist", "../x", "=1+1", "<b>", "A"])
def test_names_are_plain_and_new(run, name):
    assert run("gesture", "teach", name, "x.npy", status=1).stderr.count("\n") == 1
