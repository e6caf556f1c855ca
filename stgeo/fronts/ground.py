"""The pieces of ground that each outline of a pair covers and the other does not."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike
from shapely.errors import GEOSException

from ..core.arrays import Arrays
from ..geometry.differences import differences, prepared
from ..geometry.queries import Indexed, gathered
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
    """Pairs of outlines, whose pieces are cut out when first needed and then kept.

    Parameters
    ----------
    before, after
        Valid polygons in one plane, pair by pair.
    sigma
        The standard deviation of each pair's boundaries.
    work
        The `work` of an earlier instance for the same pairs, which saves cutting the pieces again.

    Attributes
    ----------
    old, new, sigma
        By change: first for the gains, and then, with the outlines exchanged, for the losses.
    areas, boundaries
        By change, the old outline with an index, as polygons and as lines. GEOS finds nearest
        points quickly only on lines.
    count
        The number of pairs.
    work
        A row for each pair, with the pieces of its gain and of its loss, or None until they are
        cut.
    """

    def __init__(
        self, before: ArrayLike, after: ArrayLike, sigma: ArrayLike, work: np.ndarray | None = None
    ) -> None:
        self.old = old = np.concatenate([before, after])
        self.new = np.roll(self.old, len(self.old) // 2)
        self.sigma, self.count = np.tile(np.asarray(sigma, float), 2), len(self.old) // 2
        self.work = np.full((self.count, 2), None) if work is None else work.copy()
        self.areas = Indexed(len(old), lambda rows: prepared(old[rows]))
        self.boundaries = Indexed(len(old), lambda rows: shapely.boundary(old[rows]))

    def new_ground(self, changes: np.ndarray) -> Pieces:
        """The pieces of these changes."""
        ground = self.work.T.flatten()
        pairs = np.unique(changes[np.equal(ground[changes], None)] % self.count)  # type: ignore
        if pairs.size:
            both = np.append(pairs, pairs + self.count)
            ground[both] = self._overlaid(both)
            self.work = ground.reshape(2, -1).T
        shapes, index = shapely.get_parts(ground[changes], return_index=True)
        is_spot = shapely.get_type_id(shapes) == shapely.GeometryType.MULTIPOLYGON
        shapes[is_spot] = shapely.get_geometry(shapes[is_spot], 0)
        return Pieces(shapes, changes[index], is_spot)

    def by_pair(self, table_of: TableOf, changes: np.ndarray, *names: str) -> pd.DataFrame:
        """The rows of `table_of(changes)` by `pair`, with the name of each change as `change`."""
        table = where_geos_can(table_of, changes)
        side, pair = np.divmod(table.index.to_numpy(), max(self.count, 1))
        named = pd.DataFrame({"pair": pair, "change": np.array(names)[side]})
        table = named.join(table.reset_index(drop=True))
        return table.iloc[np.lexsort([table["spot"], side, pair])].reset_index(drop=True)

    def _overlaid(self, both: np.ndarray) -> np.ndarray:
        """Cut out the pieces of `both`, which lists the gains of some pairs and then their losses.

        Each change gets a collection of the pieces that adjoin the old outline, and then of the
        spots, which are marked by being multipolygons. Slivers as thin as rounding are dropped.
        """
        count = len(both) // 2
        pieces, pair, side = differences(self.areas[both[count:]], self.areas[both[:count]])
        row, area = side * count + pair, shapely.area(pieces)
        rounding = ROUNDING * shapely.length(self.new[both])[row]
        # A spot is a whole part, so it is no smaller than the smallest part.
        parts, outline = shapely.get_parts(self.new[both], return_index=True)
        smallest = np.minimum.reduceat(shapely.area(parts), outline.searchsorted(range(len(both))))
        is_spot = area > smallest[row] / 2
        change = both[row[is_spot]]
        gap = np.maximum(self.sigma[change], rounding[is_spot])
        rims = shapely.boundary(pieces[is_spot])
        is_spot[is_spot] = ~shapely.dwithin(self.boundaries[change], rims, gap)
        adjoins = ~is_spot & (area > rounding * shapely.length(pieces))
        kept = np.append(pieces[adjoins], shapely.multipolygons(pieces[is_spot, None]))
        row = np.append(row[adjoins], row[is_spot])
        return gathered(kept, row, len(both), shapely.GeometryCollection())


def where_geos_can(table_of: TableOf, changes: np.ndarray) -> pd.DataFrame:
    """`table_of(changes)`, without the rows of a change on which GEOS fails."""
    try:
        return table_of(changes)
    except GEOSException:
        if len(changes) == 1:
            return table_of(changes[:0])
        return pd.concat([where_geos_can(table_of, half) for half in np.array_split(changes, 2)])
