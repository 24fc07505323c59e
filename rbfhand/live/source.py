"""What a live source delivers."""

import logging
from collections.abc import Generator
from typing import NamedTuple

from rbfhand.io.clips import Clip
from rbfhand.io.streams.packets import DevicePose

RETRY = 0.25  # between attempts to connect [s]

log = logging.getLogger("rbfhand")


class Shot(NamedTuple):
    """The newest frame."""

    clip: Clip  # of one frame, or of none if only a device's own pose was asked for
    time: float  # when it arrived, by `time.monotonic` [s]
    dropped: int = 0  # older frames that were passed over for it
    damaged: int = 0  # records that were skipped since the last shot
    pose: DevicePose | None = None


# None says that there is nothing yet, at least twice a second, so that the caller can give up.
Shots = Generator[Shot | None]


class Notice:
    """Says what is wrong once, and that it is over."""

    def __init__(self, name: str) -> None:
        self._name, self._said = name, set[str]()

    def trouble(self, message: str) -> None:
        if message not in self._said and len(self._said) < 20:
            log.warning("%s: %s.", self._name, message)
            self._said.add(message)

    def working(self) -> None:
        if self._said:
            log.warning("%s: receiving frames.", self._name)
            self._said.clear()
