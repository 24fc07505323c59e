"""A small network that moves estimated poses towards one user's labels.

It learns what is systematic: another convention for the joints, a lens that differs from its datasheet, a labelling
device mounted a little aside. It sees only the estimated pose, so it serves either sensor.
"""

from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from rbfhand.arrays import Array
from rbfhand.errors import InputError, check_format
from rbfhand.geometry.camera import Camera
from rbfhand.hand import state
from rbfhand.hand.anatomy import SIZE
from rbfhand.hand.joint_fit import fitted_to
from rbfhand.hand.kinematics import joints_of
from rbfhand.hand.pose import states_of
from rbfhand.hand.state import step_middle
from rbfhand.io.arrays import load_arrays
from rbfhand.io.files import naming, replacing
from rbfhand.kernels.jit import kernel
from rbfhand.rbf.network import Network
from rbfhand.results import Origin, Results

FORMAT = 2
_FEWEST, _MOST, _CENTRES, _FOLDS = 30, 8000, 400, 4
_FEATURES = state.FOREARM
_WRONG_TURN = np.radians(50)  # an estimate that is turned farther from its label is a failure, not a bias
_SETTINGS = list(product((1.5, 4), (0.003, 0.1, 3)))  # widths and ridges


@dataclass(frozen=True, eq=False)
class Correction:
    """It is right only for the `methods` and `lenses` that it was fitted to. One of format 1 names none."""

    sensor: str
    network: Network
    errors: tuple[float, float]  # MPJPE without and with it, of the frames with a hand, each while held out [mm]
    methods: tuple[str, ...] = ()  # as options say them, such as "rbfn --no-fit"
    lenses: tuple[int, ...] = ()

    def __hash__(self) -> int:
        return hash(self.errors)

    def __eq__(self, other: object) -> bool:
        """By content, so that an estimator is kept for as long as its correction's file stays the same."""
        if not isinstance(other, Correction) or self._about != other._about:
            return False
        theirs = other.network.tables("")
        return all(np.array_equal(table, theirs[name]) for name, table in self.network.tables("").items())

    @property
    def _about(self) -> dict[str, Any]:
        return {"sensor": self.sensor, "errors": self.errors, "methods": self.methods, "lenses": self.lenses}

    def check(self, origin: Origin, camera: Camera | None = None) -> None:
        """Refuse results of another kind than it was fitted to."""
        if origin.sensor != self.sensor:
            raise InputError(f"the correction is for {self.sensor} frames, not {origin.sensor} frames")
        for option, fitted, now in (
            ("method", self.methods, _method(origin)),
            ("lens", self.lenses, camera and camera.lens),
        ):
            if fitted and now and now not in fitted:
                kinds = " or ".join(map(str, fitted))
                raise InputError(
                    f"the correction is for --{option} {kinds}, not {now}; fit another with `rbfhand adapt`"
                )

    def __call__(self, hands: Array) -> Array:
        """Corrected copies of states (N, STATE)."""
        return _corrected(self.network, hands)

    @classmethod
    def fit(cls, results: Results, joints: Array) -> Correction:
        """From uncorrected results, in the order recorded, and their true joints (N, 21, 3) [mm], NaN if unknown."""
        sensors = {result.origin.sensor for result in results}
        if len(sensors) > 1 or np.shape(joints) != (len(results), 21, 3):
            raise InputError("a correction needs one sensor's results, and joints of shape (21, 3) for each")
        used = np.flatnonzero(results.found & np.isfinite(joints).all((1, 2)))
        used = used[:: len(used) // _MOST + 1]
        hands, truth = states_of(results.pose[used], results.is_left[used], results.shape[used]), joints[used]
        steps = _steps(hands, fitted_to(truth, hands))
        teaches = np.linalg.norm(steps[:, 3:6], axis=1) < _WRONG_TURN
        if teaches.sum() < _FEWEST:
            raise InputError(
                f"a correction needs {_FEWEST} labelled frames whose pose is roughly right, and found {teaches.sum()}"
            )
        # Neighbouring frames are alike, so each fold is one stretch of the recording.
        folds = np.minimum(np.cumsum(teaches) * _FOLDS // teaches.sum(), _FOLDS - 1)

        def error(estimates: Array) -> float:
            return float(np.linalg.norm(joints_of(estimates) - truth, axis=-1).mean())

        def held_out(settings: tuple[float, float]) -> float:
            corrected = hands.copy()
            for fold in range(_FOLDS):
                seen = teaches & (folds != fold)
                corrected[folds == fold] = _corrected(_train(hands[seen], steps[seen], *settings), hands[folds == fold])
            return error(corrected)

        before, (after, best) = error(hands), min((held_out(settings), settings) for settings in _SETTINGS)
        if after >= before:
            raise InputError(f"no correction helps on held-out frames (MPJPE {before:.1f} mm, at best {after:.1f})")
        taught = [results[index] for index in used[teaches]]
        methods = sorted({_method(result.origin) for result in taught})
        lenses = sorted({result.camera.lens for result in taught if result.camera and result.camera.lens})
        network = _train(hands[teaches], steps[teaches], *best)
        return cls(sensors.pop(), network, (before, after), tuple(methods), tuple(lenses))

    def save(self, path: Path | str) -> None:
        with replacing(Path(path)) as file:
            np.savez(file, allow_pickle=False, format=FORMAT, **self._about, **self.network.tables("network"))

    @classmethod
    def load(cls, path: Path | str) -> Correction:
        with naming(Path(path)):
            arrays = load_arrays(Path(path))
            if not {"format", "sensor", "network_centres"} <= arrays.keys():
                raise InputError("not a correction; make one with `rbfhand adapt`")
            check_format(arrays["format"].tolist(), FORMAT, "a correction")
            n = arrays["network_centres"].size // _FEATURES
            shapes = (_FEATURES, n), (n,), (state.STEP, n), (state.STEP,), (state.STEP,), (1,), (2,)
            tables = {}
            for name, shape in zip((*(f"network_{field}" for field in Network._fields), "errors"), shapes, strict=True):
                array = arrays.get(name, np.empty(0))
                if array.shape != shape or array.dtype.kind != "f" or not (n and np.isfinite(array).all()):
                    raise InputError("the correction is damaged; make it again with `rbfhand adapt`")
                tables[name] = np.ascontiguousarray(array, np.float32)
            methods, lenses = (tuple(np.ravel(arrays.get(name, ())).tolist()) for name in ("methods", "lenses"))
        before, after = tables["errors"].tolist()
        return cls(str(arrays["sensor"]), Network.named(tables, "network"), (before, after), methods, lenses)


def _method(origin: Origin) -> str:
    return origin.method if origin.fit else f"{origin.method} --no-fit"


def _features(hands: Array) -> Array:
    """Place, rotation and angles, each scaled to vary about as much as the others."""
    centres = state.centres_of(hands)
    place = np.c_[3 * centres[:, :2] / centres[:, 2:], 3 * np.log(centres[:, 2] / 400)]
    return np.c_[place, hands[:, state.AXES : state.ANGLES], 0.4 * hands[:, state.ANGLES : state.FOREARM]].astype("f4")


def _steps(hands: Array, goals: Array) -> Array:
    """The steps (N, STEP), about their middles, that take hands to goals of the same side."""
    from scipy.spatial.transform import Rotation

    axes, steps = state.axes_of(hands), (goals - hands)[:, state.TO_STEP :]
    shifts = np.einsum("nij,ni->nj", axes, state.centres_of(goals) - state.centres_of(hands))
    steps[:, :3] = shifts * SIZE / hands[:, [state.SIZE]]
    if len(hands):
        steps[:, 3:6] = Rotation.from_matrix(axes.swapaxes(1, 2) @ state.axes_of(goals)).as_rotvec()
    steps[:, state.SIZE - state.TO_STEP] = np.log(goals[:, state.SIZE] / hands[:, state.SIZE])
    return steps


def _train(hands: Array, steps: Array, width: float, ridge: float) -> Network:
    from rbfhand.rbf.regressor import RBFNRegressor  # scikit-learn takes longer to import than an estimate may

    order = np.random.default_rng(0).permutation(len(hands))
    model = RBFNRegressor(width=width, alpha=ridge, n_centres=_CENTRES)
    network = model.fit(_features(hands)[order], steps[order]).network_
    return network._replace(gamma=float(np.float32(network.gamma)))  # as it will be read from a file


def _corrected(network: Network, hands: Array) -> Array:
    out = hands.copy()
    _step_each(out, network.predict(_features(hands)))
    return out


@kernel
def _step_each(hands: Array, steps: Array) -> None:
    for n in range(len(hands)):
        step_middle(hands[n], steps[n])
