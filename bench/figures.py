"""Measure the manual's figures and write them into it: `python -m rbfhand.bench.figures SETS [SECTION...]`.

Run it in a clone, on a quiet machine. SETS is a folder of the .npz files that docs/benchmarks.md and
docs/thermal-benchmarks.md name. With no section, it measures all.
"""

import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from rbfhand.api import Estimator
from rbfhand.bank.cache import NetworkCache
from rbfhand.bank.store import Bank
from rbfhand.bench import accuracy, gestures, labelled, limits, live, speed, thermal, xtensa
from rbfhand.bench.comparison import run, sets, summary
from rbfhand.bench.comparison.measure import errors_of, timed
from rbfhand.bench.comparison.methods import located
from rbfhand.bench.tables import Table, cell, read_tables, write_tables
from rbfhand.depth.sensor import DEPTH
from rbfhand.errors import log_progress
from rbfhand.io.clips import Given
from rbfhand.search.driver import Search
from rbfhand.synth.depth.rooms import rooms

_CVAR = "depth-real-cvar-p1", "depth-real-cvar-p4", "depth-real-cvar-p6"
_DEPTH = *_CVAR, "depth-mesh"
_THINGS = "things-shelf-raw", "things-table-primesense", "things-table-realsense"
_WEAK_DEPTH = tuple(f"depth-real-{name}" for name in ("letters", "room", "empty", *_THINGS))
_SCENES = *(f"depth-real-stereo-{n}" for n in "146"), *(f"depth-scene-{n}" for n in ("desk", "body", "holding", "pair"))
_WEAK_THERMAL = tuple(f"thermal-real-{name}" for name in ("fingers", "thumbs", "signs", "empty", "rooms"))
_THERMAL_SCENES = "thermal-mesh", "thermal-scene-person", "thermal-scene-pair", "thermal-moving"
_TIMED = "depth-real-cvar-p6", "depth-real-cvar-p1", "thermal-real-thumbs", "thermal-real-fingers"
_SEARCHES: dict[str, dict[str, Any]] = {"rbfhand": {}, "`--no-fit`": {"fit": False}}
_CNNS: dict[str, dict[str, Any]] = {"NanoTapor": {"method": "nano"}, "Tapor": {"method": "tapor"}}

Paths = Callable[..., list[Path]]  # the files of sets with these names


def _frames(paths: list[Path]) -> list[sets.Frames]:
    return [sets.read(path, Given()).sideless()._replace(name=path.stem) for path in paths]


def _depth(paths: Paths) -> dict[str, Table]:
    weak, empty = labelled.weak_label_table(paths(*_WEAK_DEPTH), _SEARCHES), rooms(600, 2, with_hands=False)
    found = (Estimator(empty.camera, **options).estimate_batch(empty.frames).found for options in _SEARCHES.values())
    return {
        "depth-stages": accuracy.table(_frames(paths(*_DEPTH)), rivals=False),
        "depth-joints": labelled.joint_table(paths(*_DEPTH), tracked=paths(*_CVAR)),
        "depth-scenes": labelled.scene_table(paths(*_SCENES), paths("depth-moving-pair")),
        "depth-no-intrinsics": labelled.without_intrinsics(paths(*_DEPTH)),
        "depth-weak": [
            *weak,
            ["Our simulated rooms with no hand: no pose", "600", *(f"{1 - each.mean():.1%}" for each in found)],
        ],
    }


def _thermal(paths: Paths) -> dict[str, Table]:
    return {
        "thermal-joints": [row[:-1] for row in labelled.joint_table(paths("thermal-mesh"))],
        "thermal-scenes": labelled.scene_table(paths(*_THERMAL_SCENES), paths("thermal-moving"), fps=16),
        "thermal-weak": labelled.weak_label_table(paths(*_WEAK_THERMAL, "thermal-scene-nobody"), _SEARCHES | _CNNS),
        "thermal-simulated": thermal.table(2000),
    }


def _comparison(paths: Paths) -> dict[str, Table]:
    chosen = [
        *_frames(paths(*_DEPTH, "thermal-mesh")),
        *sets.simulated("depth", 1000),
        *sets.simulated("thermal", 1000),
    ]
    with TemporaryDirectory() as folder:
        return summary.tables(run.compare(Path(folder), chosen, ["depth", "thermal"], 1000, quick=False, study=True))


