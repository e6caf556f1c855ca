"""What the lines of all dates show of a stretch's outward side, where its transects meet them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import shapely

from ..core.groups import changes
from ..geometry.plane import as_xy
from ..geometry.polylines import Polylines
from .crossings import Crossings
from .positions import Surveys
from .stretches import Stretches

# The votes on a side must agree by this share, which means three in four, for it to be sure.
LEAST_AGREEMENT = 0.5
# About so many stations in all are probed, and some of every stretch.
MOST_PROBES = 2000
# In metres: no storm or nourishment moves a whole shore farther than this at once.
LONGEST_LEAP = 250.0
# A shore is still if a leap is this many times its usual move from one date to the next.
STILL = 30.0


@dataclass(frozen=True)
class Probes:
    """A line through each station of the `stretches`, from `low` to `high` along its normal.

    Each method gives 1 or -1 for a stretch as its normals point to the water or away, and 0 where
    it cannot tell.
    """

    stretches: Stretches
    low: np.ndarray
    high: np.ndarray
    surveys: Surveys

    def drawn_sides(self) -> np.ndarray:
        """The sides if the water is on the right of the lines as most of them were drawn."""
        found = self._nearest_crossings
        return self._majority(found.transect, np.where(found.leftward, 1, -1))

    def carried_along_lines(self, sides: np.ndarray) -> np.ndarray:
        """These sides, and those of the other stretches that cross the same unbroken lines."""
        if sides.all() or not sides.any():
            return sides
        found = self._nearest_crossings
        way = np.where(found.leftward, 1, -1)
        of_lines = np.sign(
            np.bincount(found.part, way * sides[self.stretches.stretch[found.transect]])
        )
        return np.where(sides, sides, self._majority(found.transect, way * of_lines[found.part]))

    def sides_of_points(self, water: np.ndarray, dates: np.ndarray | None) -> np.ndarray:
        """The sides of the stretches that have swept over a point in the water.

        Such a point was in the water on some dates and on land on others. Without its own `dates`,
        all the points are taken to be of the latest date on which they agree best.
        """
        stretches, count = self.stretches, len(self.stretches.counts)
        points = shapely.points(as_xy(water))
        station = shapely.STRtree(self._lines(np.arange(len(self.low))).shapes()).nearest(points)
        offset = (water - stretches.place[station]) * stretches.normal[station].conj()
        beside = [stretches.place[stretches.neighbour(way)[station]] for way in (-1, 1)]
        is_abreast = np.abs(offset.imag) <= np.abs(beside[1] - beside[0])
        found = self._crossings(station)
        found = found.where(is_abreast[found.transect])
        ahead = np.sign(offset.real[found.transect] - found.distance)
        stretch, date = stretches.stretch[station[found.transect]], self.surveys.date[found.line]
        by_point = [np.bincount(found.transect, each, len(water)) for each in (ahead, None)]
        is_swept = np.isin(
            np.arange(count), stretches.stretch[station[np.abs(by_point[0]) < by_point[1]]]
        )
        if dates is not None:
            is_then = date == dates[found.transect]
        else:
            net = np.zeros((count, self.surveys.date[-1] + 1))
            np.add.at(net, (stretch, date), ahead)
            agreement = np.abs(net[is_swept]).sum(axis=0)
            is_then = date == len(agreement) - 1 - agreement[::-1].argmax()
        return is_swept * self._majority(station[found.transect[is_then]], ahead[is_then])

    def between_still_shores(self) -> float | None:
        """The least distance between two shores that a stretch's transects join, if any do.

        Two shores that are never surveyed together look like one that leaps. But a whole coast
        does not lie still, leap that far, and lie still again.
        """
        found = self._nearest_crossings
        at, opens = found.distance, changes(found.transect)
        probe, stretch = np.cumsum(opens) - 1, self.stretches.stretch[found.transect[opens]]
        ranked = at[np.lexsort((at, probe))]
        gaps = np.where(opens, 0, np.diff(ranked, prepend=0))
        widest = np.lexsort((-gaps, probe))[opens]
        shore = 2 * probe + (at >= ranked[widest][probe])
        moves = pd.Series(at).groupby(shore).diff().abs()
        step = moves.groupby(probe).median().to_numpy()
        are_two = (np.bincount(shore, minlength=2 * len(widest)).reshape(-1, 2) > 1).all(axis=1)
        are_two &= gaps[widest] > np.maximum(LONGEST_LEAP, STILL * step)
        are_two &= (np.bincount(stretch, are_two) > np.bincount(stretch) / 2)[stretch]
        return float(gaps[widest][are_two].min()) if are_two.any() else None

    @cached_property
    def _nearest_crossings(self) -> Crossings:
        """Those of a sample of the stations, whose `transect` is the station."""
        stretches = self.stretches
        stride = np.clip(stretches.counts // 10, 1, len(self.low) // MOST_PROBES + 1)
        stations = stretches.every(stride)
        found = self._crossings(stations)
        return found._replace(transect=stations[found.transect])

    def _lines(self, stations: np.ndarray) -> Polylines:
        place, normal = self.stretches.place[stations], self.stretches.normal[stations]
        return Polylines.between(*(place + end[stations] * normal for end in (self.low, self.high)))

    def _crossings(self, stations: np.ndarray) -> Crossings:
        """Each date's crossing that lies nearest to each station, at its distance from that."""
        found = self.surveys.index.crossings(self._lines(stations))
        found = found._replace(distance=found.distance + self.low[stations][found.transect])
        return self.surveys.best_of_each_date(found, -np.abs(found.distance))

    def _majority(self, station: np.ndarray, votes: np.ndarray) -> np.ndarray:
        stretch, count = self.stretches.stretch[station], len(self.stretches.counts)
        net, cast = (np.bincount(stretch, each, count) for each in (votes, np.abs(votes)))
        return np.sign(net) * (np.abs(net) >= LEAST_AGREEMENT * cast)
