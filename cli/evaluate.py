"""`rbfhand evaluate`."""

import json
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rbfhand.cli.common import (
    PATH,
    SCHEDULER,
    estimator_for,
    estimator_options,
    given,
    mention_estimated_camera,
    option_files,
    protect,
)
from rbfhand.errors import InputError

if TYPE_CHECKING:
    from rbfhand.arrays import Array
    from rbfhand.io.datasets.labelled import Labelled
    from rbfhand.results import Results


def estimate_labelled(
    dataset: Path, labelled: Labelled, weights: Array, jobs: int | None, options: dict[str, Any]
) -> tuple[Results, Array, float]:
    """A labelled set's true joints (N, hands, joints, 3), between the two parts of their `paired` results."""
    import numpy as np
    from tqdm import tqdm

    from rbfhand.evaluation.pairing import paired
    from rbfhand.io.clips import Clip
    from rbfhand.results import Results

    if (first := next(labelled, None)) is None:
        raise InputError(f"{dataset} has no labelled frames")
    truths = []

    def clips() -> Iterator[Clip]:
        for clip, truth in chain([first], labelled):
            truths.append(truth if truth.ndim == 4 else truth[:, None])
            yield clip

    results = Results(tqdm(estimator_for(options).stream(clips(), jobs), unit=" frames", disable=None, leave=False))
    most = max(truth.shape[1] for truth in truths)
    truth = np.concatenate(
        [np.pad(t, [(0, 0), (0, most - t.shape[1]), (0, 0), (0, 0)], constant_values=np.nan) for t in truths]
    )
    results, extra = paired(results, truth, weights)
    return results, truth, extra


@click.command("evaluate")
@click.argument("dataset", type=PATH)
@click.option("--output", "-o", type=PATH, metavar="DIR", help="Save report.json, errors.png and uvd.txt there.")
@estimator_options
@SCHEDULER
def command(dataset: Path, output: Path | None, jobs: int | None, scheduler: str | None, **options: Any) -> None:
    """Errors, curves and a report on labelled frames: an .npz with joints, MSRA15, ICVL, NYU or TAPOR."""
    import numpy as np

    from rbfhand.evaluation import metrics
    from rbfhand.io.datasets.labelled import open_labelled
    from rbfhand.io.files import replacing
    from rbfhand.parallel.dask_cluster import on_cluster

    written = [output / name for name in ("report.json", "errors.png", "uvd.txt")] if output else []
    protect([dataset, *option_files(options)], *written)
    subset, labelled = open_labelled(dataset, given(options), several=True)
    if scheduler and options["track"]:
        raise click.UsageError("tracking takes the frames one by one; leave out --track or --scheduler")
    with on_cluster(scheduler):
        jobs = jobs or (-1 if scheduler else None)
        results, truth, extra = estimate_labelled(dataset, labelled, subset.weights, jobs, options)
    joints = subset.weights @ results.joints
    report = metrics.report(joints, truth.reshape(joints.shape), subset.names, subset.root)
    report |= {
        "frames": int(np.any(np.isfinite(truth).all((2, 3)), axis=1).sum()),
        "hands": report["frames"],
        "extra": extra,
    }
    report["camera_estimated"] = mention_estimated_camera(results)
    if output:
        from rbfhand.evaluation.plots import plot_errors

        with replacing(output / "report.json") as file:
            file.write(json.dumps(report, indent=1).encode())
        plot_errors(report, output / "errors.png")
        with replacing(output / "uvd.txt") as file:
            for hand, result in zip(joints, results, strict=True):
                subset.write_uvd(file, hand, result.camera)
    if not sys.stdout.isatty():
        click.echo(json.dumps(report))
        return
    click.echo(
        "{hands} hands in {frames} frames: {found:.1%} found, {lost:.1%} lost; extra hands in {extra:.1%}\n"
        "MPJPE {mpjpe:.1f} mm (median {median:.1f}), wrist-relative {wrist_relative:.1f} mm\n"
        "PCK at 10, 20, 30 and 40 mm: {pck10:.3f}, {pck20:.3f}, {pck30:.3f}, {pck40:.3f}".format(**report)
    )
