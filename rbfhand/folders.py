"""Where rbfhand keeps things. $RBFHAND_HOME stands for both folders."""

import os
from pathlib import Path

from platformdirs import user_cache_path, user_data_path


def cache() -> Path:
    """For what can be made again: banks, networks and compiled kernels."""
    return Path(os.environ.get("RBFHAND_HOME") or user_cache_path("rbfhand")).expanduser()


def data() -> Path:
    """For what cannot."""
    return Path(os.environ.get("RBFHAND_HOME") or user_data_path("rbfhand")).expanduser()
