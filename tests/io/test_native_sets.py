import json

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from rbfhand.hand.kinematics import joints_of
from rbfhand.io.datasets import icvl, nyu
from rbfhand.synth.depth import scenes

pytestmark = pytest.mark.usefixtures("bank")


def uvd(camera, points):
    return np.concatenate([camera.project(points), points[..., 2:]], axis=-1)


def score_as_the_fields_scripts_do(path, labels, camera):
    """Rows of u, v and d, back-projected and compared one by one."""
    found = np.loadtxt(path).reshape(labels.shape)
    first, second = (
        np.dstack([(p[..., :2] - camera.intrinsics[2:]) * p[..., 2:] / camera.intrinsics[:2], p[..., 2]])
        for p in (found, labels)
    )
    return np.linalg.norm(first - second, axis=-1).mean()


def test_icvl(run, tmp_path):
    film = scenes.film(6, 5, icvl.CAMERA)
    joints = joints_of(film.states)
    digits = joints[:, 1:].reshape(6, 5, 4, 3)[:, :, :3].reshape(6, 15, 3)
    labels = uvd(icvl.CAMERA, np.concatenate([joints[:, [0, 9]].mean(1, keepdims=True), digits], axis=1))
    folder = tmp_path / "Testing"
    for index, frame in enumerate(film.frames):
        name = f"test_seq_{1 + index // 3}/image_{index % 3:04}.png"
        (folder / "Depth" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.where(frame < 900, frame, 32001).astype(np.uint16)).save(folder / "Depth" / name)
        with open(folder / f"test_seq_{1 + index // 3}.txt", "a") as file:
            file.write(f"{name} {' '.join(map(str, labels[index].ravel()))} \r\n\r\n")
    report = json.loads(run("evaluate", tmp_path, "-o", tmp_path / "out").stdout)
    assert report["frames"] == 6 and len(report["per_joint"]) == 16 and report["mpjpe"] < 13
    theirs = score_as_the_fields_scripts_do(tmp_path / "out" / "uvd.txt", labels, icvl.CAMERA)
    assert theirs == pytest.approx(report["mpjpe"], abs=0.01)
    assert "16 joints" in run("adapt", folder, "-o", tmp_path / "c.npz", status=1).stderr
    (folder / "Depth" / name).unlink()
    assert "image_0002.png: No such file" in run("evaluate", folder, status=1).stderr


def test_nyu(run, tmp_path):
    film = scenes.film(4, 5, nyu.CAMERA, (480, 640))
    joints, everything = joints_of(film.states), np.ones((3, 4, 36, 3))
    scored = [0, 3, 6, 9, 12, 15, 18, 21, 24, 25, 27, 30, 31, 32]
    points = joints[:, [20, 18, 16, 14, 12, 10, 8, 6, 4, 3, 2, 0, 0, 9]]
    everything[0][:, scored] = labels = uvd(nyu.CAMERA, points)
    (tmp_path / "test").mkdir()
    savemat(tmp_path / "test" / "joint_data.mat", {"joint_uvd": everything})
    for index, frame in enumerate(film.frames, 1):
        colours = np.dstack([frame * 0, frame >> 8, frame & 255]).astype(np.uint8)
        Image.fromarray(colours).save(tmp_path / "test" / f"depth_1_{index:07}.png")
    report = json.loads(run("evaluate", tmp_path, "-o", tmp_path / "out").stdout)
    assert report["frames"] == 4 and max(list(report["per_joint"].values())[:11]) < 20 and report["mpjpe"] < 14
    theirs = score_as_the_fields_scripts_do(tmp_path / "out" / "uvd.txt", labels, nyu.CAMERA)
    assert theirs == pytest.approx(report["mpjpe"], abs=0.01)
    (tmp_path / "test" / "joint_data.mat").write_bytes(b"x" * 200)
    assert "damaged" in run("evaluate", tmp_path, status=1).stderr
