"""The banks that are kept in the cache folder."""

import logging
from pathlib import Path

from rbfhand import folders
from rbfhand.bank.store import MANIFEST, Bank
from rbfhand.errors import InputError

log = logging.getLogger("rbfhand")


def folder() -> Path:
    return folders.cache() / "banks"


def largest_first(sensor: str, method: str) -> list[Bank]:
    """By their cells; of equal ones, the newest first. Those that cannot be opened are passed over."""
    found = []
    for manifest in folder().glob(f"{sensor}-{method}-*/{MANIFEST}"):
        try:
            found.append((Bank(manifest.parent), manifest.stat().st_mtime))
        except (InputError, OSError) as error:
            pass_over(error)
    found.sort(key=lambda item: (item[0].order["articulations"] * item[0].order["rotations"], item[1]), reverse=True)
    return [bank for bank, _ in found]


def pass_over(cause: Exception) -> None:
    log.warning("Passing over a kept bank: %s.", cause)
