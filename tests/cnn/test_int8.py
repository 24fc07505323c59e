"""Our int8 arithmetic in numba, in C and on Xtensa, against TFLite Micro."""

import numpy as np
import pytest

from rbfhand.bench import xtensa
from rbfhand.cnn.export.c_source import c_files, run_c
from rbfhand.cnn.export.checked import traffic
from rbfhand.cnn.export.onnx_graphs import onnx_file, onnx_runtime
from rbfhand.cnn.export.tflite import run_tflite, tflite_file
from rbfhand.cnn.nano.architectures import OUTPUT_STEP, SHAPES
from rbfhand.cnn.nano.int8 import FloatLayer
from rbfhand.cnn.nano.model import Nano, Weights
from rbfhand.hand.kinematics import joints_of
from rbfhand.synth.thermal.scenes import stills
from rbfhand.thermal.clean import clean


@pytest.fixture(scope="module")
def scenes():
    return stills(1000, seed=3)


def random_weights(shape):
    """These saturate, and some channels are dead."""
    rng, networks = np.random.default_rng(0), {}
    for name, architecture in SHAPES[shape].items():
        networks[name] = []
        for g in architecture.geometries():
            weights = rng.normal(size=(g.channels, g.kernel_rows, g.kernel_columns, g.depth)).astype(np.float32)
            weights *= 2 / weights[0].size ** 0.5 * (rng.random((g.channels, 1, 1, 1)) < 0.9)
            step = OUTPUT_STEP if len(networks[name]) + 1 == len(architecture.layers) else rng.uniform(0.005, 0.03)
            networks[name].append(FloatLayer(weights, rng.normal(0, 0.3, g.channels).astype(np.float32), step))
    return Weights(shape, networks)


@pytest.mark.parametrize(("shape", "count"), [("shipped", 1000), ("cropping", 40), ("released", 40)])
def test_every_runtime_gives_the_same_bits(shape, count, scenes, needs, tmp_path):
    needs("cc", xtensa.COMPILER, xtensa.EMULATOR)
    weights = Weights.load() if shape == "shipped" else random_weights(shape)
    networks = weights.int8()
    sources = c_files(networks)
    for name, (inputs, ours) in traffic(weights, clean(scenes.frames[:count]), scenes.camera).items():
        reference = run_tflite(tflite_file(networks[name]), inputs)
        assert len(np.unique(reference)) > 100
        np.testing.assert_array_equal(ours, reference)
        np.testing.assert_array_equal(run_c(sources, name, inputs, ours.shape[1]), reference)
        emulated = xtensa.Emulated(sources, name, inputs[0].size, ours.shape[1], tmp_path)
        np.testing.assert_array_equal(emulated(inputs), reference)


def test_frames_take_under_four_million_instructions_on_average(scenes, needs):
    needs(xtensa.COMPILER, xtensa.EMULATOR)
    weights = Weights.load()
    counts = xtensa.instructions(weights, traffic(weights, clean(scenes.frames[:12]), scenes.camera), 12)
    assert 1e6 < counts.min() < counts.mean() <= 4e6 and counts.max() < 4.6e6


def test_int8_is_as_accurate_as_float(scenes):
    weights = Weights.load()
    floats = {
        name: onnx_runtime(onnx_file(architecture, weights.networks[name]))
        for name, architecture in SHAPES["cropping"].items()
    }
    predictions = (Nano(networks)(clean(scenes.frames), scenes.camera) for networks in (floats, weights.int8()))
    first, second = (
        np.linalg.norm(prediction.joints - joints_of(scenes.states), axis=-1).mean() for prediction in predictions
    )
    assert first < 53 and abs(first - second) < 0.3
