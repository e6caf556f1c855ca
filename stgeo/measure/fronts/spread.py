"""Ground gained and lost between two outlines, and how far the boundary travelled.

Outlines are valid polygons in one plane, pair by pair. `sigma` is the standard deviation of each
pair's boundaries. Loss and retreat are gain and advance with the two outlines exchanged.
"""

from contextlib import suppress

import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike
from shapely.errors import GEOSException

from ...geometry.plane import bearing_of
from .routes import Routes, find_routes
from .straight import NOISE_REACH, ROUNDING, deepest_reach, survey

COLUMNS = ("gained", "lost", "advance", "retreat", "adv_mean", "ret_mean", "adv_bear", "ret_bear")
# The survey's time grows with the square of the vertices; above this many, routes are quicker.
SURVEY_VERTICES = 2000
# Redrawing leaves slivers, but hardly ever one that holds a disc of this radius in sigmas.
SLIVER_RADIUS = NOISE_REACH / 2


class NewGround:
    """What a new outline holds beyond an old one."""

    def __init__(self, old: shapely.Geometry, new: shapely.Geometry, sigma: float) -> None:
        parts = shapely.get_parts(new)
        rounding = ROUNDING * new.length
        apart = np.ones(len(parts), bool)
        tree = shapely.STRtree(parts)
        apart[tree.query(shapely.get_parts(old), "dwithin", max(sigma, rounding))[1]] = False
        pieces = shapely.get_parts(shapely.difference(shapely.multipolygons(parts[~apart]), old))
        self.adjoining = pieces[shapely.area(pieces) > rounding * shapely.length(pieces)]
        self.spots = parts[apart]  # whole parts that touch nothing old
        self._routes: Routes | None = None

    def routes(self, old: shapely.Geometry, sigma: float) -> Routes:
        self._routes = self._routes or find_routes(old, self.adjoining, sigma)
        return self._routes


