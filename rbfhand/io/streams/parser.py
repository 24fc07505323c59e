"""One parser for every kind of stream."""

from rbfhand.io.streams.packets import FirmwarePackets, GyPackets, Record
from rbfhand.io.streams.text import Text

STREAMED = "thermal"  # the sensor whose frames all these streams carry


class Parser:
    """Takes bytes in pieces of any size. The first good record settles which kind of stream it is."""

    def __init__(self, live: bool = False) -> None:
        self._text = Text(live)
        self._kinds: list[FirmwarePackets | GyPackets | Text] = [FirmwarePackets(), GyPackets(), self._text]

    def feed(self, data: bytes, last: bool = False) -> list[Record]:
        """The records that these bytes complete; `last` says that no more will come."""
        for kind in self._kinds:
            if records := kind.feed(data, last):
                self._kinds = [kind]
                return records
        return []

    @property
    def skipped(self) -> int:
        """Damaged records so far."""
        return self._kinds[0].skipped if len(self._kinds) == 1 else 0

    def cause(self) -> str | None:
        """Why there has been no record, if the bytes tell."""
        return self._text.cause()
