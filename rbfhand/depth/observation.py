"""One place in a depth frame, as the search sees it. Hypotheses are in the view's frame."""

from collections.abc import Callable, Iterator

from rbfhand.arrays import Array
from rbfhand.depth import clues
from rbfhand.depth.initialiser import Initialiser, Opinion
from rbfhand.depth.objective import DepthObjective
from rbfhand.depth.settings import ALL_POINTS, RetryDigits, TakeShape, WeighPrior
from rbfhand.depth.view import DepthView
from rbfhand.hand import state
from rbfhand.search.detection import Wanted
from rbfhand.search.hypotheses import COST, hypotheses_of
from rbfhand.search.pursuit import Assessment, Pursuit
from rbfhand.search.schedule import Fit, Step
from rbfhand.search.verdict import PRESENCE


class DepthObservation:
    """Its starts come from the initialiser's opinion; or from the hand of a moment ago, and what that cost.

    `found` gives the finder's opinion, which is not always needed.
    """

    def __init__(
        self,
        view: DepthView,
        origin: Opinion | tuple[Array, float],
        found: Callable[[], Array],
        wanted: Wanted,
        initialiser: Initialiser,
        objective: DepthObjective,
    ) -> None:
        self.view, self.camera, self.close_features = view, view.camera, view.close_features
        self._origin, self._wanted, self._initialiser, self._objective = origin, wanted, initialiser, objective
        self._found, self._prior = found, objective.any_hand

    def starts(self, count: int) -> Iterator[Array]:
        if isinstance(self._origin, Opinion):
            for starts in self._initialiser.starts(self.view, self._origin, self._wanted.sides, count):
                self._prior = self._objective.prior(self._wanted)
                yield starts
        else:
            self._prior = self._objective.prior(self._wanted, self._origin[1])
            yield hypotheses_of(self._origin[0][None])

    def fit(self, hypotheses: Array, step: Fit) -> None:
        prior = self._objective.any_hand if step.any_hand else self._prior
        self._objective.fit(self.view, hypotheses, prior, step.points, step.steps)

    def take(self, step: Step, pursuit: Pursuit) -> None:
        rows, wanted = pursuit.hypotheses, self._wanted
        match step:
            case WeighPrior():
                self._prior = self._objective.prior(wanted, min(rows[:, COST].tolist()))
            case RetryDigits():
                digits = [pursuit.last.age % 5] if step.in_turn and pursuit.last else range(5)
                for row in rows[:, None]:
                    self._objective.retry_digits(self.view, row, self._prior, step.points, digits)
            case TakeShape() if wanted.shape is not None:
                hand = rows[0, : state.STATE]
                shape = hand[state.SHAPE :] + wanted.certainty * (wanted.shape - hand[state.SHAPE :])
                hand[:] = state.reshaped(hand, shape, state.centres_of(hand))

    def assess(self, pursuit: Pursuit) -> Assessment:
        view, rows, objective = self.view, pursuit.hypotheses[:1], self._objective
        if pursuit.steady and pursuit.last:
            last = pursuit.last.clues
            present, found = last.item(PRESENCE), last[clues.FOUND]
        else:
            opinion = self._origin if isinstance(self._origin, Opinion) else self._initialiser.glance(view)
            present, found = opinion.present, self._found()
        objective.fit(view, rows, objective.any_hand, ALL_POINTS, 0)
        hand = rows[0, : state.STATE]
        every = clues.all_clues(view, present, found, pursuit.lead, hand, objective.work)
        return Assessment(self.in_camera_frame(hand), rows.item(COST), every, view.hidden_joints(hand))

    def in_camera_frame(self, hypothesis: Array) -> Array:
        return state.turned(hypothesis[: state.STATE], self.view.axes)
