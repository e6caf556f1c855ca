"""Lays pairs of small outlines over each other in NumPy, several times faster than GEOS can.

Points are complex numbers. Tables of distances, each one matrix product, give a pair's nearest
vertices and the few edges that may cross. The crossings give the shared area by Green's theorem.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import shapely

from .nearest import meeting_discs, nearest_index
from .rings import Rings

# No edge is longer than the perimeter over this, so that answers do not depend on the vertices.
FEWEST_EDGES = 112
# One outline is moved by this share of its perimeter, askew, so that no edges coincide.
NUDGE = 1e-11 * np.exp(1j)
# A pair is padded to a multiple of this many vertices, and joins the others of that size.
PADDING = 16


def cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first.real * second.imag - first.imag * second.real


def dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first.real * second.real + first.imag * second.imag


@dataclass(frozen=True)
class Rims:
    """The vertices of many outlines, end to end, with the inside to the left of each edge."""

    point: np.ndarray
    edge: np.ndarray  # the vector to the next vertex
    ahead: np.ndarray  # the index of the next vertex
    behind: np.ndarray
    outline: np.ndarray
    ring_starts: np.ndarray
    starts: np.ndarray  # each outline's first vertex
    sizes: np.ndarray

    @classmethod
    def of(cls, outlines: np.ndarray, origins: np.ndarray, units: np.ndarray) -> Self:
        """Each outline about its origin and in its unit of length, with long edges divided."""
        # Normalised shells run clockwise, so each ring is turned round.
        rings = Rings.of(shapely.normalize(outlines))
        ring, outline = rings.ring, rings.polygon
        turned = np.repeat(2 * rings.starts + rings.sizes - 1, rings.sizes) - np.arange(len(ring))
        corner = rings.points.take(turned) - origins[outline].repeat(rings.sizes)
        corner *= (1 / units[outline]).repeat(rings.sizes)
        side = np.diff(corner)
        cuts = np.ceil(np.abs(side) * FEWEST_EDGES).astype(int) * (np.diff(ring) == 0)
        source = np.repeat(np.arange(len(side)), cuts)
        index = np.arange(len(source))
        share = (index - (np.cumsum(cuts) - cuts)[source]) / cuts[source]
        point, ring = corner[source] + side[source] * share, ring[source]
        firsts = np.flatnonzero(np.diff(ring, prepend=-1))
        lasts = np.append(firsts[1:], len(point)) - 1
        ahead, behind = index + 1, index - 1
        ahead[lasts], behind[firsts] = firsts, lasts
        sizes = np.bincount(outline[ring])
        starts = np.cumsum(sizes) - sizes
        return cls(point, point[ahead] - point, ahead, behind, outline[ring], firsts, starts, sizes)

    def total(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.starts)

    def largest(self, values: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(values, self.starts)

    def padded(self, outlines: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
        """The outlines' vertex indices in rows of one length, and which of them are real."""
        sizes = self.sizes[outlines, None]
        column = np.arange(width)
        return self.starts[outlines, None] + np.minimum(column, sizes - 1), column < sizes

    def contain(self, points: np.ndarray, outlines: np.ndarray) -> np.ndarray:
        """Whether each point lies in its outline, by the parity of a ray's crossings."""
        index, real = self.padded(outlines, self.sizes.max())
        tail = self.point[index] - points[:, None]
        head = self.point[self.ahead[index]] - points[:, None]
        rising = head.imag > 0
        hit = real & ((tail.imag > 0) != rising) & ((cross(tail, head) > 0) == rising)
        return hit.sum(axis=1) % 2 == 1


@dataclass(frozen=True)
class Side:
    """One outline of each pair, and how each of its vertices lies to the other outline."""

    rims: Rims
    inside: np.ndarray
    nearest: np.ndarray  # the other's nearest vertex
    offset: np.ndarray  # the vector from the other's nearest point
    swept: np.ndarray  # per outline, its term of Green's integral for the shared area


def overlay(first: Rims, second: Rims) -> tuple[Side, Side]:
    """Both sides of each pair. Their `swept` add up to the area that the two share."""
    to_second, to_first, one, other = _neighbours(first, second)
    one, other, entering, along_one, along_other = _crossings(first, second, one, other)
    return (
        _side(first, second, to_second, one, entering, along_one),
        _side(second, first, to_first, other, -entering, along_other),
    )


