import csv
import tracemalloc
from dataclasses import replace
from itertools import cycle, islice

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from rbfhand import Hand, InputError, Result, Results
from rbfhand.hand.kinematics import joints_of
from rbfhand.hand.state import is_left
from rbfhand.io import arrays
from rbfhand.io.clips import read_clips
from rbfhand.results import Origin, save_rows
from rbfhand.search.detection import Detection
from rbfhand.synth.depth.scenes import CAMERA


def results_of(hands):
    """An empty frame, then the hands."""
    found = (Hand.of(Detection(hand, 0.9, 1, np.zeros(21, bool), CAMERA), joints_of(hand), "none") for hand in hands)
    return Results(Result(each, CAMERA, Origin("depth")) for each in [(), *zip(found)])


def test_an_npz_holds_the_arrays_however_long_it_is(random_hands, tmp_path):
    results = Results(islice(cycle(results_of(random_hands)), 2500))
    save_rows((("x" * (1 + i // 1000), result) for i, result in enumerate(results)), tmp_path / "a.npz", 30)
    saved = dict(np.load(tmp_path / "a.npz"))
    assert saved.pop("source")[[0, -1]].tolist() == ["x", "xxx"]
    np.testing.assert_equal(saved, results.to_arrays())


@pytest.mark.parametrize("suffix", [".npz", ".jsonl", ".csv", ".bvh"])
def test_memory_does_not_grow_with_the_frames(random_hands, suffix, tmp_path):
    results, peaks = results_of(random_hands[1:8:2]), []
    for count in (1100, 4400):
        tracemalloc.start()
        save_rows((("a", result) for result in islice(cycle(results), count)), tmp_path / f"a{suffix}", 30)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0] + 2e5


def test_a_long_npz_is_read_in_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr(arrays, "PIECE", 2**16)
    frames = np.random.default_rng(0).normal(22, 1, (100, 768)).astype(np.float32)
    np.savez_compressed(tmp_path / "a.npz", thermal=frames, lens=110)
    clips = list(read_clips(tmp_path / "a.npz"))
    assert len(clips) == 5 and clips[-1].camera.lens == 110
    np.testing.assert_array_equal(np.concatenate([clip.frames for clip in clips]).reshape(100, 768), frames)


def test_a_long_npy_is_mapped_in_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr(arrays, "PIECE", 2**16)
    np.save(tmp_path / "a.npy", frames := np.random.default_rng(0).normal(22, 1, (100, 24, 32)).astype(np.float32))
    clips = list(read_clips(tmp_path / "a.npy"))
    assert len({clip.frames.base.ctypes.data for clip in clips}) == 5
    np.testing.assert_array_equal(np.concatenate([clip.frames for clip in clips]), frames)


def test_a_csv_has_the_joints_and_its_text_stays_text(random_hands, tmp_path):
    results = results_of(random_hands)
    save_rows((('=1+1,"é"\n', result) for result in results), tmp_path / "a.csv", 30)
    with open(tmp_path / "a.csv", newline="", encoding="utf-8") as file:
        empty, first, *_ = csv.DictReader(file)
    assert (empty["source"], empty["gesture"], empty["little_tip_z"]) == ('./=1+1,"é"\n', "none", "")
    tips = np.array([[float(first[f"{name}_tip_{axis}"]) for axis in "xyz"] for name in ("thumb", "index")])
    np.testing.assert_allclose(tips, results.joints[1, [4, 8]], atol=0.01)
    assert float(first["pinch"]) == pytest.approx(np.linalg.norm(tips[0] - tips[1]), abs=0.03)


def play_bvh(text):
    """Every frame's points, in the order of the hierarchy."""
    hierarchy, motion = text.split("MOTION\n")
    frames = []
    for line in motion.splitlines()[2:]:
        values, stack, points = iter(map(float, line.split())), [[np.zeros(3), Rotation.identity()]], []
        for word, *rest in map(str.split, hierarchy.splitlines()):
            if word == "{":
                stack.append(list(stack[-1]))
            elif word == "}":
                stack.pop()
            elif word == "OFFSET":
                stack[-1][0] = stack[-1][0] + stack[-1][1].apply(np.array(rest, float))
                points.append(stack[-1][0])
            for channel in rest[1:] if word == "CHANNELS" else ():
                step = next(values) * np.eye(3)["XYZ".index(channel[0])]
                if channel.endswith("position"):
                    stack[-1][0] += step
                else:
                    stack[-1][1] = stack[-1][1] * Rotation.from_rotvec(step, degrees=True)
        frames.append(points)
    assert motion.startswith(f"Frames: {len(frames)}\nFrame Time: 0.062500\n")
    return np.array(frames)


@pytest.mark.parametrize("left", [False, True])
def test_bvh_plays_back_to_the_joints(random_hands, left, tmp_path):
    random_hands[:, -4:] = 165, 1, 1.1, 0.95
    sides = is_left(random_hands) == left
    results = results_of([*random_hands[sides], random_hands[~sides][0]])
    results.save(tmp_path / "a.bvh", fps=16)
    held = results.joints[[1, *range(1, 21), 20]]
    np.testing.assert_allclose(play_bvh((tmp_path / "a.bvh").read_text()) * (10, -10, -10), held, atol=0.05)
    with pytest.raises(InputError, match="no hand"):
        results[:1].save(tmp_path / "b.bvh")
    assert not (tmp_path / "b.bvh").exists()


def test_every_format_holds_the_second_hand(random_hands, tmp_path):
    random_hands[:, -4:] = 165, 1, 1.1, 0.95
    left, right, later = (result.hand for result in results_of(random_hands[:3])[1:])
    pairs = (later,), (left, replace(right, id=7)), ()
    results = Results(Result(hands, CAMERA, Origin("depth")) for hands in pairs)
    for suffix in ("npz", "csv", "bvh"):
        results.save(tmp_path / f"a.{suffix}", fps=16)
    saved = np.load(tmp_path / "a.npz")
    assert saved["all_id"].tolist() == [[0, -1], [0, 7], [-1, -1]] and saved["id"].tolist() == [0, 0, -1]
    np.testing.assert_array_equal(saved["all_joints"], np.stack([results.joints, results.of_hand(7).joints], axis=1))
    with open(tmp_path / "a.csv", newline="") as file:
        one, two, _ = csv.DictReader(file)
    assert (one["hand2_id"], two["hand2_id"], two["handedness"], two["hand2_handedness"]) == ("", "7", "left", "right")
    assert float(two["hand2_wrist_z"]) == pytest.approx(right.joints[0, 2], abs=0.01)
    played = play_bvh(text := (tmp_path / "a.bvh").read_text()) * (10, -10, -10)
    expected = [np.r_[hand.joints, right.joints] for hand in (later, left, left)]
    np.testing.assert_allclose(played, expected, atol=0.05)
    assert "ROOT wrist" in text and "JOINT right_index_pip" in text
