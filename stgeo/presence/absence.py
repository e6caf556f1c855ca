"""Whether an object was gone, or only missed, where it has no outline.

After k empty looks in one of its `gaps`:

=====================  ==================  ======================================================
hypothesis             prior weight        likelihood of the k looks
=====================  ==================  ======================================================
The object is gone.    the ends so far     1, or `FADING_ODDS` if it was dwindling away
It was missed.         the misses so far   m ^ (k - 1), where m is the share of steps with a miss
=====================  ==================  ======================================================

Each count starts from an assumed one, and the object is absent once the odds reach `SURE_ODDS`. So
one look is enough where objects often end and are seldom missed, as storm cells are, and otherwise
it takes two or more. A pause of one look is always a miss, and so is one of only two usual
steps. An end that falls short is unsure.

Some objects are known to be there whatever the looks say:

- one whose place holds a like outline under another id;
- one that spreads, as a fire does, and has not come back smaller, unless a raster shows it gone;
- a rigid body that turns up again somewhere else;
- one that returns, among outlines that cloud has clipped and whose scenes are no longer at hand.

Other absences are unsure, since the data cannot show them:

- that of a traveller at the edge of what was seen, which it may have crossed;
- in rasters, a short and sudden one that the object's neighbours share, as under unmarked cloud;
- in vector outlines, an end in a feed that republishes them, of an object that has no neighbours or
  whose growth alone says that it spreads, or with only two dates.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..geometry.cells import SPECK_CELLS
from .detections import Detections
from .gaps import MOST_LOOKS, Gaps
from .showing import shown_until
from .views import Views

# An absence is claimed at these odds, which four ends reach where nothing was ever missed.
SURE_ODDS = 5
# An end is this much likelier than a miss if the area was falling fast enough to halve by the look.
FADING_ODDS = 5
# A raster measures that a place is empty, where a map may only have left something out. So a
# quarter of a miss is assumed of rasters, and one look decides until a miss has been seen.
ASSUMED_RASTER_MISSES = 0.25
# A pause of up to this many looks counts as a miss. All `MOST_LOOKS` are an absence at any odds.
LONGEST_MISS = 3
# In usual steps: a pause of one look lasts two, and this allows for uneven dates.
LONGEST_BLINK = 2.5
# Before any are seen, one in this many steps is assumed to have a miss.
STEPS_PER_ASSUMED_MISS = 20
# A miss shows only once it is over, so the dates up to this many steps are judged together.
ENOUGH_STEPS = 100


class Persistence(NamedTuple):
    """What is believed of how objects last, given detections and the dates to judge them at."""

    spreads: Callable[[np.ndarray, np.ndarray], np.ndarray]  # it stays when its mapping stops
    is_rigid: np.ndarray  # by date
    interval: np.ndarray  # by date, the usual duration of a step
    kind_spreads: bool | None  # what the user's `kind` says, if anything


def gaps_in(
    seen: Detections, views: Views | None, persistence: Persistence, cell: np.ndarray
) -> pd.DataFrame:
    """The outlines at which an object begins, ends, pauses or returns.

    `seen` is in order of object and time, and `cell` is each one's raster cell, or NaN. The table
    has each `outline`'s row and whether the gap `precedes` it; the time of the nearest empty `look`
    and, if the gap follows, that `until` which the outline is shown; and whether the object
    `is_absent` then, so that no step spans the gap, and whether its coming or going `is_unsure`.
    Times are counted as in `seen`.
    """
    ahead = Gaps(seen, views, is_forward=True)
    behind = Gaps(seen.backwards(), views and views.backwards(), is_forward=False)
    matters = ~in_specks(seen.object, seen.area, cell)
    ends, record = _ends(ahead, matters[ahead.rows], persistence)
    starts = _beginnings(behind, matters[::-1][behind.rows], record, persistence)

    # The last look before a return may lie beyond those that were followed forward.
    returns = ends["is_absent"].to_numpy() & ahead.is_pause
    back = ahead.after[returns]
    since = np.maximum(-behind.looks_after(len(seen) - 1 - back, 1)[:, 0], ahead.last_look[returns])
    again = _table(seen.row[back], since, np.nan, True, ends["is_unsure"].to_numpy()[returns])
    table = pd.concat([ends, starts, again])
    return table.reset_index(drop=True).assign(precedes=np.arange(len(table)) >= len(ends))


def _ends(
    gaps: Gaps, matters: np.ndarray, persistence: Persistence
) -> tuple[pd.DataFrame, "_Record"]:
    """A row of the table for each gap that follows an outline, and the record of their misses."""
    seen, is_pause, is_raster = gaps.seen, gaps.is_pause, gaps.views is not None
    is_empty, lasts = matters & gaps.was_seen_empty, _lasts(gaps, persistence)
    is_fed = np.zeros(len(gaps.rows), bool)
    if not is_raster and persistence.kind_spreads is not False:
        is_fed = (gaps.count > 0) & (gaps.first_look >= _feed_since(seen))
    may_be_gone = is_empty & ~lasts & ~is_fed
    is_miss = is_empty & is_pause & (~may_be_gone | (gaps.count <= LONGEST_MISS))

    # A gap counts as an end until it proves to be a miss, and is never evidence against itself.
    record = _Record(seen, np.sort(seen.time[gaps.after[is_miss]]))
    known = np.maximum(gaps.looks, record.enough)
    begun = np.searchsorted(np.sort(gaps.first_look[is_miss | may_be_gone]), known, "right")
    misses = record.misses_by(known) - (is_miss[:, None] & (seen.time[gaps.after, None] <= known))
    is_gone = may_be_gone & record.is_sure(gaps, known, begun - misses, misses)
    date, pause = seen.date[gaps.after], seen.time[gaps.after] - seen.time[gaps.rows]
    is_long = (gaps.count > 1) & (pause > LONGEST_BLINK * persistence.interval[date])
    is_gone &= np.where(is_pause, is_long, ~gaps.may_have_left)
    is_unsure = (is_empty | (gaps.is_alone & ~lasts)) & ~is_pause & ~is_gone
    is_unsure &= is_raster or not persistence.kind_spreads
    is_unsure |= gaps.may_be_clouded(is_gone & persistence.is_rigid[seen.date[gaps.rows]])

    # Only a raster shows that a missed object was not where its last outline is.
    is_over = is_gone | gaps.is_relabelled | is_raster | ~(is_pause | lasts | is_fed)
    until = shown_until(gaps, np.where(is_over, gaps.first_look, np.inf), ~is_pause & ~is_over)
    look = gaps.sure_look(persistence.interval)
    return _table(seen.row[gaps.rows], look, until, is_gone, is_unsure), record


def _lasts(gaps: Gaps, persistence: Persistence) -> np.ndarray:
    """Which objects last through their gaps, as they spread, moved on or may have been hidden."""
    seen, rows, after = gaps.seen, gaps.rows, gaps.after
    # What objects are like is judged at the second look, or at the last date if there is none.
    times, first = np.unique(seen.time, return_index=True)
    date = seen.date[first[np.searchsorted(times, gaps.looks[:, 1], "right") - 1]]
    spreads = persistence.spreads(rows, date) & (seen.area[after] >= seen.area[rows] / 2)
    has_moved_on = persistence.is_rigid[date] & (seen.travel(rows, after) > 1)
    may_be_hidden = gaps.is_pause & (gaps.views is None and seen.clipped.any())
    return has_moved_on | may_be_hidden | (spreads & (gaps.is_pause | (gaps.views is None)))


def _beginnings(
    gaps: Gaps, matters: np.ndarray, record: "_Record", persistence: Persistence
) -> pd.DataFrame:
    """A row of the table for each object that is new, or may be. Time is reversed in `gaps`."""
    time, may_be_new = -gaps.seen.time[gaps.rows], matters & gaps.was_seen_empty
    known = np.maximum(time, record.enough)[:, None]
    begun = np.searchsorted(np.sort(time[may_be_new]), known, "right")
    is_new = record.is_sure(gaps, known, begun, record.misses_by(known)) & ~gaps.may_have_left
    is_rigid, interval = persistence.is_rigid[::-1], persistence.interval[::-1]
    is_unsure = ~is_new | gaps.may_be_clouded(is_new & is_rigid[gaps.seen.date[gaps.rows]])
    table = _table(gaps.seen.row[gaps.rows], -gaps.sure_look(interval), np.nan, is_new, is_unsure)
    return table[may_be_new | gaps.is_alone]


def in_specks(objects: np.ndarray, area: np.ndarray, cell: np.ndarray) -> np.ndarray:
    """Which outlines belong to an object that was never more than a speck of a few cells.

    >>> in_specks(np.array([0, 0, 1, 2]), np.array([1, 99, 1, 1]), np.array([1, 1, 1, np.nan]))
    array([False, False,  True, False])
    """
    return np.bincount(objects, ~(area < SPECK_CELLS * cell**2))[objects] == 0


def without_specks(layer: pd.DataFrame, outlines: pd.DataFrame) -> pd.DataFrame:
    """The rows of a layer, but for those of objects whose `outlines` were only ever specks."""
    area, cell = (outlines[name].to_numpy(float) for name in ("area", "cell"))
    if not (area < SPECK_CELLS * cell**2).any():
        return layer
    specks = outlines["object"][in_specks(pd.factorize(outlines["object"])[0], area, cell)]
    return layer[~layer["object"].isin(specks)].reset_index(drop=True)


def _table(rows: np.ndarray, *values: np.ndarray | float) -> pd.DataFrame:
    names = ("outline", "look", "until", "is_absent", "is_unsure")
    return pd.DataFrame(dict(zip(names, np.broadcast_arrays(rows, *values), strict=True)))


@dataclass
class _Record:
    """How often objects were missed up to any time, so that later data leave the past alone."""

    seen: Detections
    returns: np.ndarray  # the times at which misses ended, in order

    @cached_property
    def steps(self) -> np.ndarray:
        return np.sort(self.seen.time[~self.seen.is_first])

    @cached_property
    def enough(self) -> float:
        """The time by which the rate of misses is known well enough."""
        times = np.unique(self.seen.time)
        by_steps = np.append(self.steps, times[-1])[: ENOUGH_STEPS + 1][-1]
        return max(by_steps, times[: LONGEST_MISS + 2][-1])

    def misses_by(self, times: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.returns, times, "right")

    def is_sure(
        self, gaps: Gaps, known: np.ndarray, ends: np.ndarray, misses: np.ndarray
    ) -> np.ndarray:
        """Whether the odds of each gap reach `SURE_ODDS` at any of its looks.

        The counts of `ends` and `misses` are those at the times `known`.
        """
        if gaps.views is None and self.seen.date.max() - self.seen.date.min() < 2:
            # A miss lies between two sightings, so two maps cannot show how much they leave out.
            return np.zeros(len(gaps.rows), bool)
        misses = misses + (1 if gaps.views is None else ASSUMED_RASTER_MISSES)
        steps = np.searchsorted(self.steps, known, "right") + STEPS_PER_ASSUMED_MISS
        odds = (ends + 1) / misses * (steps / misses) ** np.arange(MOST_LOOKS)
        odds[gaps.was_fading] *= FADING_ODDS
        odds[:, -1] = np.inf
        return ((odds >= SURE_ODDS) & np.isfinite(gaps.looks)).any(axis=1)


def _feed_since(seen: Detections) -> float:
    """The time from which the outlines are known to come from a feed, or infinity.

    A feed republishes each outline until it is redrawn or withdrawn. So most steps are exact
    copies, and yet several objects have been both copied and redrawn.
    """
    steps = np.flatnonzero(~seen.is_first)
    is_copy = (seen.box[steps] == seen.box[steps - 1]).all(axis=1)
    is_copy &= seen.area[steps] == seen.area[steps - 1]
    if not is_copy.any():
        return np.inf
    table = pd.DataFrame({"object": seen.object[steps], "time": seen.time[steps], "copy": is_copy})
    firsts = table.groupby(["object", "copy"])["time"].min().groupby("object").agg(["max", "size"])
    mixed = np.sort(firsts["max"][firsts["size"] == 2])
    lead = pd.Series(2 * is_copy - 1).groupby(seen.time[steps]).sum().cumsum()
    is_feed = (lead > 0) & (np.searchsorted(mixed, lead.index, "right") > 1)
    return float(np.min(lead.index[is_feed].to_numpy(), initial=np.inf))
