import json
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import rbfhand
from rbfhand.bank.store import Bank
from rbfhand.hand import state
from rbfhand.hand.kinematics import joints_of
from rbfhand.io import msra
from rbfhand.io.datasets.labelled import read_labelled
from rbfhand.synth.depth import scenes

pytestmark = pytest.mark.usefixtures("bank")
ROOT = Path(__file__).parents[2]


@pytest.fixture
def frames(tmp_path, film):
    """Five labelled frames of a right hand, then an empty one."""
    depth = np.concatenate([film.frames[::12], np.zeros_like(film.frames[:1])])
    joints = np.concatenate([joints_of(film.states[::12]), np.full((1, 21, 3), np.nan)])
    np.savez(tmp_path / "frames.npz", depth=depth, joints=joints, intrinsics=film.camera.intrinsics, hand="right")
    return tmp_path / "frames.npz"


def test_saved_and_piped_results_follow_the_contract(run, frames, tmp_path):
    assert run("estimate", frames, "--output", tmp_path / "out.npz", "--plot", tmp_path / "out.png").stdout == ""
    saved = np.load(tmp_path / "out.npz")
    shapes = {name: saved[name].shape for name in ("joints", "pose", "confidence", "is_left", "gesture")}
    assert shapes == {"joints": (6, 21, 3), "pose": (6, 27), "confidence": (6,), "is_left": (6,), "gesture": (6,)}
    assert np.isnan(saved["joints"][5]).all() and not saved["camera_estimated"].any()
    assert np.linalg.norm(saved["joints"] - np.load(frames)["joints"], axis=-1)[:5].mean() < 12
    assert np.ptp(Image.open(tmp_path / "out.png").convert("RGB"), axis=-1).max() > 100  # a coloured skeleton
    lines = [json.loads(line) for line in run("estimate", frames).stdout.splitlines()]
    assert [(line["frame"], len(line["hands"])) for line in lines] == [*((i, 1) for i in range(5)), (5, 0)]
    hand = lines[2]["hands"][0]
    np.testing.assert_allclose(hand["joints"], saved["joints"][2], atol=0.01)
    assert (hand["handedness"], hand["gesture"]) == ("right", saved["gesture"][2])


def test_a_terminal_gets_a_summary(frames):
    ours, theirs = pty.openpty()
    subprocess.run([sys.executable, "-m", "rbfhand", "estimate", frames], stdout=theirs, check=True)
    text = os.read(ours, 9999).decode()
    assert "frame 0: right hand" in text and "5 of 6 frames" in text and "{" not in text


def test_a_bare_frame_is_marked_and_needs_no_slow_imports(run, film, tmp_path):
    np.save(tmp_path / "frame.npy", film.frames[0])
    done = run("estimate", tmp_path / "frame.npy", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert json.loads(done.stdout)["camera"]["estimated"] and "estimated from the hand" in done.stderr
    imported = set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))
    assert "numba" in imported and not imported & {"sklearn", "matplotlib", "joblib", "trimesh", "pyrender"}


def test_one_bad_file_is_reported_and_the_rest_are_kept(run, frames, tmp_path):
    (tmp_path / "bad.npy").write_text("no")
    done = run("estimate", tmp_path / "bad.npy", frames, "-o", tmp_path / "out.jsonl", status=1)
    assert done.stderr.count("\n") == 1 and "bad.npy" in done.stderr
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) == 6


def test_an_input_is_never_overwritten(run, frames):
    before = frames.read_bytes()
    assert "also an input" in run("estimate", frames.parent, "--output", frames, status=1).stderr
    assert frames.read_bytes() == before


def test_outputs_in_the_input_folder_can_be_written_again(run, frames, tmp_path):
    for _ in range(2):
        run("estimate", tmp_path, "--output", tmp_path / "out.npz", "--plot", tmp_path / "out.png")
    assert len(np.load(tmp_path / "out.npz")["joints"]) == 6


