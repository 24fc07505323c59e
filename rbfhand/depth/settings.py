"""Every tuned number of the search in depth frames. Costs are in millimetres; see `energy`.

After a change, run `python -m rbfhand.refit depth`. What defines the networks' features is not here: it belongs to the
banks' format.
"""

from dataclasses import dataclass
from typing import NamedTuple

from rbfhand.rbf.network import ARTICULATION, ROTATION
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


class SeedSettings(NamedTuple):
    """A seed is a solid spot that stands clear of a ring around it, which is probed at eight pairs of points."""

    most: int = 10  # seeds in a frame; each costs a glance of the initialiser
    focal: float = 80.0  # [pixels] of the overview, in which a palm at 1 m is still six pixels wide
    coarsest: float = 10.0  # [mm] where a pixel of the frame spans more, fingers cannot be told apart
    ring: float = 125.0  # [mm] its radius: past the fingertips
    clear: float = 150.0  # [mm] a pair that is this far behind is clear, and scores 1
    raised: float = 14.0  # [mm] so does a spot this far above a pair's plane, as a hand on a desk is
    plane: float = 300.0  # [mm] a pair that is farther behind is not what the spot lies on
    behind: float = 30.0  # [mm] a pair that is only this far behind, as a chest is,
    behind_score: float = 0.7  # scores this
    end: float = 100.0  # [mm] a single point this far behind shows the end of a limb,
    end_score: float = 0.7  # and adds this, which puts a hand before its arm
    least_score: float = 2.4  # of the eight pairs; a plane at any tilt scores 0
    core: float = 11.0  # [mm] the radius of the spot: about a finger's
    thickness: float = 35.0  # [mm] within which its eight points have to lie,
    solid: int = 6  # so many of them, which bears with lost readings
    solid_score: float = 0.03  # for each, to break ties
    near_score: float = 2.0  # at the camera, and half that at 1 m: the nearest thing is often the hand
    apart: float = 85.0  # [mm] between seeds; the initialiser finds a hand's middle from that far


class GlanceSettings(NamedTuple):
    """From seeds to places. The three thresholds are log odds of a hand."""

    conceivable: float = 0.05  # the initialiser's answer at a seed that earns a second glance
    unsettled: float = 25.0  # [mm] a move of the middle that calls for a third,
    hopeless: float = -8.5  # unless the log odds are so low that it cannot help
    likely: float = 0.0  # searched at once, which spares the other seeds
    possible: float = -3.5  # searched after the likely ones
    last_resort: float = -6.5  # searched if there is no other place: a fist looks like any lump
    same_place: float = 70.0  # [mm] searches from nearer than this end alike


class StartSettings(NamedTuple):
    apart: float = 35.0  # [degrees] between starts; the specialists make up for less
    least_presence: float = 0.25  # answers are divided by the presence, but by no less, or noise would grow


class EnergySettings(NamedTuple):
    soft: float = 3.0  # [mm] the loss is square below this, which is the camera's noise and the model's error,
    cap: float = 50.0  # [mm] and levels off towards this, so that other things do not pull
    probe_weight: float = 0.03  # of one probe in empty space, beside the mean over all points
    rim: float = 0.85  # the share of a probe's radius that has to lie inside the outline; cameras lose edges
    most_ahead: float = 20.0  # [mm] a probe farther in front of the surface is more likely beside a nearer one
    no_forearm: float = 0.06  # [mm] the cost of doing without one, which most frames show
    contact_weight: float = 0.004  # [1/mm] of digits inside each other: enough to part them, not to move a seen one
    unexplained: float = 3.0  # [mm] points farther from the other digits are left for a digit's fresh start
    digit_apart: float = 15.0  # [mm] a fresh start has to move the tip this far, or descent would do


class FitSettings(NamedTuple):
    # Damping falls slowly and rises fast, since the cost has kinks where a point changes capsule.
    descent: Descent = Descent(damping=0.004, after_gain=0.6, after_loss=4.0, settled=0.002)
    prior_weight: float = 0.035  # the cost of one unit of log likelihood, as a share of what a good fit costs
    good_costs: tuple[float, float] = 0.4, 2.5  # [mm] the range of that, from the best camera to the worst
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
    seeds: SeedSettings = SeedSettings()
    glances: GlanceSettings = GlanceSettings()
    starts: StartSettings = StartSettings()
    energy: EnergySettings = EnergySettings()
    fit: FitSettings = FitSettings()


