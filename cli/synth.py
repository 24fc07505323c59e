"""`rbfhand synth`."""

from pathlib import Path

import click

from rbfhand.cli.common import JOBS, METHOD, PATH, SENSOR


@click.command("synth")
@click.option("--articulations", type=int, metavar="N", help="Finger configurations.  [default: 1024]")
@click.option("--rotations", type=int, default=1024, metavar="N", help="Rotations of the whole hand.")
@SENSOR
@METHOD
@click.option("--output", "-o", type=PATH, metavar="DIR", help="Build there, and not among the kept banks.")
@click.option("--poses", type=PATH, metavar="FILE", help="Take the articulations from your own tracked joints.")
@click.option("--renderer", type=click.Choice(["numba", "mesh"]), help="mesh needs OpenGL.  [default: numba]")
@click.option("--mesh", type=PATH, metavar="FILE", help="Render this rigged glTF hand; implies --renderer mesh.")
@click.option("--seed", type=click.IntRange(0), default=0, help="The same seed gives the same bank.")
@JOBS
def command(
    articulations: int | None,
    rotations: int,
    sensor: str,
    method: str,
    output: Path | None,
    poses: Path | None,
    renderer: str | None,
    mesh: Path | None,
    seed: int,
    jobs: int | None,
) -> None:
    """Build a bank and its networks, and print its folder. A build that was stopped resumes."""
    if mesh and renderer == "numba":
        raise click.UsageError("--mesh needs --renderer mesh")
    from rbfhand.bank.build import build
    from rbfhand.bank.cache import NetworkCache
    from rbfhand.bank.default import ARTICULATIONS
    from rbfhand.synth.mesh import MeshRenderer
    from rbfhand.synth.recipes import recipe_for
    from rbfhand.synth.tracked import articulations_from

    pool = articulations_from(poses) if poses else None
    if articulations is None:
        articulations = ARTICULATIONS if pool is None else min(ARTICULATIONS, len(pool))
    recipe = recipe_for(sensor, method, MeshRenderer(mesh) if mesh or renderer == "mesh" else None)
    bank = build(recipe, articulations, rotations, output, seed, pool, jobs or -1)
    NetworkCache(bank).fill(jobs or -1)
    click.echo(bank.path)
