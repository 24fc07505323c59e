"""The array type of all annotations. Shapes and units are in the docstrings."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
