"""Every tuned number of the search in thermal frames. Costs are in units of log likelihood.

The contrast is the skin's temperature less the room's. After a change, run `python -m rbfhand.refit thermal`. What
defines the networks' features, or is repeated in the firmware, is not here: it belongs to the banks' format.
"""

from dataclasses import dataclass
from typing import NamedTuple

from rbfhand.rbf.network import CLUSTER
from rbfhand.search.schedule import Consult, Fit, Keep, Mode, Schedule, Step, Steps
from rbfhand.search.settings import Descent, GestureSettings, PlaceSettings, Settings, TrackingSettings, VerdictSettings


class SeedSettings(NamedTuple):
    """A seed is a warm blob."""

    most: int = 3  # the strongest, a large one, and one more for a frame with a face
    palm: float = 35.0  # [mm] the σ at which a hand stands out most
    large: int = 5  # the least scale of the second seed: a near hand's fingers would take every seed from its palm
    finest: float = 4.5  # [mm] where pixels are smaller, a hand overflows the frame, and blobs count less
    farthest: float = 600.0  # [mm] so they do beyond this, where no hand is simulated
    skin: float = 35.0  # [°C] nothing counts as warmer
    too_hot: float = 41.0  # [°C] no skin is
    saturation: float = 1.3  # warmth is cut off at the contrast over this, so that cool hands count as much
    apart: float = 2.2  # [σ] the reach within which a seed dims the next ones


class LocaliserSettings(NamedTuple):
    """From seeds to places."""

    rolls: int = 10  # that are tried at each seed; the localiser sees a hand from half that angle
    walkers: int = 2  # the best of those go on, since an arm looks alike from either end
    steps: int = 4  # after which they have stopped
    rough_committee: int = 2  # initialisers that rank the places, and that keep up with a followed hand
    committee: int = 7  # and that give a chosen place's orientations
    unlikely: float = 0.3  # a chance of a hand that is not worth a search
    same: float = 0.15  # [share of their distance] places this near each other are one
    swallows: float = 0.7  # a finger looks like a far hand, so a place gives way by this much to a nearer one around it
    steady: float = 0.8  # [share] while the localiser's response keeps so much of the last,
    oldest: int = 1  # [frames] the initialiser's answer holds for so long
    memory: float = 0.93  # the share of the orientations' chances that outlasts a frame: about a second's worth


class OrientationSettings(NamedTuple):
    preference: tuple[float, ...] = 1.0, 0.12, 0.3, 0.3  # of palm, back and edges: people show a sensor their palm
    one_side_power: float = 0.3  # of that, if the side is known, since then a back has no palm to tie with
    same_outline: float = 0.5  # [share] that each gets of the other hand's like outline, which tells more than warmth
    least_chance: float = 0.01  # the initialiser's answers are no more exact
    hopeless: float = 0.02  # the share of an orientation that is not worth asking the specialists about


class EvidenceSettings(NamedTuple):
    """The background, and how far each pixel is trusted."""

    blurs: tuple[float, float, float] = 0.8, 1.3, 3.0  # [pixels] against noise; to fill in; and of the lens's glow
    widest: float = 125.0  # [mm] no hand or arm is wider, so what is belongs to the background
    finger: float = 28.0  # [mm] and no finger is wider than this
    palm: float = 45.0  # [mm] the skin's temperature is read within this of the hand's middle
    least_contrast: float = 1.5  # [K] below this, noise would be scaled up into fingers
    skin_from: float = 0.45  # [contrast] warmer pixels may be the hand, and say nothing of the background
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


@dataclass(frozen=True)
class JoinModes(Step):
    """Replace the specialists' answers by their best pairings with the prior's modes."""

    count: int
    with_last: bool = False  # one of them is the hand of a moment ago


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
    seeds: SeedSettings = SeedSettings()
    localiser: LocaliserSettings = LocaliserSettings()
    orientations: OrientationSettings = OrientationSettings()
    evidence: EvidenceSettings = EvidenceSettings()
    ridges: RidgeSettings = RidgeSettings()
    fit: FitSettings = FitSettings()
    digits: DigitSettings = DigitSettings()
    # [mm] With smaller pixels, single fingers show, but the specialists often see only part of a hand.
    near_pixel: float = 7.5
    far: Regime = Regime(1.6, 0.25, 0.3, 1.0, (0.17, 0.17, 0.5, 0.5, 3.0, 0.0))
    near: Regime = Regime(0.5, 0.0, 0.1, 7.0, (0.15, 0.15, 0.4, 0.4, 1.0, 0.0))


_AFRESH = (Consult(CLUSTER, committee=7),)
_ONWARD = (Consult(CLUSTER, committee=3),)  # the filter averages too
_UNFITTED = ReadEvidence(), JoinModes(1), Fit(0)  # only for the verdict

SETTINGS = ThermalSettings(
    with_fit=Mode(
        afresh=Schedule(
            (3, 3),  # orientations; a fourth is hardly ever the right one
            refine=_AFRESH,
            fit=(
                ReadEvidence(),
                ByRegime(
                    far=(JoinModes(18), Fit(1), Keep(4), BothPixelShapes(), Fit(2)),
                    # The answers are farther off here, so fewer hypotheses get more steps.
                    near=(JoinModes(12), Fit(2), Keep(3), Fit(2), Keep(2), BothPixelShapes(), Fit(2)),
                ),
            ),
            finish=(Merge(),),
        ),
        onward=Schedule(
            (1, 1),
            refine=_ONWARD,
            fit=(ReadEvidence(), JoinModes(4, with_last=True), Fit(1), Keep(1), Fit(2)),
            finish=(Merge(),),
        ),
    ),
    without_fit=Mode(
        afresh=Schedule((1, 1), _AFRESH, _UNFITTED, finish=(Merge(answer_only=True),)),
        onward=Schedule((1, 1), _ONWARD, _UNFITTED, finish=(Merge(answer_only=True),)),
    ),
    places=PlaceSettings(
        most=2,  # a third adds false hands and few true ones
        threshold=0.6,  # a little over even, since warm things are common and a false hand switches something
        clear=0.6,  # the first place that is a hand is nearly always the best
        continuity=2.0,  # keeps a hand that turns its edge to the sensor
        part_credit=1.5,  # a near hand that the frame cuts fits worse than its own finger does
    ),
    verdict=VerdictSettings(
        batches=144,  # false hands are rare, and of many kinds
        near=(0.0, 0.25),  # distance is the least exact
        learns_elsewhere=False,  # those may be a part of the hand, or the hand fitted badly
        learns_lost=True,  # half of all hands end over 40 mm off, most of them just too near or too far
        hand_units=24,  # the clues' meaning depends on distance and contrast, which a regression cannot learn
        pose_units=16,
        members=4,  # each alone errs in places of its own
        clipped=0.5,
    ),
    tracking=TrackingSettings(
        jitter=6.0,  # mostly in distance
        switch_ratio=0.7,  # a wrong pose often costs a little less than the right one
    ),
    gestures=GestureSettings(
        reach=36.0,  # more than for depth, since fingertips are less exact
        batches=80,
        methods=("rbfn", "rbfn", "nano"),  # one classifier serves them all
        lenience=0.45,  # real gestures are made more loosely than simulated ones
    ),
    calibration_confidence=0.5,  # a hand of another size than 180 mm never gets much more
)
