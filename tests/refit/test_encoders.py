import numpy as np
import pytest

from rbfhand import sensors
from rbfhand.refit.encoders.training import trained
from rbfhand.refit.train_encoder import MODELS


@pytest.mark.parametrize("name", MODELS)
def test_training_makes_networks_like_the_shipped_ones(name):
    arrays = trained(MODELS[name], MODELS[name].budget._replace(batches=1, steps_each=2, step_sizes=(16, 16)))
    shipped = np.load(sensors.named(name).feature_weights[0])
    assert {key: (a.shape, a.dtype) for key, a in arrays.items()} == {
        key: (a.shape, a.dtype) for key, a in shipped.items()
    }
    assert all(np.isfinite(array).all() and array.any() for array in arrays.values())
