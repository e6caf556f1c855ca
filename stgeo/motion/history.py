"""How likely each object was free to move at each step, given the steps around it.

The two states of `odds.py` form a hidden Markov chain along each history. `believe` is this table:

    part        if anchored                          if free
    prior       1 - share                            share: FREE_SHARE, ROAMING_SHARE, or the data's
    transition  breaks free so that the share holds  settles with the chance SETTLES
    the pair    `odds.free_odds`: the likelihood if free, over that if anchored
    the course  the last shift may be put back       the last velocity is usually kept
    the flow    its velocity is unrelated            it goes with its date's flow (`flow.py`)

Motion that is too slow for any step is then looked for over longer spans (`spans.py`). A step is
as likely free as the likeliest span that holds it.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from ..core.timestamps import ticks_of
from .fits import Fits, Fitter
from .flow import Flows, velocity_likelihood
from .odds import free_odds, is_apart, is_body, is_unexplained
from .registered import Registered
from .spans import Spans

# The share of steps at which an object is free, if nothing is known of it and if its kind travels.
FREE_SHARE, ROAMING_SHARE = 0.1, 0.8
# The chance that a free object is anchored at the next step.
SETTLES = 0.1
# The chain carries evidence over this many steps on each side.
CHAIN_STEPS = 8
# A free object keeps its velocity this often, to within this share of it.
KEEPS_COURSE, COURSE_SPREAD = 0.8, 0.25
# Where the last step shows no course, up to this many earlier ones are asked for it.
COURSE_STEPS = 3
# The step after a misplaced outline undoes its shift this often, to within this share of it.
PUT_BACK, PUT_BACK_SPREAD = 0.3, 0.02
# An anchored object both gains and loses ground only in the one step in which it is mapped anew.
# So a full turnover that builds up over many steps has these log odds that the object is free.
GRADUAL_TURNOVER_ODDS = 10.0


class Belief(NamedTuple):
    """What each step's history says of it."""

    free: np.ndarray  # the probability that its object was free
    scaled: np.ndarray  # whether its scale is real, and not even melt or growth
    suspect: np.ndarray  # whether it tells nothing about its object

    @classmethod
    def told(cls, is_free: bool, doubted: np.ndarray) -> "Belief":
        """Where the user, or the kind of object, has said whether all objects are free."""
        everywhere = np.full(len(doubted), is_free)
        return cls(everywhere.astype(float), everywhere, doubted)


def believe(
    steps: Registered, slip: np.ndarray, flows: Flows, roams: bool, fitter: Fitter
) -> Belief:
    """Weigh each step with its neighbours, the other objects of its date, and longer spans.

    `slip` is each step's error of georeferencing, and `roams` says that this kind of object
    usually travels. The `fitter` registers the spans.
    """
    fits, count = steps.fits, len(steps.fits)
    share = ROAMING_SHARE if roams else FREE_SHARE
    pair, courses = _pair_odds(steps, slip), _course_likelihoods(steps, slip)
    # What no fit explains has little evidence of its own, so it is judged by others like it.
    deforms, dates = _deforms(steps), ticks_of(steps.intervals.t_end)
    flow = np.where(deforms, flows.odds(steps.velocity, dates), 0)
    prior = np.where(deforms, flows.share_free(dates).clip(share, ROAMING_SHARE), share)
    free = _chain(pair + flow, *courses, steps.trusted_series, prior)

    spans = Spans.worth_trying(steps.trusted_series, pair, fits, steps.centroid, slip)
    long = fitter(steps.intervals.spanning(*spans), "Weighing histories")
    free_over_span = expit(logit(share) + _span_odds(spans, long, fits, pair, slip))
    free = np.maximum(free, spans.to_steps(free_over_span, count))

    # Over a long span an offset is hard to fit, so the steps themselves must favour a scale too.
    swelled = long.scaled & is_body(long) & (spans.total(fits.scale_odds) > 0)
    leaps = (free <= 0.5) & is_apart(fits) & is_unexplained(fits)
    return Belief(free, fits.scaled | spans.to_steps(swelled, count), steps.doubted | leaps)


def deforming_steps(steps: Registered, slip: np.ndarray, roams: bool) -> pd.DataFrame:
    """The steps that no fit explains, judged by their own history alone, for `Flows.of`."""
    share, series = ROAMING_SHARE if roams else FREE_SHARE, steps.trusted_series
    free = _chain(_pair_odds(steps, slip), *_course_likelihoods(steps, slip), series, share)
    table = {"ticks": ticks_of(steps.intervals.t_end), "velocity": steps.velocity, "free": free}
    deforms = _deforms(steps)
    return pd.DataFrame({name: values[deforms] for name, values in table.items()})