class Overlays:
    """Pairs of outlines in one plane. Way 0 is the gain, and way 1 the loss.

    `work` keeps, by pair and way, the new ground of detailed outlines, whose overlay is slow.
    """

    def __init__(
        self, before: ArrayLike, after: ArrayLike, sigma: ArrayLike, work: np.ndarray | None = None
    ) -> None:
        self.outlines, self.sigma = np.stack([before, after]), np.asarray(sigma, float)
        self.is_small = shapely.get_num_coordinates(self.outlines).max(axis=0) <= SURVEY_VERTICES
        self.work = np.full((len(self.sigma), 2), None) if work is None else work.copy()

    def new_ground(self, way: int, pair: int) -> NewGround:
        old, new = self.outlines[[way, 1 - way], pair]
        ground = self.work[pair, way] or NewGround(old, new, self.sigma[pair])
        if not self.is_small[pair]:
            self.work[pair, way] = ground
        return ground

    def quick_look(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Of the small pairs: the shared area, and by way the straight travel and its trust."""
        travel = np.zeros(self.outlines.shape, complex)
        trusted = np.zeros(self.outlines.shape, bool)
        common, small = np.full(len(self.sigma), np.nan), self.is_small
        if small.any():
            before, after = self.outlines[:, small]
            common[small], *reaches = survey(before, after, self.sigma[small])
            travel[:, small] = [reach.travel for reach in reaches]
            trusted[:, small] = [reach.trusted for reach in reaches]
        return common, travel, trusted


def measure_spread(pairs: Overlays, is_loose: ArrayLike = False) -> pd.DataFrame:
    """How each outline spread and drew back, a row a pair; NaN where GEOS fails on the pair.

    gained, lost
        Areas. Their difference is the change of area.
    advance, retreat
        The longest way that the boundary travelled through the gained or the lost ground.
        Parts that touch nothing of the other outline (spot fires) do not count.
    adv_mean, ret_mean
        That ground's area over the mean of the two perimeters, again without such parts: the
        travel averaged over the whole boundary, its still stretches included.
    adv_bear, ret_bear
        From the start of the longest way to its end, in degrees clockwise from +y.

    A pair that `is_loose` deformed as it travelled, and was laid together only by its centroids.
    Its ground tells of no way that a boundary took, so the straight line stands for that.

    >>> square, longer = shapely.box(0, 0, 10, 10), shapely.box(0, 0, 14, 10)
    >>> measure_spread(Overlays([square], [longer], [0])).round(3)
       gained  lost  advance  retreat  adv_mean  ret_mean  adv_bear  ret_bear
    0    40.0   0.0      4.0      0.0     0.909       0.0      90.0       NaN
    """
    outlines, sigma = pairs.outlines, pairs.sigma
    area, perimeter = shapely.area(outlines), shapely.length(outlines)
    common, travel, trusted = pairs.quick_look()
    is_loose = np.broadcast_to(is_loose, sigma.shape)
    distance = np.where(trusted, np.abs(travel), np.nan)
    spot_area, spot_rim = np.zeros((2, *outlines.shape))
    for way, pair in np.argwhere(~trusted):
        old, new = outlines[way, pair], outlines[1 - way, pair]
        with suppress(GEOSException):
            ground = pairs.new_ground(way, pair)
            spot_area[way, pair] = shapely.area(ground.spots).sum()
            spot_rim[way, pair] = shapely.length(ground.spots).sum()
            if np.isnan(common[pair]):
                common[pair] = (
                    new.area - shapely.area(ground.adjoining).sum() - spot_area[way, pair]
                )
            longest = _longest_route(old, ground, sigma[pair], is_loose[pair])
            distance[way, pair], travel[way, pair] = longest

    whole = area.min(axis=0)
    common = np.where(whole - common < ROUNDING * perimeter.max(axis=0) ** 2 / 10, whole, common)
    changed = area[::-1] - np.maximum(common, 0)
    boundary = (perimeter.sum(axis=0) - spot_rim) / 2
    mean = np.maximum(changed - spot_area, 0) / boundary * np.sign(distance)
    bearing = np.where(distance > 0, bearing_of(travel * [[1], [-1]]), np.nan)
    return pd.DataFrame(np.concatenate([changed, distance, mean, bearing]).T, columns=COLUMNS)


def changed_ground(pairs: Overlays) -> pd.DataFrame:
    """The gained and lost polygons of each pair, less those that redrawing could have made.

    `pair` is the pair's position. `spot` marks a whole part that touches nothing of the other
    outline. A pair on which GEOS fails has no rows.

    >>> square, longer = shapely.box(0, 0, 10, 10), shapely.box(0, 0.1, 14, 10)
    >>> changed_ground(Overlays([square], [longer], [0.1])).drop(columns="geometry")
       pair  change  area   spot
    0     0  gained  39.6  False
    """
    rows = []
    for pair, way in np.ndindex(pairs.work.shape):
        with suppress(GEOSException):
            ground, change = pairs.new_ground(way, pair), ("gained", "lost")[way]
            for spot, pieces in ((False, ground.adjoining), (True, ground.spots)):
                wide = without_slivers(pieces, pairs.sigma[pair])
                rows += [(pair, change, piece.area, spot, piece) for piece in wide]
    table = pd.DataFrame(rows, columns=["pair", "change", "area", "spot", "geometry"])
    return table.astype({"pair": int, "area": float, "spot": bool})


def _longest_route(
    old: shapely.Geometry, ground: NewGround, sigma: float, is_straight: bool
) -> tuple[float, complex]:
    if not ground.adjoining.size:
        return 0.0, 0j
    if is_straight:
        way = deepest_reach(old, ground.adjoining)
        return abs(way), way
    routes = ground.routes(old, sigma)
    tip = int(routes.distance.argmax())
    corners = routes.to(tip)
    return routes.distance[tip], complex(*(corners[-1] - corners[0]))


def without_slivers(pieces: np.ndarray, sigma: float) -> np.ndarray:
    radius = SLIVER_RADIUS * sigma
    area = shapely.area(pieces)
    # Area over perimeter is a lower bound on the radius of the widest disc, and costs nothing.
    wide = area > radius * shapely.length(pieces)
    doubtful = ~wide & (area > np.pi * radius**2)
    wide[doubtful] = ~shapely.is_empty(shapely.buffer(pieces[doubtful], -radius, quad_segs=2))
    return pieces[wide]
