"""A user's labelled thermal frames, to train a CNN on."""

import hashlib
from pathlib import Path

import numpy as np
from numpy.random import Generator

from rbfhand.cnn.training_set import Sampler, TrainingSet, joined
from rbfhand.errors import InputError
from rbfhand.hand.joint_fit import states_near
from rbfhand.hand.state import is_left
from rbfhand.io.clips import Given
from rbfhand.io.datasets.labelled import read_labelled
from rbfhand.thermal.clean import clean

_FEWEST, _MOST_HELD = 50, 256
_EMPTY, _NOISE = 0.15, 0.1  # the share of frames drawn with no hand; the noise added [K]


class UserSet:
    """A `Sampler`. The last tenth of the labelled frames is held out.

    A frame with no label may still show a hand, so frames with none come from `empty`.
    """

    def __init__(self, path: Path, lens: int | None, empty: Sampler) -> None:
        parts = []
        for clip, joints in read_labelled(path, Given(lens=lens)):
            if "nano" not in clip.sensor.methods:
                raise InputError(
                    f"{path}: Tapor and NanoTapor learn from thermal frames, not {clip.sensor.name} frames"
                )
            assert clip.camera
            frames = [clip.sensor.frame(frame, clip.camera).pixels for frame in clip.frames]
            images = clean(np.array(frames, np.float32))
            used = np.isfinite(joints).all((1, 2)) & images.any((1, 2))
            given = clip.hand in ("left", "right")
            left = np.full(used.sum(), clip.hand == "left") if given else is_left(states_near(joints[used])[0])
            parts.append(TrainingSet(images[used], np.full(len(left), clip.camera.lens), joints[used], left))
        if (count := sum(len(examples.images) for examples in parts)) < _FEWEST:
            raise InputError(f"training needs {_FEWEST} labelled frames or more, and {path} has {count}")
        everything, kept = joined(parts), count - count // 10
        if not np.median(everything.joints[..., 2]) > 0:
            raise InputError(f"{path}: its joints lie behind the sensor; z has to point forward")
        self._kept, self._empty = everything.part(slice(kept)), empty
        self.held_out = everything.part(slice(kept, None, count // 10 // _MOST_HELD + 1))
        self.digest = hashlib.sha256(b"".join(column.tobytes() for column in everything)).hexdigest()[:12]

    def __call__(self, count: int, rng: Generator) -> TrainingSet:
        """Half of the hands are mirrored, with their frames."""
        drawn = self._kept.part(rng.integers(len(self._kept.images), size=count - round(_EMPTY * count)))
        flip = rng.random(len(drawn.images)) < 0.5
        drawn.images[flip] = drawn.images[flip, :, ::-1]
        drawn.images[:] += _NOISE * rng.standard_normal(drawn.images.shape, np.float32)
        drawn.joints[flip, :, 0] *= -1
        drawn.is_left[:] ^= flip
        return joined([drawn, self._empty(count - len(flip), rng)])