def _deforms(steps: Registered) -> np.ndarray:
    return is_unexplained(steps.fits) & ~steps.doubted


def _pair_odds(steps: Registered, slip: np.ndarray) -> np.ndarray:
    return np.where(steps.doubted, 0, free_odds(steps.fits, slip))


def _course_likelihoods(steps: Registered, slip: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The likelihood of each shift after those before it, if anchored and if free."""
    fits, series = steps.fits, steps.trusted_series
    travel = np.nan_to_num(steps.centroid.travel - slip)
    # The centroid of a spreading object keeps a course too. So a shift counts only as far as the
    # object gave up ground for it, and as far as it exceeds the fit's misfit.
    shown = np.abs(travel) * np.nan_to_num(fits.turnover)
    error = np.nan_to_num(np.hypot(steps.centroid.se_travel, fits.sigma), nan=1)
    doubt = (error / np.maximum(shown, 1e-6 * error)) ** 2

    def likeness(
        own: np.ndarray, expected: np.ndarray, lag: int, spread: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The likelihood of a vector, less 1, if it is the one `expected` from `lag` steps before.

        The second array is the weight of that evidence, from 0 to 1.
        """
        doubts = doubt + np.roll(doubt, lag)
        ratio = (own + 1e-30) / (np.roll(expected * fits.transport, lag) + 1e-30)
        is_same_series = (np.roll(series, lag) == series) & (np.arange(len(series)) >= lag)
        return velocity_likelihood(ratio, spread**2 + doubts) - 1, is_same_series / (1 + doubts)

    gain, weight = likeness(travel, -travel, 1, PUT_BACK_SPREAD)
    if_anchored = 1 + PUT_BACK * weight * gain

    velocity = travel / steps.duration
    if_free, weight_left = np.ones((2, len(travel)))
    for lag in range(1, COURSE_STEPS + 1):
        gain, weight = likeness(velocity, velocity, lag, COURSE_SPREAD)
        if_free = if_free + KEEPS_COURSE * weight_left * weight * gain
        weight_left = weight_left * (1 - weight)
    return if_anchored, if_free


def _span_odds(
    spans: Spans, long: Fits, fits: Fits, pair: np.ndarray, slip: np.ndarray
) -> np.ndarray:
    """The log odds that an object was free over each span, whose ends have the fits `long`."""
    # The share of a span's travel that its longest step made. The chain has counted that already.
    sudden = np.fmin(spans.largest(np.abs(fits.travel)) / (np.abs(long.travel) + long.noise), 1)
    counted = spans.largest(np.maximum(pair, 0)) * sudden**2
    gradual = GRADUAL_TURNOVER_ODDS * np.nan_to_num(long.turnover) * (1 - sudden)
    return free_odds(long, spans.total(slip)) - counted + gradual


def _chain(
    odds: np.ndarray,
    if_anchored: np.ndarray,
    if_free: np.ndarray,
    series: np.ndarray,
    share: np.ndarray | float,
) -> np.ndarray:
    """The probability that each step is free, by the forward and backward passes of the chain.

    `odds` is each step's own log evidence. `if_anchored` and `if_free` are its likelihoods given
    that the step before was in the same state. Each round carries all evidence one step further.
    """
    prior, breaks_free = logit(share), SETTLES * share / (1 - share)
    stay_anchored = np.log((1 - breaks_free) * if_anchored)
    stay_free = np.log((1 - SETTLES) * if_free)
    follows = np.diff(series, prepend=-1) == 0
    forward, backward = np.full(len(odds), prior), np.zeros(len(odds))
    for _ in range(CHAIN_STEPS):
        before, after = np.roll(forward + odds, 1), backward + odds
        passed = np.logaddexp(before + stay_free, np.log(breaks_free))
        passed -= np.logaddexp(before + np.log(SETTLES), stay_anchored)
        forward = np.where(follows, passed, prior)
        passed = np.logaddexp(after + stay_free, np.log(SETTLES))
        passed -= np.logaddexp(after + np.log(breaks_free), stay_anchored)
        backward = np.roll(np.where(follows, passed, 0), -1)
    return expit(forward + odds + backward)
