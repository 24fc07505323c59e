from dataclasses import replace

import numpy as np

from rbfhand.bank.cache import NetworkCache
from rbfhand.bank.store import Bank
from rbfhand.depth.sensor import DEPTH, DepthSensor
from rbfhand.evaluation.metrics import LOST
from rbfhand.hand.kinematics import joints_of
from rbfhand.hand.state import centres_of
from rbfhand.search.detection import Wanted
from rbfhand.search.driver import Search
from rbfhand.search.sensor import Place
from rbfhand.synth.render.clutter import directions


def test_a_second_search_finds_hands_whose_places_were_off_their_middles(bank, stills):
    networks, rounds = NetworkCache(Bank(bank)), DEPTH.settings.rounds
    offsets = 65 * directions((len(stills.states), 4), np.random.default_rng(0))
    places = np.float32(centres_of(stills.states)[:, None] + offsets)

    def outcomes(certain):
        search = Search(DepthSensor(replace(DEPTH.settings, rounds=rounds._replace(certain=certain))), networks)
        for pixels, own, truth in zip(stills.frames, places, joints_of(stills.states), strict=True):
            frame = DEPTH.frame(pixels, stills.camera)
            for attempt in filter(None, (search.afresh(frame, Place(place), Wanted()) for place in own)):
                yield np.linalg.norm(joints_of(attempt.state) - truth, axis=1).mean() > LOST, attempt.confidence

    (lost_once, first), (lost_twice, second) = (np.transpose(list(outcomes(c))) for c in (0, rounds.certain))
    assert (second >= first).all() and (second == first)[first >= rounds.certain].all()
    assert lost_twice.sum() < 0.85 * lost_once.sum()
