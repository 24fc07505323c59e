import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from rbfhand.errors import InputError
from rbfhand.geometry.rotations import to_matrices
from rbfhand.hand import state
from rbfhand.hand.kinematics import joints_of
from rbfhand.synth.depth import noise, recipe, scenes
from rbfhand.synth.mesh.renderer import MeshRenderer
from rbfhand.synth.poses import prior
from rbfhand.synth.render.capsules import capsules_of, render_capsules
from rbfhand.synth.scenes import Scenes
from rbfhand.synth.thermal import scenes as thermal_scenes
from rbfhand.thermal.mlx90640 import LENSES

ROOT = Path(__file__).parents[1]
SEED = "--seed", os.environ.get("TEST_BANK_SEED", "0")  # floors lie just beyond the spread over several
# Tests have homes of their own, and would otherwise compile the kernels in each.
os.environ.setdefault("NUMBA_CACHE_DIR", str(ROOT / ".pytest_cache" / "numba"))
os.environ.setdefault("OMP_NUM_THREADS", "1")  # PyTorch's threads spin while they wait for a core that a worker has


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """No test touches the user's banks. The workers of one run build theirs once."""
    path = tmp_path_factory.mktemp("home")
    for name in ("banks", "networks") * ("PYTEST_XDIST_WORKER" in os.environ):
        (common := tmp_path_factory.getbasetemp().parent / name).mkdir(exist_ok=True)
        (path / name).symlink_to(common)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RBFHAND_HOME", str(path))
        yield path


@pytest.fixture(scope="session")
def run():
    """Run the real command; unless `status` says otherwise it has to succeed, and it never shows a traceback."""

    def run(*arguments, status=0, module="rbfhand", **options):
        command = [sys.executable, "-m", module, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def shared():
    """A path in the folder of others' data, which is not part of the repository."""

    def shared(name):
        if not (path := ROOT.parent / "shared" / name).exists():
            pytest.skip(f"shared/{name} is not beside the checkout")
        return path

    return shared


@pytest.fixture(scope="session")
def bank(run):
    """A small bank among the kept ones, which makes it the default."""
    return run("synth", "--articulations", 768, "--rotations", 192, *SEED).stdout.strip()


@pytest.fixture(scope="session")
def thermal_bank(run):
    return run("synth", "--sensor", "thermal", "--rotations", 24, *SEED).stdout.strip()


@pytest.fixture(scope="session")
def thermal_film():
    return thermal_scenes.film(160, seed=5, busy=0)


@pytest.fixture(scope="session")
def open_hand():
    """One thermal frame (1, 24, 32) of a right palm with spread fingers, and its joints."""

    def open_hand(lens=55):
        hands = state.neutral(1)
        hands[0, state.ANGLES : state.FOREARM] = np.ravel(
            [[-0.4, -0.4, 0, 0], *np.c_[[0.3, 0, -0.2, -0.4], np.zeros((4, 3))]]
        )
        state.place(hands, np.diag([1, -1, -1])[None], np.array([0, 0, 370 if lens == 55 else 180]))
        conditions = {"room": 22, "skin": 33, "noise": 0.15, "busy": 0}
        return thermal_scenes.expose(hands, LENSES[lens], np.random.default_rng(0), **conditions), joints_of(hands[0])

    return open_hand


@pytest.fixture(scope="session")
def write_recording():
    """Save frames and joints [mm] in the layout of TAPOR's recordings."""

    def write(path, frames, joints):
        content = {
            "thermal_array_temperature_maps": list(frames),
            "thermal_array_ambient_temperatures": [np.float64(23.5)] * len(frames),
            "label_3d_joints": [[] if np.isnan(hand).any() else hand / 1000 for hand in joints],
            "label_2d_joints": [[]] * len(frames),
            "label_depth_maps": [np.zeros((24, 32), np.uint16)] * len(frames),
            "label_hand_depth": [0.3] * len(frames),
        }
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(content))

    return write


