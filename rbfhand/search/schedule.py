"""The steps that take starts to one hand. A sensor's settings list them, and `pursuit` carries them out."""

from dataclasses import dataclass
from typing import NamedTuple


class Step:
    """A sensor may add kinds of its own, which its `Observation` then carries out."""


Steps = tuple[Step, ...]


@dataclass(frozen=True)
class Consult(Step):
    """Let the nearest specialists of a kind correct each hypothesis."""

    kind: str
    committee: int = 1  # they learned from different samples, so the mean of several errs less
    say: float = 1.0  # the share of the way that angles and proportions move to the answer


@dataclass(frozen=True)
class SecondOpinion(Step):
    """Add a copy of the one hypothesis that is left, corrected by specialists."""

    consult: Consult


@dataclass(frozen=True)
class Fit(Step):
    """Take Gauss-Newton steps, and note each hypothesis's cost. With no steps, this only scores them."""

    steps: int
    points: int = 0  # measurements to use, if the sensor can do with some of them
    any_hand: bool = False  # set aside what is known of the hand's shape and of the frame's noise


@dataclass(frozen=True)
class Keep(Step):
    """Thin the hypotheses to the cheapest."""

    count: int
    score_weight: float = 0.0  # the cost that a start's score of 1 makes up for
    apart: float = 0.0  # [degrees] one that is turned less than this from a cheaper one of its side is dropped


@dataclass(frozen=True)
class Choose(Step):
    """Keep the cheapest hypothesis, and note its lead over the best different pose."""

    score_weight: float = 0.0


@dataclass(frozen=True)
class WhileSteady(Step):
    """In following a hand: take a shortcut if, after a first fit, the last pose still fits about as well."""

    first: Fit
    tolerance: float  # the multiple of the last cost up to which it does
    every: int  # one frame in so many takes the full way regardless
    shortcut: Steps
    otherwise: Steps


class Schedule(NamedTuple):
    starts: tuple[int, int]  # in one round, if one side is possible and if both are
    refine: Steps
    fit: Steps
    finish: Steps


class Mode(NamedTuple):
    """How to search with the model fit, or without."""

    afresh: Schedule
    onward: Schedule  # from the hand of a moment ago
    worst_cost: float = float("inf")  # that real hands reach; see `VerdictSettings`
