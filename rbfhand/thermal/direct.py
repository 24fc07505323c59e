"""The sensor of the neural methods, which go from an image straight to joints."""

from collections.abc import Callable
from typing import NamedTuple

from rbfhand.arrays import Array
from rbfhand.hand import state
from rbfhand.hand.joint_fit import states_near
from rbfhand.sensor import Finding, Frame, Wanted, chance
from rbfhand.thermal.clean import clean
from rbfhand.thermal.lens import Lens
from rbfhand.thermal.visibility import hidden_by_itself

HAND = 2.0  # the log odds from which there is a hand; six training frames in seven have one
_CONTINUITY = 1.5  # what it adds to them that one was there a moment ago


class Guesses(NamedTuple):
    joints: Array  # (N, 21, 3) [mm]
    presence: Array  # (N,) the log odds of a hand
    is_left: Array | None = None  # None if only the joints tell
    sure: Array | None = None  # the log odds that a hand's joints are within 40 mm, if the model knows them


Guesser = Callable[[Array, Lens, slice], Guesses]  # of cleaned images, their lens, and the sides that may occur


def finding_of(joints: Array, confidence: float, lens: Lens, wanted: Wanted) -> Finding:
    """The hand model fitted to a network's joints (21, 3), so that the pose gives the result's joints back."""
    hands, misses = states_near(joints[None], wanted.sides)
    if wanted.shape is not None:
        state.resize(hands[0], wanted.shape[0])
    return Finding(hands[0], confidence, float(misses[0]), hidden_by_itself(hands[0], lens), lens)


class DirectSensor:
    jitter, loyalty = 8.0, 0.0

    def __init__(self, guesser: Guesser) -> None:
        self._guesser = guesser

    def locate(self, frame: Frame, wanted: Wanted, credit: float = 0) -> Finding | None:
        assert isinstance(frame.camera, Lens)
        image = clean(frame.pixels[None])
        guess = self._guesser(image, frame.camera, wanted.sides)
        if not (image.any() and guess.presence[0] + credit > HAND):
            return None
        confidence = chance(guess.presence[0] + credit) * (1 if guess.sure is None else chance(guess.sure[0]))
        if guess.is_left is not None:
            wanted = wanted._replace(sides=slice(int(guess.is_left[0]), int(guess.is_left[0]) + 1))
        return finding_of(guess.joints[0], confidence, frame.camera, wanted)

    def follow(self, frame: Frame, wanted: Wanted, last: Finding) -> Finding | None:
        return self.locate(frame, wanted, _CONTINUITY)
