"""Takes simulated frames, and wild ones, through every method's kernels: `python workload.py SENSOR OUTPUT`."""

import sys

import numpy as np

import rbfhand
from rbfhand import sensors
from rbfhand.synth.simulator import simulator_of

name, output = sys.argv[1:]
simulator, rng = simulator_of(sensors.named(name)), np.random.default_rng(0)
frames, _, camera = simulator.examples(40, seed=5)
spoiled = np.where(rng.random(frames.shape) < rng.random((len(frames), 1, 1)) ** 2, rng.permuted(frames), frames)
wild = np.concatenate(
    [spoiled, np.roll(frames, np.array(frames.shape[1:]) // 2, (1, 2)), frames[:3] * 0, frames[:9] // 4]
)
variants = [{}, {"fit": False}, {"track": True}, *[{"method": "nano"}] * ("nano" in simulator.sensor.methods)]
np.save(output, [rbfhand.estimate(frames, camera, **options).joints for options in variants])
for options in (*variants, {"intrinsics": None, "lens": 110}):
    rbfhand.estimate(wild, **{"intrinsics": camera} | options)
