"""The vertices of geometries in other coordinates, kept because every stage asks for them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import shapely

# With fewer vertices than this, PROJ is about as quick as the keeping.
FEWEST_KEPT = 50
# All is forgotten once this many vertices are kept, which bounds the memory to about 70 MB.
MOST_KEPT = 2**20


class Transformed:
    """A cache for one transformation of coordinates. A pickled copy starts empty."""

    def __init__(self) -> None:
        # The entries are by id, and each holds its geometry so that the id cannot be reused.
        self._kept: dict[int, tuple[shapely.Geometry, np.ndarray]] = {}
        self._vertices = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ()

    def coordinates(
        self, geometries: np.ndarray, transform: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """`transform(shapely.get_coordinates(geometries))`, for the same `transform` each time.

        That gives a column for each vertex.
        """
        if self._vertices > MOST_KEPT:
            self._kept, self._vertices = {}, 0
        kept, counts = self._kept, shapely.get_num_coordinates(geometries)
        detailed, is_new = np.flatnonzero(counts >= FEWEST_KEPT), np.ones(len(geometries), bool)
        known = [kept.get(id(shape)) for shape in geometries[detailed]]
        is_new[detailed] = [entry is None for entry in known]
        new = transform(shapely.get_coordinates(geometries[is_new]))
        parts, done = [], 0
        for row, end, entry in zip(
            detailed, np.cumsum(counts * is_new)[detailed], known, strict=True
        ):
            if entry:
                parts += [new[:, done:end], entry[1]]
                done = end
            else:
                kept[id(geometries[row])] = geometries[row], new[:, end - counts[row] : end].copy()
                self._vertices += counts[row]
        return np.hstack([*parts, new[:, done:]]) if parts else new
