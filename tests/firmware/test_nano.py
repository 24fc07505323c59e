"""The C core against the Python one, from frames to joints."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

from rbfhand.cnn.export.c_source import c_files
from rbfhand.cnn.method import HAND
from rbfhand.cnn.nano.model import Nano, Weights
from rbfhand.cnn.pytorch.train_nano import released_weights
from rbfhand.cnn.pytorch.training import Run
from rbfhand.synth.thermal import training_sets
from rbfhand.synth.thermal.scenes import stills
from rbfhand.thermal.clean import clean

CORE = Path(__file__).parents[2] / "firmware" / "core"
FLAGS = "-std=c99 -pedantic -O1 -Wall -Wextra -Wdouble-promotion -Werror -fno-sanitize-recover"
SANITIZERS = "-fsanitize=address,undefined,float-cast-overflow"


@pytest.fixture(scope="module", params=["cropping", "released"])
def built(request, needs, tmp_path_factory):
    needs("cc")
    if request.param == "cropping":
        weights = Weights.load()
    else:
        weights = released_weights(
            training_sets.Simulated(0, 1024), training_sets.test_frames(8), 12000, Run({"seed": 0}), None, ""
        )
        weights.networks["whole"][-1].biases[63] += 1  # it has hardly learned what a hand is
    folder = tmp_path_factory.mktemp("core")
    (folder / "model.c").write_bytes(c_files(weights.int8())["nano_model.c"])
    sources = (
        "model.c",
        Path(__file__).with_name("estimate.c"),
        *(CORE / f"{n}.c" for n in ("nano", "network", "clean")),
    )
    subprocess.run(
        ["cc", *FLAGS.split(), SANITIZERS, "-I", CORE, *sources, "-lm", "-o", "core"], cwd=folder, check=True
    )
    return weights, folder


def estimate(folder, frames, lens):
    out = subprocess.check_output([folder / "core", str(lens)], input=np.float32(frames).tobytes())
    out = np.frombuffer(out, np.float32).reshape(len(frames), -1)
    return out[:, 0] == 1, out[:, 1], out[:, 3:66].reshape(-1, 21, 3), out[:, 66:].reshape(-1, 24, 32)


@pytest.mark.parametrize("lens", [55, 110])
def test_c_and_python_agree(built, lens):
    weights, folder = built
    scenes = stills(200, 7, lens)
    present, side, joints, images = estimate(folder, scenes.frames, lens)
    np.testing.assert_allclose(images, clean(scenes.frames), atol=0.01)
    predictions = Nano(weights.int8())(clean(scenes.frames), scenes.camera)
    assert (present == (predictions.presence > HAND)).mean() > 0.97 and present.sum() > 10
    apart = np.linalg.norm(joints - predictions.joints, axis=-1).mean(1)[present]
    assert np.median(apart) < 1 and np.quantile(apart, 0.9) < 3  # a byte of input may round the other way
    if predictions.is_left is not None:
        assert (side == 1 + predictions.is_left)[present].mean() > 0.97


def test_any_frame_is_safe_and_a_blank_one_has_no_hand(built):
    rng = np.random.default_rng(0)
    wild = rng.choice([np.nan, np.inf, 0, 25, 299, -39, 1e30], (40, 24, 32), p=[0.1, 0.05, 0.2, 0.3, 0.2, 0.1, 0.05])
    present, _, joints, _ = estimate(built[1], [*wild, np.full((24, 32), np.nan), np.zeros((24, 32))], 110)
    assert np.isfinite(joints).all() and not present[-2:].any()


def test_the_model_fits_in_200_kb_and_the_application_in_64(built):
    folder = built[1]
    subprocess.run(["cc", "-c", "-Os", "-I", CORE, "model.c"], cwd=folder, check=True)
    assert 150_000 < int(subprocess.check_output(["size", folder / "model.o"]).split()[9]) <= 200_000
    stacks = 3072 + 5120
    assert 30_000 < int(subprocess.check_output([folder / "core"])) + stacks <= 64_000
