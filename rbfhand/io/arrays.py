"""NumPy's two file types, read without unpickling anything."""

import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from rbfhand.arrays import Array
from rbfhand.errors import InputError

MOST_NPZ_BYTES = 8 * 2**30  # an .npz is unpacked into memory; an .npy is mapped, and may be any size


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


class _Archive(Mapping[str, Array]):
    """Unpacks only the arrays that are asked for."""

    def __init__(self, path: Path, file: np.lib.npyio.NpzFile) -> None:
        self._path, self._file = path, file

    def __getitem__(self, name: str) -> Array:
        with _reading(self._path):
            return np.asarray(self._file[name])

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
    if sum(member.file_size for member in loaded.zip.infolist()) > MOST_NPZ_BYTES:
        raise InputError(f"{path} unpacks to more than {MOST_NPZ_BYTES // 2**30} GB; split it, or save it as .npy")
    return _Archive(path, loaded)
