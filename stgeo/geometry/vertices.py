"""The rings of many polygons as one table of vertices. Points are complex numbers."""

from typing import NamedTuple, Self

import numpy as np
import shapely

from .plane import as_xy
from .rings import Rings


class Vertices(NamedTuple):
    """Vertices in their order, with each ring's first repeated at its end."""

    point: np.ndarray
    polygon: np.ndarray  # the row of the polygon or multipolygon
    is_tail: np.ndarray  # an edge leads to the next vertex
    inside_left: np.ndarray  # of that edge

    @classmethod
    def of(cls, polygons: np.ndarray) -> Self:
        rings = Rings.of(polygons)
        ring, starts = rings.ring, rings.starts
        near = rings.points - rings.points[starts][ring]  # areas are lost in large coordinates
        is_ccw = np.add.reduceat((np.conj(near) * np.roll(near, -1)).imag, starts) > 0
        is_tail = np.diff(ring, append=-1) == 0
        return cls(rings.points, rings.polygon[ring], is_tail, (is_ccw == rings.is_shell)[ring])

    @property
    def edge(self) -> np.ndarray:
        return (np.roll(self.point, -1) - self.point) * self.is_tail

    def rows(self, chosen: np.ndarray) -> Self:
        return type(self)(*(values[chosen] for values in self))

    def within(self, polygons: np.ndarray) -> Self:
        """Those of the polygons that this mask chooses, which are numbered anew."""
        kept = self.rows(polygons[self.polygon])
        return kept._replace(polygon=(np.cumsum(polygons) - 1)[kept.polygon])

    def lines(self, chosen: np.ndarray, count: int) -> np.ndarray:
        """For each of `count` polygons, a multiline of the edges from its `chosen` vertices.

        >>> vertices = Vertices.of(np.array([shapely.box(0, 0, 2, 1)]))
        >>> vertices.lines(vertices.point.real == 2, 1)
        array([<MULTILINESTRING ((2 0, 2 1, 0 1))>], dtype=object)
        """
        leaves = chosen & self.is_tail
        arrives = np.roll(leaves, 1)
        opens, used = leaves & ~arrives, leaves | arrives
        lines = shapely.linestrings(as_xy(self.point[used]), indices=np.cumsum(opens[used]) - 1)
        return gathered(lines, self.polygon[opens], count, shapely.MultiLineString())


def simplified(polygons: np.ndarray, tolerance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The simplified polygons, and which of their vertices are left."""
    xy = shapely.get_coordinates(polygons)
    # GEOS hands back each vertex's height, which here is its row.
    rows = np.column_stack([xy, np.arange(len(xy))])
    simple = shapely.simplify(shapely.set_coordinates(shapely.force_3d(polygons), rows), tolerance)
    is_left = np.zeros(len(xy), bool)
    is_left[shapely.get_coordinates(simple, include_z=True)[:, 2].astype(int)] = True
    return simple, is_left


def gathered(parts: np.ndarray, row: np.ndarray, count: int, empty: shapely.Geometry) -> np.ndarray:
    """`count` collections of the type of `empty`, each with the parts of its row."""
    collect = getattr(shapely, f"{empty.geom_type.lower()}s")
    order, collections = np.argsort(row, kind="stable"), np.full(count, empty)
    collect(parts[order], indices=row[order], out=collections)
    return collections
