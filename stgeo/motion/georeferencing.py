"""Errors of georeferencing, which shift an outline as a whole and so look like motion.

Many resting objects cannot all have moved alike at once. Such a common shift between the images of
two dates is called a slip, and is taken out. One object's own shifts can only be doubted.
"""

import numpy as np
import pandas as pd

from ..core.arrays import medians, nearby
from ..core.groups import any_in_group, changes, running_sums
from ..core.timestamps import ticks_of
from ..series.model import SURE
from .decision import Motion
from .intervals import Intervals
from .odds import is_copy, stays
from .registered import Registered

# This many objects must share a shift, and be most of those that are seen at both its dates.
SLIP_OBJECTS = 4
# The share of a slip by which it may differ from place to place in the image.
SLIP_SPREAD = 0.15

# In radii: the least shift that is a default event, and the farthest that an image is misplaced.
LEAST_SHIFT, FARTHEST_SHIFT = 0.05, 0.5
# A misplaced image is turned by less than this many degrees.
FARTHEST_TURN = 3.0
# Errors of placing undo each other, so consecutive shifts correlate by -0.5, and a lone shift by 0.
# Above this correlation, an object has a course.
LEAST_COURSE = 0.1
# A shift is no mere growth on one side if it is this many times the change of the radius.
PLAIN_SHIFT = 3.0
# It takes this many steps to see that an object keeps its place.
KEEPING_STEPS = 3


def shifts_of(steps: Registered) -> pd.DataFrame:
    """What `common_slips` needs to know of each step, including its neighbours' shifts."""
    measured = steps.centroid
    travel = np.nan_to_num(measured.travel)
    near, adjoins = nearby(steps.intervals.series, 1)
    before, _, after = np.where(adjoins, travel[near], np.nan).T
    turned = np.abs(measured.rotation) > SURE * measured.se_rot
    fields = {
        "dates": _dates(steps.intervals),
        "travel": travel,
        "error": measured.se_travel,
        "only_shifted": np.isfinite(measured.scale) & ~turned,
        "before": before,
        "after": after,
    }
    return pd.DataFrame(fields)


def common_slips(shifts: pd.DataFrame) -> pd.Series:
    """The slip of each pair of dates that has one, from the `shifts_of` all objects."""
    travel, error = shifts["travel"].to_numpy(), shifts["error"].to_numpy()
    dates, pair = np.unique(shifts["dates"].to_numpy(), return_inverse=True)
    usual = medians(travel.real, pair) + 1j * medians(travel.imag, pair)
    slip = usual[pair]
    shares_it = np.abs(travel - slip) < np.hypot(SURE / 2 * error, SLIP_SPREAD * np.abs(slip))
    shares_it &= shifts["only_shifted"].to_numpy()
    shares_it &= np.abs(slip) > SURE * error / np.sqrt(SLIP_OBJECTS)

    # In the steps before and after, a resting object keeps its place or takes the shift back.
    beside = np.column_stack([shifts["before"], shifts["after"]])
    is_missing = np.isnan(beside)
    beside = np.nan_to_num(beside) / np.where(slip == 0, 1, slip)[:, None]
    is_calm = np.minimum(np.abs(beside), np.abs(beside + 1)) < 0.5
    count = np.bincount(pair, shares_it & is_calm.all(axis=1) & ~is_missing.all(axis=1))

    slipped = (count >= SLIP_OBJECTS) & (2 * count > np.bincount(pair))
    return pd.Series(usual[slipped], dates[slipped])


def slip_of(steps: Intervals, slips: pd.Series) -> np.ndarray:
    """Each step's error of georeferencing, or 0."""
    return np.append(slips, 0j)[slips.index.get_indexer(_dates(steps))]


def _dates(steps: Intervals) -> np.ndarray:
    """The two dates of each step as one number, by which steps are grouped and looked up."""
    return ticks_of(steps.t_start) + 1j * ticks_of(steps.t_end)


def may_be_misplaced(steps: Registered, motion: Motion, slip: np.ndarray) -> np.ndarray:
    """The steps whose shift is more than noise, but could as well be an error of georeferencing.

    They are those that were held to be in place for all that, and all the shifts of an object that
    stays near its first place, has no course, and neither turns nor deforms as it goes.
    """
    fits, measured, opens = steps.fits, steps.centroid, changes(steps.intervals.series)
    lone, back = motion.lone, np.roll(motion.lone, 1)
    travel = np.where(motion.unknown, 0, measured.travel - slip)
    swell = np.abs(np.sqrt(fits.area / np.pi) - fits.radius)
    is_plain = is_copy(fits) | (np.abs(travel) > PLAIN_SHIFT * swell)
    is_body = np.isfinite(measured.scale) & is_plain
    is_sure = is_body & ~stays(fits) & (np.abs(travel) > SURE * measured.se_travel)
    shift = np.where(is_sure, travel, np.nan_to_num(motion.shift)) / fits.radius
    # The way out to a lone outline and the way back count as one step.
    shift = np.where(back, 0, shift + lone * np.roll(shift, -1))

    def of_its_series(values: np.ndarray) -> np.ndarray:
        series = np.cumsum(opens) - 1
        return np.bincount(series, values)[series]

    onward = of_its_series((shift * np.roll(shift, 1).conj()).real * ~opens)
    travels = (np.abs(running_sums(shift, opens)) > FARTHEST_SHIFT) | ((shift != 0) & ~is_body)
    travels |= np.abs(running_sums(np.nan_to_num(motion.rotation), opens)) > FARTHEST_TURN
    travels |= onward > LEAST_COURSE * of_its_series(np.abs(shift) ** 2)
    is_large = np.abs(shift) > LEAST_SHIFT
    wobbles = ~any_in_group(travels, opens) & any_in_group(is_large, opens)
    wobbles &= of_its_series(np.ones(len(shift))) >= KEEPING_STEPS
    wobbles &= steps.stated == 0  # A stated accuracy has allowed for such errors already.
    doubted = np.where(motion.label == "in_place", is_large, wobbles & (shift != 0))
    return doubted | np.roll(doubted & lone, 1)
