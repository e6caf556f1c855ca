"""The shells and holes of many polygons as flat arrays."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import shapely

from .plane import as_complex
from .polylines import Polylines
from .queries import gathered


@dataclass(frozen=True)
class Rings(Polylines):
    """Rings as they are stored, each with its first point repeated at its end.

    An edge is known by the index of its tail, which is the point that it starts from.

    >>> frame = shapely.box(0, 0, 9, 9) - shapely.Polygon([(1, 1), (2, 1), (1, 2)])
    >>> rings = Rings.of(np.array([frame, shapely.Polygon(), shapely.box(0, 0, 1, 1)]))
    >>> rings.counts, rings.rows, rings.is_shell
    (array([5, 4, 5]), array([0, 0, 2]), array([ True, False,  True]))
    """

    is_shell: np.ndarray

    @classmethod
    def of(cls, geometries: np.ndarray) -> Self:
        """The rings of polygons or multipolygons, in the order of `shapely.get_coordinates`."""
        # Shapely copies what it takes apart, so what has only one piece is left whole.
        is_multi = shapely.get_type_id(geometries) == shapely.GeometryType.MULTIPOLYGON
        parts, row = _opened(geometries, is_multi, shapely.get_parts)
        rings, part = _opened(parts, shapely.get_num_interior_rings(parts) > 0, shapely.get_rings)
        counts = shapely.get_num_coordinates(rings).astype(np.int64)
        drawn, is_shell = counts > 0, np.diff(part, prepend=-1) > 0
        points = as_complex(shapely.get_coordinates(geometries))
        return cls(points, counts[drawn], row[part[drawn]], is_shell[drawn])

    @cached_property
    def edge(self) -> np.ndarray:
        """The vector from each point to the next, and 0 at the end of a ring."""
        return (np.roll(self.points, -1) - self.points) * self.is_tail

    @property
    def inside_left(self) -> np.ndarray:
        """Whether the polygon lies to the left of each edge."""
        return np.repeat((self.signed_areas > 0) == self.is_shell, self.counts)

    def within(self, is_kept: np.ndarray) -> Self:
        """The rings of the polygons that this mask chooses, which are numbered anew from 0."""
        kept = self.where(is_kept[self.rows])
        return replace(kept, rows=(np.cumsum(is_kept) - 1)[kept.rows])

    def multilines(self, is_chosen: np.ndarray, count: int) -> np.ndarray:
        """For each of `count` polygons, a multiline of the edges that this mask chooses.

        >>> rings = Rings.of(np.array([shapely.box(0, 0, 2, 1)]))
        >>> rings.multilines(rings.points.real == 2, 1)
        array([<MULTILINESTRING ((2 0, 2 1, 0 1))>], dtype=object)
        """
        runs = self.runs(is_chosen)
        return gathered(runs.shapes(), runs.rows, count, shapely.MultiLineString())


def _opened(
    shapes: np.ndarray, chosen: np.ndarray, pieces_of: Callable[..., Any]
) -> tuple[np.ndarray, np.ndarray]:
    """The shapes with each `chosen` one replaced by its pieces, and the row that each is from."""
    if not chosen.any():
        return shapes, np.arange(len(shapes))
    pieces, index = pieces_of(shapes[chosen], return_index=True)
    row = np.append(np.flatnonzero(~chosen), np.flatnonzero(chosen)[index])
    order = np.argsort(row, kind="stable")
    return np.append(shapes[~chosen], pieces)[order], row[order]
