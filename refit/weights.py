"""A sensor's file of weights: its finder, its verdicts and its gestures."""

import logging

import numpy as np

from rbfhand.bank.cache import NetworkCache
from rbfhand.bank.store import Bank
from rbfhand.gestures import classifier
from rbfhand.io.files import replacing
from rbfhand.parallel.workers import one_blas_thread
from rbfhand.refit.digest import digest_of
from rbfhand.refit.finder import fitted_finder
from rbfhand.refit.gestures import fitted_gestures
from rbfhand.refit.verdict import fitted_verdicts
from rbfhand.search.sensor import Sensor
from rbfhand.search.verdict import FINDER, PARTS, stored_name

log = logging.getLogger("rbfhand")


def refit(sensor: Sensor, bank: Bank) -> None:
    """Write the file. It may share out work with joblib, as that is configured."""
    digest = digest_of(sensor)
    NetworkCache(bank).fill()
    with one_blas_thread():
        log.info("Fitting the %s finder and verdicts.", sensor.name)
        verdicts = fitted_verdicts(sensor, bank, finder := fitted_finder(sensor))
        log.info("Fitting the %s gestures.", sensor.name)
        networks = {FINDER: finder, classifier.NETWORK: fitted_gestures(sensor, bank, verdicts[True])}
    networks |= {stored_name(fit, part): getattr(verdict, part) for fit, verdict in verdicts.items() for part in PARTS}
    arrays = {f"{name}_{index}": layer for name, layers in networks.items() for index, layer in enumerate(layers)}
    with replacing(sensor.weights) as file:
        np.savez_compressed(file, allow_pickle=False, digest=digest, **arrays)


def is_stale(sensor: Sensor) -> bool:
    with np.load(sensor.weights) as stored:
        return str(stored["digest"]) != digest_of(sensor)
