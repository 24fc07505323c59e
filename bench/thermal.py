"""Thermal accuracy on simulated frames: `python -m rbfhand.bench.thermal`.

The side is not given, and a frame in which no hand is found costs 100 mm a joint.
"""

from typing import Any

import click
import numpy as np

from rbfhand import metrics
from rbfhand.api import Estimator
from rbfhand.arrays import Array
from rbfhand.bench.comparison.sets import usual
from rbfhand.hand.kinematics import joints_of
from rbfhand.hand.state import is_left
from rbfhand.synth.thermal_scenes import Scenes, film, stills


def _row(name: str, scenes: Scenes, chosen: Array | slice = slice(None), **options: Any) -> None:
    states = scenes.states[chosen]
    results = Estimator(lens=scenes.lens.lens, **options).estimate_batch(scenes.thermal[chosen])
    report = metrics.report(results.joints, joints_of(states))
    side = (results.found & (results.is_left == is_left(states))).mean()
    figures = "{frames} | {found:.1%} | {mpjpe:.1f} | {median:.1f} | {wrist_relative:.1f} | {pck40:.2f}".format(
        **report
    )
    click.echo(f"| {name} | {figures} | {side:.1%} |")


@click.command(help=__doc__)
@click.option("--frames", default=2000, help="How many frames to simulate for each row.")
def main(frames: int) -> None:
    click.echo("| Frames | Count | Found | MPJPE [mm] | Median | Wrist-relative | PCK@40 | Side right |")
    click.echo("|---" * 8 + "|")
    for lens in (55, 110):
        _row(f"Anything, {lens}° lens", stills(frames, 1, lens))
    scenes = stills(frames, 1, busy=0)
    _row("Palm, 25–50 cm, plain room", scenes, usual(scenes.states))
    _row("The same, `--no-fit`", scenes, usual(scenes.states), fit=False)
    for room in (18, 22, 26, 30):
        scenes = stills(frames, 1, busy=0, room=room, skin=33)
        _row(f"The same, room at {room} °C, skin at 33 °C", scenes, usual(scenes.states))
        scenes = stills(frames, 1, room=room, skin=33)
        _row(f"Anything, 55° lens, room at {room} °C", scenes)
    films = [film(frames // 8, seed, busy=0) for seed in range(8)]
    moving = Scenes(
        np.concatenate([f.thermal for f in films]), np.concatenate([f.states for f in films]), films[0].lens
    )
    _row("Eight moving hands", moving)
    _row("The same, `--track`", moving, track=True, fps=16)
    for lens in (55, 110):
        empty = stills(frames, 2, lens, present=False, busy=0.4).thermal
        click.echo(
            f"| No hand, {lens}° lens | {frames} | {Estimator(lens=lens).estimate_batch(empty).found.mean():.1%} |"
        )


if __name__ == "__main__":
    main()
