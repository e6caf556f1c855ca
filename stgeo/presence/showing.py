"""How long an outline is shown: until the next scene that shows its place, and no longer."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..config.units import Units
from ..core.arrays import medians
from ..core.timestamps import ticks_of, times_like
from .likelihoods import OUTLINE_SHIFT

if TYPE_CHECKING:
    from .gaps import Gaps


def shown_until(gaps: "Gaps", look: np.ndarray, stays: np.ndarray) -> np.ndarray:
    """The time until which to show the outline before each gap, or NaN where nothing tells.

    Each is known to be over at its `look`, which may be never. One that `stays`, as a fire does, is
    shown to the end of the record. So is one that is at rest under a cloud. Any other last outline
    whose place is not seen in time is shown for a usual step.
    """
    seen, rows, views, course = gaps.seen, gaps.rows, gaps.views, gaps.course[gaps.rows]
    time, is_end = seen.time[rows], seen.is_last[rows]
    steps = np.setdiff1d(np.flatnonzero(~seen.is_first), rows[np.isfinite(look)] + 1)
    scenes = np.unique(seen.time) if views is None else views.time
    usual = usual_steps(seen.object, seen.time, steps, scenes)[rows]
    # Scenes come a little early or late, and a usual step must not reach past the next one.
    a_step_on = np.append(scenes, np.inf)[np.searchsorted(scenes, time + usual / 2)]
    a_step_on = np.minimum(time + usual, a_step_on)
    # An outline says nothing of where a traveller is, once that has moved on.
    pace = np.linalg.norm(2 * course / (seen.box[rows, 2:] - seen.box[rows, :2]), axis=1)
    wait = np.minimum(look, scenes[-1]) - time
    has_moved_on = (pace * wait > OUTLINE_SHIFT) & (wait > 1.5 * usual)

    is_covered = np.isinf(look) & (views is not None) & (pace * wait <= OUTLINE_SHIFT)
    until = np.where(np.isinf(look) | has_moved_on, a_step_on, look)
    until = np.where(stays | is_covered, scenes[-1] + usual, until)
    return np.where(is_end, until, look)


def usual_steps(
    objects: np.ndarray, time: np.ndarray, ends: np.ndarray, scenes: np.ndarray
) -> np.ndarray:
    """For each outline, its object's median step, or else that of all objects or of the `scenes`.

    `ends` are the rows at which steps end. It is NaN if there is only one date.

    >>> time = np.array([0.0, 2, 9, 9])
    >>> usual_steps(np.array([0, 0, 0, 1]), time, np.array([1, 2]), time)
    array([2., 2., 2., 2.])
    """
    steps = time[ends] - time[ends - 1]
    own = medians(steps, objects[ends], objects.max(initial=0) + 1, lower=True)[objects]
    pooled = steps if len(steps) else np.diff(np.unique(scenes))
    return np.where(np.isnan(own), medians(pooled, np.zeros(len(pooled), int), 1, lower=True), own)


def held_until(
    outlines: pd.DataFrame, ends: np.ndarray, units: Units, until: pd.Series | None = None
) -> pd.Series:
    """The `t_end` of outlines in order of object and time, whose steps end at the rows `ends`.

    An outline holds until its object's next, or the time in ticks that `until` has for its row if
    that is sooner. Where neither tells, it holds for a usual step, or else for one time unit.
    """
    time, objects = ticks_of(outlines["time"]), pd.factorize(outlines["object"])[0]
    unit = round(1000 / units.duration("1 s", "time_unit")) if units.dated else 1
    held = time + np.nan_to_num(usual_steps(objects, time, ends, time), nan=unit)
    held[ends - 1] = np.inf
    if until is not None:
        known = until.dropna()
        held[known.index] = known
    following = np.where(np.diff(objects, append=-1) == 0, np.roll(time, -1), np.inf)
    return times_like(np.minimum(held, following), outlines["time"])
