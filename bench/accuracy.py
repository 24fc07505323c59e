"""Depth accuracy after each stage: `python -m rbfhand.bench.accuracy [DATASET...]`.

With no set it uses simulated frames. The side is not given, and a frame in which no hand is found costs 100 mm in
every column.
"""

from pathlib import Path

import click
import numpy as np

from rbfhand.arrays import Array
from rbfhand.bank.default import open_networks
from rbfhand.bench.baselines.nearest import nearest
from rbfhand.bench.comparison import sets
from rbfhand.bench.comparison.measure import errors_of, timed
from rbfhand.bench.comparison.methods import located
from rbfhand.bench.comparison.sets import Frames
from rbfhand.bench.tables import Table, markdown
from rbfhand.depth.paper import PaperMethod
from rbfhand.depth.sensor import DEPTH
from rbfhand.hand.kinematics import joints_of
from rbfhand.io.clips import Given
from rbfhand.search.driver import Search
from rbfhand.search.pursuit import Observation
from rbfhand.search.specialists import Networks

_STAGES = {"initialiser": "initialiser", "specialists": "loop", "fit": "fit"}


def stages(search: Search, frames: Frames) -> dict[str, float]:
    """MPJPE [mm] of the best hypothesis after each stage of the first round at the place where the hand was found."""
    seen: list[tuple[str, Observation, Array]] = []
    search.trace = lambda stage, observation, best: seen.append((stage, observation, observation.in_camera_frame(best)))
    joints = {name: np.full((len(frames.frames), 21, 3), np.nan) for name in (*_STAGES.values(), "final")}
    for row, (frame, wanted) in enumerate(zip(frames.frames, frames.wanted, strict=True)):
        seen.clear()
        for found in search.detect(frame, wanted):
            joints["final"][row] = final = joints_of(found.state)
            winner = min(seen, key=lambda item: np.abs(joints_of(item[2]) - final).sum())[1]
            for stage, observation, best in reversed(seen):
                if observation is winner:
                    joints[_STAGES[stage]][row] = joints_of(best)
    return {name: float(errors_of(found, frames).mean()) for name, found in joints.items()}


def table(chosen: list[Frames], rivals: bool = True, paper: bool = False) -> Table:
    """With `rivals`, also the final error, and those of the search with no fit and with no networks."""
    networks = open_networks(DEPTH)
    others: dict[str, Networks] = {"--no-fit": networks, "nearest neighbour": nearest(networks)} if rivals else {}
    estimates = {name: located(Search(DEPTH, each, fit=False)) for name, each in others.items()}
    if paper:
        estimates["paper"] = located(PaperMethod(DEPTH, networks, open_networks(DEPTH, "paper")))
    rows = [["MPJPE [mm]", *_STAGES.values(), *["final"] * rivals, *estimates]]
    for frames in chosen:
        errors = stages(Search(DEPTH, networks), frames)
        errors |= {name: errors_of(timed(estimate, frames)[0], frames).mean() for name, estimate in estimates.items()}
        rows.append([frames.name, *(f"{errors[name]:.1f}" for name in rows[0][1:])])
    return rows


@click.command(help=__doc__)
@click.argument("datasets", nargs=-1, type=click.Path(path_type=Path))
@click.option("--frames", default=600, help="How many frames to simulate.")
@click.option("--paper", is_flag=True, help="Add the paper's method, and build its bank if need be.")
def main(datasets: tuple[Path, ...], frames: int, paper: bool) -> None:
    chosen = [sets.read(path, Given()).sideless() for path in datasets] or sets.simulated(DEPTH.name, frames)
    click.echo(markdown(table(chosen, paper=paper)), nl=False)


if __name__ == "__main__":
    main()
