import numpy as np
import pytest

from rbfhand.depth.encoder import FINE, Encoder, aim_at, localised
from rbfhand.depth.fovea import LEVELS
from rbfhand.depth.sensor import DEPTH
from rbfhand.depth.view import DepthView, Mask
from rbfhand.hand import state
from rbfhand.synth.depth import scenes
from rbfhand.synth.render.capsules import capsules_of, render_capsules
from rbfhand.synth.render.clutter import directions


def frame_of(*hands):
    capsules = np.concatenate(capsules_of(np.array(hands)))
    return DEPTH.frame(render_capsules(capsules[None], scenes.CAMERA, scenes.SHAPE)[0], scenes.CAMERA)


def upright_aim(hand):
    return aim_at(state.centres_of(hand), state.axes_of(hand)[:, 1], hand[state.SIZE] / 180)


def test_a_patch_is_the_same_when_hand_and_aim_turn_and_grow_together(random_hands):
    hand = random_hands[1]
    other = state.turned(hand, aim_at(np.array([60, -40, 500]), np.array([1.0, 0, 0])).axes)
    state.resize(other, 1.2 * hand[state.SIZE])
    first, second = (
        LEVELS[FINE.codes(FINE.depths(frame_of(each), aim), aim)][4:-4, 4:-4, 0]
        for each, aim in ((hand, upright_aim(hand)), (other, upright_aim(other)))
    )
    assert (first < 0.9).mean() > 0.1 and (np.abs(first - second) < 0.05).mean() > 0.95


def test_the_localiser_walks_to_the_hand_and_turns_it_upright(random_hands):
    localiser, misses, cosines = Encoder().localiser, [], []
    for hand, offset in zip(random_hands, 60 * directions((40,), np.random.default_rng(0)), strict=True):
        aim, frame = aim_at(state.centres_of(hand) + offset), frame_of(hand)
        for _ in range(2):
            aim = localised(localiser, frame, aim)[0]
        misses.append(np.linalg.norm(aim.centre - state.centres_of(hand)))
        cosines.append(aim.axes[:, 1] @ upright_aim(hand).axes[:, 1])
    assert np.median(misses) < 22 and np.median(cosines) > 0.95


def test_the_mask_parts_two_hands_that_touch():
    hands = state.neutral(2)
    state.place(hands, np.array([np.diag([1, -1, -1]), np.diag([-1, -1, -1])]), np.array([[42, 0, 500], [-42, 0, 500]]))
    frame, aim = frame_of(*hands), upright_aim(hands[0])
    mask = Mask(aim, Encoder().encode(frame, aim).mask, DEPTH.settings.encoder.mask_margin)
    alone, joined, masked = (
        DepthView(each, aim.centre, mask=given).kept > 0
        for each, given in ((frame_of(hands[0]), None), (frame, None), (frame, mask))
    )
    assert masked[alone].mean() > 0.9 and masked[~alone].sum() < 0.4 * joined[~alone].sum()


@pytest.mark.parametrize("roll", [0, 1, 2.5])
def test_a_mask_is_read_in_its_own_patchs_frame(roll, random_hands):
    hand, up = random_hands[1], np.array([np.sin(roll), np.cos(roll), 0])
    aim = aim_at(state.centres_of(hand), up)
    odds = np.repeat(-FINE.grid[:, None], FINE.side, 1)  # for all above the middle
    view = DepthView(frame_of(hand), aim.centre, mask=Mask(aim, odds, 1))
    heights = (np.argwhere(view.kept > 0)[:, ::-1] - 39.5) @ (up @ view.axes)[:2]
    assert heights.min() > -1.5 and 0.2 < view.overruled < 0.8
