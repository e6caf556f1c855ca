"""The ground that each outline of a pair holds beyond the other.

Outlines are valid polygons in one plane, pair by pair. `sigma` is the standard deviation of each
pair's boundaries. A pair has two changes: its gain, and its loss, which is a gain with the two
outlines exchanged. Changes are numbered with all the gains first.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike
from shapely.errors import GEOSException

from ...arrays import Arrays
from ...geometry.differences import differences, prepared
from ...geometry.vertices import gathered
from .straight import ROUNDING

# From some changes to a table whose index is the change.
TableOf = Callable[[np.ndarray], pd.DataFrame]


@dataclass(frozen=True)
class Pieces(Arrays):
    """Polygons of new ground, in the order of their changes."""

    shape: np.ndarray
    change: np.ndarray
    is_spot: np.ndarray  # a whole part that touches nothing old


class Overlays:
    """Pairs of outlines in one plane, with `old`, `new` and `sigma` by change.

    `work` keeps, in a row for each pair, the new ground that has been worked out.
    """

    def __init__(
        self, before: ArrayLike, after: ArrayLike, sigma: ArrayLike, work: np.ndarray | None = None
    ) -> None:
        self.old = prepared(np.concatenate([before, after]))
        self.new = np.roll(self.old, len(self.old) // 2)
        self.sigma, self.count = np.tile(np.asarray(sigma, float), 2), len(self.old) // 2
        self.work = np.full((self.count, 2), None) if work is None else work.copy()

    def new_ground(self, changes: np.ndarray) -> Pieces:
        ground = self.work.T.flatten()
        pairs = np.unique(changes[np.equal(ground[changes], None)] % self.count)  # type: ignore
        if pairs.size:
            both = np.append(pairs, pairs + self.count)
            ground[both] = _new_ground(self.old[both], self.new[both], self.sigma[both])
            self.work = ground.reshape(2, -1).T
        kinds = shapely.get_geometry(ground[changes, None], [0, 1])
        shapes, index = shapely.get_parts(kinds.ravel(), return_index=True)
        return Pieces(shapes, changes[index // 2], index % 2 == 1)

    def by_pair(self, table_of: TableOf, changes: np.ndarray, *names: str) -> pd.DataFrame:
        """The rows of `table_of(changes)` by `pair`, with the name of each change as `change`."""
        table = where_geos_can(table_of, changes)
        way, pair = np.divmod(table.index.to_numpy(), max(self.count, 1))
        named = pd.DataFrame({"pair": pair, "change": np.array(names)[way]})
        table = named.join(table.reset_index(drop=True))
        return table.iloc[np.lexsort([table["spot"], way, pair])].reset_index(drop=True)


def where_geos_can(table_of: TableOf, changes: np.ndarray) -> pd.DataFrame:
    """`table_of(changes)`, without the rows of a change on which GEOS fails."""
    try:
        return table_of(changes)
    except GEOSException:
        if len(changes) == 1:
            return table_of(changes[:0])
        return pd.concat([where_geos_can(table_of, half) for half in np.array_split(changes, 2)])


def spots_of(old: np.ndarray, new: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    """Of each new outline, the parts that lie over `sigma` from the old one."""
    parts, change = shapely.get_parts(new, return_index=True)
    gap = np.maximum(sigma, ROUNDING * shapely.length(new))[change]
    apart = ~shapely.intersects(old[change], parts)
    apart[apart] = ~shapely.dwithin(old[change[apart]], parts[apart], gap[apart])
    return gathered(parts[apart], change[apart], len(old), shapely.MultiPolygon())


def _new_ground(old: np.ndarray, new: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    """By change, a collection of two multipolygons: what adjoins the old outline, and the spots."""
    count, rounding = len(old) // 2, ROUNDING * shapely.length(new)
    spots = spots_of(old, new, sigma)
    pieces, pair, side = differences(new[:count], old[:count])
    change = side * count + pair
    adjoins = shapely.area(pieces) > rounding[change] * shapely.length(pieces)
    doubtful = adjoins & ~shapely.is_empty(spots)[change]
    within = shapely.point_on_surface(pieces[doubtful])
    adjoins[doubtful] = ~shapely.contains(prepared(spots)[change[doubtful]], within)
    adjoining = gathered(pieces[adjoins], change[adjoins], len(old), shapely.MultiPolygon())
    return shapely.geometrycollections(np.column_stack([adjoining, spots]))
