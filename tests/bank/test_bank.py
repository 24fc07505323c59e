import errno
import json
import multiprocessing
import os
import pickle
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import diskcache
import numpy as np
import pytest

from rbfhand import InputError
from rbfhand.bank import kept
from rbfhand.bank.build import build
from rbfhand.bank.cache import NetworkCache
from rbfhand.bank.cache import folder as network_folder
from rbfhand.bank.draft import Draft
from rbfhand.bank.store import Bank
from rbfhand.bank.training import validate
from rbfhand.depth.voxels import CELLS
from rbfhand.rbf.network import ARTICULATION, INITIALISER, ROTATION
from rbfhand.synth.depth.recipe import DepthRecipe
from rbfhand.synth.mesh.renderer import MeshRenderer
from rbfhand.synth.poses import prior
from rbfhand.synth.recipe import Bounds, quantise
from rbfhand.synth.render.capsules import CapsuleRenderer

POOL = prior.articulations(200, np.random.default_rng(0))


class Toy:
    """A recipe with no rendering. It counts its rows, and can have its process killed after so many."""

    sensor, method, renderer = "depth", "toy", CapsuleRenderer()
    size, outputs, bounds, start_batches, start_centres = 8, 2, Bounds(0.5), 2, None
    batch, specialists, local = 128, (ARTICULATION, ROTATION), ()
    importance = start_importance = np.ones(2)

    def __init__(self, lifetime=None):
        self.rows, self.lifetime = 0, lifetime

    def learn(self, pool, rng):
        return {}

    def cells(self, tables, angles, rotation, rng):
        if self.rows == self.lifetime:
            os.kill(os.getpid(), signal.SIGKILL)
        self.rows += 1
        return self.starts(tables, 0, rng)

    def starts(self, tables, batch, rng):
        x = rng.normal(0, 30, (128, 8))
        return quantise(x, np.sin(x[:, :2] / 40))


def toy(path=None, articulations=64, rotations=24, recipe=None, **options):
    return build(recipe or Toy(), articulations, rotations, path, pool=POOL, **options)


def content(path):
    return {file.name: file.read_bytes() for file in path.iterdir()}


def answers(cache):
    query = np.ones((1, 8), np.float32)
    keys = [(kind, index) for kind, count in cache.bank.counts.items() for index in range(count)]
    return np.array([cache.get(*key).predict(query) for key in keys])


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("RBFHAND_HOME", str(tmp_path / "home"))


def test_a_smaller_bank_is_a_prefix_of_a_larger_one_on_any_number_of_cores(tmp_path, quick_banks):
    small = build(DepthRecipe(CapsuleRenderer()), 20, 8, tmp_path / "small", jobs=1).path
    large = build(DepthRecipe(CapsuleRenderer()), 150, 11, tmp_path / "large", jobs=2).path
    for file in small.glob("*.npy"):
        part, whole = np.load(file), np.load(large / file.name)
        np.testing.assert_array_equal(part, whole[tuple(map(slice, part.shape))], file.name)


@pytest.mark.usefixtures("opengl")
def test_either_renderer_makes_the_same_cells():
    rng = np.random.default_rng(0)
    tables = {
        "close_components": rng.normal(0, 3, (CELLS, 16)).astype(np.float32),
        "close_offset": np.zeros(16, np.float32),
    }
    (ours, targets), (meshed, same_targets) = (
        DepthRecipe(renderer).cells(tables, POOL[:32], np.array([0.5, 0.1, 0.7, 0.2]), np.random.default_rng(1))
        for renderer in (CapsuleRenderer(), MeshRenderer())
    )
    np.testing.assert_array_equal(targets, same_targets)
    assert np.corrcoef(ours.ravel(), meshed.ravel())[0, 1] > 0.99


def test_the_seed_decides_every_byte(tmp_path):
    first, again, other = (toy(tmp_path / name, seed=seed).path for name, seed in (("a", 1), ("b", 1), ("c", 2)))
    assert content(first) == content(again) and content(first)["descriptors.npy"] != content(other)["descriptors.npy"]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_killed_build_spares_the_old_bank_and_resumes(tmp_path):
    old = content(toy(tmp_path / "bank", rotations=8).path)
    child = multiprocessing.get_context("fork").Process(target=lambda: toy(tmp_path / "bank", recipe=Toy(10), jobs=1))
    child.start()
    child.join()
    assert child.exitcode == -signal.SIGKILL and content(tmp_path / "bank") == old
    with pytest.raises(InputError, match="not a bank"):
        Bank(tmp_path / ".bank.partial")
    resumed = Toy()
    toy(tmp_path / "bank", recipe=resumed, jobs=1)
    assert resumed.rows == 14 and content(tmp_path / "bank") == content(toy(tmp_path / "straight").path)


def test_cells_made_with_other_tables_are_not_resumed(tmp_path):
    def missing(table):
        draft = Draft(tmp_path / "draft", {"rotations": 2, "articulations": 128})
        draft.reserve(8, 2, {"articulations": table})
        rows = draft.missing_rows()
        draft.write_row(0, *Toy().starts({}, 0, np.random.default_rng(0)))
        return rows

    assert [missing(table) for table in (POOL, POOL, POOL + 1)] == [[0, 1], [1], [0, 1]]


def test_a_full_disk_is_named_and_spares_the_old_bank(tmp_path, monkeypatch):
    def fail(*arguments):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    old = content(toy(tmp_path / "bank", rotations=8).path)
    monkeypatch.setattr(Draft, "write_row", fail)
    with pytest.raises(InputError, match="No space left"):
        toy(tmp_path / "bank")
    assert content(tmp_path / "bank") == old


