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
from rbfhand.bank.store import Bank
from rbfhand.calibration import Calibration
from rbfhand.correction import Correction
from rbfhand.errors import InputError
from rbfhand.frames import SENSORS, as_stack, depth_frame, sensor_of, thermal_frame
from rbfhand.io.cameras import parse_camera
from rbfhand.io.clips import Clip, Given
from rbfhand.results import Hand, Result, Results
from rbfhand.sensor import SIDES, Frame, Sensor, Wanted
from rbfhand.thermal.lens import FIELDS, Lens
from rbfhand.tracking import Tracker

METHODS = ("rbfn", "paper")
_BATCH = 32  # frames in one task for a worker
_WORTH_WORKERS = 512  # frames; workers take seconds to start and to fill their caches, so they need as many again


@dataclass(frozen=True)
class Options:
    """How to estimate. These are also the keywords of `Estimator` and `estimate`."""

    bank: Path | str | None = None  # None is the largest kept bank, which is built if there is none
    sensor: str | None = None  # "depth" or "thermal"; None goes by the frames' shape
    lens: int | None = None  # of thermal frames, 55 or 110; None is what the file says, else 55
    method: str = "rbfn"
    fit: bool = True  # polish the networks' result with the model fit
    hand: str | None = None  # "left", "right" or "auto"; None is what the file says, else "auto"
    calibration: Calibration | Path | str | None = None
    correction: Correction | Path | str | None = None
    track: bool = False  # frames follow each other
    fps: float = 30.0  # their rate, for the tracker's filter
    depth_unit: float | None = None  # of a pixel value [mm]; None tells millimetres from metres
    mirror: bool = False  # the frames have been flipped left to right
    memory_mb: float | None = None  # limits of the network cache's two tiers
    disk_mb: float | None = None

    def __post_init__(self) -> None:
        for name, choices in {"method": METHODS, "hand": SIDES, "sensor": SENSORS, "lens": FIELDS}.items():
            if (value := getattr(self, name)) not in list(choices) and (value is not None or name == "method"):
                raise InputError(f"{name} is one of {', '.join(map(str, choices))}, not {value!r}")
        if not isinstance(self.correction, Correction | Path | str | None):
            raise InputError("correction is a Correction or the path of one")
        if not isinstance(self.calibration, Calibration | Path | str | None):
            raise InputError("calibration is a Calibration, such as Calibration(size=172), or the path of one")
        for name, number in (("fps", self.fps), ("depth_unit", 1 if self.depth_unit is None else self.depth_unit)):
            if not 0 < number < float("inf"):
                raise InputError(f"{name} has to be a positive number, not {number}")
        if any(limit is not None and not limit >= 0 for limit in (self.memory_mb, self.disk_mb)):
            raise InputError("a cache limit must be a number of megabytes, 0 or more")

    def loaded(self) -> "Options":
        """The same, with the calibration and the correction read from their files."""
        calibration, correction = self.calibration, self.correction
        return replace(
            self,
            calibration=Calibration.load(calibration) if isinstance(calibration, str | Path) else calibration,
            correction=Correction.load(correction) if isinstance(correction, str | Path) else correction,
        )


