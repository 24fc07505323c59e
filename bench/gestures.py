"""Gestures on simulated hands that no classifier has seen: `python -m rbfhand.bench.gestures`.

It prints the macro F1 and the confusions. A hand that is not found is named none.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import click
import numpy as np
from sklearn.metrics import confusion_matrix, f1_score

from rbfhand.api import Estimator
from rbfhand.arrays import Array
from rbfhand.bench.tables import Table, markdown
from rbfhand.gestures import GESTURES
from rbfhand.synth.depth import scenes as depth
from rbfhand.synth.scenes import Scenes
from rbfhand.synth.thermal import scenes as thermal

TAPORS = ("thumbs_up", "fist", "crossed_fingers", "victory", "ok", "raised_hand", "none")
_SEED = 2000
_TESTS: dict[str, tuple[Callable[[int, int], tuple[Scenes, Array]], dict[str, Any]]] = {
    "Depth, 30–70 cm, among clutter": (depth.gesturing, {}),
    "Thermal, 25–45 cm, all the simulator's temperatures and noise": (thermal.gesturing, {}),
    "The same, `--method nano`": (thermal.gesturing, {"method": "nano"}),
    "Thermal, plain room at 22 °C, skin at 33 °C, noise of 0.2 K": (
        partial(thermal.gesturing, room=22, skin=33, noise=0.2, busy=0),
        {},
    ),
}


def macro_f1(truth: Array, named: Array, among: tuple[str, ...]) -> float:
    """Over the frames that show one of these gestures. Any other name is a miss."""
    chosen = np.isin(truth, among)
    return float(f1_score(truth[chosen], named[chosen], labels=list(among), average="macro", zero_division=0))


def tables(frames: int) -> list[Table]:
    """The scores; then each test's confusions, with a row for each true gesture."""
    scores, confusions = [["Macro F1", "TAPOR's six and none", "All ten"]], []
    for title, (shown, options) in _TESTS.items():
        scenes, labels = shown(frames, _SEED)
        truth = np.array(GESTURES)[labels]
        named = Estimator(scenes.camera, **options).estimate_batch(scenes.frames, 1).gesture
        scores.append([title, *(f"{macro_f1(truth, named, among):.2f}" for among in (TAPORS, GESTURES))])
        counts = confusion_matrix(truth, named, labels=GESTURES).astype(str).tolist()
        confusions.append([[title, *GESTURES], *([name, *row] for name, row in zip(GESTURES, counts, strict=True))])
    return [scores, *confusions]


@click.command(help=__doc__)
@click.option("--frames", default=2000, help="How many frames for each test.")
def main(frames: int) -> None:
    click.echo("\n".join(map(markdown, tables(frames))), nl=False)


if __name__ == "__main__":
    main()
