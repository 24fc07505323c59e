"""The two papers' studies, on simulated frames. Each is a table of MPJPE [mm], with a row for each setting."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from rbfhand.arrays import Array
from rbfhand.bank.training import train
from rbfhand.bench.baselines.nearest import Replaced
from rbfhand.bench.comparison import sets
from rbfhand.bench.comparison.banks import built
from rbfhand.bench.comparison.measure import errors_of, timed
from rbfhand.bench.comparison.methods import Banks, Estimate, located, method
from rbfhand.bench.comparison.sets import Frames
from rbfhand.depth.paper import PaperMethod
from rbfhand.depth.sensor import DEPTH, DepthSensor
from rbfhand.hand import state
from rbfhand.hand.state import is_left
from rbfhand.rbf.packed import Packed
from rbfhand.search.driver import Search
from rbfhand.synth.scenes import Scenes
from rbfhand.synth.thermal import scenes as thermal_scenes

Study = tuple[str, list[dict[str, Any]]]
_SMALLER = 64, 256
_THERMAL = "rbfhand", "Tapor", "NanoTapor int8"
_PLAIN: dict[str, Any] = {"room": 22, "skin": 33, "noise": 0.2, "busy": 0}
_CONDITIONS: dict[str, tuple[str, tuple[Any, ...]]] = {
    "Hand temperature [°C], room at 22": ("skin", (26, 29, 33, 36)),
    "Room temperature [°C], hand at 33": ("room", (18, 22, 26, 30)),
    "Noise [K]": ("noise", (0.1, 0.3, 0.6, 1)),
    "Interference: the share of frames with each of people, screens and things": ("busy", (0, 0.3, 0.7)),
}


def _row(setting: Any, estimate: Estimate, frames: Frames, warm: bool = True) -> dict[str, Any]:
    if warm:
        timed(estimate, frames)
    joints, times = timed(estimate, frames)
    return {"setting": setting, "MPJPE": errors_of(joints, frames).mean(), "ms a frame": times.mean()}


def depth_studies(banks: Banks, count: int) -> Iterator[Study]:
    (frames,), networks = sets.simulated("depth", count), banks["rbfn"].networks()
    smaller = [built("depth", "rbfn", (size, size)).networks() for size in _SMALLER]
    rows = []
    for cache in (*smaller, networks):
        with_fit, without = (located(Search(DEPTH, cache, fit)) for fit in (True, False))
        rows.append(_row("{articulations} × {rotations}".format(**cache.bank.order), with_fit, frames))
        rows[-1]["MPJPE, no fit"] = _row("", without, frames, False)["MPJPE"]
    yield "Depth: the bank's size", rows

    def widened(factor: float) -> Estimate:
        def fit(kind: str, descriptors: Array, targets: Array) -> Any:
            settings = smaller[-1].bank.settings[kind]
            return Packed(train((descriptors, targets), settings | {"width": settings["width"] * factor}))

        return located(Search(DEPTH, Replaced(smaller[-1], fit), False))

    title = f"Depth, no fit, {_SMALLER[-1]} × {_SMALLER[-1]}: the kernel's width, as a multiple of the validated one"
    yield title, [_row(factor, widened(factor), frames) for factor in (0.25, 0.5, 1, 2, 4)]
    paper, rows = PaperMethod(DEPTH, networks, banks["paper"].networks()), []
    for paper.epochs in (0, 1, 2, 6, 12):
        rows.append(
            {key: value for key, value in _row(paper.epochs, located(paper), frames, False).items() if "ms" not in key}
        )
    yield "Depth, the 2019 paper's method: epochs", rows
    mode, rows = DEPTH.settings.with_fit, []
    for starts in (1, 2, 4, 8):
        settings = replace(DEPTH.settings, with_fit=mode._replace(afresh=mode.afresh._replace(starts=(starts, starts))))
        rows.append(_row(starts, located(Search(DepthSensor(settings), networks)), frames))
    yield "Depth: starts in a round, at most", rows
    rows = []
    for megabytes in (8, 64, 256, 1024):
        cache = banks["rbfn"].networks(megabytes)
        rows.append(_row(megabytes, located(Search(DEPTH, cache)), frames))
        rows[-1]["served from memory [%]"] = (
            100 * cache.stats.memory_hits / (cache.stats.memory_hits + cache.stats.disk_hits)
        )
    yield "Depth: the memory cache's size [MB], over two passes", rows


def thermal_studies(banks: Banks, count: int) -> Iterator[Study]:
    """Palms at 25–50 cm in a plain room, but for what each study varies."""
    rivals = {name: method(name, "thermal", banks).estimate for name in _THERMAL}

    def row(setting: Any, made: Scenes, chosen: Array) -> dict[str, Any]:
        frames = sets.generated("", made, np.flatnonzero(chosen)[:count])
        errors = {name: errors_of(timed(estimate, frames)[0], frames).mean() for name, estimate in rivals.items()}
        return {"setting": setting, "frames": len(frames.frames)} | errors

    made = thermal_scenes.stills(40 * count, 78, sizes=(180, 180), **_PLAIN)
    bands, palms = np.linalg.norm(state.centres_of(made.states), axis=1) // 100, sets.facing(made.states)
    yield "Thermal: distance [cm]", [row(f"{k}0–{k + 1}0", made, palms & (bands == k)) for k in range(1, 6)]
    sides = {"left": is_left(made.states), "right": ~is_left(made.states)}
    yield (
        "Thermal: left against right",
        [row(side, made, sets.usual(made.states) & which) for side, which in sides.items()],
    )
    for title, (condition, values) in _CONDITIONS.items():
        varied = (
            thermal_scenes.stills(4 * count, 78, sizes=(180, 180), **_PLAIN | {condition: value}) for value in values
        )
        yield (
            f"Thermal: {title[0].lower()}{title[1:]}",
            [row(v, s, sets.usual(s.states)) for v, s in zip(values, varied, strict=True)],
        )
