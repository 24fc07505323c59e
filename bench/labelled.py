"""The default method's accuracy on files of labelled frames, with the side not given."""

from collections.abc import Iterable
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from rbfhand.api import Estimator
from rbfhand.arrays import Array
from rbfhand.bench.tables import Table
from rbfhand.evaluation import metrics
from rbfhand.evaluation.pairing import paired
from rbfhand.io.arrays import load_arrays
from rbfhand.io.clips import Clip, read_clip
from rbfhand.results import Results

_AT_HAND = 60.0  # from a labelled centre [mm]
_THUMB_CONE = np.cos(np.radians(65))


def _estimated(clip: Clip, **options: Any) -> Results:
    return Results(Estimator(hand="auto", **options).stream([clip], jobs=1))


def joint_table(paths: Iterable[Path], tracked: Iterable[Path] = ()) -> Table:
    """For sets with `joints`. `tracked` are those whose frames follow each other."""
    head = ["Set", "Frames", "Found", "Lost", "Median [mm]", "Wrist-relative [mm]", "PCK@40", "Side right"]
    rows = [[*head, "Confidence's ROC area", "MPJPE, `--track` [mm]"]]
    for path in paths:
        clip, labels = read_clip(path), load_arrays(path)
        results, truth = _estimated(clip), labels["joints"]
        report = metrics.report(results.joints, truth)
        lost = metrics.joint_errors(results.joints, truth).mean(1) > metrics.LOST
        side = results.found & (results.is_left == labels.get("is_left", clip.hand == "left"))
        good, bad = results.confidence[~lost], results.confidence[lost & results.found]
        figures = "{frames} {found:.1%} {lost:.1%} {median:.1f} {wrist_relative:.1f} {pck40:.3f}".format(
            **report
        ).split()
        rows.append(
            [path.stem, *figures, f"{side.mean():.1%}", f"{(good[:, None] > bad).mean():.2f}" if len(bad) else "–", "–"]
        )
        if path in tracked:
            rows[-1][-1] = f"{metrics.report(_estimated(clip, track=True).joints, truth)['mpjpe']:.1f}"
    return rows


def scene_table(paths: Iterable[Path], tracked: Iterable[Path], fps: float = 30) -> Table:
    """For sets that may label several hands, or only some joints."""
    rows = [
        ["Set", "Hands", "Found", "Lost", "MPJPE [mm]", "Median [mm]", "Sure but lost", "Frames with an extra hand"]
    ]
    for path, track in [*zip(paths, repeat(False)), *zip(tracked, repeat(True))]:
        clip, truth = read_clip(path), load_arrays(path)["joints"]
        truth = truth.reshape(len(truth), -1, 21, 3)
        results, extra = paired(_estimated(clip, track=track, fps=fps), truth, np.eye(21))
        labelled = np.isfinite(truth).all(-1).reshape(-1, 21)
        errors = np.ma.array(metrics.joint_errors(results.joints, truth.reshape(-1, 21, 3)), mask=~labelled).mean(1)
        there, lost = labelled.any(1), errors.filled(0) > metrics.LOST
        sure = there & (results.confidence >= 0.8)
        shares = results.found[there].mean(), lost[there].mean(), lost[sure].sum() / max(sure.sum(), 1), extra
        found, missed, wrong, more = (f"{share:.1%}" for share in shares)
        name = path.stem + ", `--track`" * track
        rows.append(
            [name, str(there.sum()), found, missed, f"{errors.mean():.1f}", f"{np.ma.median(errors):.1f}", wrong, more]
        )
    return rows


def without_intrinsics(paths: Iterable[Path]) -> Table:
    rows = [["Set", "MPJPE [mm]", "Wrist-relative [mm]"]]
    for path in paths:
        report = metrics.report(_estimated(read_clip(path)._replace(camera=None)).joints, load_arrays(path)["joints"])
        rows.append([path.stem, *"{mpjpe:.1f} {wrist_relative:.1f}".format(**report).split()])
    return rows


def weak_label_table(paths: Iterable[Path], methods: dict[str, dict[str, Any]]) -> Table:
    """For sets with no joints: the share of frames that is right, for each method's options."""
    rows = [["Set and measure", "Frames", *methods]]
    for path in paths:
        clip, labels = read_clip(path), load_arrays(path)
        scores = [_right(_estimated(clip, **options), labels) for options in methods.values()]
        for measure in scores[0]:
            rows.append(
                [f"{path.stem}: {measure}", str(len(clip.frames)), *(f"{s[measure].mean():.1%}" for s in scores)]
            )
    return rows


def _right(results: Results, labels: Any) -> dict[str, Array]:
    """For each measure that the labels allow, which frames are right."""
    joints, raised, right = results.joints, results.raised, {}
    if "centre" in labels:
        right["found in place"] = np.linalg.norm(joints.mean(1) - labels["centre"], axis=1) < _AT_HAND
    if "fingers" in labels:
        right["digits counted"] = raised.sum(1) == labels["fingers"]
    if "raised" in labels:
        right["fingers raised"] = (raised[:, 1:] == labels["raised"]).all(1)
    if "gesture" in labels:
        right["gesture"] = results.gesture == labels["gesture"]
    if "thumb_up" in labels:
        thumb, up = joints[:, 4] - joints[:, 2], labels["thumb_up"]
        points = np.where(up, -1, 1) * thumb[:, 1] > _THUMB_CONE * np.linalg.norm(thumb, axis=1)
        right["thumb posed"] = points & ~raised[:, 1:].any(1)
        right["gesture"] = results.gesture == np.where(up, "thumbs_up", "thumbs_down")
    return {measure: which & results.found for measure, which in right.items()} or {"no pose": ~results.found}
