import json
import os

import numpy as np
import pytest
from PIL import Image

from rbfhand import Camera, InputError
from rbfhand.io.cameras import parse_camera
from rbfhand.io.clips import Given, files_in, read_clip
from rbfhand.io.files import replacing
from rbfhand.io.recordings import Recorder
from rbfhand.thermal.mlx90640 import LENSES

FRAME = np.random.default_rng(0).integers(300, 3000, (48, 64)).astype(np.uint16)
CAMERA = Camera(50.0, 51.0, 31.0, 22.5)
OPEN3D = {"width": 64, "height": 48, "intrinsic_matrix": [50, 0, 0, 0, 51, 0, 31, 22.5, 1]}
REALSENSE = {"width": 64, "height": 48, "fx": 50, "fy": 51, "ppx": 31, "ppy": 22.5, "coeffs": [0] * 5}


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.png", "A.PNG", "a.tif"])
def test_every_container_gives_the_same_frame(tmp_path, name):
    path = tmp_path / name
    {".npy": np.save, ".npz": np.savez_compressed}.get(path.suffix, lambda p, a: Image.fromarray(a).save(p))(
        path, FRAME
    )
    np.testing.assert_array_equal(read_clip(path).frames, FRAME[None])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "content", [OPEN3D, REALSENSE, {"intrinsic": OPEN3D}, {"fx": "50", "fy": 51, "cx": 31, "cy": 22.5}]
)
def test_camera_files(tmp_path, content, encoding):
    (tmp_path / "c.json").write_text(json.dumps(content), encoding)
    assert parse_camera(str(tmp_path / "c.json")).for_frames((48, 64)) == CAMERA


@pytest.mark.parametrize(
    "given",
    ["50,51,31,22.5", "50, 51, 31, 22.5", "50 51 31 22.5", (50, 51, 31, 22.5), [[50, 0, 31], [0, 51, 22.5], [0, 0, 1]]],
)
def test_cameras_as_numbers(given):
    assert parse_camera(given).camera == CAMERA


def test_the_camera_is_the_given_then_the_files_then_the_neighbouring_one(tmp_path):
    np.savez(tmp_path / "own.npz", depth=FRAME, intrinsics=[70, 70, 1, 2], hand="left")
    np.save(tmp_path / "bare.npy", FRAME)
    (tmp_path / "notes.json").write_text("[1, 2")
    (tmp_path / "colour.json").write_text(json.dumps(REALSENSE | {"width": 1920, "fx": 1000}))
    assert read_clip(tmp_path / "bare.npy").camera is None
    (tmp_path / "a.json").write_text(json.dumps(OPEN3D))
    (tmp_path / "b.json").write_text(json.dumps(REALSENSE))
    os.utime(tmp_path, (1, 1))
    assert read_clip(tmp_path / "bare.npy").camera == CAMERA
    assert read_clip(tmp_path / "own.npz")[2:] == (Camera(70, 70, 1, 2), "left")
    assert read_clip(tmp_path / "own.npz", Given(parse_camera(CAMERA))).camera == CAMERA
    with pytest.raises(InputError, match="for 1920×48 frames, not 64×48"):
        read_clip(tmp_path / "bare.npy", Given(parse_camera(tmp_path / "colour.json")))
    (tmp_path / "c.json").write_text(json.dumps(REALSENSE | {"fx": 60}))
    os.utime(tmp_path, (2, 2))
    with pytest.raises(InputError, match="different cameras"):
        read_clip(tmp_path / "bare.npy")


@pytest.mark.parametrize("recorded", LENSES)
@pytest.mark.parametrize("given", [None, *LENSES])
def test_a_recordings_lens_is_kept_or_replaced_whole(recorded, given, tmp_path):
    recorder = Recorder(tmp_path / "a.rec")
    recorder.add(0, np.full((24, 32), 22.0), LENSES[recorded])
    recorder.close()
    assert read_clip(tmp_path / "a.rec", Given(lens=given)).camera == LENSES[given or recorded]


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("a.npy", lambda p: None, "No such file"),
        ("a.npy", lambda p: p.write_bytes(b""), "truncated"),
        ("a.npy", lambda p: p.write_text("1,2,3"), "not a NumPy file"),
        ("a.npy", lambda p: (np.save(p, FRAME), os.truncate(p, 900)), "truncated"),
        ("a.npz", lambda p: (np.savez(p, FRAME), os.truncate(p, 900)), "truncated"),
        ("a.npy", lambda p: np.save(p, np.array([{}])), "Python objects"),
        ("a.npz", lambda p: np.savez(p, depth=np.array([{}])), "Python objects"),
        ("a.npz", lambda p: np.savez(p, x=FRAME, y=FRAME), "no array is named depth"),
        ("a.npz", lambda p: np.savez(p, depth=FRAME, hand="both"), "hand is one value"),
        ("a.npz", lambda p: np.savez(p, depth=FRAME, intrinsics=[1, 2]), "four numbers"),
        ("a.npy", lambda p: np.save(p, FRAME.ravel()), "frames have shape"),
        ("a.npy", lambda p: np.save(p, FRAME > 0), "numbers"),
        ("a.npy", lambda p: np.save(p, FRAME / FRAME.max()), "normalised"),
        ("a.npy", lambda p: np.save(p, FRAME[None][:0]), "no frames"),
        ("a.npy", lambda p: (np.save(p, FRAME), p.with_name("c.json").write_text('{"fx": 50,}')), "c.json: not valid"),
        ("a.npz", lambda p: np.savez(p, depth=FRAME, intrinsics=[0.7, 0.9, 0.5, 0.5]), "in pixels"),
        ("a.npy", lambda p: np.lib.format.open_memmap(p, "w+", "u2", (6000, 6000)), "at most"),
        ("a.png", lambda p: Image.new("L", (64, 48)).save(p), "8-bit"),
        ("a.png", lambda p: Image.new("RGB", (64, 48)).save(p), "colour"),
        ("a.png", lambda p: (Image.fromarray(FRAME).save(p), os.truncate(p, 900)), "truncated"),
        ("a.bin", lambda p: p.write_bytes(b"\xff" * 99), "not an MSRA"),
        ("a.jpg", lambda p: p.write_bytes(b""), "frames are read from"),
    ],
)
def test_bad_files_name_themselves_and_the_cause(tmp_path, name, write, cause):
    write(tmp_path / name)
    with pytest.raises(InputError, match=cause) as caught:
        read_clip(tmp_path / name)
    assert str(caught.value).count(name) == 1 and "\n" not in str(caught.value)


def test_folders_are_read_in_natural_order(tmp_path):
    for name in ("f10.npy", "f2.npy", "f1.png", "camera.json", "._f1.png"):
        (tmp_path / name).touch()
    assert [file.name for file in files_in(tmp_path)] == ["f1.png", "f2.npy", "f10.npy"]


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "a") as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "old")]
