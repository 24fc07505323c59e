"""Every tuned number of the search in depth frames. Costs are in millimetres; see `energy`.

After a change, run `python -m rbfhand.refit depth`. What defines the networks' features is not here: it belongs to the
banks' format.
"""

from dataclasses import dataclass
from typing import NamedTuple

from rbfhand.rbf.network import ARTICULATION, ROTATION
from rbfhand.search.detection import MOST_HANDS
from rbfhand.search.schedule import Choose, Consult, Fit, Keep, Mode, Schedule, SecondOpinion, Step, Steps, WhileSteady
from rbfhand.search.settings import (
    Descent,
    GestureSettings,
    PlaceSettings,
    RoundSettings,
    Settings,
    TrackingSettings,
    VerdictSettings,
)

ALL_POINTS = 256  # that the fit can use


class FinderSettings(NamedTuple):
    """From a frame to seeds."""

    focal: float = 100.0  # [pixels] of the overview, in which a palm at 1.5 m is still six pixels wide
    coarsest: float = 10.0  # [mm] where a pixel of the frame spans more, fingers cannot be told apart
    spacing: float = 22.0  # [mm] between the spots that are judged, which puts a dozen on a hand's middle
    ring: float = 75.0  # [mm] the radius of the four pairs of points that tell a plane: wider than a palm
    raised: float = 9.0  # [mm] above one pair's plane, and more beyond 1 m; a flat hand on a desk is twice that
    pairs: int = 2  # of the four; one lost reading, or the edge of a desk, makes one
    near: float = 700.0  # [mm] most of a room is far and most hands are near, so beyond this
    fading: float = 500.0  # [mm] each such step takes 1 off the log odds
    unlikely: float = -2.0  # [log odds] spots below this make no seed
    reach: float = 60.0  # [mm] of the spots that make one seed
    apart: float = 85.0  # [mm] between seeds; the localiser finds a hand's middle from that far
    most: int = 6  # seeds in a frame; each costs a glance of the localiser


class GlanceSettings(NamedTuple):
    """From seeds to places. The thresholds are log odds of a hand."""

    on_hand: float = 20.0  # [mm] a seed this near the skin of a known hand or of its forearm is a part of it
    most: int = 3  # glances of the localiser from one seed
    settled: float = 12.0  # [mm] a shorter move is the last,
    hopeless: float = -4.0  # as is one that ends below this,
    hopeless_further: float = -1.5  # or below this once a hand is found: most frames have no other
    likely: float = 0.0  # searched at once, which spares the other seeds
    possible: float = -1.0  # searched after the likely ones
    last_resort: float = -4.0  # searched if there is no other place: a fist looks like any lump
    same_place: float = 50.0  # [mm] searches from nearer than this end alike


class EncoderSettings(NamedTuple):
    no_hand: float = -3.5  # [log odds] below this nothing is fitted,
    no_further_hand: float = -1.0  # or below this once a hand is found
    mask_margin: float = 0.7  # [log odds] from which the mask overrules what is joined to a hand's middle
    crowded: float = 0.08  # [share] of a followed hand's pixels; if the mask dropped more, the next frame needs one too


class StartSettings(NamedTuple):
    apart: float = 35.0  # [degrees] between starts; the specialists make up for less
    doubt: float = 0.01  # the chance that each class has in any case, since real frames are not simulated ones
    rivalry: float = 3.3  # [log of a ratio of chances] starts within this of each other are tried in one round


