"""The search for hands in a frame of any sensor: find places, start, refine, fit, judge, and drop duplicates."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand import anatomy, state
from rbfhand.search import focal
from rbfhand.search.detection import Detection, Frame, Wanted, confidence_of
from rbfhand.search.duplicates import distinct_hands
from rbfhand.search.hypotheses import lead_of
from rbfhand.search.pursuit import Assessment, Attempt, Observation, Pursuit
from rbfhand.search.schedule import Schedule
from rbfhand.search.sensor import Place, Sensor
from rbfhand.search.specialists import Networks, Specialists
from rbfhand.search.verdict import LEAD, Verdict


class Search:
    """A `Method`. Benchmarks can set `trace` to see the best state after each stage, in its observation's frame."""

    def __init__(self, sensor: Sensor, networks: Networks, fit: bool = True, verdict: Verdict | None = None) -> None:
        self.sensor, self.settings, self.tracking = sensor, sensor.settings, sensor.settings.tracking
        self.verdict = verdict or Verdict.load(sensor.weights, sensor.settings, fit)
        self.trace: Callable[[str, Observation, Array], None] | None = None
        self._detector, self._specialists = sensor.detector(networks), Specialists(networks)
        self._mode = sensor.settings.mode(fit)

    def detect(self, frame: Frame, wanted: Wanted) -> list[Detection]:
        attempts = self.attempts(frame, wanted) if frame.camera else self._with_any_focal(frame, wanted)
        return [self.detection(attempt, wanted) for attempt in self._hands(attempts, wanted.most_hands)]

    def follow(self, frame: Frame, wanted: Wanted, last: Detection) -> Detection | None:
        attempt = self.onward(frame if frame.camera else frame._replace(camera=last.camera), last.memory, wanted)
        if attempt is None:
            return None
        places = self.settings.places
        if places.steady_cost == math.inf or attempt.cost < places.steady_cost * last.cost:
            attempt = attempt._replace(hand_odds=attempt.hand_odds + places.continuity)
        return self.detection(attempt, wanted) if attempt.hand_odds > places.threshold else None

    def attempts(self, frame: Frame, wanted: Wanted) -> Iterator[Attempt]:
        """Searches of the likeliest places, one by one, for as long as the next could still be among the best."""
        settings, best = self.settings.places, [-math.inf] * wanted.most_hands
        for place in islice(self._detector.places(frame, self.verdict), settings.most * wanted.most_hands):
            if place.odds < min(best) - settings.upset:
                return
            if attempt := self.afresh(frame, place, wanted):
                yield attempt
                best = sorted([*best, attempt.hand_odds])[1:]

    def afresh(self, frame: Frame, place: Place, wanted: Wanted) -> Attempt | None:
        """The best starts; and, while they lead to what may be a hand but not to a sure pose, the next best."""
        if (observation := self._detector.observe(frame, place, wanted)) is None:
            return None
        rounds, schedule, best = self.settings.rounds, self._mode.afresh, None
        for starts in islice(_starts(observation, schedule, wanted), rounds.most):
            other = self._pursue(observation, starts, schedule, None)
            settled = best is not None and best.cost * rounds.gain <= other.cost
            best = self._better(best, other) if best else other
            if (settled and best.cost < rounds.good_cost) or self._is_decided(best):
                break
        return best

    def onward(self, frame: Frame, last: Attempt, wanted: Wanted) -> Attempt | None:
        """From a hand that was right a moment ago."""
        if (observation := self._detector.observe_again(frame, last, wanted)) is None:
            return None
        schedule = self._mode.onward
        return self._pursue(observation, next(_starts(observation, schedule, wanted)), schedule, last)

    def pursuit(self, observation: Observation, hypotheses: Array, last: Attempt | None = None) -> Pursuit:
        rounds = self.settings.rounds
        return Pursuit(observation, hypotheses, self._specialists, rounds, last, rounds.usual_lead)

    def judged(self, assessment: Assessment, observation: Observation, age: int = 0) -> Attempt:
        centre = state.centres_of(assessment.state)
        odds = self.verdict.on_attempt(assessment.clues, assessment.cost, math.hypot(*centre.tolist()))
        return Attempt(*assessment, observation, centre, *odds, age)

    def with_lead(self, attempt: Attempt, lead: float) -> Attempt:
        """The same, judged anew now that its lead over rival poses is known better."""
        attempt.clues[LEAD] = lead
        return self.judged(Assessment(*attempt[:4]), attempt.observation)

    def detection(self, attempt: Attempt, wanted: Wanted) -> Detection:
        hand = attempt.state.copy()
        if not self.sensor.measures_size:
            state.resize(hand, anatomy.SIZE if wanted.shape is None else wanted.shape[0])
        confidence = confidence_of(attempt.hand_odds, attempt.pose_odds)
        return Detection(hand, confidence, attempt.cost, attempt.hidden, attempt.observation.camera, attempt)

    def _pursue(self, observation: Observation, starts: Array, schedule: Schedule, last: Attempt | None) -> Attempt:
        pursuit = self.pursuit(observation, starts, last)
        for done, steps in (("initialiser", schedule.refine), ("specialists", schedule.fit), ("fit", schedule.finish)):
            if self.trace:
                self.trace(done, observation, pursuit.hypotheses[0])
            pursuit.run(steps)
        return self.judged(observation.assess(pursuit), observation, last.age + 1 if last else 0)

    def _better(self, first: Attempt, second: Attempt) -> Attempt:
        """The cheaper of two rounds' results. The other may be its closest rival."""
        best, rounds = second if second.cost < first.cost else first, self.settings.rounds
        states, costs = np.stack([first.state, second.state]), np.array([first.cost, second.cost], np.float32)
        return self.with_lead(best, min(best.clues.item(LEAD), lead_of(states, costs, rounds.rival, rounds.most_lead)))

    def _is_decided(self, best: Attempt) -> bool:
        rounds = self.settings.rounds
        if best.hand_odds < rounds.hopeless:
            return self.verdict.on_place(best.clues, math.hypot(*best.centre.tolist())) < rounds.promising
        return confidence_of(best.hand_odds, best.pose_odds) > rounds.sure

    def _hands(self, attempts: Iterable[Attempt], most: int) -> list[Attempt]:
        """It takes no more attempts once enough hands are clear."""
        made, hands = [], []
        for attempt in attempts:
            made.append(attempt)
            hands = distinct_hands(made, self.settings.places)[:most]
            if len(hands) == most and hands[-1].hand_odds > self.settings.places.clear:
                break
        return hands

    def _with_any_focal(self, frame: Frame, wanted: Wanted) -> Iterator[Attempt]:
        any_size = wanted._replace(shape=None)
        for camera in focal.guesses(frame, self.settings.focal):
            for rough in self._hands(self.attempts(frame._replace(camera=camera), any_size), wanted.most_hands):
                if focused := focal.focused(self, frame, rough, wanted, self.settings.focal):
                    yield self.with_lead(*focused)


def _starts(observation: Observation, schedule: Schedule, wanted: Wanted) -> Iterator[Array]:
    return observation.starts(schedule.starts[wanted.sides.stop - wanted.sides.start - 1])
