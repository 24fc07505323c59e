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

    from rbfhand import metrics, plots
    from rbfhand.api import Estimator
    from rbfhand.camera import Camera
    from rbfhand.hand.kinematics import joints_of
    from rbfhand.sensor import Frame
    from rbfhand.synth import scenes, thermal_scenes

    camera: Camera
    if sensor == "thermal":
        pixels, states, camera = thermal_scenes.film(320, seed, busy=0)
        pixels, states = pixels[::8], states[::8]
    else:
        pixels, states, camera = scenes.stills(40, seed)
    results = Estimator(camera, bank=bank, sensor=sensor).estimate_batch(pixels)
    errors = metrics.joint_errors(results.joints, joints_of(states)).mean(1)
    nearest = np.argsort(states[:, 2])[:5]  # their hands are the largest in the picture
    shown = [(f"error {errors[i]:.1f} mm", Frame(pixels[i], 1.0, camera), results[i]) for i in nearest]
    plots.plot_poses(shown, output)
    click.echo(f"Median joint error on {len(errors)} simulated frames: {np.median(errors):.1f} mm. Picture: {output}")
