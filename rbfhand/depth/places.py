"""The hand finder: seeds, ranked and re-centred by the initialiser."""

from collections.abc import Iterator

import numpy as np

from rbfhand.arrays import Array
from rbfhand.camera import Camera
from rbfhand.depth.seeds import find_seeds
from rbfhand.depth.view import DepthView
from rbfhand.refine import Search
from rbfhand.sensor import Frame

# The initialiser's answers that earn a place a second look, a search if nothing better turns up, and one at once.
_CONCEIVABLE, _POSSIBLE, _LIKELY = 0.12, 0.25, 0.75
_SAME_PLACE = 70.0  # [mm]


def places(frame: Frame, camera: Camera, search: Search) -> Iterator[DepthView]:
    """Views centred on what may be hands, the likeliest first. Each is found only when it is asked for."""
    given: list[Array] = []

    def fresh(centre: Array) -> bool:
        return all(np.square(centre - other).sum() > _SAME_PLACE**2 for other in given)

    def look(centre: Array) -> tuple[float, Array]:
        view = DepthView(frame.pixels, frame.unit, camera, centre)
        if view.is_empty:
            return 0.0, centre
        opinion = search.glance(view)
        return opinion.present, view.axes @ opinion.centre

    def give(centre: Array) -> Iterator[DepthView]:
        if fresh(centre):
            given.append(centre)
            yield DepthView(frame.pixels, frame.unit, camera, centre)

    later = []
    for seed in filter(fresh, find_seeds(frame.pixels, frame.unit, camera)):
        present, centre = look(seed)
        if present > _CONCEIVABLE and fresh(centre):
            present, centre = look(centre)
            if present > _LIKELY:
                yield from give(centre)
            elif present > _POSSIBLE:
                later.append((present, centre))
    for _, centre in sorted(later, key=lambda place: -place[0]):
        yield from give(centre)
