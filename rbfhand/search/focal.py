"""A frame with no camera. A hand's depth is measured and its size about known, so its extent gives the focal length."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from rbfhand.geometry.camera import Camera
from rbfhand.hand import anatomy, state
from rbfhand.search.detection import Frame, Wanted
from rbfhand.search.pursuit import Attempt
from rbfhand.search.sensor import Place
from rbfhand.search.settings import FocalSettings
from rbfhand.search.verdict import LEAD


class _Search(Protocol):
    def afresh(self, frame: Frame, place: Place, wanted: Wanted) -> Attempt | None: ...

    def onward(self, frame: Frame, last: Attempt, wanted: Wanted) -> Attempt | None: ...


def guesses(frame: Frame, settings: FocalSettings) -> Iterator[Camera]:
    """Cameras to search with, until one shows a hand."""
    for guess in settings.guesses:
        yield Camera.centred(frame.pixels.shape, guess * max(frame.pixels.shape), estimated=True)


def focused(
    search: _Search, frame: Frame, attempt: Attempt, wanted: Wanted, settings: FocalSettings
) -> tuple[Attempt, float] | None:
    """The same hand, seen with the focal length at which it has the expected size; and the last full search's lead."""
    size, lead = anatomy.SIZE if wanted.shape is None else float(wanted.shape[0]), attempt.clues.item(LEAD)
    for step in range(1, settings.steps + 1):
        growth = attempt.state.item(state.SIZE) / size
        last = step == settings.steps or abs(growth - 1) < settings.settled
        camera = Camera.centred(frame.pixels.shape, attempt.observation.camera.fx * growth, estimated=True)
        frame, centre = frame._replace(camera=camera), attempt.centre / (growth, growth, 1)
        known = wanted if last else wanted._replace(shape=None)
        if found := abs(growth - 1) > settings.new_search and search.afresh(frame, Place(centre), known):
            lead = found.clues.item(LEAD)
        else:
            hand = state.reshaped(attempt.state, np.r_[size, attempt.state[state.THICKNESS :]], centre)
            found = search.onward(frame, attempt._replace(state=hand, centre=centre, age=0), known)
        if not found:
            return None
        attempt = found
        if last:
            break
    return attempt, lead
