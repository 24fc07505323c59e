"""The tuned numbers that every sensor has. Each sensor's own `settings.py` gives their values and the reasons."""

from dataclasses import dataclass
from typing import NamedTuple

from rbfhand.search.schedule import Mode

NEVER = float("inf")


class PlaceSettings(NamedTuple):
    """Which places to search, and which attempts are hands. Thresholds are log odds of a hand."""

    most: int  # places that are searched for one hand; each further hand adds one
    threshold: float  # above this there is a hand
    clear: float  # and above this no other place is searched for it
    continuity: float  # added for a hand that was there a moment ago
    steady_cost: float = NEVER  # but only while it costs less than this multiple of what it did
    upset: float = NEVER  # by how much a search can raise a place's log odds; less likely places are passed over
    same_hand: float = 50.0  # [mm] the middles of two hands are never nearer, since a hand is thicker
    most_hands: int = 1  # that it can tell from other things
    # A hand is clearly of one side if that costs less than this share of the other side's fit. At 0 it never is.
    clearly: float = 0.0
    opposite: float = 0.0  # the same, for the less sure of two hands of one side; else it is taken for the other


class RoundSettings(NamedTuple):
    """When to try more starts at one place."""

    most: int = 1
    sure: float = 1.0  # the confidence at which none is needed
    hopeless: float = -NEVER  # nor below these log odds of a hand
    good_cost: float = 0.0  # below this, a round that does not cut the cost
    gain: float = 0.9  # to this share is the last
    certain: float = 0.0  # below this confidence, the search is repeated from the middle of the hand that it found
    rival: float = 35.0  # [mm] the mean joint distance from which a pose is another; a little less than lost
    most_lead: float = 0.7  # [log of a ratio of costs] a rival that costs twice as much is as good as none
    usual_lead: float = 0.5  # the same, assumed for a followed hand, which has no rivals


class Descent(NamedTuple):
    """How the fit steps."""

    damping: float  # of the first step; see `solver.descend`
    after_gain: float = 1.0  # what it is multiplied by after a step that lowers the cost
    after_loss: float = 1.0  # and after one that does not
    settled: float = 0.0  # a step that changes the cost by less than this share is the last


class FocalSettings(NamedTuple):
    """For a frame with no camera."""

    # [the frame's longer side] A hand is found within about a quarter of its true size. Usual cameras come first.
    guesses: tuple[float, ...] = 0.74, 0.5, 1.1, 1.7, 2.6
    steps: int = 4  # one correction falls short, because the focal length leaves the hand's extent in depth alone
    settled: float = 0.015  # [share] the size is known no better than this
    new_search: float = 0.15  # [share] from a size that is this far off, the fit does not find its way


class VerdictSettings(NamedTuple):
    """The perceptrons that judge an attempt, what they learn from, and what no simulated frame teaches them."""

    batches: int  # of simulated frames
    near: tuple[float, float]  # an attempt is at the hand within so many millimetres, plus this share of its distance
    learns_elsewhere: bool  # whether attempts elsewhere in a frame with a hand count as no hand
    learns_lost: bool  # whether attempts at the hand with a wrong pose count as a hand
    finder_batches: int = 0  # of simulated frames that the detector learns from, if it does
    hand_units: int = 0  # hidden, for whether it is a hand; 0 is a logistic regression
    pose_units: int = 0  # and for whether its pose is right
    members: int = 1  # perceptrons whose mean says each
    clipped: float = 0.0  # [percent] of each clue's range at either end; hidden units go astray outside it
    misfit_penalty: float = 0.0  # [log odds] for each unit of cost above the mode's worst
    lump_penalty: float = 0.0  # [log odds] for a new hand, for each unit by which its PLACE clue
    lump_odds: float = 0.0  # falls short of this
    far: float = NEVER  # [mm] each metre beyond this takes 1 off the log odds


class Cutoff(NamedTuple):
    """Of a One Euro filter: it rises with the square of the speed."""

    rest: float  # [Hz]
    brisk: float  # [mm/s] the speed that adds 1 Hz


class OutlineSettings(NamedTuple):
    """For the hand's middle, and for each joint about it: across the line of sight, and along it."""

    place: Cutoff = Cutoff(1.5, 40.0)
    distance: Cutoff = Cutoff(0.3, 700.0)
    across: Cutoff = Cutoff(0.5, 200.0)
    along: Cutoff = Cutoff(0.25, 300.0)
    speed_cutoff: float = 4.0  # [Hz]


class TrackingSettings(NamedTuple):
    jitter: float  # how much poses of a still hand vary, as a multiple of a depth camera's
    switch_ratio: float  # a full search replaces a followed hand only at this share of its cost, or less
    sure: float = 0.7  # the confidence from which a frame teaches the hand's shape, and no other thing displaces it
    suspect: float = 1.3  # a cost of this many times the usual calls for a full search
    cost_gain: float = 0.3  # [share] of each frame in the usual cost, which has to follow a change of pose
    vacancy: int = 6  # [frames] between two searches for a further hand, while one is followed
    memory: float = 0.7  # [s] for which a hand that is lost keeps its id,
    reach: float = 120.0  # [mm] if it is back within this of where it was heading,
    speed: float = 600.0  # [mm/s] and this much more for the time in between
    probation: float = NEVER  # [frames] at most between full searches, until a hand's side is firm
    firm: float = NEVER  # the lead in sure full searches that fixes a side, unless the hand is clearly the other:
    flip_ratio: float = 0.75  # a pose of that side then has to cost this share of the followed one, or less
    longest_trust: float = 90  # [frames] without a full search; a wrong pose can fit nearly as well as the right one
    jump: float = 50.0  # [mm] a mean joint movement that is a fresh start, not motion to smooth
    shape_frames: int = 60  # over which the shape is averaged: two seconds show a hand from a few sides
    shape_trust: float = 0.25  # how far that average is trusted, beside a calibration
    rest_cutoff: float = 1.0  # [Hz] of the One Euro filter; this and the next two trade shaking against lag
    speed_cutoff: float = 3.0  # [Hz]
    beta: float = 0.1  # [Hz / (mm/s)] how fast the cutoff rises with speed, at a jitter of 1
    outline: OutlineSettings | None = None  # in place of those three, for a sensor that sees outlines
    tip_noise: float = 2.5  # [mm] of a measured fingertip, at a jitter of 1
    tip_agility: float = 3e5  # [mm²/s³] how fast its velocity wanders: about 0.5 m/s in a second


class GestureSettings(NamedTuple):
    reach: float  # [mm] how far each fingertip may be from a taught hand's
    batches: int  # of simulated frames that the built-in gestures learn from
    methods: tuple[str, ...] = ("rbfn",)  # whose poses those are, batch by batch in turn
    lenience: float = 0.0  # taken off the log odds of no gesture
    least_confidence: float = 0.2  # a pose of less may be no hand at all, and makes no gesture


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A sensor extends this with what only it has."""

    with_fit: Mode
    without_fit: Mode
    places: PlaceSettings
    verdict: VerdictSettings
    tracking: TrackingSettings
    gestures: GestureSettings
    calibration_confidence: float  # above which a frame counts in a calibration
    rounds: RoundSettings = RoundSettings()
    focal: FocalSettings = FocalSettings()

    def mode(self, fit: bool) -> Mode:
        return self.with_fit if fit else self.without_fit
