"""Gestures on simulated hands: `python -m rbfhand.bench.gestures [--train]`.

It prints each sensor's confusions and macro F1. A hand that is not found is named none. `--train` first fits the
classifiers, on other hands, and writes their weights into the package.
"""

from collections.abc import Iterator
from typing import Any

import click
import numpy as np
from sklearn.metrics import confusion_matrix, f1_score

from rbfhand.api import Estimator
from rbfhand.arrays import Array
from rbfhand.bench.perceptron import fitted_layers
from rbfhand.gestures import GESTURES, classifier
from rbfhand.hand.kinematics import joints_of
from rbfhand.hand.pose import states_of
from rbfhand.perceptron import save_layers
from rbfhand.results import Results
from rbfhand.synth import prior, scenes, signs, thermal_scenes
from rbfhand.synth.thermal import expose
from rbfhand.synth.thermal_scenery import anywhere
from rbfhand.thermal.lens import Lens

TAPORS = ("thumbs_up", "fist", "crossed_fingers", "victory", "ok", "raised_hand", "none")
_TESTS: dict[str, tuple[str, dict[str, Any]]] = {
    "depth": ("depth", {}),
    "thermal": ("thermal", {}),
    "thermal, --method nano": ("thermal", {"method": "nano"}),
    "thermal, plain room at 22 °C, skin at 33 °C, noise of 0.2 K": (
        "thermal",
        {"room": 22, "skin": 33, "noise": 0.2, "busy": 0},
    ),
}
_LENIENCE = 0.45  # taken off the log odds of none in thermal frames, since real signs are made more loosely than ours
_CHUNK, _STREAM = 1000, 1002
_TRAINING = {"depth": 8_000, "thermal": 80_000}  # frames


def shown(sensor: str, count: int, seed: int, lens: int = 55, **conditions: Any) -> tuple[Array, Array, Array]:
    """Frames, their hands and their gestures: at 30–70 cm among clutter, or at 25–45 cm before the narrow lens."""
    rng, optics = np.random.default_rng([seed, _STREAM]), Lens.of(lens)
    angles, labels = signs.signing(count, rng)
    if sensor == "depth":
        hands, centres = prior.hands(angles, rng), rng.uniform((-0.2, -0.12, 1), (0.2, 0.12, 1), (count, 3))
        labels = signs.present(hands, labels, centres * rng.uniform(300, 700, (count, 1)), rng)
        return scenes.photographed(hands, rng), hands, labels
    hands, ranges = thermal_scenes.hands(angles, rng, (165, 195)), rng.uniform(250, 450, (count, 1))
    labels = signs.present(
        hands, labels, anywhere(count, optics, rng, 0.25) * ranges * (1 if lens == 55 else 0.45), rng
    )
    conditions.setdefault("busy", 0.05)
    return expose(hands, optics, rng, **conditions), hands, labels


def _estimated(
    sensor: str, count: int, seed: int, mixed: bool = False, **conditions: Any
) -> Iterator[tuple[Results, Array, Array]]:
    """`mixed` adds the wide lens and NanoTapor to the default."""
    usual = conditions.pop("method", "rbfn")
    estimators: dict[tuple[int, str], Estimator] = {}
    for index, at in enumerate(range(0, count, _CHUNK)):
        varies = mixed and sensor == "thermal"
        key = lens, method = 110 if varies and index % 5 == 4 else 55, "nano" if varies and index % 3 == 2 else usual
        if key not in estimators:
            estimators[key] = Estimator(scenes.CAMERA if sensor == "depth" else None, lens=lens, method=method)
        frames, hands, labels = shown(sensor, min(_CHUNK, count - at), 1000 * seed + index, lens, **conditions)
        yield estimators[key].estimate_batch(frames, jobs=1), hands, labels


def samples(sensor: str, count: int) -> tuple[Array, Array]:
    """The features of estimated poses and of a quarter of the true ones, and their gestures."""
    features, labels = [], []
    for results, hands, truth in _estimated(sensor, count, 1, mixed=True):
        found = results.found
        states = np.concatenate([states_of(results.pose, results.is_left, results.shape)[found], hands[::4]])
        features.append(classifier.features_of(states, joints_of(states)))
        labels += [truth[found], truth[::4]]
    return np.concatenate(features), np.concatenate(labels)


def macro_f1(truth: Array, named: Array, among: tuple[str, ...]) -> float:
    """Over the frames that show one of these gestures. Any other name is a miss."""
    chosen = np.isin(truth, among)
    return float(f1_score(truth[chosen], named[chosen], labels=list(among), average="macro", zero_division=0))


@click.command(help=__doc__)
@click.option("--train", is_flag=True)
@click.option("--frames", default=2000, help="How many frames to test each sensor on.")
def main(train: bool, frames: int) -> None:
    if train:
        layers = {
            sensor: fitted_layers(*samples(sensor, count), (64, 32), 3, alpha=0.15, max_iter=25)
            for sensor, count in _TRAINING.items()
        }
        layers["thermal"][-1][GESTURES.index("none"), -1] -= np.float32(_LENIENCE)
        save_layers(classifier.WEIGHTS, layers)
        classifier.layers_of.cache_clear()
    for title, (sensor, conditions) in _TESTS.items():
        parts = [
            (np.array(GESTURES)[labels], results.gesture)
            for results, _, labels in _estimated(sensor, frames, 2, **conditions)
        ]
        truth, names = (np.concatenate(part) for part in zip(*parts, strict=True))
        six, every = (macro_f1(truth, names, among) for among in (TAPORS, GESTURES))
        click.echo(f"{title}: macro F1 {six:.3f} over TAPOR's six and none, {every:.3f} over all ten")
        for name, row in zip(GESTURES, confusion_matrix(truth, names, labels=GESTURES), strict=True):
            click.echo(f"{name:>16} {' '.join(f'{count:4}' for count in row)}")


if __name__ == "__main__":
    main()
