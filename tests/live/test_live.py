import json
import socket
import time
from ctypes.util import find_library
from importlib import import_module
from itertools import islice
from types import SimpleNamespace as Made
from unittest.mock import MagicMock

import numpy as np
import pytest
from pythonosc.osc_message import OscMessage

import rbfhand
from rbfhand.io.clips import read_clip

pytestmark = pytest.mark.usefixtures("bank", "thermal_bank")


@pytest.mark.parametrize("more", [(), ("--on-device",)])
def test_the_firmware_from_end_to_end(run, board, open_hand, more):
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        port = board(open_hand()[0], 16)[1]
        done = run("live", port, "--seconds", 2, "--osc", receiver.getsockname()[1], *more)
        receiver.settimeout(1)
        messages = {message.address: message.params for message in (OscMessage(receiver.recv(999)) for _ in range(7))}
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(lines) > 8 and lines[-1]["camera"]["estimated"] is False
    assert np.linalg.norm(lines[-1]["hands"][0]["joints"] - open_hand()[1], axis=1).mean() < 45
    np.testing.assert_allclose(messages["/rbfhand/joints"], np.ravel(lines[0]["hands"][0]["joints"]), atol=0.01)


def test_a_file_is_replayed_in_time_and_a_recording_keeps_frames_and_pace(run, film, tmp_path):
    np.savez(tmp_path / "film.npz", depth=film.frames[:10] / 1000, intrinsics=film.camera.intrinsics)
    first = run("live", "film.npz", "--fps", 10, "--record", "a.rec", cwd=tmp_path).stdout.splitlines()
    lines = [json.loads(line) for line in first]
    assert lines[-1]["frame"] == 9 and lines[-1]["time"] > 0.89 and lines[-1]["hands"][0]["fingertip_velocity"]
    clip = read_clip(tmp_path / "a.rec")
    assert clip.camera == film.camera
    np.testing.assert_allclose(clip.frames, film.frames[[line["frame"] for line in lines]], atol=0.01)
    assert list(rbfhand.watch(tmp_path / "a.rec"))[-1].time > 0.89
    assert "exists" in run("live", "film.npz", "--record", "a.rec", status=1, cwd=tmp_path).stderr
    (tmp_path / "cut.rec").write_bytes((tmp_path / "a.rec").read_bytes()[:-9])
    assert len(read_clip(tmp_path / "cut.rec").frames) == len(lines) - 1


def test_a_slow_reader_gets_the_newest_frames_and_one_event_for_each_change(open_hand, tmp_path):
    empty = np.full((40, 24, 32), 22)
    np.save(tmp_path / "film.npy", np.concatenate([empty, open_hand()[0][[0] * 80], empty]))
    updates = []
    for update in rbfhand.watch(tmp_path / "film.npy", fps=80):
        updates.append(update)
        time.sleep(0.04)
    assert len(updates) < 60 and updates[-1].number == 159
    events = [update.event for update in updates if update.event]
    assert events == ["raised_hand", "none"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.npy"], "No such file"),
        (["missing", "--seconds", 0.5], "no such port"),
        (["missing", "--osc", "x"], "HOST:PORT"),
        (["missing", "--record", "a.txt"], ".rec"),
        (["missing", "--record", "a.rec", "--on-device"], "no frames to record"),
    ],
)
def test_what_does_not_work_says_why(run, arguments, cause, tmp_path):
    assert cause in run("live", *arguments, status=1, cwd=tmp_path).stderr and not list(tmp_path.iterdir())


def test_a_missing_realsense_camera_or_library_is_named(run):
    said = run("live", "realsense", "--seconds", 0.5, status=1).stderr
    assert ("no camera was found" if find_library("usb-1.0") else "libusb") in said


def test_a_realsense_camera_with_a_finer_unit_that_fails_once(film, lacks, monkeypatch, caplog):
    """The SDK's own classes check the names that are called; only the frames are made up."""
    if not find_library("usb-1.0"):
        lacks("libusb")
    rs, camera = import_module("pyrealsense2"), film.camera
    pipeline, profile = MagicMock(spec=rs.pipeline), MagicMock(spec=rs.pipeline_profile)
    device, stream, frames = (MagicMock(spec=kind) for kind in (rs.device, rs.stream_profile, rs.composite_frame))
    device.first_depth_sensor.return_value = MagicMock(
        spec=rs.depth_sensor, **{"get_depth_scale.return_value": 1.25e-4}
    )
    known = Made(fx=camera.fx, fy=camera.fy, ppx=camera.cx, ppy=camera.cy)
    stream.as_video_stream_profile.return_value.get_intrinsics.return_value = known
    profile.get_device.return_value, profile.get_stream.return_value = device, stream
    frames.get_depth_frame.return_value.get_data.return_value = film.frames[0] * 8
    pipeline.start.return_value, pipeline.poll_for_frames.return_value = profile, None
    pipeline.try_wait_for_frames.side_effect = [(False, None), (True, frames), RuntimeError("gone"), (True, frames)]
    monkeypatch.setattr(rs, "pipeline", lambda: pipeline)
    monkeypatch.setattr(rs, "context", lambda: Made(query_devices=lambda: [device]))
    updates = list(islice(rbfhand.watch("realsense"), 2))
    np.testing.assert_array_equal(updates[1].frame.pixels, film.frames[0])
    assert updates[1].result.hand and updates[1].result.camera == camera and "gone" in caplog.text


def test_lost_bytes_and_pulled_cables_corrupt_nothing(run):
    figures = json.loads(run("--seconds", 10, module="rbfhand.bench.live").stdout)
    assert figures["taken"] > 100 and figures["corrupt"] == 0 and not figures["crashed"]


def test_osc_sends_each_hand(run, pair_film, tmp_path):
    np.savez(tmp_path / "pair.npz", depth=pair_film.frames[:1], intrinsics=pair_film.camera.intrinsics)
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        hands = json.loads(run("live", tmp_path / "pair.npz", "--osc", receiver.getsockname()[1]).stdout)["hands"]
        receiver.settimeout(1)
        messages = {message.address: message.params for message in (OscMessage(receiver.recv(999)) for _ in range(24))}
    assert messages["/rbfhand/hands"] == [2] and messages["/rbfhand/hands/1/id"] == [hands[1]["id"]]
    for address, hand in (("joints", hands[0]), ("hands/0/joints", hands[0]), ("hands/1/joints", hands[1])):
        np.testing.assert_allclose(messages[f"/rbfhand/{address}"], np.ravel(hand["joints"]), atol=0.01)
