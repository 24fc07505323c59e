"""Thermal accuracy on simulated frames: `python -m rbfhand.bench.thermal`.

The side is not given, and a frame in which no hand is found costs 100 mm a joint.
"""

from typing import Any

import click
import numpy as np

from rbfhand.api import Estimator
from rbfhand.arrays import Array
from rbfhand.bench.comparison.sets import usual
from rbfhand.bench.tables import Table, markdown
from rbfhand.evaluation import metrics
from rbfhand.hand.kinematics import joints_of
from rbfhand.hand.state import is_left
from rbfhand.synth.scenes import Scenes
from rbfhand.synth.thermal.rooms import rooms
from rbfhand.synth.thermal.scenes import film, stills


def _row(name: str, scenes: Scenes, chosen: Array | slice = slice(None), **options: Any) -> list[str]:
    states = scenes.states[chosen]
    results = Estimator(scenes.camera, **options).estimate_batch(scenes.frames[chosen])
    report = metrics.report(results.joints, joints_of(states))
    side = (results.found & (results.is_left == is_left(states))).mean()
    figures = "{frames} {found:.1%} {mpjpe:.1f} {median:.1f} {wrist_relative:.1f} {pck40:.2f}".format(**report)
    return [name, *figures.split(), f"{side:.1%}"]


def table(frames: int) -> Table:
    rows = [["Frames", "Count", "Found", "MPJPE [mm]", "Median", "Wrist-relative", "PCK@40", "Side right"]]
    rows += [_row(f"Anything, {lens}° lens", stills(frames, 1, lens)) for lens in (55, 110)]
    scenes = stills(frames, 1, busy=0)
    rows.append(_row("Palm, 25–50 cm, plain room", scenes, usual(scenes.states)))
    rows.append(_row("The same, `--no-fit`", scenes, usual(scenes.states), fit=False))
    for room in (18, 22, 26, 30):
        scenes = stills(frames, 1, busy=0, room=room, skin=33)
        rows.append(_row(f"Palm, room at {room} °C, skin at 33 °C", scenes, usual(scenes.states)))
    for room in (18, 22, 26, 30):
        rows.append(_row(f"Anything, 55° lens, room at {room} °C", stills(frames, 1, room=room, skin=33)))
    for name, owners in (("in furnished rooms", 0), ("there with its owner", 1)):
        made = rooms(frames, 1, pairs=0, owners=owners)
        scenes = made._replace(states=made.states[:, 0])
        rows.append(_row(f"Palm, 25–50 cm, {name}", scenes, usual(scenes.states)))
    films = [film(frames // 8, seed, busy=0) for seed in range(8)]
    moving = Scenes(
        np.concatenate([f.frames for f in films]), np.concatenate([f.states for f in films]), films[0].camera
    )
    rows += [_row("Eight moving hands", moving), _row("The same, `--track`", moving, track=True, fps=16)]
    for lens in (55, 110):
        found = Estimator(lens=lens).estimate_batch(rooms(frames, 2, lens, with_hands=False).frames).found
        rows.append(
            [f"Rooms with people and things but no hand, {lens}° lens", str(frames), f"{found.mean():.1%}", *"–" * 5]
        )
    return rows


@click.command(help=__doc__)
@click.option("--frames", default=2000, help="How many frames to simulate for each row.")
def main(frames: int) -> None:
    click.echo(markdown(table(frames)), nl=False)


if __name__ == "__main__":
    main()
