"""Many lines in a plane as one array of complex points."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import shapely

from ..geometry.plane import as_complex, as_xy


@dataclass(frozen=True)
class Polylines:
    """Line i has `counts[i]` points, and is a part of the geometry in row `rows[i]`."""

    points: np.ndarray
    counts: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, geometries: np.ndarray) -> Self:
        """The parts of lines, and the rings of polygons with their inside on the left."""
        parts, rows = shapely.get_parts(geometries, return_index=True)
        is_area = shapely.get_dimensions(parts) == 2
        rings, polygon = shapely.get_rings(parts[is_area], return_index=True)
        is_shell = np.diff(polygon, prepend=-1) > 0
        rings = np.where(shapely.is_ccw(rings) == is_shell, rings, shapely.reverse(rings))
        parts = np.concatenate([parts[~is_area], rings])
        rows = np.concatenate([rows[~is_area], rows[is_area][polygon]])
        counts = shapely.get_num_coordinates(parts)
        drawn = counts > 1
        return cls(as_complex(shapely.get_coordinates(parts[drawn])), counts[drawn], rows[drawn])

    @classmethod
    def between(cls, starts: np.ndarray, ends: np.ndarray) -> Self:
        """One straight line from each start to its end."""
        points = np.column_stack([starts, ends]).ravel()
        return cls(points, np.full(len(starts), 2), np.arange(len(starts)))

    @cached_property
    def first(self) -> np.ndarray:
        return np.cumsum(self.counts) - self.counts

    @property
    def last(self) -> np.ndarray:
        return self.first + self.counts - 1

    @cached_property
    def line(self) -> np.ndarray:
        """The line that each point lies on."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def _run(self) -> np.ndarray:
        """The distance to each point along all the lines, laid end to end."""
        steps = np.abs(np.diff(self.points, prepend=0))
        steps[self.first] = 0
        return np.cumsum(steps)

    @property
    def along(self) -> np.ndarray:
        """The distance to each point from the start of its line."""
        return self._run - self._run[self.first][self.line]

    @cached_property
    def lengths(self) -> np.ndarray:
        return self._run[self.last] - self._run[self.first]

    def at(self, line: np.ndarray, distance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The points at these distances along these lines, and the lines' unit directions there.

        >>> bent = Polylines.of(np.array([shapely.LineString([(0, 0), (3, 0), (3, 4)])]))
        >>> bent.at(np.array([0, 0]), np.array([1.0, 5.0]))
        (array([1.+0.j, 3.+2.j]), array([1.+0.j, 0.+1.j]))
        """
        run = self._run[self.first[line]] + distance
        vertex = np.searchsorted(self._run, run, "right") - 1
        vertex = np.clip(vertex, self.first[line], self.last[line] - 1)
        direction = unit(self.points[vertex + 1] - self.points[vertex])
        return self.points[vertex] + direction * (run - self._run[vertex]), direction

    @property
    def ends(self) -> np.ndarray:
        """The first points, and the last."""
        return self.points[np.array([self.first, self.last])]

    def shapes(self) -> np.ndarray:
        return shapely.linestrings(as_xy(self.points), indices=self.line)


def unit(vectors: np.ndarray) -> np.ndarray:
    """Vectors of length 1, or 0 where they have no direction."""
    return vectors / np.maximum(np.abs(vectors), np.finfo(float).tiny ** 0.5)