def _neighbours(first: Rims, second: Rims) -> tuple[np.ndarray, ...]:
    """Each vertex's nearest on the other side, then the pairs of edges close enough to cross."""
    to_second, to_first = np.empty(len(first.point), int), np.empty(len(second.point), int)
    # Two edges can cross only if the discs that have them as diameters meet.
    discs = [(rims.point + rims.edge / 2, np.abs(rims.edge) / 2) for rims in (first, second)]
    ones, others = [], []
    widths = -(-np.maximum(first.sizes, second.sizes) // PADDING) * PADDING
    for width in np.unique(widths):
        block = np.flatnonzero(widths == width)
        (rows, real_rows), (columns, real_columns) = (
            rims.padded(block, width) for rims in (first, second)
        )
        these, those = first.point.take(rows), second.point.take(columns)
        to_second[rows] = second.starts[block, None] + nearest_index(these, those)
        to_first[columns] = first.starts[block, None] + nearest_index(those, these)
        row, column = meeting_discs(
            *(each.take(rows) for each in discs[0]), *(each.take(columns) for each in discs[1])
        )
        real = real_rows.take(row) & real_columns.take(column)
        ones.append(rows.take(row[real]))
        others.append(columns.take(column[real]))
    # Padding repeats the last vertex, and may beat it by a rounding error.
    to_second = np.minimum(to_second, (second.starts + second.sizes - 1)[first.outline])
    to_first = np.minimum(to_first, (first.starts + first.sizes - 1)[second.outline])
    return to_second, to_first, np.concatenate(ones), np.concatenate(others)


def _crossings(
    first: Rims, second: Rims, one: np.ndarray, other: np.ndarray
) -> tuple[np.ndarray, ...]:
    """The edges that do cross, +1 where the first enters the second, and how far along each."""
    tail, head = _heights(first, one, second, other)
    keep = np.flatnonzero((tail > 0) != (head > 0))
    one, other, tail, head = one[keep], other[keep], tail[keep], head[keep]
    other_tail, other_head = _heights(second, other, first, one)
    keep = np.flatnonzero((other_tail > 0) != (other_head > 0))
    along_one = tail[keep] / (tail - head)[keep]
    # Both sides must use one point, or Green's integral does not close where edges graze.
    one, other = one[keep], other[keep]
    spot = first.point[one] + along_one * first.edge[one] - second.point[other]
    along_other = (spot / second.edge[other]).real
    return one, other, np.where(head[keep] > 0, 1, -1), along_one, along_other


def _heights(rims: Rims, edges: np.ndarray, base: Rims, lines: np.ndarray) -> list[np.ndarray]:
    """How far both ends of each edge lie to the left of a line, times the line's length."""
    origin, direction = base.point[lines], base.edge[lines]
    return [cross(direction, rims.point[end] - origin) for end in (edges, rims.ahead[edges])]


def _side(
    rims: Rims,
    other: Rims,
    nearest: np.ndarray,
    crossed: np.ndarray,
    entering: np.ndarray,
    along: np.ndarray,
) -> Side:
    count, firsts = len(rims.point), rims.ring_starts
    entries = np.bincount(crossed, entering, count)
    depth = np.cumsum(entries) - entries
    at_first = other.contain(rims.point[firsts], rims.outline[firsts]) - depth[firsts]
    depth = depth + np.repeat(at_first, np.diff(firsts, append=count))
    share_inside = depth + np.bincount(crossed, entering * (1 - along), count)
    swept = rims.total(share_inside * cross(rims.point, rims.edge)) / 2

    to_vertex = rims.point - other.point[nearest]
    forward = off_edge(to_vertex, other.edge[nearest])
    backward = off_edge(to_vertex, -other.edge[other.behind[nearest]])
    offset = np.where(dot(forward, forward) < dot(backward, backward), forward, backward)
    return Side(rims, depth > 0, nearest, offset, swept)


def off_edge(points: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The vector to each point from the nearest point of an edge that starts at zero."""
    squared = np.maximum(dot(edges, edges), np.finfo(float).tiny)
    return points - edges * np.clip(dot(points, edges) / squared, 0, 1)