def test_a_wrong_unit_or_camera_is_hinted_at(run, frames):
    done = run("estimate", frames, "--depth-unit", 0.001, "--intrinsics", "600,600,350,100")
    assert "to 2 mm" in done.stderr and "not inside the 320×240 frames" in done.stderr


def test_a_camera_of_another_resolution_is_refused_but_a_crops_is_not(run, film, tmp_path):
    np.savez(tmp_path / "half.npz", depth=film.frames[:1, ::2, ::2], intrinsics=film.camera.intrinsics)
    np.savez(tmp_path / "crop.npz", depth=film.frames[:1, :200, :250], intrinsics=film.camera.intrinsics)
    assert "of 320×240 frames, and these are 160×120" in run("estimate", tmp_path / "half.npz", status=1).stderr
    assert json.loads(run("estimate", tmp_path / "crop.npz").stdout)["hands"]


def test_two_hands_are_piped_drawn_and_scored(run, pair_film, tmp_path):
    frames, truth = pair_film.frames[:8], joints_of(pair_film.states[:8])
    np.savez(path := tmp_path / "set.npz", depth=frames, joints=truth, intrinsics=pair_film.camera.intrinsics)
    lines = run("estimate", path, "--plot", tmp_path / "both.png").stdout.splitlines()
    assert [[hand["id"] for hand in json.loads(line)["hands"]] for line in lines] == [[0, 1]] * 8
    run("estimate", path, "--plot", tmp_path / "one.png", "--max-hands", 1)
    inked = [
        (np.ptp(Image.open(tmp_path / f"{name}.png").convert("RGB"), axis=-1) > 100)[:250].sum()
        for name in ("one", "both")
    ]
    both, one = (json.loads(run("evaluate", path, "--max-hands", most).stdout) for most in (2, 1))
    assert (both["frames"], both["hands"], both["extra"], one["found"]) == (8, 16, 0, 0.5) and both["mpjpe"] < 12
    assert inked[1] > 1.3 * inked[0]
    np.savez(path, depth=frames, joints=truth[:, 1], intrinsics=pair_film.camera.intrinsics)
    report = json.loads(run("evaluate", path).stdout)
    assert report["extra"] == 1 and report["mpjpe"] < 12


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["estimate"], 2),
        (["estimate", "x.npy", "--hand", "both"], 2),
        (["estimate", "x.npy", "--output", "x.doc"], 2),
        (["estimate", "x.npy", "--plot", "x.doc"], 2),
        (["estimate", "x.npy", "--jobs", "0"], 2),
        (["estimate", "x.npy", "--max-hands", "0"], 2),
        (["estimate", "x.npy"], 1),
        (["estimate", "frames.npz", "--bank", "."], 1),
        (["estimate", "frames.npz", "--intrinsics", "1,2,3"], 1),
        (["estimate", "frames.npz", "--calibration", "frames.npz"], 1),
        (["estimate", "frames.npz", "--output", "frames.npz/out.npz"], 1),
        (["evaluate", "x.npz"], 1),
        (["synth", "--articulations", "999999"], 1),
        (["synth", "--output", "."], 1),
    ],
)
def test_exit_status(run, frames, arguments, status):
    done = run(*arguments, status=status, cwd=frames.parent)
    assert done.stdout == "" and (status == 2 or done.stderr.count("\n") == 1)


def test_calibrate_then_track(run, frames, film, tmp_path):
    run("calibrate", frames, "--output", tmp_path / "hand.json")
    size = rbfhand.Calibration.load(tmp_path / "hand.json").size
    assert size == pytest.approx(film.states[0, state.SIZE], rel=0.04)
    first = run("estimate", frames, "--calibration", tmp_path / "hand.json", "--track").stdout.splitlines()[0]
    assert json.loads(first)["hands"][0]["shape"][0] == pytest.approx(size, abs=1)


