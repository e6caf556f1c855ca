"""Stretches in which nothing changes, or in which a traveller keeps its place."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from ..core.arrays import summed
from ..core.groups import EventRows, bounds, running_maxima, running_sums, runs_of
from .channels import REACHED_SHARE, area_before, column, log_factor, object_starts

# An object is a traveller, and so can stop, if its whole path is this many radii long.
TRAVELS = 0.5
# However coarsely an object was drawn, it is not at rest once the logarithm of its area has ranged
# by this much, or its place by this many radii along either axis. Anyone would see that on a map.
RESTING_AREA, RESTING_PLACE = 0.2, 0.2
# An observation cannot show rest if this many of its standard errors exceed the range allowed.
TELLING_ERRORS = 4.0


class Observed(NamedTuple):
    """A quantity as it was observed, noise and all, and how far it may range during a rest."""

    change: np.ndarray  # in each step
    error: np.ndarray  # the standard error of one observation
    leeway: np.ndarray | float


@dataclass(frozen=True)
class Rests:
    """The runs of quiet steps. Each field has an entry for each such step."""

    rows: np.ndarray  # its row of the steps
    opens: np.ndarray  # whether it is the first of its run
    lasted: np.ndarray  # the length of its run so far
    needed: np.ndarray  # the length that makes the run an event, or NaN if none does

    @classmethod
    def of(
        cls,
        quiet: np.ndarray,
        series: np.ndarray,
        duration: np.ndarray,
        shortest: np.ndarray,
        or_whole: bool,
    ) -> Self:
        """With `or_whole`, a series that is quiet throughout is an event however short it is."""
        rows, opens = runs_of(quiet, series)
        lasted, (first, last) = running_sums(duration[rows], opens), bounds(opens)
        needed = shortest[rows[first]]
        if or_whole:
            is_whole = last - first + 1 == np.bincount(series)[series[rows[first]]]
            needed = np.where(is_whole, np.minimum(needed, lasted[last]), needed)
        return cls(rows, opens, lasted, np.repeat(needed, last - first + 1))

    def spans(self) -> EventRows:
        """The runs that are long enough to be events."""
        long_enough, (first, last) = self.lasted >= REACHED_SHARE * self.needed, bounds(self.opens)
        trigger, told = long_enough & (self.opens | ~np.roll(long_enough, 1)), long_enough[last]
        return EventRows(self.rows[first[told]], self.rows[last[told]], self.rows[trigger])

    def worth_telling(self, steps: pd.DataFrame, shortest: np.ndarray, record: float) -> EventRows:
        """The `spans`, but for the brief ones of an outline that was only published again.

        An exact copy is no second look. So a series of copies must last the `shortest` rest,
        unless the whole `record` has no room for one beside it.
        """
        spans = self.spans()
        lasted, needed = self.lasted[np.searchsorted(self.rows, spans.last)], shortest[spans.first]
        is_copy = summed(np.abs(column(steps, "d_area")), spans.first, spans.last) == 0
        is_told = ~is_copy | (lasted >= REACHED_SHARE * needed) | (record < lasted + needed)
        return EventRows(*(each[is_told] for each in spans))


def kept_still(quiet: np.ndarray, series: np.ndarray, observed: list[Observed]) -> np.ndarray:
    """The `quiet` steps up to which the observations themselves have kept within their leeway.

    A step is quiet if it shows no sure change, which may also mean that the noise is too large to
    tell. That is neither change nor rest.

    >>> area = Observed(np.array([0.1, -0.1, 0.15, 0.15, 0, 0.9, 0]), np.zeros(7), 0.2)
    >>> kept_still(np.ones(7, bool), np.zeros(7), [area]).astype(int)
    array([1, 1, 1, 0, 0, 0, 1])
    """
    quiet = quiet.copy()
    for change, error, leeway in observed:
        quiet &= (np.abs(change) <= leeway) & ~(TELLING_ERRORS * error > leeway)
    rows, opens = runs_of(quiet, series)
    for change, _, leeway in observed:
        level = running_sums(change[rows], opens)
        spread = running_maxima(level.clip(0), opens) + running_maxima((-level).clip(0), opens)
        quiet[rows] &= spread <= np.broadcast_to(leeway, len(quiet))[rows]
    return quiet


def area_and_place(steps: pd.DataFrame) -> list[Observed]:
    """What an object must keep to be at rest."""
    before, radius = area_before(steps), column(steps, "radius")
    growth, error = log_factor(column(steps, "d_area"), before), column(steps, "se_area") / before
    # An outline in place may have been laid aside, as a badly georeferenced image is.
    is_misplaced = (steps["motion"] == "in_place").to_numpy()
    shifts = [column(steps, n) - is_misplaced * column(steps, f"body_{n}") for n in ("dx", "dy")]
    places = [Observed(shift / radius, np.zeros(len(steps)), RESTING_PLACE) for shift in shifts]
    return [Observed(growth, error / np.sqrt(2), RESTING_AREA), *places]


def is_traveller(steps: pd.DataFrame, shifts: np.ndarray) -> np.ndarray:
    """For each step, whether its object travels at any time."""
    objects = np.cumsum(object_starts(steps))
    return np.bincount(objects, np.abs(shifts) / column(steps, "radius"))[objects] >= TRAVELS
