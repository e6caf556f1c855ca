"""One plane for a whole coast, with its true scale and north wherever they are asked for."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import shapely

from ..geometry.projection import Ground


@dataclass(frozen=True)
class Plane:
    ground: Ground
    origin: np.ndarray

    @classmethod
    def about(cls, shapes: np.ndarray, ground: Ground) -> Self:
        """The plane about the middle of these shapes, wherever their lines start and end."""
        return cls(ground, ground.centres(np.array([shapely.geometrycollections(shapes)]))[0])

    @classmethod
    def holding(cls, shapes: np.ndarray, ground: Ground) -> tuple[Self, np.ndarray]:
        """The plane `about` these shapes, and the shapes in it."""
        # Polygons are joined across a seam one by one. Lines can be projected once, as one shape.
        if (shapely.get_dimensions(shapes) == 2).any():
            plane = cls.about(shapes, ground)
            return plane, plane.flatten(shapes)
        whole = np.array([shapely.geometrycollections(shapes)])
        flat, origins = ground.in_own_planes(whole)
        # Parts are copies, so lines that lie in the plane already are given as they are.
        return cls(ground, origins[0]), shapes.copy() if flat is whole else shapely.get_parts(flat)

    def flatten(self, shapes: np.ndarray) -> np.ndarray:
        return self.ground.flatten(shapes, self._origins(len(shapes)))

    def lift(self, shapes: np.ndarray) -> np.ndarray:
        return self.ground.lift(shapes, self._origins(len(shapes)))

    def to_true_north(self, points: np.ndarray) -> np.ndarray:
        """The factor that turns a vector at each point into east + i north."""
        return self.ground.to_true_north(points, self._origins(len(points)))

    def _origins(self, count: int) -> np.ndarray:
        return np.tile(self.origin, (count, 1))


def true_lengths(shapes: np.ndarray, ground: Ground) -> np.ndarray:
    """Each measured in a plane of its own."""
    return shapely.length(ground.in_own_planes(shapes)[0])
