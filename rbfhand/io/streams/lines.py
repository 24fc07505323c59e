"""The numbers on one line of a log or a table."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.thermal.mlx90640 import COLUMNS, PIXELS

_MANY = 11  # separators that make a line a list
_SPACED_DECIMAL_COMMAS = re.compile(rb"\d,\d+ +-?\d+,\d+ +-?\d")
_QUOTED_DECIMAL_COMMA = re.compile(rb'"(\s*-?\d+),(\d+[^",]*)"')
_INNER_BRACKETS = re.compile(rb"\],*\s*\[")
_LABEL_END = re.compile(rb"->|[\[\]{}=]|:(?!\d)|(?<!\d):")
_UNIT = re.compile(rb"(?<=\d)\s*(?:\xc2?\xb0\s*)?C\b")
_MISSING = {b"", b"ovf", b"null", b"none", b"na", b"n/a", b"#n/a", b"#num!"}
_ODD = 6.0  # how far a pixel can be from all its neighbours [K]


class Line(NamedTuple):
    fields: list[bytes]
    values: Array  # of the fields; NaN for a missing one
    text: list[int]  # the fields that are not numbers

    @classmethod
    def of(cls, line: bytes) -> Line:
        if line.count(b";") > _MANY or line.count(b"\t") > _MANY:
            separator = b";" if line.count(b";") > _MANY else b"\t"
            decimal = line.count(b"," + separator) < _MANY
            line = line.replace(b",", b"." if decimal else b"").replace(separator, b",")
        elif line.count(b",") <= _MANY or _SPACED_DECIMAL_COMMAS.search(line, 0, 200):
            line = b",".join(line.replace(b",", b".").split())
        if line.translate(None, b"0123456789+-.,eE nNaA"):
            line = _INNER_BRACKETS.sub(b",", _QUOTED_DECIMAL_COMMA.sub(rb"\1.\2", line).replace(b'"', b""))
            line = _UNIT.sub(b"", _LABEL_END.sub(b",|,", line))
        fields, values, text = line.split(b","), [], []
        for index, field in enumerate(fields):
            try:
                values.append(float(field))
            except ValueError:
                values.append(np.nan)
                if field.strip().lower() not in _MISSING:
                    text.append(index)
        return cls(fields, np.array(values), text)

    def longest_run(self) -> tuple[int, int]:
        """The start and end of the longest run of numbers, without empty fields at its ends."""
        edges = [-1, *self.text, len(self.fields)]
        start, end = max(pairwise(edges), key=lambda pair: pair[1] - pair[0])
        start += 1
        if end - start in (COLUMNS, PIXELS) and self.fields[end - 1].strip():  # the first pixels may be missing
            return start, end
        while start < end and not self.fields[start].strip():
            start += 1
        while start < end and not self.fields[end - 1].strip():
            end -= 1
        return start, end

    def header(self, count: int) -> Array | None:
        """If this line names about `count` columns as 0, 1, 2 or as p1, p2, p3: their indices, by their numbers."""
        if len(self.text) > 0.9 * count:
            stems = np.array([re.sub(rb"\d+", b"", field).strip() for field in self.fields])
            alike = np.flatnonzero(stems == stems[len(stems) // 2]).tolist()
            numbers = {at: [int(n[:9]) for n in re.findall(rb"\d+", self.fields[at])] for at in alike}
            return np.array(sorted(alike, key=numbers.__getitem__)) if len(alike) > 0.9 * count else None
        for start in range(min(len(self.fields) - count, 16) + 1):
            names = self.values[start : start + count]
            if names[0] in (0, 1) and names[1] == names[0] + 1 and np.mean(np.diff(names) == 1) > 0.99:
                return np.arange(start, start + count)
        return None

    def pixels_start(self, start: int, end: int) -> int | None:
        """Where the pixels start in a run that has a few more numbers, if those are plainly no pixels.

        Such a number is far from the pixels that would be its neighbours, or whole where all pixels have decimals.
        """
        extra, values = end - start - PIXELS, self.values[start:end]
        middle = values[extra:-extra]
        limit = _ODD * (100 if np.nanmedian(middle) > 500 else 1)
        decimals = all(b"." in field for field in self.fields[start + extra : end - extra] if field[-1:].isdigit())

        def odd(values: Array, fields: list[bytes]) -> int:
            """How many of the first numbers cannot be pixels: all up to the last odd one."""
            around = np.r_[values[extra : extra + 2], values[COLUMNS : COLUMNS + extra + 1]]
            far = np.nanmin(np.abs(values[:extra, None] - around), 1, initial=np.inf) > limit
            whole = [decimals and field.strip().isdigit() for field in fields[:extra]]
            return int(np.flatnonzero((far & np.isfinite(values[:extra])) | whole).max(initial=-1)) + 1

        before, after = odd(values, self.fields[start:end]), odd(values[::-1], self.fields[start:end][::-1])
        return start + before if before + after == extra else None
