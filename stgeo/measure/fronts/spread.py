"""Ground gained and lost between two outlines, and how far the boundary travelled.

Outlines are valid polygons in one plane, pair by pair. `sigma` is the standard deviation of each
pair's boundaries. Loss and retreat are gain and advance with the two outlines exchanged.
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import shapely
from shapely.errors import GEOSException

from ...geometry.plane import bearing_of
from .routes import find_routes
from .straight import NOISE_REACH, ROUNDING, survey

COLUMNS = ("gained", "lost", "advance", "retreat", "adv_mean", "ret_mean", "adv_bear", "ret_bear")
# The survey's time grows with the square of the vertices; above this many, routes are quicker.
SURVEY_VERTICES = 2000
# Redrawing leaves slivers, but hardly ever one that holds a disc of this radius in sigmas.
SLIVER_RADIUS = NOISE_REACH / 2


@dataclass(frozen=True)
class NewGround:
    """The polygons of a new outline that lie beyond an old one."""

    adjoining: np.ndarray
    spots: np.ndarray  # whole parts that touch nothing old

    @classmethod
    def between(cls, old: shapely.Geometry, new: shapely.Geometry, sigma: float) -> Self:
        parts = shapely.get_parts(new)
        rounding = ROUNDING * new.length
        apart = np.ones(len(parts), bool)
        tree = shapely.STRtree(parts)
        apart[tree.query(shapely.get_parts(old), "dwithin", max(sigma, rounding))[1]] = False
        pieces = shapely.get_parts(shapely.difference(shapely.multipolygons(parts[~apart]), old))
        return cls(pieces[shapely.area(pieces) > rounding * shapely.length(pieces)], parts[apart])


def measure_spread(before: np.ndarray, after: np.ndarray, sigma: np.ndarray) -> pd.DataFrame:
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

    >>> square, longer = shapely.box(0, 0, 10, 10), shapely.box(0, 0, 14, 10)
    >>> measure_spread([square], [longer], [0]).round(3)
       gained  lost  advance  retreat  adv_mean  ret_mean  adv_bear  ret_bear
    0    40.0   0.0      4.0      0.0     0.909       0.0      90.0       NaN
    """
    before, after, sigma = np.asarray(before), np.asarray(after), np.asarray(sigma, float)
    outlines = np.stack([before, after])
    area, perimeter = shapely.area(outlines), shapely.length(outlines)
    common, travel, trusted = quick_look(before, after, sigma)
    distance = np.where(trusted, np.abs(travel), np.nan)
    spot_area, spot_rim = np.zeros((2, *outlines.shape))
    for way, pair in np.argwhere(~trusted):
        old, new = outlines[way, pair], outlines[1 - way, pair]
        with suppress(GEOSException):
            ground = NewGround.between(old, new, sigma[pair])
            spot_area[way, pair] = shapely.area(ground.spots).sum()
            spot_rim[way, pair] = shapely.length(ground.spots).sum()
            if np.isnan(common[pair]):
                common[pair] = (
                    new.area - shapely.area(ground.adjoining).sum() - spot_area[way, pair]
                )
            distance[way, pair], travel[way, pair] = _longest_route(old, ground, sigma[pair])

    whole = area.min(axis=0)
    common = np.where(whole - common < ROUNDING * perimeter.max(axis=0) ** 2 / 10, whole, common)
    changed = area[::-1] - np.maximum(common, 0)
    boundary = (perimeter.sum(axis=0) - spot_rim) / 2
    mean = np.maximum(changed - spot_area, 0) / boundary * np.sign(distance)
    bearing = np.where(distance > 0, bearing_of(travel * [[1], [-1]]), np.nan)
    return pd.DataFrame(np.concatenate([changed, distance, mean, bearing]).T, columns=COLUMNS)


def changed_ground(before: np.ndarray, after: np.ndarray, sigma: np.ndarray) -> pd.DataFrame:
    """The gained and lost polygons of each pair, less those that redrawing could have made.

    `pair` is the pair's position. `spot` marks a whole part that touches nothing of the other
    outline. A pair on which GEOS fails has no rows.

    >>> square, longer = shapely.box(0, 0, 10, 10), shapely.box(0, 0.1, 14, 10)
    >>> changed_ground([square], [longer], [0.1]).drop(columns="geometry")
       pair  change  area   spot
    0     0  gained  39.6  False
    """
    rows = []
    for pair, (first, second, precision) in enumerate(zip(before, after, sigma, strict=True)):
        for change, old, new in (("gained", first, second), ("lost", second, first)):
            with suppress(GEOSException):
                ground = NewGround.between(old, new, precision)
                for spot, pieces in ((False, ground.adjoining), (True, ground.spots)):
                    wide = without_slivers(pieces, precision)
                    rows += [(pair, change, piece.area, spot, piece) for piece in wide]
    table = pd.DataFrame(rows, columns=["pair", "change", "area", "spot", "geometry"])
    return table.astype({"pair": int, "area": float, "spot": bool})


def quick_look(
    before: np.ndarray, after: np.ndarray, sigma: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The shared area, the straight travel and whether that can be trusted, of the small pairs.

    Row 0 of the last two is for the gain, and row 1 for the loss.
    """
    outlines = np.stack([before, after])
    travel = np.zeros(outlines.shape, complex)
    trusted = np.zeros(outlines.shape, bool)
    common = np.full(len(before), np.nan)
    small = np.flatnonzero(shapely.get_num_coordinates(outlines).max(axis=0) <= SURVEY_VERTICES)
    if small.size:
        common[small], *reaches = survey(before[small], after[small], sigma[small])
        travel[:, small] = [reach.travel for reach in reaches]
        trusted[:, small] = [reach.trusted for reach in reaches]
    return common, travel, trusted


def _longest_route(old: shapely.Geometry, ground: NewGround, sigma: float) -> tuple[float, complex]:
    if not ground.adjoining.size:
        return 0.0, 0j
    routes = find_routes(old, ground.adjoining, sigma)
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
