"""Training the cropping NanoTapor: first the finder, then the poser on the crops that the finder makes."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as surprise

from rbfhand.arrays import Array
from rbfhand.cnn.method import HAND
from rbfhand.cnn.nano import crops, inputs
from rbfhand.cnn.nano.architectures import PATCH
from rbfhand.cnn.pytorch.losses import UNIT, length, pose_loss, tensor
from rbfhand.cnn.pytorch.nano import SmallNetwork
from rbfhand.cnn.pytorch.training import Run
from rbfhand.cnn.training_set import Sampler, TrainingSet
from rbfhand.geometry.lens import Lens
from rbfhand.thermal.mlx90640 import LENSES

_BATCH, _CHUNK = 512, 4096  # frames in a step, and made at once
_ECHOES = 3  # how often the poser sees a frame, cropped differently; making one takes as long as learning from it
_JITTER = 0.35, 0.35, 0.04, 0.06, 0.06  # of a sighting
_WRONG_SIDE = 0.22  # the share of hands that the poser sees as left ones, which it only has to tell apart


def _by_lens(examples: TrainingSet, shape: tuple[int, ...], each: Callable[[Array, Lens], Array], dtype: type) -> Array:
    out: Array = np.zeros((len(examples.lenses), *shape), dtype)
    for lens in LENSES:
        if len(which := np.flatnonzero(examples.lenses == lens)):
            out[which] = each(which, LENSES[lens])
    return out


def _sightings(examples: TrainingSet) -> Array:
    return _by_lens(examples, (5,), lambda which, lens: crops.sightings(examples.joints[which], lens), np.float32)


def sight(finder: SmallNetwork, images: Array, device: torch.device) -> Array:
    with torch.no_grad():
        parts = torch.from_numpy(inputs.whole(images)).to(device).split(_BATCH)
        return crops.sighted(torch.cat([finder(part) for part in parts]).cpu().numpy())


def cropped(examples: TrainingSet, sightings: Array, mirror: Array) -> tuple[Array, Array]:
    """The crops at sightings, and their patches."""
    made = _by_lens(examples, (4, 3), lambda which, lens: crops.crops_at(sightings[which], lens), np.float32)
    made = crops.mirrored(made, mirror)
    shape = PATCH, PATCH, 2
    return made, _by_lens(
        examples, shape, lambda at, lens: inputs.patches(examples.images, at, lens, made[at]), np.uint8
    )


class Course(NamedTuple):
    """One stage of a network's training."""

    name: str
    source: Sampler
    samples: int
    rate: float


