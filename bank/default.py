"""The bank that estimation uses: the one named, the largest sound one kept, or one built now."""

import logging
from pathlib import Path

from rbfhand import folders
from rbfhand.bank import kept
from rbfhand.bank.cache import NetworkCache
from rbfhand.bank.store import Bank, DamagedBank
from rbfhand.errors import InputError
from rbfhand.search.sensor import Sensor

log = logging.getLogger("rbfhand")


def open_networks(
    sensor: Sensor,
    method: str = "rbfn",
    path: Path | str | None = None,
    memory_mb: float | None = None,
    disk_mb: float | None = None,
) -> NetworkCache:
    """A bank's networks, trained and with its tables checked."""

    def opened(bank: Bank) -> NetworkCache:
        if (bank.order["sensor"], bank.order["method"]) != (sensor.name, method):
            has = "{sensor} frames and --method {method}".format(**bank.order)
            raise InputError(f"the bank in {bank.path} is for {has}, not {sensor.name} frames and --method {method}")
        if method == "rbfn" and bank.manifest["format"] < sensor.oldest_bank:
            from rbfhand.bank.migrate import migrated

            bank = migrated(bank, sensor)
        networks = NetworkCache(bank, memory_mb, disk_mb)
        networks.fill()
        return networks

    if path is not None:
        return opened(Bank(Path(path)))
    for bank in kept.largest_first(sensor.name, method):
        try:
            return opened(bank)
        except DamagedBank as error:
            kept.pass_over(error)
    from rbfhand.bank.build import build
    from rbfhand.synth.simulator import simulator_of

    recipe = simulator_of(sensor).recipe(method)
    message = "No bank yet: building the default one for %s frames and --method %s in %s. This happens once."
    log.warning(message, sensor.name, method, folders.cache())
    return opened(build(recipe, *recipe.grid))
