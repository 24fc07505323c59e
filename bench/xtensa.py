"""NanoTapor's C networks under qemu-xtensa: `python -m rbfhand.bench.xtensa [FRAMES]` counts their instructions.

It needs Debian's gcc-xtensa-lx106 and qemu-user. The LX106 lacks the ESP32-S3's loop, multiply-add and vector
instructions.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from rbfhand.arrays import Array
from rbfhand.bench.tables import Table
from rbfhand.cnn.export.c_source import c_files
from rbfhand.cnn.export.checked import traffic
from rbfhand.cnn.nano.model import Weights
from rbfhand.synth.thermal.scenes import stills
from rbfhand.thermal.clean import clean
from rbfhand.thermal.mlx90640 import LENSES

COMPILER, EMULATOR = "xtensa-lx106-elf-gcc", "qemu-xtensa"
_FLAGS = "-std=c99 -O2 -Wall -Wextra -Werror -nostdlib -static -ffreestanding"
# Linux's read, write and exit are the calls 12, 13 and 118 there.
_MAIN = """
#include "nano.h"
static int call(int number, int file, void *data, int size) {
    register int a2 __asm__("a2") = number, a6 __asm__("a6") = file, a4 __asm__("a4") = size;
    register void *a3 __asm__("a3") = data;
    __asm__ volatile("syscall" : "+r"(a2) : "r"(a6), "r"(a3), "r"(a4) : "memory");
    return a2;
}
void _start(void) {
    static net_work work;
    while (call(12, 0, work.maps, %d) > 0) {
        net_run(&nano_trained.%s, &work);
        call(13, 1, work.maps, %d);
    }
    call(118, 0, 0, 0);
}
"""


class Emulated:
    """One of a model's networks, which takes and gives so many bytes, built in `folder`."""

    def __init__(self, sources: Mapping[str, bytes], name: str, taken: int, given: int, folder: Path) -> None:
        main = _MAIN % (taken, "finder" if name == "finder" else "poser", given)
        for file, content in {**sources, "main.c": main.encode()}.items():
            (folder / file).write_bytes(content)
        subprocess.run(
            [COMPILER, *_FLAGS.split(), "main.c", "network.c", "nano_model.c", "-o", name], cwd=folder, check=True
        )
        self._program = folder / name

    def _run(self, inputs: Array, *options: str) -> subprocess.CompletedProcess[bytes]:
        with tempfile.TemporaryFile() as file:  # a pipe may deliver less than one input at a time
            file.write(inputs.tobytes())
            file.seek(0)
            command = [EMULATOR, "-cpu", "lx106", "-xtensa-abi-call0", *options, str(self._program)]
            return subprocess.run(command, stdin=file, capture_output=True, check=True)

    def __call__(self, inputs: Array) -> Array:
        return np.frombuffer(self._run(inputs).stdout, np.uint8).reshape(len(inputs), -1)

    def instructions(self, inputs: Array) -> int:
        """For all the inputs together. The log lists each block's instructions once, and each time that it runs."""
        trace = self._program.with_suffix(".log")
        self._run(inputs, "-d", "in_asm,exec,nochain", "-D", str(trace))
        log = trace.read_bytes()
        blocks = re.findall(rb"IN: .*\n((?:0x.*\n)+)\nTrace 0: (\S+)", log)
        sizes = {block: listing.count(b"\n") for listing, block in blocks}
        return sum(sizes[block] * runs for block, runs in Counter(re.findall(rb"Trace 0: (\S+)", log)).items())


def instructions(weights: Weights, flows: Mapping[str, tuple[Array, Array]], frames: int) -> Array:
    """For each of the frames whose `traffic` this is."""
    counts, sources = np.zeros(frames, int), c_files(weights.int8())
    with tempfile.TemporaryDirectory() as folder:
        for name, (inputs, outputs) in flows.items():
            emulated = Emulated(sources, name, inputs[0].size, outputs.shape[1], Path(folder))
            counts += [emulated.instructions(inputs[frame::frames]) for frame in range(frames)]
    return counts


def _counts(frames: int) -> Iterator[dict[str, int]]:
    model = Weights.load()
    for number, lens in LENSES.items():
        counted = instructions(model, traffic(model, clean(stills(frames, lens=number).frames), lens), frames)
        yield {"lens": number, "mean": round(counted.mean()), "most": int(counted.max())}


def table(frames: int) -> Table:
    rows = ([f"{row['lens']}°", f"{row['mean'] / 1e6:.1f} M", f"{row['most'] / 1e6:.1f} M"] for row in _counts(frames))
    return [["Lens", "Mean instructions for a frame", "Most"], *rows]


if __name__ == "__main__":
    for counts in _counts(int(sys.argv[1]) if sys.argv[1:] else 100):
        print(json.dumps(counts))
