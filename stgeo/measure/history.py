"""How likely each object was free to move at each step, given the steps around it.

A hidden Markov chain carries the odds of `odds.py` along each history, so that near neighbours
count most. Motion too slow for any step to show is tried on outlines further apart.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import reduced, rows_from, summed
from ..geometry.plane import linear_part
from .displacement import Displacement
from .fits import Fits, Fitter
from .intervals import Intervals
from .odds import DECISIVE, asides, free_odds, has_left, is_body, is_copy, logistic, stays

# The share of steps at which an object is free, if nothing is known of it or if its kind travels,
FREE, ROAMING = 0.1, 0.8
# and the chance that one which is free comes to be anchored at the next step.
SETTLES = 0.1
# A step hears this many steps on each side.
EARSHOT = 8
# What is free keeps its velocity this often, to within this share of it.
KEEPS_COURSE, UNSTEADY = 0.8, 0.25
# A course is remembered for this many steps.
COURSE_STEPS = 3
# What is anchored is put back this often after it was drawn aside, to within this share.
PUT_BACK, ASKEW = 0.3, 0.02
# Unrelated velocities lie anywhere around the compass, and among this many e-folds of speed.
SPEEDS = 6.0
# Outlines are compared this many steps apart, and first with last.
SPANS = (8, 64, 512)


class Belief(NamedTuple):
    free: np.ndarray  # a probability
    scaled: np.ndarray  # its scale is real
    suspect: np.ndarray  # the step tells nothing about its object
    span_fits: list[Fits]

    @classmethod
    def told(cls, is_free: bool, doubted: np.ndarray) -> "Belief":
        return cls(
            np.full(len(doubted), float(is_free)), np.full(len(doubted), is_free), doubted, []
        )


def believe(
    steps: Intervals,
    fits: Fits,
    measured: Displacement,
    slip: np.ndarray,
    duration: np.ndarray,
    doubted: np.ndarray,
    roams: bool,
    fitter: Fitter,
) -> Belief:
    """`doubted` steps lead to or from a suspect row. Objects may be of a kind that `roams`."""
    series = steps.series + np.cumsum(doubted | np.roll(doubted, 1))
    odds = np.where(doubted, 0, free_odds(fits, slip))
    free = _chain(
        odds,
        *_pair_odds(fits, measured, slip, duration, series),
        series,
        ROAMING if roams else FREE,
    )

    first, last = _spans(series, doubted | (odds > DECISIVE), fits, measured, slip)
    spans = fitter(steps.spanning(first, last), "Weighing histories")
    slips = summed(slip, first, last)
    # Where one step made most of a span's way, the chain has heard that evidence already.
    heard = reduced(np.maximum, np.maximum(odds, 0), first, last)
    heard *= (
        np.minimum(
            reduced(np.maximum, np.abs(fits.travel), first, last)
            / (np.abs(spans.travel) + spans.noise),
            1,
        )
        ** 2
    )
    shown = logistic(free_odds(spans, slips) - np.nan_to_num(heard) + np.log(FREE / (1 - FREE)))
    free = np.where(_spread(stays(spans), first, last, free) > 0, 0, free)
    free = np.maximum(free, _spread(shown, first, last, free))
    # Over a long way an offset is hard to fit, so the steps themselves must lean to a scale too.
    swelled = (
        spans.scaled & is_body(spans) & (summed(np.nan_to_num(fits.scale_odds), first, last) > 0)
    )
    scaled = fits.scaled | (_spread(swelled, first, last, free) > 0)
    leaps = (free <= 0.5) & has_left(fits) & ~is_body(fits) & ~stays(fits)
    return Belief(free, scaled, doubted | leaps, [spans])


def _pair_odds(
    fits: Fits, measured: Displacement, slip: np.ndarray, duration: np.ndarray, series: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The likelihood of each shift after those before it, if anchored and if free."""
    travel = np.nan_to_num(measured.travel - slip)
    # Spreading keeps a course too, so unless it is a plain copy, a shift counts as far as it
    # gave up ground and passes the misfit.
    is_plain = is_copy(fits)
    shown = np.abs(travel) * np.where(is_plain, 1, np.nan_to_num(fits.traded))
    error = np.nan_to_num(np.hypot(measured.se_travel, fits.sigma * ~is_plain), nan=1)
    doubt = (error / np.maximum(shown, 1e-6 * error)) ** 2

    def likelihood(
        after: np.ndarray, before: np.ndarray, lag: int, often: float, within: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """What a step `lag` earlier adds to the likelihood, and how much it has to say."""
        doubts = doubt + np.roll(doubt, lag)
        miss = np.log((after + 1e-30) / (np.roll(before * fits.transport, lag) + 1e-30))
        spread, say = (
            within**2 + doubts,
            ((np.roll(series, lag) == series) & (np.arange(len(series)) >= lag)) / (1 + doubts),
        )
        density = 2 * SPEEDS / spread / (1 + np.abs(miss) ** 2 / spread) ** 2
        return often * say * (density - 1), say

    # A step that shows no course leaves the word to the one before it.
    free, unsaid = np.ones((2, len(travel)))
    for lag in range(1, COURSE_STEPS + 1):
        gain, say = likelihood(travel / duration, travel / duration, lag, KEEPS_COURSE, UNSTEADY)
        free, unsaid = free + unsaid * gain, unsaid * (1 - say)
    return 1 + likelihood(travel, -travel, 1, PUT_BACK, ASKEW)[0], free


def _chain(
    odds: np.ndarray, anchored: np.ndarray, free: np.ndarray, series: np.ndarray, share: float
) -> np.ndarray:
    """The forward and backward passes, as log odds and for all steps at once."""
    prior, breaks_free = np.log(share / (1 - share)), SETTLES * share / (1 - share)
    stay_anchored, stay_free = np.log((1 - breaks_free) * anchored), np.log((1 - SETTLES) * free)
    follows = np.diff(series, prepend=-1) == 0
    forward, backward = np.full(len(odds), prior), np.zeros(len(odds))
    for _ in range(EARSHOT):
        before, after = np.roll(forward + odds, 1), backward + odds
        passed = np.logaddexp(before + stay_free, np.log(breaks_free))
        passed -= np.logaddexp(before + np.log(SETTLES), stay_anchored)
        forward = np.where(follows, passed, prior)
        passed = np.logaddexp(after + stay_free, np.log(SETTLES))
        passed -= np.logaddexp(after + np.log(breaks_free), stay_anchored)
        backward = np.roll(np.where(follows, passed, 0), -1)
    return logistic(forward + odds + backward)


def _spans(
    series: np.ndarray, settled: np.ndarray, fits: Fits, measured: Displacement, slip: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The first and last of runs of open steps whose fits add up to more than a slip would."""
    rows = np.flatnonzero(~settled)
    run = (series + np.cumsum(settled))[rows]
    place = np.arange(len(rows)) - np.searchsorted(run, run)
    ends = []
    for length in (*SPANS, len(rows) + 1):
        opens = place % length == 0
        ends.append([rows[opens], rows[np.roll(opens, -1)]])
    first, last = np.unique(np.concatenate(ends, axis=1), axis=1)

    explained = np.isfinite(measured.scale)
    travel, rotation, swell = (
        summed(np.nan_to_num(each) * explained, first, last)
        for each in (measured.travel - slip, measured.rotation, np.log(measured.scale))
    )
    is_claimed = asides(fits[first], travel, linear_part(rotation, np.exp(swell))) > 1
    return first[is_claimed & (last > first)], last[is_claimed & (last > first)]


def _spread(
    values: np.ndarray, first: np.ndarray, last: np.ndarray, like: np.ndarray
) -> np.ndarray:
    """For each step, the largest of the values of the spans that hold it."""
    counts, result = last - first + 1, np.zeros_like(like)
    np.maximum.at(result, rows_from(first, counts), np.repeat(values, counts))
    return result
