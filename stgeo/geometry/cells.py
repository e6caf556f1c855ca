"""Outlines that were traced from a raster: their cell size, and the smooth boundary they sample."""

from typing import NamedTuple, Self

import numpy as np
import shapely

from .plane import as_complex, as_xy

# A traced raster has at least this many corners, on average at most this many cells apart.
FEWEST_CORNERS, LONGEST_STRIDE = 8, 6
# The share of a cell, or of a radian, by which rounding and projection may bend a grid.
SLACK = 0.05


class _Sides(NamedTuple):
    """The straight runs from corner to corner, of the outlines that have enough of them."""

    vector: np.ndarray
    first: np.ndarray  # of each such outline
    rows: np.ndarray

    @classmethod
    def of(cls, polygons: np.ndarray) -> Self:
        parts, row = shapely.get_parts(polygons, return_index=True)
        rings, part = shapely.get_rings(parts, return_index=True)
        xy, ring = shapely.get_coordinates(rings, return_index=True)
        edge = np.diff(as_complex(xy))
        is_edge = (np.diff(ring) == 0) & (edge != 0)
        edge, ring = edge[is_edge], ring[1:][is_edge]
        bend = edge * np.roll(edge, 1).conj()
        is_corner = (np.abs(bend.imag) > SLACK * bend.real) | (np.diff(ring, prepend=-1) != 0)
        side, owner = np.add.reduceat(edge, np.flatnonzero(is_corner)), row[part][ring[is_corner]]
        has_enough = np.bincount(owner)[owner] >= FEWEST_CORNERS
        rows, first = np.unique(owner[has_enough], return_index=True)
        return cls(side[has_enough], first, rows)

    @property
    def counts(self) -> np.ndarray:
        return np.diff(self.first, append=len(self.vector))

    def mean(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.first) / self.counts

    def pitch(self, lengths: np.ndarray) -> np.ndarray:
        """The length of which all of an outline's `lengths` are small multiples, or else 0."""
        # A simplified tracing may have no side of one cell, but has two that differ by one.
        differences = np.abs(lengths - np.roll(lengths, 1))
        differences[self.first] = 0
        both, rounding = (
            np.stack([lengths, differences]),
            SLACK * self.mean(lengths) / LONGEST_STRIDE,
        )
        both[both <= np.repeat(rounding, self.counts)] = np.inf
        least = np.minimum.reduceat(both.min(axis=0), self.first)
        cells = lengths / np.repeat(least, self.counts)
        is_whole = self.mean(np.abs(cells - np.round(cells))) < SLACK
        return np.where(
            is_whole & (self.mean(cells) < LONGEST_STRIDE) & np.isfinite(least), least, 0
        )


def cell_sizes(given: np.ndarray, flat: np.ndarray) -> np.ndarray:
    """The ground size of the cells on whose corners each outline lies, or 0.

    The grid may be that of the `given` coordinates, or lie at any angle on the `flat` ground.

    >>> disc = shapely.set_precision(shapely.Point(0, 0).buffer(200), 30)
    >>> outlines = np.array([disc, disc.centroid.buffer(200), shapely.box(0, 0, 30, 60)])
    >>> cell_sizes(outlines, outlines)
    array([30.,  0.,  0.])
    """
    cells, sides = np.zeros(len(flat)), _Sides.of(flat)
    if len(sides.rows):
        heading = sides.mean((sides.vector / np.abs(sides.vector)) ** 4)
        square = sides.vector * np.repeat(np.exp(-1j * np.angle(heading) / 4), sides.counts)
        cells[sides.rows] = _grid_size(sides._replace(vector=square))
    sides = _Sides.of(given)
    if len(sides.rows):
        size, rows = _grid_size(sides), sides.rows
        stretch = np.sqrt(shapely.area(flat[rows]) / shapely.area(given[rows]))
        cells[rows] = np.where(size > 0, size * stretch, cells[rows])
    return cells


def _grid_size(sides: _Sides) -> np.ndarray:
    return np.sqrt(sides.pitch(np.abs(sides.vector.real)) * sides.pitch(np.abs(sides.vector.imag)))


def smoothed(polygons: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Staircases as curves: the middles of their cells' sides, averaged with their neighbours."""
    result, rows = polygons.copy(), np.flatnonzero(cells)
    parts, row = shapely.get_parts(polygons[rows], return_index=True)
    rings, part = shapely.get_rings(parts, return_index=True)
    rings = shapely.segmentize(rings, (1 + SLACK) * cells[rows][row][part])
    xy, ring = shapely.get_coordinates(rings, return_index=True)
    is_edge = np.diff(ring) == 0
    middle, ring = as_complex(xy[1:] + xy[:-1])[is_edge] / 2, ring[1:][is_edge]
    first, count = np.searchsorted(ring, ring), np.bincount(ring)[ring]
    ahead, behind = (first + (np.arange(len(ring)) - first + way) % count for way in (1, -1))
    curve = as_xy((middle[behind] + 2 * middle + middle[ahead]) / 4)
    if len(rows):
        parts = shapely.polygons(shapely.linearrings(curve, indices=ring), indices=part)
        result[rows] = shapely.multipolygons(parts, indices=row)
    return result