def test_evaluate_reads_npz_and_msra_alike(run, tmp_path):
    film = scenes.film(5, 5, msra.CAMERA)
    depth, joints = np.where(film.frames < 900, film.frames, 0), joints_of(film.states)
    joints[3] = np.nan
    np.savez(tmp_path / "set.npz", depth=depth, joints=joints, intrinsics=msra.CAMERA.intrinsics, hand="right")
    folder = tmp_path / "msra" / "P0" / "1"
    folder.mkdir(parents=True)
    rows = (np.concatenate([joints[:, :1], joints[:, 5:], joints[:, 1:5]], axis=1) * (1, -1, -1)).reshape(5, 63)
    np.savetxt(folder / "joint.txt", rows, header="5", comments="")
    for index in (0, 1, 2, 4):
        box = np.array([320, 240, 10, 4, 320, 240], "<u4").tobytes() + depth[index, 4:, 10:].astype("<f4").tobytes()
        (folder / f"{index:06}_depth.bin").write_bytes(box)
    ours = json.loads(run("evaluate", tmp_path / "set.npz", "--output", tmp_path / "report").stdout)
    native = json.loads(run("evaluate", tmp_path / "msra", "--jobs", 2).stdout)
    assert ours["frames"] == native["frames"] == 4 and ours["mpjpe"] < 12
    assert native["mpjpe"] == pytest.approx(ours["mpjpe"], abs=0.5)
    assert json.loads((tmp_path / "report" / "report.json").read_text()) == ours
    assert Image.open(tmp_path / "report" / "errors.png").width > 500


def test_real_msra_frames(run, shared, tmp_path):
    """One frame in 27 would tip the shares, so each is also turned by quarters and mirrored."""
    sample = shared("msra15-sample")
    assert json.loads(run("evaluate", sample).stdout)["frames"] == 27
    clips, joints = zip(*read_labelled(sample), strict=True)
    depth = np.pad(np.concatenate([clip.frames for clip in clips]), [(0, 0), (40, 41), (0, 1)])  # about its centre
    depths, truths, joints = [], [], np.concatenate(joints)
    for _ in range(4):
        depth, joints = np.rot90(depth, axes=(1, 2)), joints[..., [1, 0, 2]] * (1, -1, 1)
        depths, truths = [*depths, depth, depth[..., ::-1]], [*truths, joints, joints * (-1, 1, 1)]
    camera = msra.CAMERA.fx, msra.CAMERA.fy, 160, 160
    np.savez(tmp_path / "set.npz", depth=np.concatenate(depths), joints=np.concatenate(truths), intrinsics=camera)
    report = json.loads(run("evaluate", tmp_path / "set.npz").stdout)
    assert report["frames"] == 216 and report["found"] > 0.8 and report["pck20"] > 0.2  # the bank is small


def test_the_papers_method_has_its_own_bank_and_loses_to_ours(run, bank, frames, tmp_path, stills):
    np.save(tmp_path / "poses.npy", joints_of(stills.states) / 1000)
    paper = run("synth", "--method", "paper", "--poses", tmp_path / "poses.npy", "--rotations", 100).stdout.strip()
    assert Bank(paper).order["articulations"] == len(stills.states)
    theirs, ours = (json.loads(run("evaluate", frames, "--method", method).stdout) for method in ("paper", "rbfn"))
    assert ours["mpjpe"] < theirs["mpjpe"] < 90
    assert "--method rbfn" in run("estimate", frames, "--method", "paper", "--bank", bank, status=1).stderr


def test_demo(run, tmp_path):
    assert float(re.search(r"([\d.]+) mm", run("demo", cwd=tmp_path).stdout)[1]) < 10
    assert Image.open(tmp_path / "demo.png").width > 1000


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
def test_the_manuals_python_runs(page, film, thermal_film, thermal_bank, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("thermal.npy", thermal_film.frames[0])
    np.save("frame.npy", film.frames[0])
    np.save("frames.npy", film.frames[:8])
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    names = {}
    exec("\n".join(blocks), names)
    assert names["result"].hand.joints.shape == (21, 3)


def test_a_later_run_imports_neither_the_compiler_nor_scikit_learn(run, frames):
    run("estimate", frames)
    imported = run("estimate", frames, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "rbfhand.search.driver" in imported and not re.search(r"sklearn|scipy\.linalg|numba\.np\.linalg", imported)
