"""A whole toy sensor: motion capture. A frame has two rows, each of one hand's 21 markers [mm], or of NaN."""

import numpy as np

from rbfhand import folders, sensors
from rbfhand.geometry.camera import Camera
from rbfhand.hand import state
from rbfhand.hand.joint_fit import fitted_to, states_near
from rbfhand.hand.kinematics import joints_of
from rbfhand.rbf.network import CLUSTER
from rbfhand.rbf.projection import Projection
from rbfhand.search import settings
from rbfhand.search.hypotheses import COST, hypotheses_of
from rbfhand.search.pursuit import Assessment
from rbfhand.search.schedule import Choose, Consult, Fit, Mode, Schedule
from rbfhand.search.sensor import Place, Sensor
from rbfhand.synth.poses import gestures, prior
from rbfhand.synth.recipe import Bounds, learn_projection, quantise
from rbfhand.synth.scenes import Scenes
from rbfhand.synth.simulator import Simulator

SHAPE, CAMERA = (2, 63), Camera(60, 2, 31, 0.5)


def features_of(markers, states):
    return np.float32((markers - states[:, None, :3]) @ state.axes_of(states)).reshape(len(states), -1)


class MarkerObservation:
    camera = CAMERA

    def __init__(self, markers, sides):
        self.markers, self.sides = markers[None], sides

    def starts(self, count):
        """The palm in its place, and the fingers straight."""
        hands = states_near(self.markers, self.sides)[0]
        hands[:, state.ANGLES : state.FOREARM] = 0
        yield hypotheses_of(hands)

    def close_features(self, states):
        return features_of(self.markers, states)

    def fit(self, hypotheses, step):
        hands = hypotheses[:, : state.STATE]
        hands[:] = fitted_to(self.markers.repeat(len(hands), 0), hands, step.steps)
        hypotheses[:, COST] = 1 + np.linalg.norm(joints_of(hands) - self.markers, axis=-1).mean(1)

    def assess(self, pursuit):
        best = pursuit.hypotheses[0]
        clues = np.float32([1, np.log(best[COST]), pursuit.lead])
        return Assessment(self.in_camera_frame(best), float(best[COST]), clues, np.zeros(21, bool))

    def in_camera_frame(self, hypothesis):
        return hypothesis[: state.STATE].copy()


class MarkerDetector:
    def places(self, frame, taken):
        return (Place(row.mean(0), detail=row) for row in frame.pixels.reshape(2, 21, 3) if np.isfinite(row).all())

    def observe(self, frame, place, wanted):
        return MarkerObservation(place.detail, wanted.sides)

    def observe_again(self, frame, last, wanted):
        near = (place for place in self.places(frame, ()) if np.linalg.norm(place.centre - last.centre) < 80)
        return next((self.observe(frame, place, wanted) for place in near), None)


def mode(steps):
    schedule = Schedule((1, 1), refine=(Consult(CLUSTER),), fit=(Fit(steps),), finish=(Choose(),))
    return Mode(schedule, schedule)


class MarkerSensor(Sensor):
    name, simulator = "markers", "markers:MarkerSimulator"
    weights = property(lambda self: folders.cache() / "markers.npz")
    settings = settings.Settings(
        with_fit=mode(8),
        without_fit=mode(0),
        places=settings.PlaceSettings(most=2, threshold=0, clear=3, continuity=0, most_hands=2),
        verdict=settings.VerdictSettings(batches=2, near=(200, 0), learns_elsewhere=False, learns_lost=False),
        tracking=settings.TrackingSettings(jitter=1, switch_ratio=0.9),
        gestures=settings.GestureSettings(reach=30, batches=2),
        calibration_confidence=0.5,
    )

    def claims(self, array):
        return array.shape[-2:] == SHAPE

    def stack(self, array):
        return array.reshape(-1, *SHAPE), array.ndim == 2

    def camera(self, known, stated_lens, given_lens):
        return CAMERA

    def shades(self, frame, joints):
        return frame.pixels / 1000

    def detector(self, networks, verdict):
        return MarkerDetector()


class MarkerRecipe:
    method, grid, batch, pool = "rbfn", (256, 8), 256, staticmethod(prior.articulations)
    specialists = local = (CLUSTER,)
    size, outputs, bounds, start_batches, start_centres = 24, state.STEP, Bounds(1.0), 1, None
    importance = start_importance = np.ones(state.STEP)

    def __init__(self, renderer):
        self.renderer = renderer

    def learn(self, pool, rng):
        return learn_projection("close", [self._samples(pool[:1024], rng)[0]], self.size)

    def cells(self, tables, angles, rotation, rng):
        features, steps = self._samples(angles, rng)
        return quantise(Projection.named(tables, "close").project(features), steps)

    def starts(self, tables, batch, rng):
        return self.cells(tables, tables["articulations"], None, rng)

    def _samples(self, angles, rng):
        hands, steps = prior.hands(angles, rng, (180, 180)), np.zeros((len(angles), state.STEP))
        steps[:, 6:], steps[:, state.SIZE - state.TO_STEP] = hands[:, state.ANGLES :], 0
        return features_of(joints_of(hands) + rng.normal(0, 3, (len(hands), 21, 3)), hands), steps


class MarkerSimulator(Simulator):
    recipes = {"rbfn": MarkerRecipe}  # noqa: RUF012

    def examples(self, count, seed):
        return self._shown(count, seed, 1)[0]

    def verdict_scenes(self, batch, with_hands):
        """One hand in ten has lost its markers' order, as has all that is no hand."""
        scenes, rng = self._shown(600, 100 + batch, 2)[0], np.random.default_rng(batch)
        for frame in scenes.frames[:: 10 if with_hands else 1]:
            rng.shuffle(frame[0].reshape(21, 3))
        return scenes

    def gesture_scenes(self, batch):
        return self._shown(2000, 1000 + batch, 2)

    def _shown(self, count, seed, noise):
        rng = np.random.default_rng(seed)
        angles, labels = gestures.making_gestures(count, rng)
        hands, frames = prior.hands(angles, rng, (180, 180)), np.full((count, *SHAPE), np.nan, np.float32)
        labels = gestures.present(hands, labels, rng.normal((0, 0, 500), 30, (count, 3)), rng)
        frames[:, 0] = joints_of(hands).reshape(count, -1) + rng.normal(0, noise, (count, 63))
        return Scenes(frames, hands, CAMERA), labels


sensors.register(MARKERS := MarkerSensor())
