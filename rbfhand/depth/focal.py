"""A frame with no camera. A hand's depth is measured and its size about known, so its extent gives the focal length."""

from collections.abc import Iterator

import numpy as np

from rbfhand.camera import Camera
from rbfhand.depth import verdict
from rbfhand.depth.pursuit import Attempt, Pursuit
from rbfhand.depth.view import DepthView
from rbfhand.hand import anatomy, state
from rbfhand.sensor import Frame, Wanted

_GUESSES = (0.74, 0.5, 1.1, 1.7, 2.6)  # as multiples of the frame's longer side
_MOST_STEPS = 4  # one falls short, because the focal length leaves the hand's extent in depth alone
_SETTLED, _NEW_SEARCH = 0.015, 0.15  # shares by which the size is off: close enough, and too far to fit from


def guesses(frame: Frame) -> Iterator[Camera]:
    """Cameras to search with, until one shows a hand: a hand is found within about a quarter of its true size."""
    for guess in _GUESSES:
        yield Camera.centred(frame.pixels.shape, guess * max(frame.pixels.shape), estimated=True)


def focused(pursuit: Pursuit, frame: Frame, attempt: Attempt, wanted: Wanted) -> Attempt | None:
    """The same hand, seen with the focal length at which it has the expected size."""
    size = anatomy.SIZE if wanted.shape is None else float(wanted.shape[0])
    any_size, lead = Wanted(wanted.sides), attempt.clues[verdict.LEAD]
    for step in range(_MOST_STEPS):
        hand = state.turned(attempt.state, attempt.view.axes)
        growth = float(hand[state.SIZE]) / size
        last = step == _MOST_STEPS - 1 or abs(growth - 1) < _SETTLED
        camera = Camera.centred(frame.pixels.shape, attempt.view.camera.fx * growth, estimated=True)
        centre = state.centres_of(hand) / (growth, growth, 1)
        view = DepthView(frame.pixels, frame.unit, camera, centre, size / anatomy.SIZE)
        if view.is_empty:
            return None
        if abs(growth - 1) > _NEW_SEARCH and (
            found := pursuit.afresh(frame, camera, centre, wanted if last else any_size)
        ):
            attempt, lead = found, found.clues[verdict.LEAD]
        else:
            hand = state.turned(state.reshaped(hand, np.r_[size, hand[state.THICKNESS :]], centre), view.axes.T)
            attempt = pursuit.onward(view, hand, attempt.cost, wanted if last else any_size)
        if last:
            break
    attempt.clues[verdict.LEAD] = lead
    return attempt
