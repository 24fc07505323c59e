"""`rbfhand demo`."""

from pathlib import Path

import click

from rbfhand.cli.common import PATH, picture


@click.command("demo")
@click.option(
    "--output", "-o", type=PATH, callback=picture, default="demo.png", metavar="FILE", help="Where to save the picture."
)
@click.option("--bank", type=PATH, metavar="DIR", help="A bank other than the largest one kept.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Another seed gives other frames.")
def command(output: Path, bank: Path | None, seed: int) -> None:
    """Estimate poses on generated frames and save a picture."""
    import numpy as np

    from rbfhand import metrics, plots
    from rbfhand.api import Estimator
    from rbfhand.hand.kinematics import joints_of
    from rbfhand.sensor import Frame
    from rbfhand.synth import scenes

    estimator = Estimator(scenes.CAMERA, bank=bank)
    frames = scenes.stills(40, seed)
    results = estimator.estimate_batch(frames.depth)
    errors = metrics.joint_errors(results.joints, joints_of(frames.states)).mean(1)
    nearest = np.argsort(frames.states[:, 2])[:5]  # their hands are the largest in the picture
    shown = [(f"error {errors[i]:.1f} mm", Frame(frames.depth[i], 1.0, frames.camera), results[i]) for i in nearest]
    plots.plot_poses(shown, output)
    click.echo(f"Median joint error on {len(errors)} simulated frames: {np.median(errors):.1f} mm. Picture: {output}")
