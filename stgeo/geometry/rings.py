"""The rings of many polygons as flat arrays. Points are complex numbers."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
import shapely

from .plane import as_complex


class Rings(NamedTuple):
    """Rings in their stored order, each with its first point repeated at its end.

    >>> frame = shapely.box(0, 0, 9, 9) - shapely.Polygon([(1, 1), (2, 1), (1, 2)])
    >>> Rings.of(np.array([frame, shapely.Polygon(), shapely.box(0, 0, 1, 1)]))[1:]
    (array([5, 4, 5]), array([0, 0, 2]), array([ True, False,  True]))
    """

    points: np.ndarray
    sizes: np.ndarray
    polygon: np.ndarray  # the row of the polygon or multipolygon
    is_shell: np.ndarray

    @classmethod
    def of(cls, polygons: np.ndarray) -> Self:
        # Shapely copies what it takes apart, so what has only one piece is left whole.
        is_multi = shapely.get_type_id(polygons) == shapely.GeometryType.MULTIPOLYGON
        parts, polygon = _opened(polygons, is_multi, shapely.get_parts)
        rings, part = _opened(parts, shapely.get_num_interior_rings(parts) > 0, shapely.get_rings)
        sizes = shapely.get_num_coordinates(rings).astype(np.int64)
        drawn, is_shell = sizes > 0, np.diff(part, prepend=-1) > 0
        points = as_complex(shapely.get_coordinates(polygons))
        return cls(points, sizes[drawn], polygon[part[drawn]], is_shell[drawn])

    @property
    def ring(self) -> np.ndarray:
        """Of each point."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes


def _opened(
    shapes: np.ndarray, chosen: np.ndarray, pieces_of: Callable[..., Any]
) -> tuple[np.ndarray, np.ndarray]:
    """The shapes with each `chosen` one replaced by its pieces, and the row that each is from."""
    pieces, index = pieces_of(shapes[chosen], return_index=True)
    row = np.append(np.flatnonzero(~chosen), np.flatnonzero(chosen)[index])
    order = np.argsort(row, kind="stable")
    return np.append(shapes[~chosen], pieces)[order], row[order]
