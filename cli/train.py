"""`rbfhand train`."""

from pathlib import Path

import click

from rbfhand.cli.common import PATH, protect
from rbfhand.errors import needs_extra

_SAMPLES = {"tapor": 800_000, "cropping": 14_000_000, "released": 1_000_000}


@click.command("train")
@click.argument("kind", type=click.Choice(["tapor", "nano"]))
@click.option("--output", "-o", type=PATH, metavar="FILE", help="Save the model there.  [default: KIND.npz]")
@click.option("--data", type=PATH, help="An .npz with joints, or TAPOR's recordings.  [default: simulated frames]")
@click.option("--lens", type=click.Choice([55, 110]), help="That of --data.  [default: what its files say, else 55]")
@click.option("--samples", type=click.IntRange(1), metavar="N", help="Frames to learn from.  [default: as shipped]")
@click.option("--shape", type=click.Choice(["cropping", "released"]), default="cropping", help="Of nano.")
@click.option(
    "--distil", type=click.Choice(["learnable", "pca", "none"]), help="For --shape released.  [default: learnable]"
)
@click.option("--teacher", type=PATH, metavar="FILE", help="The Tapor to distil.  [default: the shipped one]")
@click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, help="The same seed gives the same model.")
def command(
    kind: str,
    output: Path | None,
    data: Path | None,
    lens: int | None,
    samples: int | None,
    shape: str,
    distil: str | None,
    teacher: Path | None,
    seed: int,
) -> None:
    """Train Tapor or NanoTapor, and print the model's file. A run that was stopped resumes."""
    if kind == "tapor" and shape == "released":
        raise click.UsageError("--shape is for nano")
    if (distil or teacher) and shape != "released":
        raise click.UsageError("--distil and --teacher are for nano with --shape released")
    if lens and not data:
        raise click.UsageError("--lens is for --data; simulated frames come through both lenses")
    if output is None and Path(f"{kind}.npz").exists():
        raise click.UsageError(f"{kind}.npz exists; name it with --output to replace it, or choose another name")
    output = output or Path(f"{kind}.npz")
    if output.is_dir():
        raise click.BadParameter("it is a folder; name a file", param_hint="--output")
    protect([teacher, *([data, *data.rglob("*")] if data else [])], output)
    with needs_extra("torch", "training"):
        from rbfhand.cnn.pytorch.train_model import train
    from rbfhand.cnn.training_set import Sampler
    from rbfhand.cnn.user_set import UserSet
    from rbfhand.synth.thermal.training_sets import WIDE, Simulated, test_frames

    design = shape if kind == "nano" else kind
    order = {"model": design, "seed": seed, "samples": samples or _SAMPLES[design], "data": "simulated"}
    sources: tuple[Sampler, Sampler | None]
    if data:
        recorded = UserSet(data, lens, Simulated(seed, 1024, WIDE[kind], empty=1))
        sources, test, order["data"] = (recorded, None), recorded.held_out, recorded.digest
    else:
        simulated, test = Simulated(seed, wide=WIDE[kind]), test_frames()
        sources = simulated, simulated.showing()
    train(order, sources, test, output, distil or "learnable", teacher)
    click.echo(output)
