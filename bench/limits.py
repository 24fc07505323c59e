"""How close the main kernels run to the core's limits: `python -m rbfhand.bench.limits`.

The limit of arithmetic is the rate of NumPy's float32 matrix product, and twice that for pairs of 16 bits. The limit
of memory is the rate at which NumPy sums an array that fits no cache. Each kernel is timed through its Python call.
"""

import time
from collections.abc import Callable

import click
import numpy as np

from rbfhand import starts
from rbfhand.bank.cache import NetworkCache
from rbfhand.bank.default import open_bank
from rbfhand.basis import Basis
from rbfhand.bench.speed import reference_ms
from rbfhand.depth import fit as depth_fit
from rbfhand.depth.energy import MOST_FITTED
from rbfhand.depth.view import DepthView
from rbfhand.hand import state
from rbfhand.hand.anatomy import CAPSULES
from rbfhand.network import INITIALISER, ROTATION
from rbfhand.sensor import Wanted
from rbfhand.synth import scenes, thermal_scenes
from rbfhand.thermal import fit as thermal_fit
from rbfhand.thermal import hypotheses
from rbfhand.thermal.appearance import PARTS
from rbfhand.thermal.clean import clean
from rbfhand.thermal.evidence import evidence_of
from rbfhand.thermal.lens import PIXELS
from rbfhand.thermal.signs import Signs
from rbfhand.thermal.silhouette import LAYERS, TAPS

_STATES, _REPEATS = 14, 200
_MATCH = 30  # instructions that compare a point with a capsule, each of which takes a multiply-add's place


def _seconds(action: Callable[[], object], repeats: int = _REPEATS) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def _row(name: str, action: Callable[[], object], work: float, unit: str, limit: float) -> None:
    seconds = _seconds(action)
    click.echo(f"| {name} | {1e6 * seconds:.0f} | {work / seconds / 1e9:.1f} {unit} | {work / seconds / limit:.0%} |")


def _depth(arithmetic: float, memory: float) -> None:
    networks, film, rng = NetworkCache(open_bank()), scenes.film(1, seed=1), np.random.default_rng(0)
    networks.preload()
    tables, view = networks.bank.tables, DepthView(film.depth[0], 1.0, film.camera, state.centres_of(film.states[0]))
    states = np.tile(state.turned(film.states[0], view.axes.T), (_STATES, 1))
    close, features = Basis.named(tables, "close"), view.close_features(states)
    samples, chosen = close.project(features), iter(rng.integers(len(tables["rotations"]), size=(_REPEATS, _STATES, 1)))
    size = _STATES * networks.get(ROTATION).memory.nbytes
    _row("14 specialists, from memory", lambda: networks.poll(ROTATION, next(chosen), samples), size, "GB/s", memory)
    first, questions = networks.get(INITIALISER), starts.posed(starts.QUESTIONS.reshape(-1, 3, 3))
    asked = Basis.named(tables, "wide").project(view.wide_features(questions))
    work = first.centres * (asked.size + len(asked) * first.outputs)
    _row("The depth initialiser, 24 questions", lambda: first.predict(asked), work, "G/s", 2 * arithmetic)
    work = 2 * np.count_nonzero(features.reshape(_STATES, -1, 2).any(2)) * samples.shape[1]
    _row("14 descriptors' projection", lambda: close.project(features), work, "G/s", 2 * arithmetic)
    fitter = depth_fit.Fitter(tables)
    prior, work = fitter.prior(Wanted()), _STATES * MOST_FITTED * len(CAPSULES) * _MATCH
    name = "Scoring 14 hands on 256 points, counting only the capsules' distances"
    _row(name, lambda: fitter.polish(view, states, prior, MOST_FITTED, 0), work, "G/s", arithmetic)


def _thermal(arithmetic: float) -> None:
    film, signs = thermal_scenes.film(1, seed=1, busy=0), Signs.of(open_bank(None, "thermal").tables, 1)
    evidence, fitter = evidence_of(clean(film.thermal)[0], film.lens, film.states[0]), thermal_fit.Fitter()
    guesses, weights = hypotheses.Guesses(film.states, np.zeros(1, np.float32), 0, 0.0), np.ones(6, np.float32)
    tried = hypotheses.propose(guesses, signs, 1.0, _STATES, 1.0, None)
    work = _STATES * PIXELS * (3 * LAYERS * TAPS + PARTS * (PARTS + 7) // 2)
    name = "Scoring 14 hands on a thermal frame, counting only the blur and the temperatures"
    _row(name, lambda: fitter.polish(evidence, tried, guesses, signs, weights, 0), work, "G/s", arithmetic)


@click.command(help=__doc__)
def main() -> None:
    large = np.ones(2**26, np.int64)
    arithmetic, memory = 1024**3 / reference_ms() * 1e3, large.nbytes / _seconds(large.sum, 5)
    click.echo(f"Limits: {arithmetic / 1e9:.0f} G multiply-adds a second, {memory / 1e9:.1f} GB/s")
    click.echo("| Kernel | Time [µs] | Rate | Of the limit |\n|---|---|---|---|")
    _depth(arithmetic, memory)
    _thermal(arithmetic)


if __name__ == "__main__":
    main()