class Estimator:
    """Estimates hands in frames. Keywords are those of `Options`. Use one estimator for each thread.

    `intrinsics` is a `Camera`, (fx, fy, cx, cy), a 3×3 matrix or a camera file. Without it the focal
    length of a depth camera is estimated from the hand, and that of a thermal array follows from its lens.
    """

    def __init__(self, intrinsics: Any = None, **options: Any) -> None:
        self.camera = None if intrinsics is None else parse_camera(intrinsics)
        self.options = Options(**options).loaded()
        self._opened: dict[str, tuple[Sensor, NetworkCache]] = {}
        self._tracker: tuple[tuple[str, str], Tracker] | None = None
        bank = self.options.bank
        if known := self.options.sensor or (bank and Bank(Path(bank)).order["sensor"]):
            self.sensor(known)

    def sensor(self, kind: str) -> Sensor:
        """What finds hands in "depth" or "thermal" frames. Its bank is opened, or built, on first use."""
        if kind not in self._opened:
            if isinstance(correction := self.options.correction, Correction) and correction.sensor != kind:
                raise InputError(f"the correction is for {correction.sensor} frames, not {kind} frames")
            self._opened[kind] = _open_sensor(kind, self.options)
        return self._opened[kind][0]

    @property
    def cache_stats(self) -> CacheStats:
        """Those of the bank that was opened last."""
        return next(reversed(self._opened.values()))[1].stats if self._opened else CacheStats()

    def reset(self) -> None:
        """Forget the hand that is being tracked."""
        self._tracker = None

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
        tasks = ([(self._pinned(clip), clip) for clip in batch] for batch in chain(ahead, batches))
        for results in parallel(map(delayed(_estimate_clips), tasks)):
            yield from results

    def _pinned(self, clip: Clip) -> Options:
        """Options with which a worker opens the same bank for a clip."""
        kind = sensor_of(clip.frames)
        self.sensor(kind)
        return replace(self.options, bank=self._opened[kind][1].bank.path)

    def prepare(self, clip: Clip, index: int) -> Frame:
        """One frame of a clip as the sensor gets it."""
        if isinstance(clip.camera, Lens):
            return thermal_frame(clip.frames[index], clip.camera, self.options.mirror)
        return depth_frame(clip.frames[index], clip.camera, self.options.depth_unit, self.options.mirror)

    def _clip(self, frames: ArrayLike) -> Clip:
        return Given(self.camera, lens=self.options.lens).clip(as_stack(frames, self.options.sensor)[0])

    def _estimate_clip(self, clip: Clip) -> list[Result]:
        options, results = self.options, []
        kind, side = key = sensor_of(clip.frames), options.hand or clip.hand or "auto"
        shape = options.calibration.shape if isinstance(options.calibration, Calibration) else None
        sensor, wanted = self.sensor(kind), Wanted(SIDES[side], shape)
        if options.track and (self._tracker is None or self._tracker[0] != key):
            self._tracker = key, Tracker(sensor, wanted, options.fps)
        for index in range(len(clip.frames)):
            frame = self.prepare(clip, index)
            found = self._tracker[1](frame) if self._tracker else sensor.locate(frame, wanted)
            if found and isinstance(options.correction, Correction):
                found = found._replace(state=options.correction(found.state[None])[0])
            results.append(Result((Hand.of(found),) if found else (), found.camera if found else frame.camera))
        return results


def _open_sensor(kind: str, options: Options) -> tuple[Sensor, NetworkCache]:
    """Each sensor's modules are imported only for its frames, which keeps a command's start short."""

    def networks(path: Path | str | None, method: str) -> NetworkCache:
        cache = NetworkCache(open_bank(path, kind, method), options.memory_mb, options.disk_mb)
        cache.fill()
        return cache

    cache = networks(options.bank, options.method)
    if kind == "thermal":
        from rbfhand.thermal.sensor import ThermalSensor

        return ThermalSensor(cache.bank.tables, cache, options.fit), cache
    from rbfhand.depth.paper import PaperSensor
    from rbfhand.depth.sensor import DepthSensor

    if options.method == "paper":
        finder = networks(None, "rbfn")
        return PaperSensor(finder.bank.tables, finder, cache.bank.tables, cache), cache
    return DepthSensor(cache.bank.tables, cache, options.fit), cache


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


def _estimate_clips(tasks: list[tuple[Options, Clip]]) -> list[Result]:
    return [result for options, clip in tasks for result in _estimator_for(options)._estimate_clip(clip)]


def estimate(frames: ArrayLike, intrinsics: Any = None, jobs: int | None = None, **options: Any) -> Result | Results:
    """A `Result` for one frame (H, W), or `Results` for a stack (N, H, W). The arguments are `Estimator`'s.

    Calls are independent of each other; to track from call to call, keep an `Estimator`.
    """
    estimator = _estimator_for(Options(**options).loaded())  # their files may have changed
    estimator.camera = None if intrinsics is None else parse_camera(intrinsics)
    estimator.reset()
    stack, single = as_stack(frames, estimator.options.sensor)
    return estimator.estimate(stack) if single else estimator.estimate_batch(stack, jobs)
