"""One method's figures on one set."""

import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import numpy as np
import psutil

from rbfhand.arrays import Array
from rbfhand.bench.comparison.methods import Banks, Estimate, method
from rbfhand.bench.comparison.sets import Frames
from rbfhand.evaluation import metrics
from rbfhand.parallel.workers import one_blas_thread

_RESAMPLES = 1000


def timed(estimate: Estimate, frames: Frames) -> tuple[Array, Array]:
    """The joints (N, 21, 3), NaN where there is no hand, and the processor time that each frame took [ms]."""
    joints, times = np.full((len(frames.frames), 21, 3), np.nan, np.float32), np.empty(len(frames.frames))
    with one_blas_thread():
        for index, query in enumerate(zip(frames.frames, frames.wanted, strict=True)):
            started = time.process_time()
            found = estimate(*query)
            times[index] = 1e3 * (time.process_time() - started)
            joints[index] = np.nan if found is None else found
    return joints, times


def errors_of(joints: Array, frames: Frames) -> Array:
    """(N, joints) [mm]"""
    return metrics.joint_errors(frames.subset.weights @ joints, frames.truth)


def interval(values: Array) -> list[float]:
    """The mean, and its 95% bootstrap interval. Every method gets the same resamples."""
    means = values[np.random.default_rng(0).integers(len(values), size=(_RESAMPLES, len(values)))].mean(1)
    return [float(values.mean()), *np.percentile(means, (2.5, 97.5)).tolist()]


def accuracy(joints: Array, frames: Frames) -> dict[str, Any]:
    subset, errors = frames.subset, errors_of(joints, frames)
    ours, root = subset.weights @ joints, [subset.root]
    relative = metrics.joint_errors(ours - ours[:, root], frames.truth - frames.truth[:, root])
    found = np.isfinite(joints[:, 0, 0])
    return {
        "found": float(found.mean()),
        "mpjpe": interval(errors.mean(1)),
        "mpjpe_when_found": float(errors[found].mean()) if found.any() else None,
        "wrist_relative": interval(relative.mean(1)),
        "pck20": interval((errors <= 20).mean(1)),
        "pck40": interval((errors <= 40).mean(1)),
        "curves": metrics.report(ours, frames.truth, subset.names, subset.root)["curves"],
    }


def _measure(name: str, banks: Banks, sets: list[Frames]) -> list[tuple[dict[str, Any], Array]]:
    rival, rows = method(name, sets[0].sensor, banks), []
    for frames in sets:
        timed(rival.estimate, frames)  # which compiles it, and brings what it needs into memory
        joints, times = timed(rival.estimate, frames)
        speed = {"median_ms": np.median(times), "p99_ms": np.percentile(times, 99), "per_second": 1e3 / times.mean()}
        rows.append(({"method": name, "runtime": rival.runtime, **accuracy(joints, frames), **speed}, joints))
    held = sum(frame.pixels.nbytes for frames in sets for frame in frames.frames)
    size, samples, seconds = rival.cost()
    costs = {"memory_mb": (psutil.Process().memory_info().rss - held) / 1e6, "size_mb": size / 1e6}
    return [(row | costs | {"training_samples": samples, "training_seconds": seconds}, joints) for row, joints in rows]


def measure(name: str, banks: Banks, sets: list[Frames]) -> list[tuple[dict[str, Any], Array]]:
    """For each of one sensor's sets, a row of the report and the joints. It runs in a process of its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_measure, name, banks, sets).result()
