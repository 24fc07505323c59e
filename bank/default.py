"""The bank that estimation uses: the one named, the largest one kept, or one built now."""

import logging
from pathlib import Path

from rbfhand.bank import home
from rbfhand.bank.store import Bank
from rbfhand.errors import InputError

log = logging.getLogger("rbfhand")


def open_bank(path: Path | str | None = None, sensor: str = "depth", method: str = "rbfn") -> Bank:
    """A bank for this sensor and method."""
    bank = home.largest(sensor, method) if path is None else Bank(Path(path))
    if bank is None:
        from rbfhand.bank.build import build
        from rbfhand.synth.recipes import recipe_for

        recipe = recipe_for(sensor, method)
        message = "No bank yet: building the default one for %s frames and --method %s in %s. This happens once."
        log.warning(message, sensor, method, home.root())
        bank = build(recipe, *recipe.grid)
    if (bank.order["sensor"], bank.order["method"]) != (sensor, method):
        has = "{sensor} frames and --method {method}".format(**bank.order)
        raise InputError(f"the bank in {bank.path} is for {has}, not {sensor} frames and --method {method}")
    return bank
