"""The error after each stage: `python -m rbfhand.bench.accuracy [DATASET...]`.

With no set it uses simulated frames. A frame in which no hand is found costs 100 mm in every column.
"""

from pathlib import Path

import click
import numpy as np

from rbfhand import metrics
from rbfhand.api import Estimator
from rbfhand.arrays import Array
from rbfhand.bank.cache import NetworkCache
from rbfhand.bank.default import open_bank
from rbfhand.bench.nearest import nearest
from rbfhand.depth.sensor import DepthSensor
from rbfhand.depth.view import DepthView
from rbfhand.frames import depth_frame
from rbfhand.hand.kinematics import joints_of
from rbfhand.hand.state import is_left
from rbfhand.io.clips import Clip
from rbfhand.io.labelled import read_labelled
from rbfhand.results import Results
from rbfhand.sensor import SIDES, Wanted
from rbfhand.synth import scenes

Labelled = list[tuple[Clip, Array]]


def simulated(count: int) -> Labelled:
    """Cluttered scenes that no bank or weight has seen, with the hand's side given."""
    frames = scenes.stills(count, seed=1)
    sides = np.where(is_left(frames.states), "left", "right").tolist()
    truths = joints_of(frames.states)[:, None]
    return [(Clip(frames.depth[i, None], frames.camera, sides[i]), truths[i]) for i in range(count)]


def stages(sensor: DepthSensor, labelled: Labelled) -> dict[str, float]:
    """MPJPE [mm] of the best hypothesis after each stage of the search that found the hand."""
    seen: list[tuple[str, DepthView, Array]] = []
    sensor.pursuit.trace = lambda stage, view, best: seen.append((stage, view, joints_of(best) @ view.axes.T))
    truths = np.concatenate([truth for _, truth in labelled])
    joints: dict[str, Array] = {}
    frames = [(clip, pixels) for clip, _ in labelled for pixels in clip.frames]
    for row, (clip, pixels) in enumerate(frames):
        seen.clear()
        if found := sensor.locate(depth_frame(pixels, clip.camera), Wanted(SIDES[clip.hand or "auto"])):
            final = joints_of(found.state)
            winner = min(seen, key=lambda item: np.abs(item[2] - final).sum())[1]
            for stage, view, best in [("final", winner, final), *reversed(seen)]:  # the first starts come last
                if view is winner:
                    joints.setdefault(stage, np.full_like(truths, np.nan))[row] = best
    return {stage: metrics.report(found, truths)["mpjpe"] for stage, found in joints.items()}


@click.command(help=__doc__)
@click.argument("datasets", nargs=-1, type=click.Path(path_type=Path))
@click.option("--frames", default=600, help="How many frames to simulate.")
@click.option("--paper", is_flag=True, help="Add the paper's method, and build its bank if need be.")
def main(datasets: tuple[Path, ...], frames: int, paper: bool) -> None:
    networks = NetworkCache(open_bank())
    networks.fill()
    tables = networks.bank.tables
    names = ["initialiser", "loop", "fit", "final", "--no-fit", "nearest neighbour", *["paper"] * paper]
    click.echo(f"| MPJPE [mm] | {' | '.join(names)} |\n{'|---' * (len(names) + 1)}|")
    for path in datasets or [None]:
        labelled = list(read_labelled(path)) if path else simulated(frames)
        errors = stages(DepthSensor(tables, networks), labelled)
        row = [errors[stage] for stage in ("initialiser", "specialists", "fit", "final")]
        for rival in (networks, nearest(networks)):
            row.append(stages(DepthSensor(tables, rival, fit=False), labelled)["final"])
        if paper:
            results = Results(Estimator(method="paper").stream((clip for clip, _ in labelled), jobs=1))
            row.append(metrics.report(results.joints, np.concatenate([truth for _, truth in labelled]))["mpjpe"])
        click.echo(f"| {path.stem if path else 'simulated'} | {' | '.join(f'{value:.1f}' for value in row)} |")


if __name__ == "__main__":
    main()
