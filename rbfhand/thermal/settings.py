"""Every tuned number of the search in thermal frames. Costs are in units of log likelihood.

The contrast is the skin's temperature less the room's. After a change, run `python -m rbfhand.refit thermal`. What
defines the networks' features, or is repeated in the firmware, is not here: it belongs to the banks' format.
"""

from dataclasses import dataclass
from typing import NamedTuple

from rbfhand.rbf.network import CLUSTER
from rbfhand.search.schedule import Consult, Fit, Keep, Mode, Schedule, Step, Steps
from rbfhand.search.settings import (
    NEVER,
    Descent,
    GestureSettings,
    OutlineSettings,
    PlaceSettings,
    Settings,
    TrackingSettings,
    VerdictSettings,
)


class DetectorSettings(NamedTuple):
    """From an image to places. Thresholds are log odds of a hand."""

    peaks: int = 4  # of the localiser, at most
    unlikely: float = -2.0  # by the localiser, below which a peak is not worth a look
    no_hand: float = -2.0  # by the encoder, below which a place is not worth a search
    same: float = 1.0  # a place this near a hand is that hand; see `queries.misses`
    reach: float = 4.0  # and one this near may be where it has moved to in a frame,
    doubt: float = 0.5  # less this much for each unit by which its log odds fall short of even
    committee: int = 2  # initialisers that answer together


class OrientationSettings(NamedTuple):
    preference: tuple[float, ...] = 1.0, 0.12, 0.3, 0.3  # of palm, back and edges: people show a sensor their palm
    one_side_power: float = 0.3  # of that, if the side is known, since then a back has no palm to tie with
    same_outline: float = 0.5  # [share] that each gets of the other hand's like outline, which tells more than warmth
    least_chance: float = 0.01  # the initialiser's answers are no more exact
    memory: float = 0.9  # the share of a side's log odds that outlasts a frame
    novelty: float = 0.5  # and the share of one frame's that is news, since frames in a row err alike
    hopeless: float = 0.05  # the share of an orientation that is not worth asking the specialists about


class EvidenceSettings(NamedTuple):
    """The background, and how far each pixel is trusted."""

    blurs: tuple[float, float, float] = 0.8, 1.3, 3.0  # [pixels] against noise; to fill in; and of the lens's glow
    widest: float = 125.0  # [mm] no hand or arm is wider, so what is belongs to the background
    finger: float = 28.0  # [mm] and no finger is wider than this
    palm: float = 45.0  # [mm] the skin's temperature is read within this of the hand's middle
    least_contrast: float = 1.5  # [K] below this, noise would be scaled up into fingers
    sunk: float = 0.4  # [noise] by how much an opening lies too low
    wide_fill: float = 0.05  # the weight of far pixels in filling in, for where no near one is clear
    near: float = 150.0  # [mm] from the hand's middle, where a pixel counts half
    far_weight: float = 0.1  # the least that one counts, which keeps the forearm
    grain: float = 10.0  # [mm] the model errs alike in neighbouring pixels that are smaller, so they count less
    noise_factor: float = 1.5  # cleaning leaves neighbours' noise alike
    outline_error: float = 2.5  # [mm] of the hand model
    skin_error: float = 0.06  # [contrast] how mottled skin is
    room_error: float = 0.03  # [contrast] and what the background's estimate misses


class RidgeSettings(NamedTuple):
    pivot: float = 40.0  # [mm] from the wrist, where spread fingers' lines meet
    flank: float = 11.0  # [mm] how far beside a ridge it has to be colder: half the way to the next finger
    least_flank: float = 1.4  # [pixels] or the lens's blur would fill the gap
    faintest: float = 0.012  # [contrast] at one point; less is mottled skin
    tallest: float = 0.2  # [contrast] the most that one point counts, so that a ridge has to be long
    weakest: float = 0.6  # [contrast] summed along a ridge


class FitSettings(NamedTuple):
    descent: Descent = Descent(damping=0.002)  # the priors already damp it
    softness: float = 4.0  # [variances] in the last step; it doubles for each before, so large misses pull at first
    contact_weight: float = 0.1  # [1/mm²] an outline cannot tell crossed digits from ones inside each other
    shape_trust: float = 0.3  # [share] of the prior on the shape, which the specialists' answer holds too
    # [contrast] The usual temperature of each of `appearance`'s parts, and its spread, as in the simulator.
    usual: tuple[float, ...] = 1.0, -0.15, 0.0, -0.1, 0.0, 0.0, 0.0, 0.0, 0.0
    spreads: tuple[float, ...] = 0.15, 0.15, 0.5, 0.25, 0.05, 0.1, 0.08, 0.05, 0.05


class DigitSettings(NamedTuple):
    """Each pair is a ramp, so that costs change smoothly with the pose."""

    raised: tuple[float, float] = 0.3, 0.6  # [share of its length] a finger's reach
    thumb_out: tuple[float, float] = 32.0, 48.0  # [mm] its tip beside the palm's middle
    across: tuple[float, float] = 0.45, 0.7  # [share of its length] that it shows; less points at the sensor
    beside: tuple[float, float] = 8.0, 14.0  # [mm] from another digit; nearer, it is in line with that
    warm: tuple[float, float] = 0.0, 0.25  # [contrast] at its tip