def _complete_bank(paths: Paths) -> dict[str, Table]:
    with TemporaryDirectory() as folder:
        grid = "--articulations", "3180", "--rotations", "1024"
        seconds, memory = speed.command("synth", *grid, "--output", Path(folder, "bank"))
        networks, chosen = NetworkCache(Bank(Path(folder, "bank")), 2048), _frames(paths(*_DEPTH))
        rows = [["MPJPE [mm]", *_DEPTH]]
        for name, options in _SEARCHES.items():
            estimate = located(Search(DEPTH, networks, **options))
            rows.append([name, *(f"{errors_of(timed(estimate, frames)[0], frames).mean():.1f}" for frames in chosen)])
    disk = sum(networks.bank.manifest["bytes"].values()) + networks.bank.manifest["network_bytes"]
    costs = [str(len(networks.bank.networks())), f"{seconds:.0f}", f"{memory / 1e3:.1f}", f"{disk / 1e9:.1f}"]
    return {"complete-bank": rows, "complete-bank-cost": [["Networks", "Time [s]", "Memory [GB]", "Disk [GB]"], costs]}


_SECTIONS: dict[str, Callable[[Paths], dict[str, Table]]] = {
    "commands": lambda _: {"commands": speed.command_table(300, cold=True, batch=12_000)},
    "complete-bank": _complete_bank,
    "frames": lambda paths: {"frames": speed.frame_table(paths(*_TIMED), 300), "limits": limits.table()},
    "live": lambda _: {"live": live.table(live.soak(120))},
    "depth": _depth,
    "thermal": _thermal,
    "gestures": lambda _: {"gestures": gestures.tables(2000)[0]},
    "xtensa": lambda _: {"xtensa": xtensa.table(50)},
    "comparison": _comparison,
}


def headlines(tables: dict[str, Table]) -> dict[str, Table]:
    """The README's tables, from the manual's."""
    depth, warm, weak, frames = (
        tables[name] for name in ("depth-methods", "thermal-methods", "thermal-weak", "frames")
    )
    peers, cnns = ("rbfhand", "2019 paper", "DeepPrior++-style CNN"), ("rbfhand", "NanoTapor int8", "Tapor")

    def errors(table: Table, methods: tuple[str, ...], *names: str) -> list[str]:
        return [", ".join(cell(table, method, name) for name in names) for method in methods]

    def shares(*measures: str) -> list[str]:
        return [
            "; ".join(cell(weak, f"thermal-real-{row}", method) for row in measures) for method in ("rbfhand", *_CNNS)
        ]

    def times(name: str) -> list[str]:
        return [cell(frames, row, "Median [ms]") for row in (name, f"{name}, `--track`")]

    return {
        "headline-depth": [
            [
                "Depth: mean joint error [mm]",
                "rbfhand",
                "The 2019 paper's method, as built here",
                "A small CNN on the same simulator",
            ],
            ["Real: CVAR P1, P4 and P6", *errors(depth, peers, *_CVAR)],
            ["Simulated with an independent hand mesh", *errors(depth, peers, "depth-mesh")],
        ],
        "headline-thermal": [
            ["Thermal", "rbfhand", "NanoTapor, int8", "Tapor, as trained here"],
            [
                "Real: raised digits counted right; thumbs posed right",
                *shares("fingers: digits counted", "thumbs: thumb posed"),
            ],
            [
                "Real: no pose for faces and hot objects; for rooms with people",
                *shares("empty: no pose", "rooms: no pose"),
            ],
            ["Simulated with an independent hand mesh: mean joint error [mm]", *errors(warm, cnns, "thermal-mesh")],
            ["Palms in our own simulator, with warm clutter: the same", *errors(warm, cnns, sets.PALMS)],
        ],
        "headline-speed": [
            ["One core, finding the hand included: median [ms]", "A frame", "A tracked frame"],
            ["Depth, real", *times("depth-real-cvar-p6")],
            ["Thermal, real", *times("thermal-real-thumbs")],
        ],
    }


def pages(root: Path) -> list[Path]:
    return [root / "README.md", *sorted(root.glob("docs/*.md"))]


@click.command(help=__doc__)
@click.argument("folder", metavar="SETS", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("sections", nargs=-1, type=click.Choice(list(_SECTIONS)))
def main(folder: Path, sections: tuple[str, ...]) -> None:
    manual = pages(Path.cwd())
    if len(manual) < 2:
        raise click.UsageError("run this in a clone of rbfhand")
    log_progress()
    for name in sections or _SECTIONS:
        started = time.monotonic()
        write_tables(manual, _SECTIONS[name](lambda *names: [folder / f"{name}.npz" for name in names]))
        click.echo(f"Measured {name} in {time.monotonic() - started:.0f} s.", err=True)
    write_tables(manual, headlines(read_tables(manual)))


if __name__ == "__main__":
    main()
