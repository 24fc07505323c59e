"""One round of the search at one place: starts are refined by specialists, fitted, and thinned to one hand."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from rbfhand.arrays import Array
from rbfhand.geometry.camera import Camera
from rbfhand.search.detection import confidence_of
from rbfhand.search.hypotheses import COST, SCORE, lead_of, thin
from rbfhand.search.schedule import Choose, Consult, Fit, Keep, SecondOpinion, Step, Steps, WhileSteady
from rbfhand.search.settings import RoundSettings
from rbfhand.search.specialists import Described, Specialists


class Assessment(NamedTuple):
    """What a sensor says of the hand that a pursuit ends with."""

    state: Array  # in the camera frame
    cost: float
    clues: Array  # all that the verdict goes by
    hidden: Array  # (21,) bool


class Observation(Described, Protocol):
    """One place in one frame, as a sensor shows it to the search. Hypotheses are in a frame of its own choice."""

    @property
    def camera(self) -> Camera: ...

    def starts(self, count: int) -> Iterator[Array]:
        """Hypotheses for each round, at most `count` of them."""

    def fit(self, hypotheses: Array, step: Fit) -> None:
        """Compare hypotheses with the frame: move them in place, and note their costs."""

    def take(self, step: Step, pursuit: Pursuit) -> None:
        """Carry out a step of the sensor's own kind."""

    def assess(self, pursuit: Pursuit) -> Assessment:
        """The first hypothesis."""

    def in_camera_frame(self, hypothesis: Array) -> Array:
        """A copy of its state."""


class Attempt(NamedTuple):
    """The best hand that the search found at one place, whether or not there is one."""

    state: Array  # this and the next three are an `Assessment`
    cost: float
    clues: Array
    hidden: Array
    observation: Observation
    centre: Array  # (3,) the hand's middle in the camera frame [mm]
    hand_odds: float  # the log odds that it is a hand
    pose_odds: float  # and that such a hand's pose is right
    age: int = 0  # frames for which it has been followed

    @property
    def confidence(self) -> float:
        return confidence_of(self.hand_odds, self.pose_odds)


@dataclass(slots=True)
class Pursuit:
    observation: Observation
    hypotheses: Array
    specialists: Specialists
    settings: RoundSettings
    last: Attempt | None  # the hand that is being followed
    lead: float  # of the first hypothesis over its rivals
    steady: bool = False  # whether `WhileSteady` took its shortcut

    def run(self, steps: Steps) -> None:
        for step in steps:
            rows = self.hypotheses
            match step:
                case Fit():
                    self.observation.fit(rows, step)
                case Consult():
                    self.specialists.consult(self.observation, rows, step)
                case Keep():
                    rows = rows.take(_costs(rows, step.score_weight).argsort(), 0)
                    self.hypotheses = rows[: thin(rows, step.count, step.apart) if step.apart else step.count]
                case Choose():
                    costs = _costs(rows, step.score_weight)
                    self.lead = lead_of(rows, costs, self.settings.rival, self.settings.most_lead)
                    self.hypotheses = rows[costs.argmin(), None]
                case SecondOpinion():
                    self.hypotheses = rows.repeat(2, 0)
                    self.specialists.consult(self.observation, self.hypotheses[1:], step.consult)
                case WhileSteady():
                    assert self.last
                    if self.last.age % step.every:
                        self.observation.fit(rows, step.first)
                        self.steady = rows.item(COST) < step.tolerance * self.last.cost
                    self.run(step.shortcut if self.steady else step.otherwise)
                case _:
                    self.observation.take(step, self)


def _costs(hypotheses: Array, score_weight: float) -> Array:
    costs, scores = hypotheses[:, COST], hypotheses[:, SCORE]
    return costs + score_weight * (scores.max() - scores) if score_weight else costs
