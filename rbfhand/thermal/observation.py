"""One place in a thermal image, as the search sees it. Hypotheses are in the camera frame, and 180 mm long."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.geometry.lens import Lens
from rbfhand.hand import anatomy, state
from rbfhand.search.hypotheses import hypotheses_of
from rbfhand.search.pursuit import Assessment, Pursuit
from rbfhand.search.schedule import Fit, Step
from rbfhand.thermal import hypotheses, orientations
from rbfhand.thermal.clues import clues_of
from rbfhand.thermal.evidence import PIXEL, SHORTFALL, WINDOW
from rbfhand.thermal.objective import ThermalObjective
from rbfhand.thermal.ridges import count_ridges
from rbfhand.thermal.settings import BothPixelShapes, ByRegime, JoinModes, Merge, ReadEvidence, Regime
from rbfhand.thermal.visibility import hidden_joints


class Sighting(NamedTuple):
    """What the localiser, the encoder and the initialiser make of a place."""

    image: Array  # (H, W) [°C]
    lens: Lens
    query: Array  # (STATE,)
    opinions: tuple[float, ...]  # the localiser's log odds of a hand; then the encoder's, and its LOG_ERROR
    chances: Array  # (2 * ORIENTATIONS,) see `orientations`
    leftness: float  # the log odds of a left hand, by this frame and those before
    features: Array  # (2 * ORIENTATIONS, FEATURES)


class ThermalObservation:
    """It can be fitted to once it has taken the step `ReadEvidence`."""

    def __init__(self, sighting: Sighting, sides: slice, objective: ThermalObjective) -> None:
        self.sighting, self.camera = sighting, sighting.lens
        self._sides, self._objective, self._settings = sides, objective, objective.settings

    def starts(self, count: int) -> Iterator[Array]:
        likely, scores = orientations.likeliest(self.sighting.chances, self._sides, count, self._settings.orientations)
        self._likely = likely
        yield hypotheses_of(orientations.turned(self.sighting.query[None], likely), scores)

    def close_features(self, states: Array) -> Array:
        """Of the starts, as they were given."""
        return orientations.with_sights(self.sighting.features[self._likely], self._likely)

    def fit(self, hypotheses: Array, step: Fit) -> None:
        self._objective.fit(self._evidence, hypotheses, self._answers, self._regime, step.steps)

    def take(self, step: Step, pursuit: Pursuit) -> None:
        rows, squareness = pursuit.hypotheses, self.camera.squareness
        match step:
            case ReadEvidence():
                self._read_evidence(rows)
            case ByRegime():
                pursuit.run(getattr(step, self._regime_name))
            case JoinModes():
                modes, weight = self._objective.modes[self._regime], self._regime.mode_weight
                pursuit.hypotheses = hypotheses.propose(self._answers, modes, weight, step.count, squareness**0.5)
            case BothPixelShapes() if squareness > step.oblong:
                pursuit.hypotheses = both = rows.repeat(2, 0)
                both[::2, hypotheses.STRETCH], both[1::2, hypotheses.STRETCH] = 1, squareness
            case Merge():
                share = 1.0 if step.answer_only else self._regime.answer_share
                pursuit.hypotheses, pursuit.lead = hypotheses.merge(rows, self._answers.rows, share)

    def assess(self, pursuit: Pursuit) -> Assessment:
        rows, evidence, objective, sighting = pursuit.hypotheses[:1], self._evidence, self._objective, self.sighting
        objective.fit(evidence, rows, self._answers, self._regime, 0)
        hidden = hidden_joints(evidence, objective.drawing)
        clues = clues_of(
            sighting.opinions, self._answers.ridges, rows[0], hidden, objective.report, evidence, objective.drawing
        )
        cost = sum(objective.report.tolist()[: hypotheses.STRAYED])
        return Assessment(self.in_camera_frame(rows[0]), cost, np.array([*clues, pursuit.lead], np.float32), hidden)

    def in_camera_frame(self, hypothesis: Array) -> Array:
        return hypothesis[: state.STATE].copy()

    def _read_evidence(self, answers: Array) -> None:
        image, settings = self.sighting.image, self._settings
        state.resize(answers, anatomy.SIZE)
        self._evidence = evidence = self._objective.read_evidence(image, self.camera, answers[0])
        ridges = count_ridges(image, self.camera, self.sighting.query, evidence.levels, settings.ridges)
        behind = evidence.maps[SHORTFALL].dot(evidence.maps[WINDOW]) / evidence.maps[WINDOW].sum()
        is_near, is_crowded = evidence.levels.item(PIXEL) < settings.near_pixel, behind > settings.crowded_from
        self._regime_name = "near" if is_near else "crowded" if is_crowded else "far"
        self._regime: Regime = getattr(settings, self._regime_name)
        self._answers = hypotheses.Answers(answers, ridges, self._regime.miscount)
