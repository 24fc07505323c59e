"""Building a bank. It grows in a hidden folder beside its place, and is renamed when it is whole."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from joblib import parallel_config

from rbfhand.arrays import Array
from rbfhand.bank import clusters, kept, store
from rbfhand.bank.draft import Draft
from rbfhand.bank.store import MANIFEST, Bank
from rbfhand.bank.training import validate
from rbfhand.errors import InputError
from rbfhand.geometry.rotations import quaternion_distance
from rbfhand.hand.distance import articulation_distances, landmarks_of
from rbfhand.parallel.workers import one_blas_thread, run
from rbfhand.rbf.network import CLUSTER, INITIALISER, ROTATION
from rbfhand.synth.poses import kkz
from rbfhand.synth.recipe import Recipe, Samples, Tables

POOL = 8192  # generated articulations, and so the most that a bank can have
FEWEST, MOST_ROTATIONS = 8, 4096
_IN_COMMITTEE = 0.4  # specialists that answer together need less of a ridge than validating them alone finds
_POOL_STREAM, _ROTATION_STREAM, _TABLE_STREAM, _CELL_STREAM, _START_STREAM, _CLUSTER_STREAM = range(6)


def build(
    recipe: Recipe,
    articulations: int,
    rotations: int,
    output: Path | None = None,
    seed: int = 0,
    pool: Array | None = None,
    jobs: int = -1,
    grid: Tables | None = None,
) -> Bank:
    """Build a bank in `output`, or among the kept ones; if it is there already and whole, just open it.

    `pool` (N, 20) replaces the generated articulations, and `grid` has the articulations and rotations, if they are
    not to be chosen.
    """
    most = POOL if pool is None else min(POOL, len(pool))
    for name, count, limit in (("articulations", articulations, most), ("rotations", rotations, MOST_ROTATIONS)):
        if not FEWEST <= count <= limit:
            raise InputError(f"a bank needs {FEWEST} to {limit} {name}, not {count}")
    order = {
        "sensor": recipe.sensor,
        "method": recipe.method,
        "articulations": articulations,
        "rotations": rotations,
        "seed": seed,
        "renderer": recipe.renderer.identity,
        "pool": None if pool is None else store.checksum(pool),
    }
    path = (output or _kept_path(order)).resolve()
    _check_replaceable(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.name}.lock")), one_blas_thread():
            if not _holds(path, order):
                draft = Draft(path.with_name(f".{path.name}.partial"), order)
                draft.finish(_write(draft, recipe, pool, grid, jobs))
                _check_replaceable(path)
                _move_into_place(draft.path, path)
    except OSError as error:
        raise InputError(f"cannot write the bank {path}: {error.strerror or error}") from None
    return Bank(path)


def _kept_path(order: dict[str, Any]) -> Path:
    """Never that of a bank of another format, which is not to be replaced."""
    name = "{sensor}-{method}-{articulations}x{rotations}".format(**order)
    return kept.folder() / f"{name}-{store.manifest_id(order)[:8]}{f'-{store.FORMAT}' * (store.FORMAT > 1)}"


def _check_replaceable(path: Path) -> None:
    """Only an empty folder, or one that holds a bank and nothing else, may be replaced."""
    if not path.exists():
        return
    if path.is_dir():
        names = {file.name for file in path.iterdir()}
        ours = {f"{name}.npy" for name in store.ARRAYS} | {MANIFEST}
        with suppress(InputError):
            ours |= {f"{name}.npy" for name in Bank(path).manifest["bytes"]}
        if not names or (names <= ours and names & {MANIFEST, "sums.npy"}):
            return
    raise InputError(f"{path} holds something other than a bank; choose a new or empty folder")


def _holds(path: Path, order: dict[str, Any]) -> bool:
    try:
        bank = Bank(path)
        if bank.manifest["format"] != store.FORMAT or bank.order != order:
            return False
        for name in bank.table_names:
            bank.table(name)
        for index in range(bank.counts[ROTATION]):
            bank.samples(ROTATION, index)
    except InputError:
        return False
    return True


def _move_into_place(draft: Path, path: Path) -> None:
    old = path.with_name(f".{path.name}.old")
    shutil.rmtree(old, ignore_errors=True)
    if path.exists():
        os.rename(path, old)
    os.rename(draft, path)
    shutil.rmtree(old, ignore_errors=True)


def _write(draft: Draft, recipe: Recipe, pool: Array | None, grid: Tables | None, jobs: int) -> dict[str, Any]:
    """Fill a draft, and return what its manifest says about the networks."""
    seed, articulations, rotations = (draft.order[key] for key in ("seed", "articulations", "rotations"))
    if pool is None:
        pool = recipe.pool(POOL, np.random.default_rng([seed, _POOL_STREAM]))
    with parallel_config("threading", n_jobs=jobs):
        learned = recipe.learn(pool, np.random.default_rng([seed, _TABLE_STREAM]))
    grid = grid or {
        "articulations": kkz.order_articulations(pool, articulations),
        "rotations": kkz.order_rotations(rotations, np.random.default_rng([seed, _ROTATION_STREAM])),
    }
    tables = grid | learned
    draft.reserve(recipe.size, recipe.outputs, tables)
    tasks: list[Callable[[], tuple[str, int, Samples]]] = [
        *(partial(_starts, recipe, tables | {"pool": pool}, seed, batch) for batch in range(recipe.start_batches)),
        *(partial(_row, recipe, tables, seed, index) for index in draft.missing_rows()),
    ]
    batches = {}
    for kind, index, samples in run(tasks, len(tasks), jobs, "Rendering", far=True):
        if kind == ROTATION:
            draft.write_row(index, *samples)
        else:
            batches[index] = samples
    x, y = (np.concatenate(part) for part in zip(*(batches[index] for index in sorted(batches)), strict=True))
    local = {INITIALISER: (x, y), CLUSTER: draft.all_cells()}

    def grouped(kind: str) -> Tables:
        return clusters.group(kind, local[kind][0], np.random.default_rng([seed, _CLUSTER_STREAM]))

    for found in run([partial(grouped, kind) for kind in recipe.local], len(recipe.local), jobs, "Grouping"):
        tables |= found
    draft.write_tables(tables | {"start_descriptors": x, "start_targets": y})

    def tuned(kind: str) -> tuple[str, dict[str, Any]]:
        if kind in recipe.local:
            importance = recipe.start_importance if kind == INITIALISER else recipe.importance
            chosen = validate(_thirds(local[kind], tables[f"{kind}_members"]), importance, recipe.bounds, None)
            return kind, chosen | {"alpha": chosen["alpha"] * (_IN_COMMITTEE if kind == CLUSTER else 1)}
        if kind != INITIALISER:
            return kind, validate(_splits(draft, tables, kind), recipe.importance, recipe.bounds, None)
        seen = min(len(x) * 4 // 5, 12288 if recipe.start_centres else 4000)  # a smaller network stands in for it
        split = (x[:seen], y[:seen]), (x[seen : seen + 2048], y[seen : seen + 2048])
        chosen = validate([split], recipe.start_importance, recipe.bounds, recipe.start_centres and 768)
        return kind, chosen | {"n_centres": recipe.start_centres}

    kinds = INITIALISER, *recipe.specialists
    networks = dict(run([partial(tuned, kind) for kind in kinds], len(kinds), jobs, "Validating"))
    centres = dict.fromkeys(recipe.specialists, articulations * rotations)
    centres[INITIALISER] = recipe.start_centres or len(x)
    centres |= {kind: tables[f"{kind}_members"].size for kind in recipe.local}
    initialiser = centres.pop(INITIALISER) * (x.shape[1] + 2 * y.shape[1] + 4)
    specialists = sum(centres.values()) * (recipe.size + 2 * recipe.outputs + 4)
    stored = {store.stored_name(kind): settings for kind, settings in networks.items()}
    return {"networks": stored, "network_bytes": specialists + initialiser + 2**10 * (articulations + rotations)}


def _starts(recipe: Recipe, tables: Tables, seed: int, batch: int) -> tuple[str, int, Samples]:
    return INITIALISER, batch, recipe.starts(tables, batch, np.random.default_rng([seed, _START_STREAM, batch]))


def _row(recipe: Recipe, tables: Tables, seed: int, index: int) -> tuple[str, int, Samples]:
    angles, parts = tables["articulations"], []
    for at in range(0, len(angles), recipe.batch):
        rng = np.random.default_rng([seed, _CELL_STREAM, index, at])
        parts.append(recipe.cells(tables, np.resize(angles[at:], (recipe.batch, 20)), tables["rotations"][index], rng))
    descriptors, targets = (np.concatenate(part)[: len(angles)] for part in zip(*parts, strict=True))
    return ROTATION, index, (descriptors, targets)


def _splits(draft: Draft, tables: Tables, kind: str) -> list[tuple[Samples, Samples]]:
    """A few specialists' samples, each with unseen cells of its nearest neighbour: the loop's choice is never exact."""
    splits = []
    landmarks, rotations = landmarks_of(tables["articulations"]), tables["rotations"]
    for index in range(-4, 0):
        if kind == ROTATION:
            distances = quaternion_distance(rotations, rotations[index])
        else:
            distances = articulation_distances(landmarks, landmarks[:, index])
        distances[index] = np.inf
        (x, y), (near_x, near_y) = draft.cells(kind, index), draft.cells(kind, int(distances.argmin()))
        seen = min(len(x) * 4 // 5, 1024)
        splits.append(((x[:seen], y[:seen]), (near_x[seen : seen + 256], near_y[seen : seen + 256])))
    return splits


def _thirds(samples: Samples, members: Array) -> list[tuple[Samples, Samples]]:
    """A few local networks' samples, each with a third held out."""
    unseen = np.arange(members.shape[1]) % 3 == 0
    x, y = samples
    return [((x[at[~unseen]], y[at[~unseen]]), (x[at[unseen]], y[at[unseen]])) for at in members[:8]]