class EnergySettings(NamedTuple):
    soft: float = 4.0  # [mm] the loss is square below this, which is the camera's noise and the model's error,
    cap: float = 35.0  # [mm] and levels off towards this, so that other things do not pull
    probe_weight: float = 0.015  # of one probe in empty space, beside the mean over all points
    rim: float = 0.95  # the share of a probe's radius that has to lie inside the outline; cameras lose edges
    most_ahead: float = 20.0  # [mm] a probe farther in front of the surface is more likely beside a nearer one
    no_forearm: float = 0.15  # [mm] the cost of doing without one, which most frames show
    holding: float = 0.52  # [mm] the cost of a thing in the hand, which spares
    held: float = 2.2  # [mm] the loss above this,
    excused: float = 0.9  # [share] or so much of it; below 1, fingers are still drawn to their points,
    grip: float = 110.0  # [mm] for points this near the grip's middle,
    palm: float = 10.0  # [mm] and this far before the palm's plane
    contact_weight: float = 0.004  # [1/mm] of digits inside each other: enough to part them, not to move a seen one
    unexplained: float = 3.0  # [mm] points farther from the other digits are left for a digit's fresh start
    digit_apart: float = 22.0  # [mm] a fresh start has to move the tip this far, or descent would do


class FitSettings(NamedTuple):
    # Damping falls slowly and rises fast, since the cost has kinks where a point changes capsule.
    descent: Descent = Descent(damping=0.004, after_gain=0.6, after_loss=4.0, settled=0.002)
    prior_weight: float = 0.025  # the cost of one unit of log likelihood, as a share of what a good fit costs
    good_costs: tuple[float, float] = 0.4, 2.0  # [mm] the range of that, from the best camera to the worst
    firmness: float = 0.8  # of the prior around the initialiser's answer, at an expected error of 20 mm
    worth_trying: float = 0.2  # [mm] a digit's fresh start is polished if it costs at most this much more,
    digit_steps: int = 3  # with so many steps


@dataclass(frozen=True)
class WeighPrior(Step):
    """Take the cheapest hypothesis's cost for the frame's noise: the worse the data, the more the prior counts."""


@dataclass(frozen=True)
class RetryDigits(Step):
    """Start each digit afresh, which frees those that descent cannot."""

    points: int
    in_turn: bool = False  # only one in each frame


@dataclass(frozen=True)
class TakeShape(Step):
    """Give the hand the shape that is known, as the fit's prior would."""


@dataclass(frozen=True, kw_only=True)
class DepthSettings(Settings):
    finder: FinderSettings = FinderSettings()
    glances: GlanceSettings = GlanceSettings()
    encoder: EncoderSettings = EncoderSettings()
    starts: StartSettings = StartSettings()
    energy: EnergySettings = EnergySettings()
    fit: FitSettings = FitSettings()


_SCORE_WEIGHT = 0.3  # [mm] what a start's log chance is worth beside the cost of an unfitted hand
_FITTED_SCORE_WEIGHT = 0.12  # [mm] and beside that of a fitted one
_MET = 25.0  # [degrees] the fit turns hypotheses that are nearer than this into one
_STARTS = 3, 4  # more gain nothing
_BY_ROTATION = Consult(ROTATION)
_BY_ARTICULATION = Consult(ARTICULATION, say=0.5)  # it has seen little but its own angles


def _refine(score: Fit) -> Steps:
    """The paper's loop, for two epochs. Starts that have met are one."""
    return _BY_ROTATION, _BY_ROTATION, score, Keep(4, _SCORE_WEIGHT, _MET), _BY_ARTICULATION, _BY_ROTATION


# A right rotation with wrong fingers costs as much as its mirror image, so each finalist's digits are retried.
_FIT = Fit(2, 96), WeighPrior(), Keep(3, _FITTED_SCORE_WEIGHT, _MET), RetryDigits(64), Fit(2, 160)
# A hand that was right a moment ago is well aligned, so the specialists are worth asking again.
_RECOVER = SecondOpinion(Consult(ROTATION, 2)), Fit(3, 96), Keep(1), RetryDigits(128), Fit(2, ALL_POINTS)
_SCORE = Fit(0, 128, any_hand=True)
_UNFITTED_FINISH = Consult(ROTATION, 2), Consult(ROTATION, 3), TakeShape()