def train_finder(finder: SmallNetwork, course: Course, test: TrainingSet, run: Run) -> None:
    (name, source, samples, rate), device, test = course, run.device, test.part(test.present)
    cells, steps = tensor(crops.CELLS, device), _CHUNK // _BATCH

    @lru_cache(1)
    def chunk(number: int) -> tuple[Array, Array]:
        """Hands, and the same frames flipped each way."""
        rng = run.rng(f"{name}'s frames", number)
        examples = source(_CHUNK, rng)
        examples = examples.part(examples.present)
        shown, truth = inputs.whole(examples.images), _sightings(examples)
        for axis, size in ((0, 32), (1, 24)):
            flipped = truth.copy()
            flipped[:, axis], flipped[:, 3 + axis] = size - 1 - truth[:, axis], -truth[:, 3 + axis]
            shown, truth = np.concatenate([shown, np.flip(shown, 2 - axis)]), np.concatenate([truth, flipped])
        order = rng.permutation(len(shown))
        return shown[order], truth[order]

    def loss(step: int, rng: Generator) -> Tensor:
        shown, wanted = (column[step % (3 * steps) :: 3 * steps] for column in chunk(step // (3 * steps)))
        outputs, truth = finder(torch.from_numpy(shown).to(device)), tensor(wanted, device)[:, None]
        offsets = truth[..., :2] - cells
        near = (-offsets.square().sum(-1) / 32).softmax(1)
        scores = (crops.LOG_ODDS * outputs[..., crops.SCORE]).log_softmax(1)
        wrong = length(crops.PIXELS * outputs[..., crops.OFFSET] - offsets) / 2
        wrong += 4 * (crops.LOG_RANGE * outputs[..., crops.FARTHER] - truth[..., 2]).abs()
        wrong += length(outputs[..., crops.HEADING] - 2 * truth[..., 3:]) * 1.5
        return (near * (wrong - scores)).sum(1).mean()

    def error() -> float:
        """Of the hand's middle."""
        found = cropped(test, sight(finder, test.images, device), test.is_left)[0][:, 3]
        return float(np.linalg.norm(found - crops.middles(test.joints), axis=1).mean())

    run.train(name, finder, loss, error, samples=samples, batch=_BATCH, rate=rate, decay=0.05)


def _extension(joints: Tensor) -> Tensor:
    """How far each fingertip is from the wrist, and the thumb's from the palm [mm]: what tells signs apart."""
    return length(joints[:, [4, 4, 8, 12, 16, 20]] - joints[:, [9, 17, 0, 0, 0, 0]])


def _clutter(images: Array, empty: Array, rng: Generator) -> None:
    """Lay two other empty scenes over half of the empty ones: real rooms hold more than the simulator's do."""
    things = images[empty] - np.median(images[empty], axis=(1, 2), keepdims=True)
    for _ in range(2):
        images[empty[::2]] += (rng.permutation(things) * rng.uniform(0, 0.9, (len(empty), 1, 1)))[::2]


def train_poser(poser: SmallNetwork, finder: SmallNetwork, course: Course, test: TrainingSet, run: Run) -> None:
    (name, source, samples, rate), device, test = course, run.device, test.part(test.present)
    steps = _CHUNK // _BATCH

    @lru_cache(1)
    def chunk(number: int) -> tuple[TrainingSet, Array, Array]:
        """Frames, what the finder says of them, and whether that is the hand."""
        rng = run.rng(f"{name}'s frames", number)
        examples = source(_CHUNK, rng)
        _clutter(examples.images, np.flatnonzero(~examples.present), rng)
        sightings, truth = sight(finder, examples.images, device), _sightings(examples)
        apart = np.linalg.norm(sightings[:, :2] - truth[:, :2], axis=1) * np.exp(truth[:, 2])
        return examples, sightings, (apart < 7) & (np.abs(sightings[:, 2] - truth[:, 2]) < 0.7)

    def loss(step: int, rng: Generator) -> Tensor:
        everything, sightings, met = chunk(step // (_ECHOES * steps))
        which = np.arange(step % steps, _CHUNK, steps)
        examples, wrong_side = everything.part(which), rng.random(_BATCH) < _WRONG_SIDE
        mirror = np.where(examples.present, examples.is_left ^ wrong_side, rng.random(_BATCH) < 0.5)
        made, shown = cropped(examples, sightings[which] + rng.normal(0, _JITTER, (_BATCH, 5)), mirror)
        outputs = poser(torch.from_numpy(shown).to(device))[:, 0]
        with torch.autocast(device.type, enabled=False):
            crop, truth = tensor(made, device), tensor(examples.joints, device)
            present, right = tensor(met[which], device), tensor(~wrong_side, device)
            seen = crops.JOINT * outputs[:, : crops.RANGE].view(-1, 21, 3) @ crop[:, :3] + crop[:, 3:]
            joints = seen * (crops.FINE_RANGE * outputs[:, crops.RANGE, None, None]).exp()
            alike = truth * (length(crop[:, 3]) / length(crops.middles(truth)).clamp(min=30))[:, None, None]
            wrong = length(joints - truth).mean(1)
            posing = wrong / UNIT + pose_loss(seen, alike) / 2
            posing += 1.5 * (_extension(seen) - _extension(alike)).abs().mean(1) / UNIT
            odds = crops.LOG_ODDS * outputs[:, crops.PRESENT : crops.SURE + 1] - tensor(np.array([HAND, 0, 0]), device)
            telling = surprise(odds, torch.stack([present, right, right * (wrong < 40)], 1), reduction="none")
            weights = present + np.exp(HAND) * (1 - present)  # errors count as they will at that threshold
            telling = 1.2 * weights * telling[:, 0] + present * (1.5 * telling[:, 1] + 0.2 * right * telling[:, 2])
            return (present * right * posing + telling).mean()

    def error() -> float:
        """With the side given."""
        made, shown = cropped(test, sight(finder, test.images, device), test.is_left)
        joints = crops.posed(poser(torch.from_numpy(shown).to(device))[:, 0].cpu().numpy(), made)
        return float(np.linalg.norm(joints - test.joints, axis=-1).mean())

    run.train(name, poser, loss, error, samples=samples, batch=_BATCH, rate=rate, decay=0.05)