_SCORE_WEIGHT = 3.0  # [mm] what the initialiser's score is worth beside the cost of an unfitted hand
_STARTS = 10, 14  # more gain nothing
_BY_ROTATION = Consult(ROTATION)
_BY_ARTICULATION = Consult(ARTICULATION, say=0.5)  # it has seen little but its own angles


def _refine(score: Fit) -> Steps:
    """The paper's loop, for two epochs. Each drops the worse half."""
    first = _BY_ROTATION, _BY_ROTATION, score, Keep(6, _SCORE_WEIGHT)
    return *first, _BY_ARTICULATION, _BY_ROTATION, score, Keep(3, _SCORE_WEIGHT)


def _finish(steps: int, points: int) -> Steps:
    """A hand that is nearly right is well aligned, so the specialists are worth asking again."""
    return (
        SecondOpinion(Consult(ROTATION, 2)),
        Fit(steps, points),
        Keep(1),
        RetryDigits(points + 32),
        Fit(2, ALL_POINTS),
    )


_UNFITTED_FINISH = Consult(ROTATION, 2), Consult(ROTATION, 3), TakeShape()

SETTINGS = DepthSettings(
    with_fit=Mode(
        afresh=Schedule(
            _STARTS,
            refine=_refine(Fit(1, 64, any_hand=True)),  # one step makes the costs far more telling
            fit=(Fit(4, 96), WeighPrior(), Fit(3, 160, leader=True), Fit(0, ALL_POINTS), Choose()),
            finish=_finish(4, 128),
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
                    otherwise=_finish(3, 96),
                ),
            ),
            finish=(),
        ),
        worst_cost=3.5,  # [mm]
    ),
    without_fit=Mode(
        afresh=Schedule(
            _STARTS,
            refine=_refine(Fit(0, 128, any_hand=True)),
            # Some of the time that the fit would take goes to the networks.
            fit=(Consult(ROTATION, 3), Consult(ROTATION, 3), Fit(0, ALL_POINTS, any_hand=True), Choose(_SCORE_WEIGHT)),
            finish=_UNFITTED_FINISH,
        ),
        onward=Schedule((1, 1), refine=(), fit=(), finish=_UNFITTED_FINISH),
        worst_cost=9.0,  # [mm]
    ),
    places=PlaceSettings(
        most=3,  # a fourth is hardly ever the hand
        threshold=-1.5,  # at this, about one simulated scene of clutter in fifty shows a false hand
        clear=2.5,  # more than nine to one
        upset=2.5,  # the early clues seldom err by more
        continuity=2.5,  # keeps a hand that closes into a fist,
        steady_cost=1.2,  # but not what it leaves behind
    ),
    rounds=RoundSettings(
        most=4,  # rounds at one place, for a hand that is hard to start
        sure=0.88,  # which most frames reach in their first
        hopeless=-2.5,  # a little under the threshold, so that clutter costs one round
        promising=0.7,  # two to one: then a poor fit is more likely a wrong start than no hand
        good_cost=2.2,  # [mm] about that of a right pose on a real camera
    ),
    verdict=VerdictSettings(
        batches=12,  # enough for a regression on 37 clues
        near=(70.0, 0.0),  # as for places
        learns_elsewhere=True,  # arms and things beside a hand are the usual mistakes
        learns_lost=False,  # their residuals are those of things
        early_clues=26,  # the initialiser's opinion and the shape statistics
        misfit_penalty=3.0,  # real clutter can fit worse than any simulated thing
        far=1000.0,  # most of a room is far, and most hands are near
    ),
    tracking=TrackingSettings(
        jitter=1.0,
        switch_ratio=0.93,  # two fits of one pose differ by less
    ),
    gestures=GestureSettings(
        reach=30.0,  # a raised and a folded finger's tips are three times as far apart
        batches=8,  # poses are nearly exact, so few will do
    ),
    calibration_confidence=0.8,  # a wrong pose has a wrong size
)