class Regime(NamedTuple):
    """How to weigh the specialists against the image."""

    trust: float  # what their answers count, beside their precision on simulated frames
    answer_share: float  # of their answer in the result
    mode_weight: float  # what a mode's mismatch with an answer counts when hypotheses are chosen
    miscount: float  # the cost of each raised digit more or fewer than there are ridges
    weights: tuple[float, ...]  # of a fit's report; see `hypotheses`. The model is never exact, so most are below 1


@dataclass(frozen=True)
class ReadEvidence(Step):
    """Take the background, the temperatures and the ridges from around the first answer, and choose the regime."""


@dataclass(frozen=True)
class ByRegime(Step):
    far: Steps
    near: Steps
    crowded: Steps


@dataclass(frozen=True)
class JoinModes(Step):
    """Replace the specialists' answers by their best pairings with the prior's modes."""

    count: int


@dataclass(frozen=True)
class BothPixelShapes(Step):
    """Try each hypothesis with oblong and with square pixels; see `Lens.squareness`."""

    oblong: float = 1.05  # the squareness from which they differ


@dataclass(frozen=True)
class Merge(Step):
    """The mean of the best orientation's hypotheses and its answer: one frame leaves much open, and that errs least."""

    answer_only: bool = False


@dataclass(frozen=True, kw_only=True)
class ThermalSettings(Settings):
    detector: DetectorSettings = DetectorSettings()
    orientations: OrientationSettings = OrientationSettings()
    evidence: EvidenceSettings = EvidenceSettings()
    ridges: RidgeSettings = RidgeSettings()
    fit: FitSettings = FitSettings()
    digits: DigitSettings = DigitSettings()
    # [mm] With smaller pixels, single fingers show, but the specialists often see only part of a hand.
    near_pixel: float = 6.5
    far: Regime = Regime(2.0, 0.25, 0.2, 1.5, (0.17, 0.17, 0.5, 0.5, 3.0, 0.0))
    # [contrast] Where the background about a far hand is this warm, an outline says less than the networks do.
    crowded_from: float = 0.16
    crowded: Regime = Regime(2.5, 0.7, 0.1, 0.0, (0.08, 0.08, 0.3, 0.3, 0.0, 0.0))
    near: Regime = Regime(0.5, 0.0, 0.1, 7.0, (0.15, 0.15, 0.4, 0.4, 1.0, 0.0))


_CONSULT = (Consult(CLUSTER, committee=3),)
_FIT = (
    ReadEvidence(),
    ByRegime(
        far=(JoinModes(12), Fit(1), Keep(3), BothPixelShapes(), Fit(2)),
        # The answers are farther off here, so hypotheses get more steps.
        near=(JoinModes(12), Fit(2), Keep(3), Fit(2), Keep(2), BothPixelShapes(), Fit(2)),
        crowded=(JoinModes(3), Fit(2)),
    ),
)
_FITTED = Schedule((3, 3), _CONSULT, _FIT, (Merge(),))  # a fourth orientation is hardly ever the right one
_SCORE = ReadEvidence(), JoinModes(1), Fit(0)  # only for the verdict
_UNFITTED = Schedule((1, 1), _CONSULT, _SCORE, (Merge(answer_only=True),))

SETTINGS = ThermalSettings(
    with_fit=Mode(afresh=_FITTED, onward=_FITTED),
    without_fit=Mode(afresh=_UNFITTED, onward=_UNFITTED),
    places=PlaceSettings(
        most=2,  # a third adds false hands and few true ones
        threshold=1.5,  # over even, since warm things are common and a false hand switches something
        clear=1.5,  # the first place that is a hand is nearly always the best
        continuity=1.0,  # keeps a hand that turns its edge to the sensor
        most_hands=2,
        clearly=0.5,
        opposite=0.6,
    ),
    verdict=VerdictSettings(
        batches=132,  # false hands are rare, and of many kinds
        near=(45.0, 0.25),  # distance is the least exact
        learns_elsewhere=True,  # the owner's face and elbow are the likeliest false second hands
        learns_lost=True,  # half of all hands end over 40 mm off, most of them just too near or too far
        hand_units=24,  # the clues' meaning depends on distance and contrast, which a regression cannot learn
        pose_units=16,
        members=4,  # each alone errs in places of its own
        clipped=0.5,
    ),
    tracking=TrackingSettings(
        jitter=6.0,  # mostly in distance
        # Following is a full search that also knows the side, and looking for a further hand costs next to nothing.
        switch_ratio=0.0,
        suspect=NEVER,
        longest_trust=NEVER,
        vacancy=1,
        outline=OutlineSettings(),
    ),
    gestures=GestureSettings(
        reach=36.0,  # more than for depth, since fingertips are less exact
        batches=42,
        methods=("rbfn", "rbfn", "nano"),  # one classifier serves them all
        lenience=0.45,  # real gestures are made more loosely than simulated ones
    ),
    calibration_confidence=0.5,  # a hand of another size than 180 mm never gets much more
)
