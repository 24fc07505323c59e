"""NanoTapor's weights as C."""

import os
import shutil
import subprocess
import tempfile
import textwrap
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

import numpy as np

from rbfhand.arrays import Array
from rbfhand.cnn.nano.int8 import Int8Network
from rbfhand.errors import InputError

LIBRARY = [f"{name}.{suffix}" for name in ("nano", "network", "clean", "mlx90640") for suffix in "hc"]
_CHECK = """
#include <stdio.h>
#include "nano.h"
int main(void) {
    static net_work work;
    while (fread(work.maps, %d, 1, stdin)) {
        net_run(&nano_trained.%s, &work);
        fwrite(work.maps, %d, 1, stdout);
    }
    return 0;
}
"""


def _table(kind: str, name: str, values: Array) -> str:
    lines = textwrap.fill(", ".join(map(str, values.ravel().tolist())), 116, break_on_hyphens=False)
    return f"static const {kind} {name}[] = {{\n{textwrap.indent(lines, '    ')}\n}};\n"


def c_files(networks: Mapping[str, Int8Network]) -> dict[str, bytes]:
    """nano_model.c, and the library that runs it."""
    parts = ['/* Written by `rbfhand export`. */\n#include "nano.h"\n']
    for name, network in networks.items():
        rows = []
        for i, layer in enumerate(network.layers):
            tables = {
                f"{name}_weights_{i}": ("uint8_t", np.moveaxis(layer.weights, 0, -1).astype(int) + 128),
                f"{name}_biases_{i}": ("int32_t", layer.biases),
                f"{name}_multipliers_{i}": ("int32_t", layer.multipliers),
                f"{name}_shifts_{i}": ("uint8_t", layer.shifts),
            }
            parts += [_table(kind, table, values) for table, (kind, values) in tables.items()]
            rows.append(f"    {{{', '.join([*(str(int(n)) for n in layer.geometry), *tables])}}},\n")
        parts.append(f"static const net_layer {name}[] = {{\n{''.join(rows)}}};\n")
    members = ["{0, 0}", *(f"{{{name}, {len(network.layers)}}}" for name, network in networks.items())][-2:]
    parts.append(f"const nano_model nano_trained = {{{', '.join(members)}}};\n")
    library = {name: files("rbfhand.firmware").joinpath(name).read_bytes() for name in LIBRARY}
    return {"nano_model.c": "\n".join(parts).encode(), **library}


def compiler() -> str | None:
    return shutil.which(os.environ.get("CC", "cc"))


def run_c(sources: Mapping[str, bytes], name: str, inputs: Array, size: int) -> Array:
    """The `size` output bytes of one of the networks, compiled for this computer, for each input."""
    with tempfile.TemporaryDirectory() as folder:
        check = _CHECK % (inputs[0].size, "finder" if name == "finder" else "poser", size)
        for file, content in {**sources, "check.c": check.encode()}.items():
            Path(folder, file).write_bytes(content)
        command = [str(compiler()), "-std=c99", "-O1", "check.c", "network.c", "nano_model.c", "-o", "check"]
        if (built := subprocess.run(command, cwd=folder, capture_output=True, text=True)).returncode:
            raise InputError(f"{compiler()} cannot compile the C source: {built.stderr[:300]}")
        outputs = subprocess.check_output([Path(folder, "check")], input=inputs.tobytes())
    return np.frombuffer(outputs, np.uint8).reshape(len(inputs), size)
