"""Lays pairs of small outlines over each other in NumPy, several times faster than GEOS can.

Tables of distances, each one matrix product, give each vertex's nearest vertex on the other outline
and the few pairs of edges that could cross. Counting the crossings along a ring tells which parts
of it are inside the other outline. Those parts bound the shared ground, whose area is then a sum
over edges (Green's theorem). Points are complex numbers.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import shapely

from ..core.arrays import ranges, rows_from
from .nearest import meeting_discs, nearest_index
from .polylines import Polylines
from .rings import Rings

# No edge is longer than the perimeter over this, so that answers do not depend on the vertices.
FEWEST_EDGES = 112
# One outline is moved by this share of its perimeter, at an odd angle, so that edges which
# coincided now cross or miss each other cleanly.
NUDGE = 1e-11 * np.exp(1j)
# A pair is padded to a multiple of this many vertices, and joins the others of that size.
PADDING = 16


def cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The cross product, which is positive where `second` points to the left of `first`."""
    return first.real * second.imag - first.imag * second.real


def dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first.real * second.real + first.imag * second.imag


@dataclass(frozen=True)
class DividedRings(Polylines):
    """The rings of many outlines, cut into short edges that have the inside on their left.

    No ring repeats its first point, so an edge starts at every point and ends at the one `ahead`.
    """

    @classmethod
    def about(cls, outlines: np.ndarray, origins: np.ndarray, units: np.ndarray) -> Self:
        """Each outline's rings, measured from its origin and in its own unit of length."""
        # Normalised shells run clockwise, so each ring is turned round.
        rings = Rings.of(shapely.normalize(outlines))
        turned = np.repeat(rings.first + rings.last, rings.counts) - np.arange(len(rings.points))
        corner = rings.points.take(turned) - origins[rings.rows].repeat(rings.counts)
        corner *= (1 / units[rings.rows]).repeat(rings.counts)
        side = np.diff(corner)
        cuts = np.ceil(np.abs(side) * FEWEST_EDGES).astype(int) * rings.is_tail[:-1]
        source, rank = ranges(cuts)
        points = corner.take(source) + side.take(source) * (rank / cuts.take(source))
        counts = np.add.reduceat(cuts, rings.first)
        return cls(points, counts[counts > 0], rings.rows[counts > 0])

    @cached_property
    def edge(self) -> np.ndarray:
        """The vector from each point to the next one around its ring."""
        return self.points.take(self.ahead) - self.points

    @cached_property
    def length(self) -> np.ndarray:
        """The length of each edge."""
        return np.abs(self.edge)

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of points of each outline, over all its rings."""
        return np.bincount(self.rows, self.counts).astype(int)

    @cached_property
    def starts(self) -> np.ndarray:
        """The index of each outline's first point."""
        return np.cumsum(self.sizes) - self.sizes

    def total(self, values: np.ndarray) -> np.ndarray:
        """The sum of these values, one for each point, over each outline."""
        return np.add.reduceat(values, self.starts)

    def largest(self, values: np.ndarray) -> np.ndarray:
        """The largest of these values, one for each point, in each outline."""
        return np.maximum.reduceat(values, self.starts)

    def padded(self, outlines: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
        """These outlines' point indices, padded to rows of `width`, and which are not padding."""
        sizes = self.sizes[outlines, None]
        column = np.arange(width)
        return self.starts[outlines, None] + np.minimum(column, sizes - 1), column < sizes

    def contain(self, points: np.ndarray, outlines: np.ndarray) -> np.ndarray:
        """Whether each point lies in its outline, by the parity of a ray's crossings."""
        sizes = self.sizes[outlines]
        edges, level = rows_from(self.starts[outlines], sizes), points.imag.repeat(sizes)
        rising = self.points.imag[self.ahead.take(edges)] > level
        spans = np.flatnonzero((self.points.imag[edges] > level) != rising)
        edges, point = edges[spans], np.cumsum(sizes).searchsorted(spans, "right")
        tail, head = self.points.take([edges, self.ahead[edges]]) - points[point]
        return np.bincount(point, (cross(tail, head) > 0) == rising[spans], len(points)) % 2 == 1


@dataclass(frozen=True)
class Side:
    """One outline of each pair, and how each of its vertices lies to the other outline."""

    rings: DividedRings
    inside: np.ndarray
    nearest: np.ndarray  # the other's nearest vertex
    offset: np.ndarray  # the vector from the other's nearest point
    swept: np.ndarray  # per outline, its term of Green's integral for the shared area


def overlay(first: DividedRings, second: DividedRings) -> tuple[Side, Side]:
    """Both sides of each pair. Their `swept` add up to the area that the two share."""
    to_second, to_first, one, other = _neighbours(first, second)
    one, other, entering, along_one, along_other = _crossings(first, second, one, other)
    return (
        _side(first, second, to_second, one, entering, along_one),
        _side(second, first, to_first, other, -entering, along_other),
    )


def _neighbours(first: DividedRings, second: DividedRings) -> tuple[np.ndarray, ...]:
    """Each vertex's nearest on the other side, then the pairs of edges close enough to cross."""
    to_second, to_first = np.empty(len(first.points), int), np.empty(len(second.points), int)
    # Two edges can cross only if the discs that have them as diameters meet.
    discs = [(rings.points + rings.edge * 0.5, rings.length / 2) for rings in (first, second)]
    ones, others = [], []
    widths = -(-np.maximum(first.sizes, second.sizes) // PADDING) * PADDING
    for width in np.unique(widths):
        block = np.flatnonzero(widths == width)
        (rows, real_rows), (columns, real_columns) = (
            rings.padded(block, width) for rings in (first, second)
        )
        these, those = first.points.take(rows), second.points.take(columns)
        to_second[rows] = second.starts[block, None] + nearest_index(these, those)
        to_first[columns] = first.starts[block, None] + nearest_index(those, these)
        row, column = meeting_discs(
            *(each.take(rows) for each in discs[0]), *(each.take(columns) for each in discs[1])
        )
        real = real_rows.take(row) & real_columns.take(column)
        ones.append(rows.take(row[real]))
        others.append(columns.take(column[real]))
    # Padding repeats the last vertex, and may beat it by a rounding error.
    to_second = np.minimum(to_second, (second.starts + second.sizes - 1)[first.owner])
    to_first = np.minimum(to_first, (first.starts + first.sizes - 1)[second.owner])
    return to_second, to_first, np.concatenate(ones), np.concatenate(others)


def _crossings(
    first: DividedRings, second: DividedRings, one: np.ndarray, other: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Test the edges `one` of the first outlines against the edges `other` of the second.

    For those that cross, returns both edges, +1 where the first enters the second outline or -1
    where it leaves, and the share along each edge at which they cross.
    """
    tail, head = _heights(first, one, second, other)
    keep = np.flatnonzero((tail > 0) != (head > 0))
    one, other, tail, head = one[keep], other[keep], tail[keep], head[keep]
    other_tail, other_head = _heights(second, other, first, one)
    keep = np.flatnonzero((other_tail > 0) != (other_head > 0))
    along_one = tail[keep] / (tail - head)[keep]
    # Both sides must use one point, or Green's integral does not close where edges graze.
    one, other = one[keep], other[keep]
    spot = first.points[one] + along_one * first.edge[one] - second.points[other]
    along_other = (spot / second.edge[other]).real
    return one, other, np.where(head[keep] > 0, 1, -1), along_one, along_other


def _heights(
    rings: DividedRings, edges: np.ndarray, base: DividedRings, lines: np.ndarray
) -> list[np.ndarray]:
    """How far both ends of each edge lie to the left of a line, times the line's length."""
    origin, direction = base.points.take(lines), base.edge.take(lines)
    ends = edges, rings.ahead.take(edges)
    return [cross(direction, rings.points.take(end) - origin) for end in ends]


def _side(
    rings: DividedRings,
    other: DividedRings,
    nearest: np.ndarray,
    crossed: np.ndarray,
    entering: np.ndarray,
    along: np.ndarray,
) -> Side:
    """Describe `rings` against `other`, from the nearest vertices and the `crossed` edges."""
    count, firsts = len(rings.points), rings.first
    # `depth` is 1 at a vertex inside the other outline and 0 outside. It is tested at each ring's
    # first vertex, and carried on from there by the crossings.
    entries = np.bincount(crossed, entering, count)
    depth = np.cumsum(entries) - entries
    at_first = other.contain(rings.points[firsts], rings.owner[firsts]) - depth[firsts]
    depth = depth + np.repeat(at_first, np.diff(firsts, append=count))
    share_inside = depth + np.bincount(crossed, entering * (1 - along), count)
    swept = rings.total(share_inside * cross(rings.points, rings.edge)) / 2

    # The nearest point is sought on the two edges that meet at the nearest vertex.
    to_vertex = rings.points - other.points.take(nearest)
    forward = off_edge(to_vertex, other.edge.take(nearest))
    backward = off_edge(to_vertex, -other.edge.take(other.behind.take(nearest)))
    offset = np.where(dot(forward, forward) < dot(backward, backward), forward, backward)
    return Side(rings, depth > 0, nearest, offset, swept)


def off_edge(points: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The vector to each point from the nearest point of an edge that starts at zero."""
    squared = np.maximum(dot(edges, edges), np.finfo(float).tiny)
    return points - edges * np.clip(dot(points, edges) / squared, 0, 1)
