"""`rbfhand synth`."""

from functools import partial
from pathlib import Path

import click

from rbfhand import sensors
from rbfhand.cli.common import JOBS, PATH, SCHEDULER, SENSORS


@click.command("synth")
@click.option("--articulations", type=int, metavar="N", help="Finger configurations.  [default: 1024; thermal 8192]")
@click.option("--rotations", type=int, metavar="N", help="Rotations of the whole hand.  [default: 512; thermal 52]")
@click.option("--sensor", type=SENSORS, default="depth", help="The kind of frame.")
@click.option("--method", type=click.Choice(["rbfn", "paper"]), default="rbfn", help="Ours, or the 2019 paper's.")
@click.option("--output", "-o", type=PATH, metavar="DIR", help="Build there, and not among the kept banks.")
@click.option("--poses", type=PATH, metavar="FILE", help="Take the articulations from your own tracked joints.")
@click.option("--renderer", type=click.Choice(["numba", "mesh"]), help="mesh needs OpenGL.  [default: numba]")
@click.option("--mesh", type=PATH, metavar="FILE", help="Render this rigged glTF hand; implies --renderer mesh.")
@click.option("--seed", type=click.IntRange(0), default=0, help="The same seed gives the same bank.")
@JOBS
@SCHEDULER
def command(
    articulations: int | None,
    rotations: int | None,
    sensor: str,
    method: str,
    output: Path | None,
    poses: Path | None,
    renderer: str | None,
    mesh: Path | None,
    seed: int,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Build a bank and its networks, and print its folder. A build that was stopped resumes."""
    if mesh and renderer == "numba":
        raise click.UsageError("--mesh needs --renderer mesh")
    from rbfhand.bank.build import build
    from rbfhand.bank.cache import NetworkCache
    from rbfhand.parallel.dask_cluster import on_cluster
    from rbfhand.synth.mesh.renderer import MeshRenderer
    from rbfhand.synth.poses.tracked import articulations_from
    from rbfhand.synth.simulator import simulator_of

    pool = articulations_from(poses) if poses else None
    recipe = simulator_of(sensors.named(sensor)).recipe(
        method, partial(MeshRenderer, mesh) if mesh or renderer == "mesh" else None
    )
    if articulations is None:
        articulations = recipe.grid[0] if pool is None else min(recipe.grid[0], len(pool))
    rotations = recipe.grid[1] if rotations is None else rotations
    with on_cluster(scheduler):
        bank = build(recipe, articulations, rotations, output, seed, pool, jobs or -1)
        NetworkCache(bank).fill(jobs or -1)
    click.echo(bank.path)
