"""Text logs and tables: a frame on each line, a row on each line, or a pixel on each line."""

import re
from collections import Counter

import numpy as np

from rbfhand.arrays import Array
from rbfhand.io.streams.lines import Line
from rbfhand.io.streams.packets import Record
from rbfhand.thermal.mlx90640 import COLUMNS, PIXELS, ROWS, SHAPE

_LONGEST = 2**16  # of a line [bytes]
_MOST_EXTRA = 8  # numbers beside the pixels
_MOST_HELD = 1024 * ROWS  # rows that wait for the end of their block
_NOT_TEXT = b"\0\xef\xbb\xbf\xfe\xff"  # byte-order marks, and the other half of each UTF-16 character
_LINE_END = re.compile(rb"\r*\n|\r(?=[^\r\n])")
_SUMMARY = re.compile(
    rb"\W*(grand )?(total|sum|mean|average|median|min|max)\w*\W", re.IGNORECASE
)  # a table's last rows
_PIXEL = re.compile(rb"\s*Pixel (\d+): *(-?\d+\.\d+|nan)")


class Text:
    """With `live`, 24 rows are a frame as soon as they have come. Otherwise their block has to be whole frames."""

    def __init__(self, live: bool = False) -> None:
        self._live, self._rest, self._damaged, self._remarks = live, b"", 0, 0
        self._header: tuple[Array, int] | None = None  # the pixels' fields, and how many fields a line has
        self._layout: tuple[int, int] | None = None  # the numbers on a line, and where among them the pixels start
        self._last_count, self._counts = 0, Counter[int]()
        self._rows: list[Array | None] = []  # None is a damaged one
        self._block, self._labelled = 0, False  # rows so far; whether they start with a label
        self._pixels: list[float] = []

    @property
    def skipped(self) -> int:
        """Other lines count only between frames that are one line each."""
        return self._damaged + (self._remarks if self._layout else 0)

    def feed(self, data: bytes, last: bool = False) -> list[Record]:
        *lines, rest = _LINE_END.split(self._rest + data.translate(None, _NOT_TEXT) + b"\n\n" * last)
        self._rest = rest if len(rest) <= _LONGEST else b"cut"
        frames = [frame for line in lines for frame in self._read(line if len(line) <= _LONGEST else b"cut")]
        with np.errstate(over="ignore"):
            return [Record(frame.astype(np.float32).reshape(SHAPE)) for frame in frames]

    def cause(self) -> str | None:
        """Why there has been no frame, if there have been lists of numbers."""
        if self._header and len(self._header[0]) != PIXELS:
            return f"its header names {len(self._header[0])} pixels, not 768"
        if not self._counts:
            return None
        count = self._counts.most_common(1)[0][0]
        if count in (16, 17) or 192 <= count <= 192 + _MOST_EXTRA:
            return "these frames have 192 pixels, as an MLX90641's do; rbfhand needs the MLX90640's 32×24"
        if PIXELS < count <= PIXELS + _MOST_EXTRA:
            return f"its lines have {count} numbers, and any 768 may be the pixels; add a header row or drop the others"
        if count in (COLUMNS, COLUMNS + 1):
            return "its rows of 32 numbers do not come in blocks of 24, with some other line between frames"
        return f"its lines have {count} numbers; a frame is 768 on one line, or 24 lines of 32"

    def _read(self, text: bytes) -> list[Array]:
        if pixel := _PIXEL.match(text):
            return self._pixel(int(pixel[1][:9]), float(pixel[2]))
        line = Line.of(text)
        start, end = line.longest_run()
        if (named := line.header(PIXELS)) is not None:
            self._header = (named, len(line.fields)) if len(named) == PIXELS or not self._layout else self._header
            return []
        if len(line.fields) < PIXELS // 2 and (named := line.header(COLUMNS)) is not None:
            self._labelled = named[0] == 1
            return self._end_block()
        if end - start > _MOST_EXTRA and len(self._counts) < 1000:
            self._counts[end - start] += 1
        if COLUMNS // 2 < np.isfinite(line.values).sum() < 3 * COLUMNS // 2 and not self._layout:
            return self._row(line.values[start:end])
        ended = self._end_block()
        if len(line.fields) < 3 * COLUMNS // 2 or _SUMMARY.match(text):
            self._remarks += bool(text.strip(b" \t,;"))
            return ended
        frame = self._frame(line, start, end)
        self._damaged += start < end and (frame is None or len(line.fields) > PIXELS + 2 * COLUMNS)  # two lines in one
        return ended if frame is None else [*ended, frame]

    def _frame(self, line: Line, start: int, end: int) -> Array | None:
        count, repeated = end - start, end - start == self._last_count
        self._last_count = count
        if self._header and len(line.fields) - self._header[1] in (0, not line.fields[-1].strip()):
            pixels = self._header[0]
            if len(pixels) == PIXELS and start < end and not np.isin(line.text, pixels).any():
                self._layout = self._layout or (count, 0)
                return line.values[pixels]
            return None
        if self._header and self._layout:
            return None
        if PIXELS <= count <= PIXELS + _MOST_EXTRA and (self._layout is None or repeated) and not self._is_laid(count):
            self._header = None
            found = start if count == PIXELS else line.pixels_start(start, end)
            self._layout = self._layout if found is None else (count, found - start)
        if self._layout and self._is_laid(count):
            return line.values[start + self._layout[1] :][:PIXELS]
        return None

    def _is_laid(self, count: int) -> bool:
        return self._layout is not None and self._layout[0] == count

    def _row(self, values: Array) -> list[Array]:
        numbered = len(values) == COLUMNS + 1 and (self._labelled or values[0] - self._block % ROWS in (0, 1))
        self._rows.append(values[1:] if numbered else values if len(values) == COLUMNS else None)
        self._block += 1
        if not self._live:
            return self._frames() if len(self._rows) == _MOST_HELD else []
        if self._block > ROWS:  # with nothing between frames, a port cannot tell where one starts
            self._rows = [None]
        return self._frames() if self._block == ROWS else []

    def _frames(self) -> list[Array]:
        blocks, self._rows = [self._rows[at : at + ROWS] for at in range(0, len(self._rows), ROWS)], []
        whole = [np.array(block) for block in blocks if all(row is not None for row in block)]
        self._damaged += len(blocks) - len(whole)
        return whole

    def _end_block(self) -> list[Array]:
        if len(self._rows) % ROWS:
            self._rows = [None] * len(self._rows)
        self._block = 0
        return self._frames()

    def _pixel(self, index: int, value: float) -> list[Array]:
        if index != len(self._pixels):
            self._damaged += bool(self._pixels)
            self._pixels = []
        if index == len(self._pixels):
            self._pixels.append(value)
        if len(self._pixels) < PIXELS:
            return []
        frame, self._pixels = np.array(self._pixels), []
        return [frame]
