"""Ground gained and lost between two outlines, and how far the boundary travelled."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike

from ...geometry.plane import bearing_of
from .ground import Overlays, where_geos_can
from .region import Wanted
from .routes import find_routes, straight_routes
from .straight import NOISE_REACH, ROUNDING, survey

COLUMNS = ("gained", "lost", "advance", "retreat", "adv_mean", "ret_mean", "adv_bear", "ret_bear")
# The survey's time grows with the square of the vertices; above this many, routes are quicker.
SURVEY_VERTICES = 400
# Redrawing leaves slivers, but hardly ever one that holds a disc of this radius in sigmas.
SLIVER_RADIUS = NOISE_REACH / 2
# A negative buffer takes a time that grows with the square of the vertices, so larger pieces
# are searched by halves.
BUFFER_VERTICES = 300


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
    area, perimeter = (size(pairs.new).reshape(2, -1) for size in (shapely.area, shapely.length))
    common, travel, trusted = _quick_look(pairs)
    is_loose = np.tile(np.broadcast_to(is_loose, pairs.count), 2)
    followed = where_geos_can(partial(_followed, pairs, is_loose), np.flatnonzero(~trusted))
    changes = followed.reindex(np.arange(trusted.size))
    by_way = {name: values.to_numpy().reshape(2, -1) for name, values in changes.items()}
    distance = np.where(trusted, np.abs(travel), by_way["distance"])
    travel = np.where(trusted, travel, by_way["travel"])
    spot_area, spot_rim = np.nan_to_num([by_way["spot_area"], by_way["spot_rim"]])

    # The lesser change is measured, so that an outline that only grew has lost nothing at all.
    whole, lesser = area.min(axis=0), by_way["area"].min(axis=0)
    lesser = np.where(np.isnan(common), lesser, whole - common)
    lesser[lesser < ROUNDING * perimeter.max(axis=0) ** 2 / 10] = 0
    changed = area - np.maximum(whole - lesser, 0)
    boundary = (perimeter.sum(axis=0) - spot_rim) / 2
    mean = np.maximum(changed - spot_area, 0) / boundary * np.sign(distance)
    bearing = np.where(distance > 0, bearing_of(travel * [[1], [-1]]), np.nan)
    return pd.DataFrame(np.concatenate([changed, distance, mean, bearing]).T, columns=COLUMNS)


def _quick_look(pairs: Overlays) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of the small pairs: the shared area, and by way the straight travel and its trust."""
    vertices = shapely.get_num_coordinates(pairs.old).reshape(2, -1)
    travel, trusted = np.zeros(vertices.shape, complex), np.zeros(vertices.shape, bool)
    common = np.full(pairs.count, np.nan)
    if (small := np.flatnonzero(vertices.max(axis=0) <= SURVEY_VERTICES)).size:
        common[small], *reaches = survey(pairs.old[small], pairs.new[small], pairs.sigma[small])
        travel[:, small] = [reach.travel for reach in reaches]
        trusted[:, small] = [reach.trusted for reach in reaches]
    return common, travel, trusted


def _followed(pairs: Overlays, is_loose: np.ndarray, changes: np.ndarray) -> pd.DataFrame:
    """A row for each change: its new ground, and its longest route."""
    pieces, count = pairs.new_ground(changes), len(is_loose)
    adjoining, spots = pieces[~pieces.is_spot], pieces[pieces.is_spot]
    distance, travel = np.zeros(count), np.zeros(count, complex)
    for routes in (
        straight_routes(pairs.old, adjoining[is_loose[adjoining.change]]),
        find_routes(pairs.old, pairs.sigma, adjoining[~is_loose[adjoining.change]], Wanted()),
    ):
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
    return pd.DataFrame(table).iloc[changes]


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
    pieces = pairs.new_ground(changes)
    wide = pieces[is_wide(pieces.shape, pairs.sigma[pieces.change])]
    table = {"area": shapely.area(wide.shape), "spot": wide.is_spot, "geometry": wide.shape}
    return pd.DataFrame(table, index=wide.change)


def without_slivers(pieces: np.ndarray, sigma: float) -> np.ndarray:
    return pieces[is_wide(pieces, np.full(len(pieces), sigma))]


def is_wide(pieces: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    """Whether each piece holds a disc that redrawing could not have made room for."""
    radius, area = SLIVER_RADIUS * sigma, shapely.area(pieces)
    # Area over perimeter is a lower bound on the radius of the widest disc, and costs nothing.
    wide = area > radius * shapely.length(pieces)
    doubtful = ~wide & (area > np.pi * radius**2)
    bounds = shapely.bounds(pieces)
    is_long = (bounds[:, 2:] - bounds[:, :2]).max(axis=1) > 8 * radius
    halved = doubtful & is_long & (shapely.get_num_coordinates(pieces) > BUFFER_VERTICES)
    whole = doubtful & ~halved
    wide[whole] = ~shapely.is_empty(shapely.buffer(pieces[whole], -radius[whole], quad_segs=2))
    for row in np.flatnonzero(halved):
        halves = _halves(pieces[row], radius[row])
        wide[row] = any(without_slivers(half, sigma[row]).size for half in halves)
    return wide


def _halves(piece: shapely.Geometry, radius: float) -> Iterator[np.ndarray]:
    """The parts of each. They overlap, so that any disc of this radius lies whole in one."""
    low, high = shapely.bounds(piece).reshape(2, 2)
    cut = (high - low) / 2 * (np.arange(2) == np.argmax(high - low))
    for start, end in ((low, high - cut), (low + cut, high)):
        yield shapely.get_parts(shapely.clip_by_rect(piece, *start - radius, *end + radius))
