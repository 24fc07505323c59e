"""From training to NanoTapor's weights, in either shape."""

import numpy as np
import torch

from rbfhand.arrays import Array
from rbfhand.cnn.nano import crops, inputs
from rbfhand.cnn.nano.architectures import OUTPUT_STEP, SHAPES
from rbfhand.cnn.nano.int8 import FloatLayer
from rbfhand.cnn.nano.model import Weights
from rbfhand.cnn.pytorch import train_cropping
from rbfhand.cnn.pytorch.nano import SmallNetwork
from rbfhand.cnn.pytorch.tapor import Tapor
from rbfhand.cnn.pytorch.train_cropping import Course, train_finder, train_poser
from rbfhand.cnn.pytorch.train_released import train_released
from rbfhand.cnn.pytorch.training import Run
from rbfhand.cnn.training_set import Sampler, TrainingSet

_SURVEYED = 2048  # frames that set the ranges of the int8 activations
_CAUTION = 0.5  # taken off the log odds of a hand, since real rooms hold things that training has not seen
_CLIPPED = 1e-5  # the share of those that may exceed them


def cropping_weights(
    source: Sampler, test: TrainingSet, samples: int, run: Run, finishing: Sampler | None = None
) -> Weights:
    """`samples` are the poser's. Both networks then get a short second course from `finishing`, if that is given."""
    finder, poser = (SmallNetwork(architecture) for architecture in SHAPES["cropping"].values())
    train_finder(finder, Course("finder", source, int(0.55 * samples), 4e-3), test, run)
    train_poser(poser, finder, Course("poser", source, samples, 4e-3), test, run)
    if finishing:
        train_finder(finder, Course("finder's finish", finishing, samples // 10, 1.5e-3), test, run)
        train_poser(poser, finder, Course("poser's finish", finishing, samples // 8, 1e-3), test, run)
    return _cropping(finder, poser, source(_SURVEYED, run.rng("ranges", 0)), run.device)


@torch.no_grad()
def _cropping(finder: SmallNetwork, poser: SmallNetwork, examples: TrainingSet, device: torch.device) -> Weights:
    sightings, whole = train_cropping.sight(finder, examples.images, device), inputs.whole(examples.images)
    patches = train_cropping.cropped(examples, sightings, np.arange(len(whole)) % 2 == 1)[1]
    layers = _layers(finder, whole)
    # Only the differences between scores mean anything, so training lets them drift out of int8's range.
    usual = float(finder(torch.from_numpy(whole))[..., crops.SCORE].amax(1).median())
    layers[-1].biases[crops.SCORE] -= usual
    for part in layers[-1][:2]:
        part[crops.SCORE] *= crops.LOG_ODDS / crops.STORED_SCORE
    posing = _layers(poser, patches)
    posing[-1].biases[crops.PRESENT] -= _CAUTION / crops.LOG_ODDS
    return Weights("cropping", {"finder": layers, "poser": posing})


def released_weights(
    source: Sampler, test: TrainingSet, samples: int, run: Run, teacher: Tapor | None, adaptor: str
) -> Weights:
    student = train_released(source, test, samples, run, teacher, adaptor)
    examples = source(_SURVEYED, run.rng("ranges", 0))
    return Weights("released", {"whole": _layers(student, inputs.whole(examples.images, examples.lenses))})


@torch.no_grad()
def _layers(network: SmallNetwork, shown: Array) -> list[FloatLayer]:
    hidden = network.cpu().activations(torch.from_numpy(shown))[:-1]
    steps = [max(float(np.quantile(maps.numpy(), 1 - _CLIPPED)), 0.1) / 255 for maps in hidden] + [OUTPUT_STEP]
    folded = ([part.detach().numpy().copy() for part in stage.folded()] for stage in network.stages)
    return [FloatLayer(weights, biases, step) for (weights, biases), step in zip(folded, steps, strict=True)]
