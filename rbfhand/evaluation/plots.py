"""Pictures of poses and of errors."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from rbfhand import sensors
from rbfhand.arrays import Array
from rbfhand.hand.anatomy import CHAINS, DIGITS
from rbfhand.io.files import replacing
from rbfhand.results import Hand, Result
from rbfhand.search.detection import Frame
from rbfhand.search.sensor import Sensor

MOST_DRAWN = 6  # frames in one picture
COLOURS = ("#e6194b", "#f58231", "#3cb44b", "#4363d8", "#911eb4")  # thumb to little finger


def plot_poses(shown: Sequence[tuple[str, Frame, Result]], path: Path) -> None:
    """Each titled frame with its skeletons, above those in 3D. Hidden joints are hollow."""
    figure = Figure((3.2 * len(shown), 5.6), layout="constrained")
    for column, (title, frame, result) in enumerate(shown):
        flat = figure.add_subplot(2, len(shown), 1 + column)
        hand = result.hand
        draw_frame(flat, sensors.named(result.origin.sensor), frame, hand.joints if hand else None)
        flat.set(xticks=[], yticks=[], autoscale_on=False)
        about = "\n".join(f"{each.handedness} hand, confidence {each.confidence:.2f}" for each in result.hands)
        flat.set_title(f"{title}\n{about or 'no hand'}", fontsize=10, parse_math=False)
        if hand and result.camera:
            space: Any = figure.add_subplot(2, len(shown), len(shown) + 1 + column, projection="3d")
            for each in result.hands:
                _skeleton(flat, result.camera.project(each.joints), each)
                _skeleton(space, each.joints[:, [0, 2, 1]], each)
            joints = np.concatenate([each.joints for each in result.hands])
            (x, y, z), half = (joints.min(0) + joints.max(0)) / 2, max(np.ptp(joints, axis=0).max() / 2, 90)
            space.set(xlim=(x - half, x + half), ylim=(z - half, z + half), zlim=(y + half, y - half))
            space.set(xlabel="x [mm]", ylabel="z [mm]", zlabel="y [mm]")
            space.set_box_aspect((1, 1, 1), zoom=0.85)
            space.view_init(15, -65)
            space.locator_params(nbins=3)
    _save(figure, path)


def draw_frame(axes: Any, sensor: Sensor, frame: Frame, joints: Array | None) -> None:
    axes.imshow(sensor.shades(frame, joints), "bone", vmin=0, vmax=1, interpolation="nearest")


def draw_bones(axes: Any, points: Array) -> None:
    for chain, colour in zip(map(list, CHAINS), COLOURS, strict=True):
        axes.plot(*points[chain].T, "o-", color=colour, linewidth=1.5, markersize=3)


def _skeleton(axes: Any, points: Array, hand: Hand) -> None:
    draw_bones(axes, points)
    axes.plot(*points[hand.hidden].T, "o", color="white", markersize=1.5)


def plot_errors(report: dict[str, Any], path: Path) -> None:
    """The success curves and per-joint errors of `metrics.report`."""
    figure = Figure((11, 4.6), layout="constrained")
    curves, bars = figure.subplots(1, 2)
    labels = {"joints": "joints (PCK)", "frame_mean": "frames, by mean joint", "frame_worst": "frames, by worst joint"}
    for name, label in labels.items():
        curves.plot(report["curves"]["thresholds"], report["curves"][name], label=label)
    curves.set(xlabel="error threshold [mm]", ylabel="share within it", ylim=(0, 1), xlim=(0, 80))
    curves.legend()
    curves.grid(alpha=0.3)
    colours = [dict(zip(DIGITS, COLOURS, strict=True)).get(name.split("_")[0], "grey") for name in report["per_joint"]]
    bars.barh(list(report["per_joint"]), list(report["per_joint"].values()), color=colours)
    bars.invert_yaxis()
    bars.set(xlabel="mean error [mm]")
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    with replacing(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=100)
