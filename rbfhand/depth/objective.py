"""The fit of hypotheses to depth: `energy` with a bank's prior, and fresh starts for single digits."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from rbfhand.arrays import Array
from rbfhand.depth.energy import GAP, SPARE, Evidence, Work, X, Y, Z, evaluate, localise, loss, match, trespass
from rbfhand.depth.initialiser import Opinion
from rbfhand.depth.settings import DepthSettings, EnergySettings
from rbfhand.depth.view import DepthView
from rbfhand.hand.anatomy import CAPSULES, FIRST_PAD
from rbfhand.hand.kinematics import articulate, nodes_of
from rbfhand.hand.solver import Prior, place_probes
from rbfhand.hand.state import ANGLES, FINGERS, SIZE, neutral, scale_of
from rbfhand.kernels.jit import ONE, ZERO, f32, fixed_kernel
from rbfhand.kernels.simd import LANES
from rbfhand.search.detection import Wanted
from rbfhand.search.fit import fitter
from rbfhand.search.hypotheses import COST
from rbfhand.search.settings import Descent

_fit = fitter(evaluate)


class DepthObjective:
    def __init__(self, tables: Mapping[str, Array], settings: DepthSettings) -> None:
        self.work = Work.new()
        self._tables, self._settings, self._energy = tables, settings.fit, settings.energy
        self._digit_angles = tables["digit_angles"]
        hands = neutral(self._digit_angles.shape[1])
        hands[:, ANGLES : ANGLES + 20] = np.concatenate(self._digit_angles, axis=1)
        nodes = nodes_of(hands)[..., :3]
        self._reaches = [
            np.ascontiguousarray(
                nodes[:, [4 * digit + 2, 4 * digit + 3, FIRST_PAD + digit]] - nodes[:, [4 * digit + 1]]
            )
            for digit in range(5)
        ]
        self._usual_precision = np.linalg.inv(np.linalg.inv(tables["prior_precisions"]).mean(0))[None].copy()
        self.any_hand = self.prior(Wanted())

    def prior(self, wanted: Wanted, cost: float = 1.0, opinion: Opinion | None = None) -> Prior:
        """The prior for a frame on which a good fit costs about so much: the pool's, or one around an opinion."""
        least, most = self._settings.good_costs
        weight = self._settings.prior_weight * min(max(cost, least), most)
        prior = Prior.of(self._tables, weight)
        if opinion:
            mean = opinion.hand[None, ANGLES:].copy()
            mean[0, SIZE - ANGLES] = math.log(opinion.hand[SIZE])
            weight *= self._settings.firmness * math.exp(-2 * opinion.encoding.log_error)
            prior = Prior(mean, self._usual_precision, np.zeros(1, np.float32), weight)
        return prior if wanted.shape is None else prior.with_shape(wanted.shape, wanted.certainty)

    def fit(self, view: DepthView, hypotheses: Array, prior: Prior, points: int, steps: int) -> None:
        """Improve hypotheses in place, on so many points, and note their costs."""
        _fit_depth(hypotheses, steps, self._settings.descent, view.evidence, points, prior, self.work, self._energy)

    def retry_digits(
        self, view: DepthView, hypothesis: Array, prior: Prior, points: int, digits: Iterable[int]
    ) -> None:
        """Start digits of one hypothesis (1, COLUMNS) afresh in turn, and keep what lowers the cost."""
        self.fit(view, hypothesis, prior, points, 1)
        for digit in digits:
            trial, angles, reaches = hypothesis.copy(), self._digit_angles[digit], self._reaches[digit]
            dearer = _propose_digit(trial[0], digit, angles, reaches, view.evidence, points, self.work, self._energy)
            if dearer < self._settings.worth_trying:
                self.fit(view, trial, prior, points, self._settings.digit_steps)
                if trial.item(COST) < hypothesis.item(COST):
                    hypothesis[:] = trial


@fixed_kernel
def _fit_depth(
    rows: Array,
    steps: int,
    descent: Descent,
    evidence: Evidence,
    count: int,
    prior: Prior,
    work: Work,
    energy: EnergySettings,
) -> None:
    _fit(rows, steps, descent, work.normal, work.trial, (evidence, count, prior, work, energy))


@fixed_kernel
def _propose_digit(
    state: Array,
    digit: int,
    angles: Array,
    reaches: Array,
    evidence: Evidence,
    count: int,
    work: Work,
    energy: EnergySettings,
) -> float:
    """Give one digit whichever of some other `angles` (K, 4) best explains what the rest of the hand leaves over.

    `reaches` (K, 3, 3) is where they put its three moving spheres, from its base. Returns the change in cost.
    """
    nodes, local = work.nodes, work.local
    articulate(state, nodes, work.slopes)
    eye = localise(state, evidence.points, count, local)
    for capsule in range(len(CAPSULES)):
        if capsule // 3 != digit:
            match(nodes, capsule, eye, local, count)
    left_over = 0
    for i in range(count):
        if local[GAP, i] > energy.unexplained**2:
            local[X, left_over], local[Y, left_over], local[Z, left_over] = local[X, i], local[Y, i], local[Z, i]
            local[SPARE, left_over] = local[GAP, i]
            left_over += 1
    padded = left_over + LANES - 1 & -LANES
    base, tip, scale = 1 + 4 * digit, FIRST_PAD + digit, scale_of(state)
    stretch = state[FINGERS] if digit else ONE
    x, y, z = nodes[tip, 0], nodes[tip, 1], nodes[tip, 2]
    present, best, choice = ZERO, f32(np.inf), 0
    for k in range(-1, len(angles)):  # first the digit as it is
        if k >= 0:
            for axis in range(3):
                for bone in range(3):
                    node = tip if bone == 2 else base + 1 + bone
                    nodes[node, axis] = nodes[base, axis] + stretch * reaches[k, bone, axis]
            if (nodes[tip, 0] - x) ** 2 + (nodes[tip, 1] - y) ** 2 + (nodes[tip, 2] - z) ** 2 < energy.digit_apart**2:
                continue
        for i in range(padded):
            local[GAP, i] = local[SPARE, i]
        for capsule in range(3 * digit, 3 * digit + 3):
            match(nodes, capsule, eye, local, padded)
        cost = ZERO
        for i in range(left_over):
            cost += loss(np.sqrt(abs(local[GAP, i])) * scale, energy)[0]
        cost /= f32(count)
        if cost < best:
            place_probes(nodes, work.probes[: 5 * digit + 5], 5 * digit)
            for probe in range(5 * digit, 5 * digit + 5):
                cost += (
                    f32(energy.probe_weight) * loss(trespass(state, work.probes[probe], evidence, energy)[0], energy)[0]
                )
        if k < 0:
            present = cost
        elif cost < best:
            best, choice = cost, k
    for i in range(4):
        state[ANGLES + 4 * digit + i] = angles[choice, i]
    return best - present
