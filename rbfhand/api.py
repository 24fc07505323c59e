"""The front door: ties banks, sensors and tracking together."""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from rbfhand.bank import home
from rbfhand.bank.cache import CacheStats, NetworkCache
from rbfhand.bank.default import open_bank
from rbfhand.calibration import Calibration
from rbfhand.depth.paper import PaperSensor
from rbfhand.depth.sensor import DepthSensor
from rbfhand.errors import InputError
from rbfhand.frames import as_stack, depth_frame
from rbfhand.io.cameras import parse_camera
from rbfhand.io.clips import Clip
from rbfhand.results import Hand, Result, Results
from rbfhand.sensor import SIDES, Frame, Sensor, Wanted
from rbfhand.tracking import Tracker

METHODS = ("rbfn", "paper")
_BATCH = 32  # frames in one task for a worker
_WORTH_WORKERS = 512  # frames; workers take seconds to start and to fill their caches, so they need as many again


@dataclass(frozen=True)
class Options:
    """How to estimate. These are also the keywords of `Estimator` and `estimate`."""

    bank: Path | str | None = None  # None is the largest kept bank, which is built if there is none
    method: str = "rbfn"
    fit: bool = True  # polish the networks' result with the model fit
    hand: str | None = None  # "left", "right" or "auto"; None is what the file says, else "auto"
    calibration: Calibration | Path | str | None = None
    track: bool = False  # frames follow each other
    fps: float = 30.0  # their rate, for the tracker's filter
    depth_unit: float | None = None  # of a pixel value [mm]; None tells millimetres from metres
    mirror: bool = False  # the frames have been flipped left to right
    memory_mb: float | None = None  # limits of the network cache's two tiers
    disk_mb: float | None = None

    def __post_init__(self) -> None:
        for name, value, choices in (("method", self.method, METHODS), ("hand", self.hand or "auto", SIDES)):
            if value not in choices:
                raise InputError(f"{name} is one of {', '.join(choices)}, not {value!r}")
        if not isinstance(self.calibration, Calibration | Path | str | None):
            raise InputError("calibration is a Calibration, such as Calibration(size=172), or the path of one")
        for name, number in (("fps", self.fps), ("depth_unit", 1 if self.depth_unit is None else self.depth_unit)):
            if not 0 < number < float("inf"):
                raise InputError(f"{name} has to be a positive number, not {number}")

    def hand_calibration(self) -> Calibration | None:
        """The calibration, read from its file if it is one."""
        return Calibration.load(self.calibration) if isinstance(self.calibration, str | Path) else self.calibration


