"""Where banks and the network cache live, and which bank is the default."""

import os
from pathlib import Path

from platformdirs import user_cache_path

from rbfhand.bank.store import ARTICULATION, MANIFEST, ROTATION, Bank


def root() -> Path:
    """$RBFHAND_HOME, or the platform's user cache folder."""
    return Path(os.environ.get("RBFHAND_HOME") or user_cache_path("rbfhand")).expanduser()


def banks() -> Path:
    return root() / "banks"


def networks() -> Path:
    return root() / "networks"


def largest(sensor: str, method: str) -> Bank | None:
    """The kept bank with the most cells; of equal ones, the newest."""
    found = []
    for manifest in banks().glob(f"{sensor}-{method}-*/{MANIFEST}"):
        found.append((Bank(manifest.parent), manifest.stat().st_mtime))
    if not found:
        return None
    return max(found, key=lambda item: (item[0].counts[ARTICULATION] * item[0].counts[ROTATION], item[1]))[0]
