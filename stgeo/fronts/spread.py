"""Ground gained and lost between two outlines, and how far the boundary travelled."""

from functools import partial

import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike

from ..core.chunks import CACHED_VERTICES, chunks
from ..geometry.plane import bearing_of
from .ground import Overlays, where_geos_can
from .region import Wanted
from .routes import find_routes
from .slivers import is_wide
from .straight import ROUNDING, survey

# The survey's time grows with the square of the vertices; above this many, routes are quicker.
SURVEY_VERTICES = 400


def measure_spread(pairs: Overlays, is_loose: ArrayLike = False) -> pd.DataFrame:
    """Measure the ground that each outline gained and lost, and how far its boundary travelled.

    Parameters
    ----------
    pairs
        The outlines before and after each step.
    is_loose
        Which pairs deformed as they travelled, and were laid together only by their centroids.
        Their changed ground says nothing of the path that a boundary took, so straight lines are
        used.

    Returns
    -------
    pandas.DataFrame
        A row for each pair, which is NaN where GEOS fails on it, with these columns.
    gained, lost
        Areas. Their difference is the change of area.
    advance, retreat
        The longest route through the gained or the lost ground. Spots do not count.
    adv_mean, ret_mean
        That ground's area over the mean of the two perimeters, again without spots. This is the
        travel averaged over the whole boundary, including the stretches that stayed.
    adv_bear, ret_bear
        The direction from the start of the longest route to its end, in degrees clockwise from +y.

    Examples
    --------
    >>> square, longer = shapely.box(0, 0, 10, 10), shapely.box(0, 0, 14, 10)
    >>> measure_spread(Overlays([square], [longer], [0])).round(3)
       gained  lost  advance  retreat  adv_mean  ret_mean  adv_bear  ret_bear
    0    40.0   0.0      4.0      0.0     0.909       0.0      90.0       NaN
    """
    area, perimeter = (size(pairs.new).reshape(2, -1) for size in (shapely.area, shapely.length))
    is_loose = np.tile(np.broadcast_to(is_loose, pairs.count), 2)
    common, travel, trusted = _surveyed(pairs, is_loose)
    distance, (ground, spot_area, spot_rim) = np.abs(travel), np.zeros((3, *trusted.shape))
    if len(changes := np.flatnonzero(~trusted)):
        routed = where_geos_can(partial(_routed, pairs, is_loose), changes).reindex(changes)
        distance[~trusted], travel[~trusted] = routed["distance"], routed["travel"]
        ground[~trusted] = routed["area"]
        spot_area[~trusted], spot_rim[~trusted] = np.nan_to_num(
            [routed["spot_area"], routed["spot_rim"]]
        )

    # Only the smaller of gain and loss is measured, and the other follows from the two areas. So
    # they always balance, and an outline that only grew has lost exactly nothing.
    whole, lesser = area.min(axis=0), ground.min(axis=0)
    lesser = np.where(np.isnan(common), lesser, whole - common)
    # An area that rounding could make along a tenth of the boundary counts as none.
    lesser[lesser < ROUNDING * perimeter.max(axis=0) ** 2 / 10] = 0
    changed = area - np.maximum(whole - lesser, 0)
    boundary = (perimeter.sum(axis=0) - spot_rim) / 2
    mean = np.maximum(changed - spot_area, 0) / boundary * np.sign(distance)
    bearing = np.where(distance > 0, bearing_of(travel * [[1], [-1]]), np.nan)
    names = ["gained", "lost", "advance", "retreat", "adv_mean", "ret_mean", "adv_bear", "ret_bear"]
    return pd.DataFrame(np.concatenate([changed, distance, mean, bearing]).T, columns=names)


def _surveyed(pairs: Overlays, is_loose: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The straight-line survey of the pairs that have few enough vertices.

    Returns each pair's shared area, NaN if it was not surveyed, and two arrays of (2, pairs) for
    gains and losses: the vector of travel, and whether it can be trusted.
    """
    vertices = shapely.get_num_coordinates(pairs.old).reshape(2, -1)
    travel, trusted = np.zeros(vertices.shape, complex), np.zeros(vertices.shape, bool)
    common = np.full(pairs.count, np.nan)
    rows = np.flatnonzero(vertices.max(axis=0) <= SURVEY_VERTICES)
    for some in chunks(vertices.sum(axis=0)[rows], np.inf, CACHED_VERTICES) if len(rows) else ():
        small = rows[some]
        given = (each[small] for each in (pairs.old, pairs.new, pairs.sigma, is_loose))
        common[small], *reaches = survey(*given)
        travel[:, small] = [reach.travel for reach in reaches]
        trusted[:, small] = [reach.trusted for reach in reaches]
    return common, travel, trusted


def _routed(pairs: Overlays, is_loose: np.ndarray, changes: np.ndarray) -> pd.DataFrame:
    """A row for each change: its new ground, and its longest route."""
    pieces, count = pairs.new_ground(changes), len(is_loose)
    adjoining, spots = pieces[~pieces.is_spot], pieces[pieces.is_spot]
    distance, travel = np.zeros(count), np.zeros(count, complex)
    routes = find_routes(pairs, adjoining, Wanted(), is_loose)
    tips = routes.longest()
    corners, change = routes.corners(tips), routes.change[tips]
    distance[change], travel[change] = routes.distance[tips], corners[:, 0] - corners[:, -1]
    table = {
        "distance": distance,
        "travel": travel,
        "area": np.bincount(pieces.change, shapely.area(pieces.shape), count),
        "spot_area": np.bincount(spots.change, shapely.area(spots.shape), count),
        "spot_rim": np.bincount(spots.change, shapely.length(spots.shape), count),
    }
    return pd.DataFrame({name: each[changes] for name, each in table.items()}, changes)


def changed_ground(pairs: Overlays) -> pd.DataFrame:
    """The gained and lost polygons of each pair, less those that redrawing could have made.

    `pair` is the pair's position. `spot` marks a whole part that touches nothing of the other
    outline. A pair on which GEOS fails has no rows.

    >>> square, longer = shapely.box(0, 0, 10, 10), shapely.box(0, 0.1, 14, 10)
    >>> changed_ground(Overlays([square], [longer], [0.1])).drop(columns="geometry")
       pair  change  area   spot
    0     0  gained  39.6  False
    """
    return pairs.by_pair(partial(_wide_pieces, pairs), np.arange(len(pairs.old)), "gained", "lost")


def _wide_pieces(pairs: Overlays, changes: np.ndarray) -> pd.DataFrame:
    """The pieces of these changes that are no slivers, in a table whose index is the change."""
    pieces = pairs.new_ground(changes)
    wide = pieces[is_wide(pieces.shape, pairs.sigma[pieces.change])]
    table = {"area": shapely.area(wide.shape), "spot": wide.is_spot, "geometry": wide.shape}
    return pd.DataFrame(table, index=wide.change)
