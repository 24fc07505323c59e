"""What users stored with a release still opens.

`stored/COMMIT/` holds a small file of each format, written by that commit from simulated hands. Never write one again.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import rbfhand
from rbfhand.cnn.nano.model import Nano, Weights
from rbfhand.hand import state
from rbfhand.hand.kinematics import joints_of
from rbfhand.io.clips import read_clip
from rbfhand.synth.poses.tracked import articulations_from

OURS = Path(__file__).parent / "stored" / "8a7f551"


@pytest.fixture(params=["ours", "shared"])
def stored(request, shared):
    return OURS if request.param == "ours" else shared("stored/8a7f551")


@pytest.mark.usefixtures("quick_banks")
def test_a_bank_opens_and_is_left_as_it_was(stored, film):
    before = {file: file.stat().st_mtime_ns for file in stored.rglob("*")}
    assert len(rbfhand.estimate(film.frames[:3], film.camera, bank=stored / "bank")) == 3
    assert {file: file.stat().st_mtime_ns for file in stored.rglob("*")} == before


@pytest.mark.usefixtures("bank")
def test_a_calibration_and_a_correction_are_obeyed(stored, film):
    plain, sized, corrected = (
        rbfhand.estimate(film.frames[0], film.camera, **options).hand
        for options in ({}, {"calibration": stored / "hand.json"}, {"correction": stored / "correction.npz"})
    )
    assert sized.shape[0] == pytest.approx(json.loads((stored / "hand.json").read_text())["size"], abs=2)
    assert 1 < np.linalg.norm(corrected.joints - plain.joints, axis=1).mean() < 40


@pytest.mark.usefixtures("thermal_bank")
def test_a_recording_shows_the_gesture_that_was_taught_from_it(stored, private_home):
    clip, taught = read_clip(stored / "take.rec"), private_home / "gestures" / "mine.npz"
    taught.parent.mkdir(exist_ok=True)
    shutil.copyfile(stored / "gestures" / "mine.npz", taught)
    try:
        assert (rbfhand.estimate(clip.frames, clip.camera).gesture == "mine").mean() >= 0.5
    finally:
        taught.unlink()


def test_results_give_back_their_joints_and_teach_a_bank(stored):
    saved = np.load(stored / "results.npz")
    joints = rbfhand.forward_kinematics(saved["pose"], saved["is_left"], saved["shape"])
    np.testing.assert_allclose(joints, saved["joints"], atol=0.02)
    assert articulations_from(stored / "results.npz").shape == (np.isfinite(joints).all((1, 2)).sum(), 20)


def test_a_model_opens(stored):
    clip = read_clip(stored / "take.rec")
    assert rbfhand.estimate(clip.frames, clip.camera, method="nano", model=stored / "nano.npz").found.all()


def test_our_correction_and_model_answer_as_they_did():
    answers, hand = np.load(OURS / "answers.npz"), state.neutral(1)
    hand[0, 2] = 500
    corrected = rbfhand.Correction.load(OURS / "correction.npz")(hand)
    np.testing.assert_allclose(joints_of(corrected), answers["corrected"], atol=0.05)
    model = Nano(Weights.load(OURS / "nano.npz").int8())
    np.testing.assert_allclose(
        model(answers["image"], read_clip(OURS / "take.rec").camera).joints, answers["joints"], atol=0.05
    )
