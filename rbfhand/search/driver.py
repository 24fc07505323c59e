"""The search for hands in a frame of any sensor: find places, start, refine, fit, judge, and drop duplicates."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand import anatomy, state
from rbfhand.search import focal
from rbfhand.search.detection import SIDES, Detection, Frame, Wanted
from rbfhand.search.duplicates import are_one, distinct_hands
from rbfhand.search.hypotheses import lead_of
from rbfhand.search.pursuit import Assessment, Attempt, Observation, Pursuit
from rbfhand.search.schedule import Schedule
from rbfhand.search.sensor import Place, Sensor
from rbfhand.search.specialists import Networks, Specialists
from rbfhand.search.verdict import LEAD, Verdict

_BOTH, _OTHER = SIDES["auto"], (SIDES["left"], SIDES["right"])


class Search:
    """A `Method`. Benchmarks can set `trace` to see the best state after each stage, in its observation's frame."""

    def __init__(self, sensor: Sensor, networks: Networks, fit: bool = True, verdict: Verdict | None = None) -> None:
        self.sensor, self.settings, self.tracking = sensor, sensor.settings, sensor.settings.tracking
        self.verdict = verdict or Verdict.load(sensor.weights, sensor.settings, fit)
        self.trace: Callable[[str, Observation, Array], None] | None = None
        self._detector, self._specialists = sensor.detector(networks, self.verdict), Specialists(networks)
        self._mode, self.most_hands = sensor.settings.mode(fit), sensor.settings.places.most_hands

    def detect(self, frame: Frame, wanted: Wanted) -> list[Detection]:
        places, hands = self.settings.places, []
        either = wanted.sides != _BOTH and places.clearly > 0  # then the other hand is found too, to be left out
        most = min(wanted.most_hands + either, self.most_hands)
        sought = wanted._replace(sides=_BOTH if either else wanted.sides, most_hands=most)
        if not frame.camera:
            if not (hands := self._hands(self._with_any_focal(frame, sought._replace(most_hands=1)), 1)):
                return []
            frame = frame._replace(camera=hands[0].observation.camera)
            sought = sought._replace(most_hands=most - 1, taken=(*wanted.taken, hands[0].state))
        if sought.most_hands:
            hands += self._hands(self.attempts(frame, sought), sought.most_hands)
        if len(hands) == 2 and (side := _side(hands[0])) == _side(hands[1]) and places.opposite:
            less = int(hands[1].confidence < hands[0].confidence)
            hands[less] = self._as_side(frame, hands, less, _OTHER[side.start], wanted, places.opposite) or hands[less]
        if either:
            turned = (self._as_side(frame, hands, i, wanted.sides, wanted, places.clearly) for i in range(len(hands)))
            hands = [hand for hand in hands if _side(hand) == wanted.sides] or list(islice(filter(None, turned), 1))
        hands.sort(key=lambda hand: -hand.confidence)
        return [self.detection(attempt, wanted) for attempt in hands[: wanted.most_hands]]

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
        settings, best, taken = self.settings.places, [-math.inf] * wanted.most_hands, list(wanted.taken)
        for place in islice(self._detector.places(frame, taken), settings.most + wanted.most_hands - 1):
            if place.odds < min(best) - settings.upset:
                return
            attempt = self.afresh(frame, place, wanted._replace(taken=tuple(taken)))
            if attempt and not any(are_one(attempt.state, hand, settings.same_hand) for hand in taken):
                yield attempt
                best = sorted([*best, attempt.hand_odds])[1:]
                taken += [attempt.state] * (attempt.hand_odds > settings.clear)

    def afresh(self, frame: Frame, place: Place, wanted: Wanted) -> Attempt | None:
        """Search a place. A hand in doubt is searched again from its middle, which even a wrong pose shows."""
        first = self._in_rounds(frame, place, wanted)
        if first is None or self._is_decided(first, self.settings.rounds.certain):
            return first
        second = self._in_rounds(frame, Place(first.centre), wanted)
        return second if second and second.confidence > first.confidence else first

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
        hand, right = self.verdict.on_attempt(assessment.clues, assessment.cost, math.hypot(*centre.tolist()))
        hand -= 0 if age else self.verdict.lump_penalty(assessment.clues)
        return Attempt(*assessment, observation, centre, hand, right, age)

    def with_lead(self, attempt: Attempt, lead: float) -> Attempt:
        """The same, judged anew now that its lead over rival poses is known better."""
        attempt.clues[LEAD] = lead
        return self.judged(Assessment(*attempt[:4]), attempt.observation)

    def detection(self, attempt: Attempt, wanted: Wanted) -> Detection:
        hand = attempt.state.copy()
        if not self.sensor.measures_size:
            state.resize(hand, anatomy.SIZE if wanted.shape is None else wanted.shape[0])
        return Detection(hand, attempt.confidence, attempt.cost, attempt.hidden, attempt.observation.camera, attempt)

    def _in_rounds(self, frame: Frame, place: Place, wanted: Wanted) -> Attempt | None:
        """The best starts; and, while they lead to what may be a hand but not to a sure pose, the next best."""
        if (observation := self._detector.observe(frame, place, wanted)) is None:
            return None
        rounds, schedule, best = self.settings.rounds, self._mode.afresh, None
        for starts in islice(_starts(observation, schedule, wanted), rounds.most):
            other = self._pursue(observation, starts, schedule, None)
            settled = best is not None and best.cost * rounds.gain <= other.cost
            best = self._better(best, other) if best else other
            if (settled and best.cost < rounds.good_cost) or self._is_decided(best, rounds.sure):
                break
        return best

    def _pursue(self, observation: Observation, starts: Array, schedule: Schedule, last: Attempt | None) -> Attempt:
        pursuit = self.pursuit(observation, starts, last)
        for done, steps in (("initialiser", schedule.refine), ("specialists", schedule.fit), ("fit", schedule.finish)):
            if self.trace:
                self.trace(done, observation, pursuit.hypotheses[0])
            pursuit.run(steps)
        return self.judged(observation.assess(pursuit), observation, last.age + 1 if last else 0)

    def _as_side(
        self, frame: Frame, hands: list[Attempt], index: int, side: slice, wanted: Wanted, clearly: float
    ) -> Attempt | None:
        """One of some hands, as one of the side that it was not found to be; unless it `clearly` is not."""
        hand, others = hands[index], (other.state for other in hands if other is not hands[index])
        other = self.afresh(frame, Place(hand.centre), wanted._replace(sides=side, taken=(*wanted.taken, *others)))
        if other is None or hand.cost < clearly * other.cost or other.hand_odds < self.settings.places.threshold:
            return None
        return self.with_lead(other, min(other.clues.item(LEAD), max(math.log(hand.cost / other.cost), 0)))

    def _better(self, first: Attempt, second: Attempt) -> Attempt:
        """The cheaper of two rounds' results. The other may be its closest rival."""
        best, rounds = second if second.cost < first.cost else first, self.settings.rounds
        states, costs = np.stack([first.state, second.state]), np.array([first.cost, second.cost], np.float32)
        return self.with_lead(best, min(best.clues.item(LEAD), lead_of(states, costs, rounds.rival, rounds.most_lead)))

    def _is_decided(self, best: Attempt, enough: float) -> bool:
        return best.hand_odds < self.settings.rounds.hopeless or best.confidence >= enough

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
            for rough in self._hands(self.attempts(frame._replace(camera=camera), any_size), 1):
                if focused := focal.focused(self, frame, rough, wanted, self.settings.focal):
                    yield self.with_lead(*focused)


def _side(attempt: Attempt) -> slice:
    return SIDES["left" if state.is_left(attempt.state) else "right"]


def _starts(observation: Observation, schedule: Schedule, wanted: Wanted) -> Iterator[Array]:
    return observation.starts(schedule.starts[wanted.sides.stop - wanted.sides.start - 1])