class Estimator:
    """Estimates hands in frames. Keywords are those of `Options`. Use one estimator for each thread.

    `intrinsics` is a `Camera`, (fx, fy, cx, cy), a 3×3 matrix or a camera file. Without it the focal
    length is estimated from the hand.
    """

    def __init__(self, intrinsics: Any = None, **options: Any) -> None:
        self.camera = None if intrinsics is None else parse_camera(intrinsics)
        given = Options(**options)
        calibration = given.hand_calibration()
        self._shape = calibration.shape if calibration else None
        self._cache = self._open(given, given.bank, given.method)
        self.options = replace(given, bank=self._cache.bank.path, calibration=calibration)
        self.sensor: Sensor
        if given.method == "paper":
            finder = self._open(given, None, "rbfn")
            self.sensor = PaperSensor(finder.bank.tables, finder, self._cache.bank.tables, self._cache)
        else:
            self.sensor = DepthSensor(self._cache.bank.tables, self._cache, given.fit)
        self._trackers: dict[str, Tracker] = {}

    @staticmethod
    def _open(options: Options, path: Path | str | None, method: str) -> NetworkCache:
        cache = NetworkCache(open_bank(path, "depth", method), options.memory_mb, options.disk_mb)
        cache.fill()
        return cache

    @property
    def cache_stats(self) -> CacheStats:
        return self._cache.stats

    def reset(self) -> None:
        """Forget the hand that is being tracked."""
        self._trackers.clear()

    def estimate(self, frame: ArrayLike) -> Result:
        """The hand in one frame (H, W). With `track`, it follows the frame before."""
        clip = self._clip(frame)
        if len(clip.frames) != 1:
            raise InputError(f"estimate takes one frame, not {len(clip.frames)}; use estimate_batch")
        return self._estimate_clip(clip)[0]

    def estimate_batch(self, frames: ArrayLike, jobs: int | None = None) -> Results:
        """The hands in a stack of frames (N, H, W). See `stream` for `jobs`."""
        return Results(self.stream([self._clip(frames)], jobs))

    def stream(self, clips: Iterable[Clip], jobs: int | None = None) -> Iterator[Result]:
        """A result for each frame, in order, from `jobs` processes (-1: one a core). The results do not depend on it.

        By default long inputs use every core. Tracking always uses one.
        """
        batches = _batches(clips)
        frames = 0
        while self.options.track or jobs == 1 or (jobs is None and frames < _WORTH_WORKERS):
            if (batch := next(batches, None)) is None:
                return
            for clip in batch:
                frames += len(clip.frames)
                yield from self._estimate_clip(clip)
        ahead = list(islice(batches, _WORTH_WORKERS // _BATCH if jobs is None else 1))
        if jobs is None and len(ahead) < _WORTH_WORKERS // _BATCH:
            yield from self.stream(chain.from_iterable(ahead), jobs=1)
            return
        from joblib import Parallel, delayed

        parallel = Parallel(jobs or -1, return_as="generator", max_nbytes=None)
        for results in parallel(delayed(_estimate_clips)(self.options, batch) for batch in chain(ahead, batches)):
            yield from results

    def prepare(self, clip: Clip, index: int) -> Frame:
        """One frame of a clip as the sensor gets it."""
        return depth_frame(clip.frames[index], clip.camera, self.options.depth_unit, self.options.mirror)

    def _clip(self, frames: ArrayLike) -> Clip:
        stack = as_stack(frames)[0]
        return Clip(stack, self.camera and self.camera.for_frames(stack.shape[1:]))

    def _estimate_clip(self, clip: Clip) -> list[Result]:
        side = self.options.hand or clip.hand or "auto"
        wanted, results = Wanted(SIDES[side], self._shape), []
        if self.options.track and side not in self._trackers:
            self._trackers = {side: Tracker(self.sensor, wanted, self.options.fps)}
        for index in range(len(clip.frames)):
            frame = self.prepare(clip, index)
            found = self._trackers[side](frame) if self.options.track else self.sensor.locate(frame, wanted)
            hands = (Hand.of(found),) if found else ()
            results.append(Result(hands, found.camera if found else frame.camera))
        return results


def _batches(clips: Iterable[Clip]) -> Iterator[list[Clip]]:
    """Long clips cut up and short ones gathered."""
    batch: list[Clip] = []
    for clip in clips:
        for at in range(0, len(clip.frames), _BATCH):
            batch.append(clip._replace(frames=clip.frames[at : at + _BATCH]))
            if sum(len(part.frames) for part in batch) >= _BATCH:
                yield batch
                batch = []
    if batch:
        yield batch


@lru_cache(2)
def _shared(options: Options, _thread: int, _home: Path) -> Estimator:
    return Estimator(**vars(options))


def _estimator_for(options: Options) -> Estimator:
    return _shared(options, threading.get_ident(), home.root())


def _estimate_clips(options: Options, clips: list[Clip]) -> list[Result]:
    return [result for clip in clips for result in _estimator_for(options)._estimate_clip(clip)]


def estimate(frames: ArrayLike, intrinsics: Any = None, jobs: int | None = None, **options: Any) -> Result | Results:
    """A `Result` for one frame (H, W), or `Results` for a stack (N, H, W). The arguments are `Estimator`'s.

    Calls are independent of each other; to track from call to call, keep an `Estimator`.
    """
    given = Options(**options)
    estimator = _estimator_for(replace(given, calibration=given.hand_calibration()))  # its file may have changed
    estimator.camera = None if intrinsics is None else parse_camera(intrinsics)
    estimator.reset()
    stack, single = as_stack(frames)
    return estimator.estimate(stack) if single else estimator.estimate_batch(stack, jobs)
