import json
import os
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from rbfhand.bank.store import Bank
from rbfhand.bench.live import gy_packet
from rbfhand.hand import state
from rbfhand.hand.kinematics import joints_of
from rbfhand.synth.thermal import scenes as thermal_scenes

pytestmark = pytest.mark.usefixtures("thermal_bank")


def test_a_frame_gives_joints_and_needs_no_slow_imports(run, thermal_film, tmp_path):
    np.save(tmp_path / "frame.npy", thermal_film.frames[0])
    done = run("estimate", tmp_path / "frame.npy", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    result = json.loads(done.stdout)
    assert np.linalg.norm(result["hands"][0]["joints"] - joints_of(thermal_film.states[0]), axis=1).mean() < 60
    assert (result["camera"]["lens"], result["camera"]["estimated"]) == (55, True) and "--lens 110" in done.stderr
    assert not set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE)) & {"sklearn", "matplotlib", "joblib"}


def test_the_lens_is_the_options_else_the_files(run, tmp_path):
    np.savez(tmp_path / "wide.npz", thermal=thermal_scenes.film(3, 5, 110, busy=0).frames, lens=110)
    for more, lens in (((), 110), (("--lens", 55), 55)):
        done = run("estimate", tmp_path / "wide.npz", "-o", tmp_path / "out.npz", "--plot", tmp_path / "out.png", *more)
        saved = np.load(tmp_path / "out.npz")
        assert saved["lens"].tolist() == [lens] * 3 and not saved["camera_estimated"].any() and not done.stderr
    assert np.ptp(Image.open(tmp_path / "out.png").convert("RGB"), axis=-1).max() > 100  # a coloured skeleton


def test_an_empty_room_is_a_result(run, tmp_path):
    np.save(tmp_path / "room.npy", np.full(768, 21.5))
    done = run("estimate", tmp_path / "room.npy")
    assert json.loads(done.stdout)["hands"] == [] and "21.5 °C" in done.stderr


def test_tapors_recordings_are_evaluated_with_one_subpage(run, thermal_film, write_recording, tmp_path):
    frames = np.nan_to_num(thermal_film.frames) * (np.indices((24, 32)).sum(0) % 2)
    write_recording(tmp_path / "P1_U1_R_LightCond0_X_0.pkl", frames, joints_of(thermal_film.states))
    report = json.loads(run("evaluate", tmp_path).stdout)
    assert report["frames"] == len(frames) - 20 and report["found"] > 0.9 and report["median"] < 40


def test_a_size_is_calibrated_from_a_known_distance(run, thermal_film, tmp_path):
    hands = np.repeat(thermal_film.states[:1], 60, axis=0)
    hands[:, state.ANGLES : state.FOREARM] = np.array(
        [[0, -0.5, 0, 0], *np.c_[[0.3, 0, -0.2, -0.4], np.zeros((4, 3))]]
    ).ravel()
    hands[:, state.SHAPE :] = 150, 0.94, 1, 1
    state.place(hands, np.tile(np.diag([1, -1, -1]), (60, 1, 1)), np.array([0, 0, 330]))
    np.save(tmp_path / "open.npy", thermal_scenes.expose(hands, thermal_film.camera, np.random.default_rng(0), busy=0))
    assert "--distance" in run("calibrate", tmp_path / "open.npy", status=1).stderr
    run("calibrate", tmp_path / "open.npy", "--distance", 330, "-o", tmp_path / "hand.json")
    size = json.loads((tmp_path / "hand.json").read_text())["size"]
    assert size == pytest.approx(150, abs=9)
    outputs = [
        run("estimate", tmp_path / "open.npy", *o).stdout
        for o in (("--calibration", tmp_path / "hand.json"), ("--hand-size", size))
    ]
    assert outputs[0] == outputs[1] and json.loads(outputs[0].splitlines()[0])["hands"][0]["shape"][0] == size


def test_the_demo_draws_thermal_frames(run, tmp_path):
    assert "Median joint error" in run("demo", "--sensor", "thermal", "-o", tmp_path / "demo.png").stdout
    assert Image.open(tmp_path / "demo.png").width > 1000


def test_banks_and_renderers_of_the_other_sensor_are_refused(run, thermal_bank, film, tmp_path):
    np.save(tmp_path / "depth.npy", film.frames[0])
    assert "is for thermal" in run("estimate", tmp_path / "depth.npy", "--bank", thermal_bank, status=1).stderr
    assert "for depth" in run("synth", "--sensor", "thermal", "--renderer", "mesh", status=1).stderr


def test_local_networks_learn_from_the_cells_of_their_clusters(thermal_bank):
    bank = Bank(Path(thermal_bank))
    centroids = bank.tables["cluster_centroids"]
    middles = np.array([bank.samples("cluster", index)[0].mean(0) for index in range(len(centroids))])
    assert (np.linalg.norm(middles[:, None] - centroids, axis=-1).argmin(1) == np.arange(len(centroids))).mean() > 0.8
    assert len(np.unique(bank.table("cluster_members"))) > 0.97 * bank.counts["articulation"] * bank.counts["rotation"]


def test_the_reference_inputs_give_their_stated_results(run, shared):
    within = {"clean.npy": 0, "flat.npy": 0, "bad-pixels.npy": 8, "one-subpage.npy": 25, "centidegrees.npy": 1}
    logs = "24-lines.txt", "timestamps.csv", "tapor-serial.txt", "trailing-comma.txt", "gy-mcu90640.bin"
    within |= dict.fromkeys(logs, 1)
    done = run("estimate", *within, "all-nan.npy", "mlx90641.txt", status=1, cwd=shared("inputs/thermal"))
    joints = np.reshape([json.loads(line)["hands"][0]["joints"] for line in done.stdout.splitlines()], (-1, 63, 3))
    assert (np.median(np.linalg.norm(joints - joints[0], axis=-1), axis=1) <= list(within.values())).all()
    assert done.stderr.count("skipped: 2") == 2 and "NaN" in done.stderr and "MLX90641" in done.stderr


def test_logs_in_a_folder_are_read_and_notes_and_earlier_results_are_not(run, thermal_film, tmp_path):
    frames = np.nan_to_num(thermal_film.frames[:3]).clip(-40, 300).round(2)
    np.savetxt(tmp_path / "a2.csv", frames.reshape(3, 768), "%.2f", ",", header="waiting\n" * 10_000)
    (tmp_path / "a10.bin").write_bytes(b"".join(map(gy_packet, frames)))
    (tmp_path / "notes.txt").write_text("Taken on Monday")
    (tmp_path / "empty").mkdir()
    for _ in range(2):
        run("estimate", tmp_path / "empty", tmp_path, "-o", tmp_path / "out.csv", status=1)
    rows = [row.split(",") for row in (tmp_path / "out.csv").read_text().splitlines()[1:]]
    assert [Path(row[1]).name for row in rows] == ["a2.csv"] * 3 + ["a10.bin"] * 3
    assert [row[2:] for row in rows[:3]] == [row[2:] for row in rows[3:]] and rows[0][2]
