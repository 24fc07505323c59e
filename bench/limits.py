"""How close the main kernels run to the core's limits: `python -m rbfhand.bench.limits`.

The limit of arithmetic is the rate of NumPy's float32 matrix product, and twice that for pairs of 16 bits. The limit
of memory is the rate at which NumPy sums an array that fits no cache. Each kernel is timed through its Python call.
"""

import time
from collections.abc import Callable, Iterator

import click
import numpy as np

from rbfhand.bank.default import open_networks
from rbfhand.bench.speed import reference_ms
from rbfhand.bench.tables import Table, markdown
from rbfhand.depth.encoder import ENCODER, Encoder
from rbfhand.depth.objective import DepthObjective
from rbfhand.depth.sensor import DEPTH
from rbfhand.depth.settings import ALL_POINTS
from rbfhand.depth.view import DepthView
from rbfhand.hand import state
from rbfhand.hand.anatomy import CAPSULES
from rbfhand.rbf.network import ROTATION
from rbfhand.rbf.projection import Projection
from rbfhand.search.hypotheses import hypotheses_of
from rbfhand.synth.depth import scenes
from rbfhand.synth.thermal import scenes as thermal_scenes
from rbfhand.thermal import hypotheses
from rbfhand.thermal.appearance import PARTS
from rbfhand.thermal.clean import clean
from rbfhand.thermal.mlx90640 import LENSES, PIXELS, SHAPE
from rbfhand.thermal.objective import ThermalObjective
from rbfhand.thermal.sensor import THERMAL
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


def _row(name: str, action: Callable[[], object], work: float, unit: str, limit: float) -> list[str]:
    seconds = _seconds(action)
    return [name, f"{1e6 * seconds:.0f}", f"{limit / 1e9:.0f} {unit}", f"{work / seconds / limit:.0%}"]


def _depth(arithmetic: float, memory: float) -> Iterator[list[str]]:
    networks, film, rng = open_networks(DEPTH), scenes.film(1, seed=1), np.random.default_rng(0)
    networks.preload()
    tables = networks.tables
    view = DepthView(DEPTH.frame(film.frames[0], film.camera), state.centres_of(film.states[0]))
    rows = hypotheses_of(np.tile(state.turned(film.states[0], view.axes.T), (_STATES, 1)))
    close, features = Projection.named(tables, "close"), view.close_features(rows)
    samples, chosen = close.project(features), iter(rng.integers(len(tables["rotations"]), size=(_REPEATS, _STATES, 1)))
    size, name = _STATES * networks.get(ROTATION).memory.nbytes, "14 specialists, one sample each"
    yield _row(name, lambda: networks.poll(ROTATION, next(chosen), samples), size, "GB/s", memory)
    network, patch = Encoder().encoder, np.zeros(ENCODER.shape, np.float32)
    yield _row("The depth encoder", lambda: network(patch), network.multiply_adds, "G/s", arithmetic)
    work = 2 * np.count_nonzero(features.reshape(_STATES, -1, 2).any(2)) * samples.shape[1]
    yield _row("Projecting 14 depth descriptors", lambda: close.project(features), work, "G/s", 2 * arithmetic)
    objective, work = DepthObjective(tables, DEPTH.settings), _STATES * ALL_POINTS * len(CAPSULES) * _MATCH
    name = "Scoring 14 hands on 256 points, counting only the distances to capsules"
    yield _row(name, lambda: objective.fit(view, rows, objective.any_hand, ALL_POINTS, 0), work, "G/s", arithmetic)


def _thermal(arithmetic: float) -> list[str]:
    film, regime = thermal_scenes.film(1, seed=1, busy=0), THERMAL.settings.far
    objective = ThermalObjective(open_networks(THERMAL).tables, THERMAL.settings, SHAPE)
    evidence = objective.read_evidence(clean(film.frames)[0], LENSES[55], film.states[0])
    answers = hypotheses.Answers(hypotheses_of(film.states), 0, 0.0)
    tried = hypotheses.propose(answers, objective.modes[regime], 1.0, _STATES, 1.0)
    work = _STATES * PIXELS * (3 * LAYERS * TAPS + PARTS * (PARTS + 7) // 2)
    name = "Scoring 14 hands on a thermal frame, counting only the blur and the temperatures"
    return _row(name, lambda: objective.fit(evidence, tried, answers, regime, 0), work, "G/s", arithmetic)


def table() -> Table:
    large = np.ones(2**26, np.int64)
    arithmetic, memory = 1024**3 / reference_ms() * 1e3, large.nbytes / _seconds(large.sum, 5)
    return [["Kernel", "Time [µs]", "Limit", "Of the limit"], *_depth(arithmetic, memory), _thermal(arithmetic)]


@click.command(help=__doc__)
def main() -> None:
    click.echo(markdown(table()), nl=False)


if __name__ == "__main__":
    main()