@pytest.fixture(scope="session")
def lacks():
    """Skip a test for lack of a system package. CI has them all, so there it fails."""
    return lambda what: (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this needs {what}")


@pytest.fixture(scope="session")
def opengl(lacks):
    try:
        MeshRenderer()
    except InputError as error:
        lacks(f"OpenGL: {error}")


@pytest.fixture(scope="session")
def needs(lacks):
    """The paths of programs."""

    def needs(*programs):
        paths = [shutil.which(program) for program in programs]
        if None in paths:
            lacks(", ".join(programs))
        return paths

    return needs


@pytest.fixture(scope="session")
def build_firmware(needs, run, tmp_path_factory):
    """The firmware's host build, with sanitizers, for the options of `rbfhand export`."""

    def build(*options):
        needs("cc", "make")
        folder = tmp_path_factory.mktemp("firmware")
        run("export", "--format", "c", "--output", folder, *options)
        flags = "CFLAGS=-O1 -fsanitize=address,undefined -fno-sanitize-recover"
        settings = f"MODEL={folder}/nano_model.c", f"OUTPUT={folder}/host", flags
        subprocess.run(["make", "-s", "-C", ROOT / "firmware" / "host", *settings], check=True)
        return folder / "host"

    return build


@pytest.fixture(scope="session")
def host_program(build_firmware):
    return build_firmware()


@pytest.fixture
def board(host_program, tmp_path):
    """Start the host firmware before these frames. Returns its process and its port."""
    started = []

    def start(frames, rate=64, lens=55):
        np.save(tmp_path / "scene.npy", np.float32(frames))
        command = [host_program, tmp_path / "scene.npy", str(rate), str(lens)]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return started[-1], started[-1].stdout.readline().strip()

    yield start
    for process in started:
        crashed = process.poll() is not None
        process.kill()
        process.communicate()
        assert not crashed


@pytest.fixture(scope="session")
def stills():
    return scenes.stills(120, seed=5)


@pytest.fixture(scope="session")
def film():
    return scenes.film(60, seed=5)


@pytest.fixture(scope="session")
def pair_film():
    """A right hand and a left one (N, 2, STATE) that change places in two seconds, the left one passing behind."""
    states = np.stack([scenes.film(60, seed).states for seed in (5, 8)], axis=1)
    states[:, 1] = [state.turned(hand, np.diag(state.MIRROR)) for hand in states[:, 1]]
    across = np.linspace(-150, 150, 60)[:, None] * (1, 0, 0)
    states[..., :3] += np.stack([across + (0, 20, 0), (0, -60, 150) - across], axis=1)
    drawn = render_capsules(
        np.stack([np.concatenate(capsules_of(hands)) for hands in states]), scenes.CAMERA, scenes.SHAPE
    )
    noise.corrupt(drawn, np.random.default_rng(0), np.full(noise.FAULTS, 0.3))
    return Scenes(np.rint(drawn).astype(np.uint16), states, scenes.CAMERA)


@pytest.fixture
def quick_banks(monkeypatch, tmp_path):
    """A home of its own, in which depth banks are quick to build, and poor."""
    monkeypatch.setenv("RBFHAND_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(recipe, "_METRIC_BATCHES", 16)
    for name, value in {"start_batches": 2, "start_centres": 64, "size": 8, "start_size": 8}.items():
        monkeypatch.setattr(recipe.DepthRecipe, name, value)


@pytest.fixture
def random_hands():
    """40 hands of both sides and all shapes, about half a metre from the camera."""
    rng = np.random.default_rng(7)
    hands = prior.hands(prior.articulations(40, rng), rng)
    axes = to_matrices(rng.normal(size=(40, 4)))
    axes[::2] *= state.MIRROR
    state.place(hands, axes, rng.normal((0, 0, 550), 30, (40, 3)))
    return hands
