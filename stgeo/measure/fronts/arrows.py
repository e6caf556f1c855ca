"""Arrows from an old boundary to the new one, few enough to read on a map."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np
import pandas as pd
import shapely
from shapely.errors import GEOSException

from ...geometry.plane import bearing_of
from .routes import MINOR_SHARE
from .spread import Overlays, without_slivers
from .straight import NOISE_REACH

# Of each kind in one step: advance, retreat, and the spots of either.
MOST_ARROWS = 24
# No arrow ends nearer to another than this share of the side of a square of the outline's area.
ARROW_SPACING = 0.2


def front_arrows(pairs: Overlays) -> pd.DataFrame:
    """Lines along which each boundary advanced or retreated, the longest of each kind first.

    `pair` is the pair's position. Travel that redrawing could explain has no arrow. A `spot`
    arrow leaps the gap between the other outline and a part that does not touch it; every other
    arrow keeps to the changed ground.

    >>> square, longer = shapely.box(0, 0, 10, 10), shapely.box(0, 0, 14, 10)
    >>> front_arrows(Overlays([square], [longer], [0])).iloc[:1, :-1].round(3)
       pair   change  distance  bearing   spot
    0     0  advance       4.0     90.0  False
    """
    _, travel, trusted = pairs.quick_look()
    still = trusted & (np.abs(travel) <= NOISE_REACH * pairs.sigma)
    rows = []
    for pair, way in np.argwhere(~still.T):
        change, order = (("advance", 1), ("retreat", -1))[way]
        with suppress(GEOSException):
            for spot, corners in _arrows(pairs, way, pair):
                line = shapely.LineString(corners[::order])
                bearing = bearing_of(np.array(order * complex(*(corners[-1] - corners[0]))))
                rows.append((pair, change, line.length, bearing, spot, line))
    table = pd.DataFrame(
        rows, columns=["pair", "change", "distance", "bearing", "spot", "geometry"]
    )
    return table.astype({"pair": int, "distance": float, "bearing": float, "spot": bool})


def _arrows(pairs: Overlays, way: int, pair: int) -> Iterator[tuple[bool, np.ndarray]]:
    old, new = pairs.outlines[[way, 1 - way], pair]
    ground, sigma = pairs.new_ground(way, pair), pairs.sigma[pair]
    noise, spacing = NOISE_REACH * sigma, ARROW_SPACING * new.area**0.5
    if (shapely.length(ground.adjoining) / 2 > noise).any():
        routes = ground.routes(old, sigma)
        shortest = max(noise, MINOR_SHARE * routes.distance.max())
        tips = np.flatnonzero(routes.is_tip & (routes.distance > shortest))
        tips = tips[np.argsort(-routes.distance[tips], kind="stable")]
        for corners in _well_spaced(routes.to, tips, routes.xy[tips], spacing):
            yield False, corners
    lines = shapely.shortest_line(old, without_slivers(ground.spots, sigma))
    leaps = shapely.get_coordinates(lines).reshape(-1, 2, 2)
    order = np.argsort(-shapely.length(lines), kind="stable")
    for corners in _well_spaced(leaps.__getitem__, order, leaps[order, 1], spacing):
        yield True, corners


def _well_spaced(
    corners_of: Callable[[int], np.ndarray], arrows: np.ndarray, ends: np.ndarray, spacing: float
) -> Iterator[np.ndarray]:
    """The arrows in their order, less each that ends beside an earlier one."""
    ends = shapely.points(ends)
    for _ in range(MOST_ARROWS):
        if not arrows.size:
            return
        corners = corners_of(arrows[0])
        yield corners
        clear = shapely.distance(shapely.LineString(corners), ends) > spacing
        arrows, ends = arrows[clear], ends[clear]
