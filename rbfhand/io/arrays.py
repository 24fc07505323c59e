"""NumPy's two file types, read without unpickling anything."""

import math
import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from rbfhand.arrays import Array
from rbfhand.errors import InputError

MOST_NPZ_BYTES = 8 * 2**30  # of an array that is unpacked whole; an .npy is mapped, and may be any size
PIECE = 2**24  # a long stack is unpacked this many bytes at a time


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error, tokenize.TokenError) as error:
        if "object" in str(error).lower() and "pickled" not in str(error):
            raise InputError(f"{path} holds Python objects, which are never loaded; save plain arrays") from None
        raise InputError(f"{path} is truncated, damaged or not a NumPy file") from None


def _is_stack(shape: tuple[int, ...]) -> bool:
    return shape[1:] == (768,) or (len(shape) > 2 and shape[2] > 4)


def mapped_pieces(path: Path) -> Iterator[Array]:
    """An .npy's array, or a long stack's parts. Each is mapped anew, so that those done with leave the memory."""
    whole = load_arrays(path)[""]
    if whole.nbytes <= 2 * PIECE or not _is_stack(whole.shape):
        yield whole
        return
    for at in range(0, len(whole), count := PIECE // whole[0].nbytes + 1):
        yield load_arrays(path)[""][at : at + count]


class Archive(Mapping[str, Array]):
    """Unpacks only the arrays that are asked for."""

    def __init__(self, path: Path, file: np.lib.npyio.NpzFile) -> None:
        assert file.zip
        self._path, self._file, self._zip = path, file, file.zip

    def __getitem__(self, name: str) -> Array:
        if name in self and self._size(name) > MOST_NPZ_BYTES:
            raise InputError(f"{self._path}: {name} unpacks to more than {MOST_NPZ_BYTES // 2**30} GB; split it")
        with _reading(self._path):
            return np.asarray(self._file[name])

    def _size(self, name: str) -> int:
        return sum(member.file_size for member in self._zip.infolist() if member.filename in (name, f"{name}.npy"))

    def pieces(self, name: str) -> Iterator[Array]:
        """An array; or, if it is a long stack of frames, its parts one after the other."""
        if self._size(name) > 2 * PIECE and f"{name}.npy" in self._zip.namelist():
            with _reading(self._path), self._zip.open(f"{name}.npy") as member:
                first = npy.read_magic(member) == (1, 0)
                shape, by_columns, dtype = (npy.read_array_header_1_0 if first else npy.read_array_header_2_0)(member)
                size = math.prod(shape[1:]) * dtype.itemsize
                if _is_stack(shape) and not by_columns and not dtype.hasobject and 0 < size <= 16 * PIECE:
                    for at in range(0, shape[0], count := PIECE // size + 1):
                        rows = min(count, shape[0] - at)
                        yield np.frombuffer(member.read(rows * size), dtype).reshape(rows, *shape[1:]).copy()
                    return
        yield self[name]

    def __contains__(self, name: object) -> bool:
        return name in self._file.files

    def __iter__(self) -> Iterator[str]:
        return iter(self._file.files)

    def __len__(self) -> int:
        return len(self._file.files)


def load_arrays(path: Path) -> Mapping[str, Array]:
    """An .npz's arrays by name, or an .npy's one array, memory-mapped, under the empty name."""
    with _reading(path):
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return {"": np.asarray(loaded)}
    return Archive(path, loaded)
