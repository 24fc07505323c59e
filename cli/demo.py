"""`rbfhand demo`."""

from pathlib import Path

import click

from rbfhand.cli.common import PATH, SENSORS, picture


@click.command("demo")
@click.option(
    "--output", "-o", type=PATH, callback=picture, default="demo.png", metavar="FILE", help="Where to save the picture."
)
@click.option("--bank", type=PATH, metavar="DIR", help="A bank other than the largest one kept.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Another seed gives other frames.")
@click.option("--sensor", type=SENSORS, default="depth", help="The kind of frame.")
def command(output: Path, sensor: str, bank: Path | None, seed: int) -> None:
    """Estimate poses on generated frames and save a picture."""
    import numpy as np

    from rbfhand import sensors
    from rbfhand.api import Estimator
    from rbfhand.evaluation import metrics, plots
    from rbfhand.hand.kinematics import joints_of
    from rbfhand.search.detection import Frame
    from rbfhand.synth.simulator import simulator_of

    pixels, states, camera = simulator_of(sensors.named(sensor)).examples(40, seed)
    results = Estimator(camera, bank=bank, sensor=sensor).estimate_batch(pixels)
    errors = metrics.joint_errors(results.joints, joints_of(states)).mean(1)
    nearest = np.argsort(states[:, 2])[:5]  # their hands are the largest in the picture
    shown = [(f"error {errors[i]:.1f} mm", Frame(pixels[i], 1.0, camera), results[i]) for i in nearest]
    plots.plot_poses(shown, output)
    click.echo(f"Median joint error on {len(errors)} simulated frames: {np.median(errors):.1f} mm. Picture: {output}")
