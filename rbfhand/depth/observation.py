"""One place in a depth frame, as the search sees it. Hypotheses are in the view's frame."""

from collections.abc import Callable, Iterator
from functools import cached_property

from rbfhand.arrays import Array
from rbfhand.depth import clues
from rbfhand.depth.initialiser import Initialiser, Opinion
from rbfhand.depth.objective import DepthObjective
from rbfhand.depth.settings import ALL_POINTS, RetryDigits, TakeShape, WeighPrior
from rbfhand.depth.view import DepthView
from rbfhand.hand import state
from rbfhand.search.detection import Wanted
from rbfhand.search.hypotheses import COST, SCORE, hypotheses_of
from rbfhand.search.pursuit import Assessment, Attempt, Pursuit
from rbfhand.search.schedule import Fit, Step


class DepthObservation:
    """Its starts come from the initialiser's opinion, or from the `last` hand. The opinion is not always needed."""

    def __init__(
        self,
        view: DepthView,
        opinion: Callable[[], Opinion],
        last: Attempt | None,
        wanted: Wanted,
        initialiser: Initialiser,
        objective: DepthObjective,
    ) -> None:
        self.view, self.camera, self.close_features = view, view.camera, view.close_features
        self._ask, self._wanted, self._initialiser, self._objective = opinion, wanted, initialiser, objective
        self._last = last and (state.turned(last.state, view.axes.T), last.cost)
        self._prior = objective.any_hand

    @cached_property
    def _opinion(self) -> Opinion:
        return self._ask()

    @cached_property
    def _starts(self) -> Array:
        return self._initialiser.starts(self._opinion, self.view.axes, self._wanted.sides)

    def starts(self, count: int) -> Iterator[Array]:
        if self._last:
            self._prior = self._objective.prior(self._wanted, self._last[1])
            yield hypotheses_of(self._last[0][None])
            return
        scores, done = self._starts[:, SCORE], 0
        while done < len(scores):
            self._prior = self._objective.prior(self._wanted, 1.0, self._opinion)
            end = min(done + count, int((scores > scores[done] - self._initialiser.settings.rivalry).sum()))
            yield self._starts[done:end].copy()
            done = end

    def fit(self, hypotheses: Array, step: Fit) -> None:
        prior = self._objective.any_hand if step.any_hand else self._prior
        self._objective.fit(self.view, hypotheses, prior, step.points, step.steps)

    def take(self, step: Step, pursuit: Pursuit) -> None:
        rows, wanted = pursuit.hypotheses, self._wanted
        match step:
            case WeighPrior():
                self._prior = self._objective.prior(wanted, min(rows[:, COST].tolist()), self._opinion)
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
        objective.fit(view, rows, objective.any_hand, ALL_POINTS, 0)
        hand = rows[0, : state.STATE]
        if pursuit.steady and pursuit.last:
            learned = pursuit.last.clues[: clues.LEARNED]
        else:
            learned = clues.learned_clues(self._opinion.encoding, self._starts, hand)
        every = clues.all_clues(view, learned, pursuit.lead, hand, objective.work)
        return Assessment(self.in_camera_frame(hand), rows.item(COST), every, view.hidden_joints(hand))

    def in_camera_frame(self, hypothesis: Array) -> Array:
        return state.turned(hypothesis[: state.STATE], self.view.axes)
