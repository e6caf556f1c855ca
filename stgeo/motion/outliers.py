"""Strays: rows that seem to carry the outline of another object."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..core.groups import bounds, changes
from ..core.notices import Notice, counting
from ..core.timestamps import ticks_of
from ..presence.detections import Detections
from .fits import Fits, Fitter
from .intervals import Intervals
from .odds import has_moved, is_body

# A jump at up to this many times the usual speed of travel is only a long step.
STRAY_SPEED = 3.0


class Jumps:
    """Outlines that touch neither of their two nearest in time, though those touch each other.

    `seen` describes the `outlines`, which are in order of object and time. Where they
    `are_increments`, one that touches any other outline of its object is no jump.
    """

    def __init__(
        self, outlines: gpd.GeoDataFrame, seen: Detections, are_increments: bool = False
    ) -> None:
        self.outlines, self.seen = outlines, seen
        shapes, rows = seen.geometry, seen.row
        # The two nearest are one on each side, or at an end of the history the next two.
        self.near = np.where(seen.is_first, rows + 1, rows - 1)
        self.other = np.select([seen.is_first, seen.is_last], [rows + 2, rows - 2], rows + 1)

        # Tracking has weighed the outlines that it linked, and marks the links that it doubts.
        is_linked = np.isfinite(np.asarray(outlines.get("link", np.full(len(rows), np.nan)), float))
        rows = rows[
            (seen.last - seen.first >= 2) & ~is_linked[rows + (seen.is_first & ~seen.is_last)]
        ]
        for neighbour in (self.near, self.other):
            rows = rows[~shapely.intersects(shapes[rows], shapes[neighbour[rows]])]
        if are_increments:
            row, other = shapely.STRtree(shapes).query(shapes[rows])
            is_own = (seen.object[rows[row]] == seen.object[other]) & (rows[row] != other)
            rows = np.delete(rows, row[is_own])
        self.rows = rows[shapely.intersects(shapes[self.near[rows]], shapes[self.other[rows]])]

    def other_speeds(self) -> pd.DataFrame:
        """The date and speed of each step that is no jump, for `usual_speeds`."""
        seen = self.seen
        ends = np.setdiff1d(np.flatnonzero(~seen.is_first), [self.rows, self.rows + 1])
        duration = seen.time[ends] - seen.time[ends - 1]
        speed = seen.travel(ends - 1, ends) * seen.radius[ends] / duration
        return pd.DataFrame({"ticks": ticks_of(self.outlines["time"])[ends], "speed": speed})

    def strays(self, usual: pd.Series, fitter: Fitter) -> tuple[np.ndarray, list[Notice]]:
        """Which outlines jumped too fast for the `usual_speeds`, from an object that kept still."""
        seen, rows = self.seen, self.rows
        if not len(rows):
            return np.zeros(len(seen), bool), []
        # A first outline is judged once two more have come.
        dates = ticks_of(self.outlines["time"])[np.maximum(rows, seen.first[rows] + 2)]
        limit = STRAY_SPEED * np.append(0, usual)[usual.index.searchsorted(dates, "right")]
        duration = np.abs(seen.time[rows] - seen.time[self.near[rows]])
        rows = rows[seen.distance(self.near[rows], rows) > limit * duration]

        def from_nearest(rows: np.ndarray, to: np.ndarray) -> Fits:
            return fitter(Intervals.between(self.outlines, self.near[rows], to), "Checking ids")

        stayed = rows[~has_moved(from_nearest(rows, self.other[rows]))]
        # At an end of its history a body may simply have left, since it need not have come back.
        ends = stayed[(seen.is_first | seen.is_last)[stayed]]
        left = ends[is_body(from_nearest(ends, ends))] if len(ends) else ends
        strays = np.isin(seen.row, np.setdiff1d(stayed, left))

        wording = "{count} lay apart from the rest of the object and gave no event: check the ids"
        return strays, counting("stray", wording, "outline", self.outlines["source"][strays])


def usual_speeds(steps: pd.DataFrame) -> pd.Series:
    """By date, the median speed up to then, from the `Jumps.other_speeds` of all objects."""
    order = np.argsort(steps["ticks"].to_numpy())
    ticks = steps["ticks"].to_numpy()[order]
    so_far = steps["speed"].take(order).expanding().median()
    last = bounds(changes(ticks))[1]
    return pd.Series(np.nan_to_num(so_far.to_numpy()[last]), ticks[last])
