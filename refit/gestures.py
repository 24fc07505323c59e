"""Fitting a sensor's built-in gestures to poses that are estimated on simulated frames."""

import numpy as np
from joblib import Parallel, delayed

from rbfhand.arrays import Array
from rbfhand.bank.cache import NetworkCache
from rbfhand.bank.store import Bank
from rbfhand.gestures import GESTURES, classifier
from rbfhand.hand.kinematics import joints_of
from rbfhand.methods import open_method
from rbfhand.options import Options
from rbfhand.refit.perceptron import fitted_layers
from rbfhand.search.detection import Method, Wanted
from rbfhand.search.driver import Search
from rbfhand.search.sensor import Sensor
from rbfhand.search.verdict import Verdict
from rbfhand.synth.simulator import simulator_of

_TRUE_EVERY = 4  # one hand in so many also counts in its true pose


def fitted_gestures(sensor: Sensor, bank: Bank, verdict: Verdict) -> list[Array]:
    """The layers of the mean of five perceptrons."""
    settings = sensor.settings.gestures
    batches = Parallel()(delayed(_samples)(sensor, bank, verdict, batch) for batch in range(settings.batches))
    features, labels = map(np.concatenate, zip(*batches, strict=True))
    layers = fitted_layers(features, labels, (64, 32), 5, alpha=0.15, max_iter=25)
    layers[-1][GESTURES.index("none"), -1] -= np.float32(settings.lenience)
    return layers


def _samples(sensor: Sensor, bank: Bank, verdict: Verdict, batch: int) -> tuple[Array, Array]:
    (scenes, labels), methods = simulator_of(sensor).gesture_scenes(batch), sensor.settings.gestures.methods
    method: Method
    if (name := methods[batch % len(methods)]) == "rbfn":
        method = Search(sensor, NetworkCache(bank), True, verdict)
    else:
        method = open_method(sensor, Options(method=name))[0]
    found = [method.detect(sensor.frame(pixels, scenes.camera), Wanted()) for pixels in scenes.frames]
    states = np.array([*(hands[0].state for hands in found if hands), *scenes.states[::_TRUE_EVERY]])
    shown = np.concatenate([labels[[bool(hands) for hands in found]], labels[::_TRUE_EVERY]])
    return classifier.features_of(states, joints_of(states)), shown