@pytest.mark.parametrize("inside_a_bank", [False, True])
def test_other_files_are_never_replaced(tmp_path, inside_a_bank):
    folder = toy(tmp_path / "bank").path if inside_a_bank else tmp_path
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="something other than a bank"):
        toy(folder, rotations=9)
    assert (folder / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["bank.json", "descriptors.npy", "targets.npy", "rotations.npy", "start_targets.npy"])
@pytest.mark.parametrize("harm", ["cut", "flip", "remove"])
def test_damage_is_reported_and_mended_by_building_again(tmp_path, name, harm):
    path = toy(tmp_path / "bank").path
    whole = content(path)
    data = bytearray(whole[name])
    data[-40] ^= 1
    (path / name).unlink()
    if harm != "remove":
        (path / name).write_bytes(data if harm == "flip" else data[:-50])
    with pytest.raises(InputError, match=r"damaged|not a bank"):
        bank = Bank(path)
        assert bank.tables
        NetworkCache(bank).fill()
    assert content(toy(path).path) == whole


def test_a_newer_format_is_named(tmp_path):
    manifest = toy(tmp_path / "bank").path / "bank.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    with pytest.raises(InputError, match="format 99"):
        Bank(manifest.parent)


def test_the_largest_kept_bank_is_the_default():
    assert kept.largest_first("depth", "toy") == []
    built = [toy(None, *size).path for size in ((64, 9), (32, 30), (64, 10))]
    assert [bank.path for bank in kept.largest_first("depth", "toy")] == [built[1], built[2], built[0]]


def test_networks_are_the_same_from_either_tier_or_retrained(tmp_path):
    bank = toy(tmp_path / "bank")
    cache = NetworkCache(bank)
    cache.fill()
    expected = answers(cache)
    np.testing.assert_array_equal(answers(cache), expected)
    assert (cache.stats.memory_hits, cache.stats.disk_hits, cache.stats.retrained) == (89, 89, 0)
    shutil.rmtree(network_folder())
    starved = NetworkCache(bank, memory_mb=0.002, disk_mb=0)
    starved.fill()
    for _ in range(2):
        np.testing.assert_array_equal(answers(starved), expected)
    assert starved.stats.retrained == 178 and starved.stats.memory_bytes <= 0.002 * 2**20


def test_the_memory_tier_evicts_what_was_used_longest_ago(tmp_path):
    cache = NetworkCache(toy(tmp_path / "bank"))
    cache.get(ROTATION, 0)
    cache.memory_limit = 2 * cache.stats.memory_bytes
    for index, hits in ((1, 0), (0, 1), (2, 1), (0, 2), (1, 2)):
        cache.get(ROTATION, index)
        assert cache.stats.memory_hits == hits


def test_preloading_stops_when_memory_is_full(tmp_path):
    cache = NetworkCache(toy(tmp_path / "bank"), memory_mb=0.05)
    cache.fill()
    cache.preload()
    assert 0.04 < cache.stats.memory_bytes / 2**20 <= 0.05 and cache.stats.disk_hits < 60


def _answers_of(path):
    return answers(NetworkCache(Bank(path), memory_mb=0, disk_mb=0.1))


def test_processes_can_share_a_cache_that_is_too_small(tmp_path):
    path = toy(tmp_path / "bank").path

    def in_a_process(name):
        code = lambda: np.save(tmp_path / name, _answers_of(path))  # noqa: E731
        child = multiprocessing.get_context("fork").Process(target=code)
        child.start()
        return child

    for child in [in_a_process(f"{name}.npy") for name in "abc"]:
        child.join()
    for name in "abc":
        np.testing.assert_array_equal(np.load(tmp_path / f"{name}.npy"), _answers_of(path))


def test_builds_of_one_bank_wait_for_each_other(tmp_path):
    recipes = [Toy(), Toy()]
    with ThreadPoolExecutor() as pool:
        banks = list(pool.map(lambda recipe: toy(tmp_path / "bank", recipe=recipe, jobs=1), recipes))
    assert banks[0].id == banks[1].id and sorted(recipe.rows for recipe in recipes) == [0, 24]


def test_cached_pickles_and_damaged_entries_are_retrained_not_loaded(tmp_path):
    class Marker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    bank = toy(tmp_path / "bank")
    expected = answers(NetworkCache(bank))
    with diskcache.Cache(network_folder()) as plain:
        plain[f"{bank.id}/{INITIALISER}/0"] = Marker()
        plain[f"{bank.id}/{ROTATION}/1"] = pickle.dumps(Marker())
        plain[f"{bank.id}/{ARTICULATION}/2"] = plain[f"{bank.id}/{ARTICULATION}/2"][::-1]
        plain[Marker()] = b""
    cache = NetworkCache(bank)
    cache.fill()
    np.testing.assert_array_equal(answers(cache), expected)
    assert cache.stats.retrained == 3 and not (tmp_path / "ran").exists()


def test_validation_gives_noisier_targets_more_ridge_within_its_bounds():
    rng = np.random.default_rng(0)
    x = rng.integers(-100, 100, (600, 3)).astype(np.int8)

    def ridge(noise, most=1):
        y = np.sin(x / 30) + rng.normal(0, noise, x.shape)
        return validate([((x[:300], y[:300]), (x[300:], y[300:]))], np.ones(3), Bounds(0.5, most_ridge=most), None)[
            "alpha"
        ]

    assert ridge(0) < ridge(3, most=0.1) == 0.1 < ridge(3)