SETTINGS = DepthSettings(
    with_fit=Mode(
        afresh=Schedule(
            _STARTS,
            refine=_refine(Fit(1, 64, any_hand=True)),  # one step makes the costs far more telling
            fit=(*_FIT, Choose(_FITTED_SCORE_WEIGHT)),
            finish=(RetryDigits(128), RetryDigits(ALL_POINTS), Fit(2, ALL_POINTS)),  # one digit can block another
        ),
        onward=Schedule(
            (1, 1),
            refine=(),
            fit=(
                WhileSteady(
                    Fit(2, 96),
                    tolerance=1.25,  # costs vary this much from frame to frame
                    every=11,  # two turns of the five digits
                    shortcut=(RetryDigits(96, in_turn=True), Fit(1, ALL_POINTS)),
                    otherwise=_RECOVER,
                ),
            ),
            finish=(),
        ),
        worst_cost=3.5,  # [mm]
    ),
    without_fit=Mode(
        afresh=Schedule(
            _STARTS,
            refine=(*_refine(_SCORE), _SCORE, Keep(3, _SCORE_WEIGHT)),
            # Some of the time that the fit would take goes to the networks.
            fit=(Consult(ROTATION, 3), Consult(ROTATION, 3), Fit(0, ALL_POINTS, any_hand=True), Choose(_SCORE_WEIGHT)),
            finish=_UNFITTED_FINISH,
        ),
        onward=Schedule((1, 1), refine=(), fit=(), finish=_UNFITTED_FINISH),
        worst_cost=9.0,  # [mm]
    ),
    places=PlaceSettings(
        most=3,  # a fourth is hardly ever the first hand
        threshold=0.5,  # at this, under one simulated room in a hundred shows a false hand
        clear=2.5,  # more than nine to one
        most_hands=MOST_HANDS,
        clearly=0.85,  # a right pose costs this little beside its mirror image in most frames
        opposite=0.85,  # two hands are mostly one person's
        upset=4.0,  # the localiser seldom errs by more
        continuity=2.5,  # keeps a hand that closes into a fist,
        steady_cost=1.2,  # but not what it leaves behind
    ),
    rounds=RoundSettings(
        most=2,  # rounds at one place, for a hand that is hard to start
        sure=0.3,  # above this, a second search gains more than further starts
        certain=0.9,  # from a place that is off the hand's middle, a wrong pose can look nearly this sure
        hopeless=-3.0,  # a wrong pose of a real hand can get this, and most clutter less
        good_cost=1.9,  # [mm] about that of a right pose on a real camera
    ),
    verdict=VerdictSettings(
        batches=44,  # about 16,000 attempts
        near=(70.0, 0.0),  # as for places
        learns_elsewhere=True,  # arms and things beside a hand are the usual mistakes
        learns_lost=False,  # their residuals are those of things
        finder_batches=40,  # more gained nothing
        hand_units=48,  # what an arm or a residual means depends on the rest, which a regression cannot learn
        pose_units=24,
        members=4,  # each alone errs in places of its own
        clipped=0.5,
        misfit_penalty=3.0,  # real clutter can fit worse than any simulated thing
        lump_penalty=2.5,  # and a real lump can look like a fist to the encoder and to the fit,
        lump_odds=4.0,  # but seldom to the localiser too; most hands' places have more
        far=1000.0,  # most of a room is far, and most hands are near
    ),
    tracking=TrackingSettings(
        jitter=1.0,
        probation=2,  # the very next frame would only repeat a mistake
        firm=4,  # a wrong side is seldom sure so often
        switch_ratio=0.93,  # two fits of one pose differ by less
    ),
    gestures=GestureSettings(
        reach=30.0,  # a raised and a folded finger's tips are three times as far apart
        batches=8,  # poses are nearly exact, so few will do
    ),
    calibration_confidence=0.8,  # a wrong pose has a wrong size
)
