"""Arrows from an old boundary to the new one, few enough to read on a map."""

from functools import partial

import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike

from ..geometry.overlay import off_edge
from ..geometry.plane import as_xy, bearing_of
from .ground import Overlays
from .region import Wanted
from .routes import Routes, find_routes, leaps
from .slivers import is_wide
from .straight import NOISE_REACH

# The most arrows in one step for each of advance, retreat, and their spots. More crowd a map.
MOST_ARROWS = 24
# An arrow's tip stays this far from other arrows, as a share of the square root of the area.
TIP_SPACING = 0.2
# An arrow under this share of the longest would be lost beside it.
MINOR_SHARE = 0.1


def front_arrows(pairs: Overlays, reach: ArrayLike = np.inf) -> pd.DataFrame:
    """Lines along which each boundary advanced or retreated, the longest of each kind first.

    Travel that drawing error could explain has no arrow.

    Parameters
    ----------
    pairs
        The outlines before and after each step.
    reach
        The length of each change's longest route, if known. Changes that are too short are skipped.

    Returns
    -------
    pandas.DataFrame
        A row for each arrow: the position of its `pair`, its `change` (advance or retreat),
        `distance`, `bearing`, `spot` and `geometry`. A `spot` arrow crosses the open ground to a
        part that does not touch the other outline. All other arrows stay inside the changed ground.

    Examples
    --------
    >>> square, longer = shapely.box(0, 0, 10, 10), shapely.box(0, 0, 14, 10)
    >>> front_arrows(Overlays([square], [longer], [0])).iloc[:1, :-1].round(3)
       pair   change  distance  bearing   spot
    0     0  advance       4.0     90.0  False
    """
    has_arrows = np.asarray(reach) > NOISE_REACH * pairs.sigma
    has_arrows |= shapely.get_num_geometries(pairs.new) > 1  # one of the parts may be a spot
    rest = np.flatnonzero(~has_arrows)
    has_arrows[rest] = ~shapely.intersects(pairs.old[rest], pairs.new[rest])  # or the only part
    return pairs.by_pair(partial(_arrows, pairs), np.flatnonzero(has_arrows), "advance", "retreat")


def _arrows(pairs: Overlays, changes: np.ndarray) -> pd.DataFrame:
    """The arrows of these changes, in a table whose index is the change."""
    pieces, noise = pairs.new_ground(changes), NOISE_REACH * pairs.sigma
    spacing = TIP_SPACING * shapely.area(pairs.new) ** 0.5
    wanted = Wanted(MINOR_SHARE, noise, spacing / 2)
    routes = find_routes(pairs, pieces[~pieces.is_spot], wanted)
    longest, shortest = routes.longest(), noise.copy()
    change = routes.change[longest]
    shortest[change] = np.maximum(noise[change], MINOR_SHARE * routes.distance[longest])

    spots = pieces[pieces.is_spot]
    gaps = leaps(pairs, spots[is_wide(spots.shape, pairs.sigma[spots.change])])
    return pd.concat(
        [
            _drawn(routes, routes.distance > shortest[routes.change], spacing, spot=False),
            _drawn(gaps, gaps.parent >= 0, spacing, spot=True),
        ]
    )


def _drawn(routes: Routes, is_tip: np.ndarray, spacing: np.ndarray, spot: bool) -> pd.DataFrame:
    """A table of lines along a well-spaced choice of the routes that end where `is_tip`."""
    tips = _well_spaced(routes, np.flatnonzero(is_tip), spacing)
    corners, change = routes.corners(tips), routes.change[tips]
    # An advance ends at its tip, and a retreat begins there.
    corners = np.where((change < len(spacing) // 2)[:, None], corners[:, ::-1], corners)
    is_new = np.diff(corners, prepend=np.nan) != 0
    lines = shapely.linestrings(as_xy(corners[is_new]), indices=np.nonzero(is_new)[0])
    bearing = bearing_of(corners[:, -1] - corners[:, 0])
    table = {"distance": shapely.length(lines), "bearing": bearing, "spot": spot, "geometry": lines}
    return pd.DataFrame(table, index=change)


def _well_spaced(routes: Routes, tips: np.ndarray, spacing: np.ndarray) -> np.ndarray:
    """Choose each change's longest route, drop the tips within `spacing` of it, and repeat."""
    chosen, latest = [], np.zeros(len(spacing), int)
    for _ in range(MOST_ARROWS):
        chosen.append(routes.longest(tips))
        latest[routes.change[chosen[-1]]] = chosen[-1]
        is_clear = np.ones(len(tips), bool)
        rows, head = np.arange(len(tips)), latest[routes.change[tips]]
        # Walk back along the route just chosen, one leg at a time, measuring each tip against it.
        while rows.size:
            tail = routes.parent[head]
            start, end = routes.point[tail], routes.point[head]
            away = np.abs(off_edge(routes.point[tips[rows]] - start, end - start))
            is_clear[rows] = away > spacing[routes.change[head]]
            goes_on = is_clear[rows] & (routes.parent[tail] >= 0)
            rows, head = rows[goes_on], tail[goes_on]
        if not len(tips := tips[is_clear]):
            break
    return np.concatenate(chosen)
