"""Reading plain data and numeric arrays from a pickle, without running anything that the file names.

Unpickling calls whatever functions a file asks for. Here the few names that NumPy writes stand for inert
records of our own, and any other name is refused.
"""

import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np

from rbfhand.arrays import Array
from rbfhand.errors import InputError

MOST_BYTES = 4 * 2**30
_NAMES = re.compile(
    r"numpy\.(ndarray|dtype)|numpy\._?core\.(multiarray\.(_reconstruct|scalar)|numeric\._frombuffer)"
    r"|_codecs\.encode|(builtins|__builtin__)\.bytes"
)


class _Call:
    """A call that the file asked for, and that was not made."""

    def __init__(self, name: str, arguments: tuple[Any, ...]) -> None:
        self.name, self.arguments = name, arguments
        self.state: Any = None

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if not _NAMES.fullmatch(f"{module}.{name}"):
            raise InputError(f"it asks to run {f'{module}.{name}'[:60]!r}; only plain data and arrays are read")
        return lambda *arguments: _Call(name, arguments)


def load_pickle(path: Path) -> Any:
    """The file's content. Use `to_array` on the parts that hold numbers."""
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"a pickle is at most {MOST_BYTES // 2**30} GB")
    with open(path, "rb") as file:
        try:
            return _Unpickler(file, encoding="latin1").load()
        except InputError:
            raise
        except Exception:  # a damaged pickle can raise almost anything
            raise InputError("truncated, damaged or not a pickle") from None


def to_array(value: Any, depth: int = 2) -> Array:
    """The float32 array that a part of a pickle stands for: an array, a number, or short lists of them."""
    try:
        if isinstance(value, list | tuple) and depth and len(value) <= 1024:
            return np.array([to_array(item, depth - 1) for item in value], np.float32)
        if not isinstance(value, _Call):
            return np.array(float(value), np.float32)
        if value.name == "scalar":
            (kind, data), shape, by_columns = value.arguments, (), False
        elif value.name == "_frombuffer":
            data, kind, shape, by_columns = *value.arguments[:3], value.arguments[3] == "F"
        else:
            _, shape, kind, by_columns, data = value.state
        if not re.fullmatch("[fiu][1248]", kind.arguments[0]):
            raise TypeError
        if isinstance(data, _Call):
            data = data.arguments[0] if data.arguments else b""
        flat = np.frombuffer(
            data.encode("latin1") if isinstance(data, str) else data, kind.state[1] + kind.arguments[0]
        )
        return flat.reshape(shape, order="F" if by_columns else "C").astype(np.float32)
    except TypeError, ValueError, AttributeError, IndexError, OverflowError:
        raise InputError("it holds something other than numbers where frames or joints should be") from None
