"""A soak test of `rbfhand live`: `python -m rbfhand.bench.live [--seconds N]`.

A pseudo-terminal carries GY-MCU90640 packets of a moving hand at 64 a second. One in twenty loses bytes, the hand
leaves now and then, and the cable is pulled ten times. Latency runs from a packet's last byte to the line of JSON.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
import tty
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
import numpy as np
import psutil

from rbfhand.arrays import Array
from rbfhand.bench.tables import Table
from rbfhand.io.recordings import read_recording
from rbfhand.synth.thermal.scenes import film

_RATE, _PULLS, _FILM = 64, 10, 2000


class Cable:
    """A pseudo-terminal behind a name that stays the same when it is plugged in again."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._ends: tuple[int, ...] = ()

    def plug(self) -> None:
        self._ends = os.openpty()
        tty.setraw(self._ends[1])
        os.set_blocking(self._ends[0], False)
        self.path.symlink_to(os.ttyname(self._ends[1]))

    def unplug(self) -> None:
        self.path.unlink(missing_ok=True)
        for end in self._ends:
            os.close(end)
        self._ends = ()

    def send(self, data: bytes) -> None:
        """As much as fits."""
        with suppress(BlockingIOError):
            os.write(self._ends[0], data)

    def received(self) -> bytes:
        with suppress(BlockingIOError):
            return os.read(self._ends[0], 4096)
        return b""


def gy_packet(frame: Array) -> bytes:
    words = np.r_[0x5A5A, 0x0602, np.rint(np.nan_to_num(frame).clip(-40, 300).ravel() * 100), 3012].astype(int)
    return bytes(np.r_[words, words.sum()].astype("<u2").tobytes())


def _numbered(frames: Array, number: int) -> Array:
    """Three corner pixels carry the frame's number in their hundredths."""
    frame = frames[number % len(frames)].copy()
    frame[0, :3] = np.floor(frame[1, :3].clip(10, 40)) + [number // 100**k % 100 / 100 for k in range(3)]
    return frame


def soak(seconds: float) -> dict[str, Any]:
    count, rng = round(seconds * _RATE), np.random.default_rng(0)
    frames = np.nan_to_num(film(min(count, _FILM) // 4 + 1, 1, busy=0).frames).clip(-40, 300).round(2).repeat(4, 0)
    frames[-len(frames) // 10 :] = (22 + rng.normal(0, 0.2, frames[-len(frames) // 10 :].shape)).round(2)
    sent, heard, memory = np.zeros(count), list[float](), []
    with tempfile.TemporaryDirectory() as folder:
        cable, recording = Cable(Path(folder, "port")), Path(folder, "taken.rec")
        cable.plug()
        command = [sys.executable, "-m", "rbfhand", "live", str(cable.path), "--lens", "55", "--record", str(recording)]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            listener = threading.Thread(target=lambda: heard.extend(time.monotonic() for _ in process.stdout or ()))
            listener.start()
            while len(heard) < 10 and process.poll() is None:  # it may be building its bank
                cable.send(gy_packet(_numbered(frames, 0)))
                time.sleep(0.1)
            start = time.monotonic()
            for number in range(1, count):
                packet, lost = gy_packet(_numbered(frames, number)), rng.integers(1540)
                packet = packet[:lost] + packet[lost + rng.integers(1, 9) :] if rng.random() < 0.05 else packet
                if number % (count // _PULLS) == count // _PULLS // 2:
                    memory.append(round(psutil.Process(process.pid).memory_info().rss / 1e6))
                    cable.unplug()
                    cable.plug()
                time.sleep(max(start + number / _RATE - time.monotonic(), 0))
                sent[number] = time.monotonic()
                cable.send(packet)
            time.sleep(0.5)
            crashed = process.poll() is not None
            process.terminate()
            listener.join()
        cable.unplug()
        taken = np.array(read_recording(recording).frames)
    numbers = np.rint(taken[:, 0, :3] * 100).astype(int) % 100 @ (1, 100, 10000)
    corrupt = sum(
        not np.allclose(frame, _numbered(frames, n), atol=0.004) for frame, n in zip(taken, numbers, strict=True)
    )
    latency = 1e3 * (np.array(heard) - sent[numbers.clip(0, count - 1)][: len(heard)])[numbers[: len(heard)] > 0]
    figures = {f"p{share}_ms": round(float(np.percentile(latency, share)), 2) for share in (50, 99)}
    return {
        "sent": count,
        "taken": len(latency),
        "corrupt": corrupt,
        "crashed": crashed,
        **figures,
        "memory_mb": memory,
    }


def table(figures: dict[str, Any]) -> Table:
    head = ["Sent", "Estimated", "Corrupt", "Median latency [ms]", "99th percentile", "Memory, first and last [MB]"]
    memory = f"{figures['memory_mb'][0]}, {figures['memory_mb'][-1]}"
    return [head, [*"{sent:,} {taken:,} {corrupt} {p50_ms:.1f} {p99_ms:.1f}".format(**figures).split(), memory]]


@click.command(help=__doc__)
@click.option("--seconds", default=600.0)
def main(seconds: float) -> None:
    click.echo(json.dumps(soak(seconds)))


if __name__ == "__main__":
    main()
