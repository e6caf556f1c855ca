"""Batches of outlines as flat arrays of segments, with points as complex numbers.

An outline is put in one canonical form, so that nothing built on it can depend on the start vertex,
the ring direction, the order of the parts or vertices that lie on a straight line.

A position along a boundary is an *arc*: the outline's row plus the share of its perimeter up to
there. So 2.25 is a quarter of the way round the third outline, and the arcs of a whole batch are
one sorted array that can be searched at once.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike

from ..core.arrays import ranges, rows_from
from ..geometry.nearest import Sites
from ..geometry.plane import as_xy, centroids
from ..geometry.polylines import Polylines
from ..geometry.rings import Rings
from . import residuals

# Samples on each boundary. More cost time in proportion, and a power of two can be thinned evenly.
SAMPLES = 128
# In cells: the noise between two rasters of one boundary, once both are smoothed.
CELL_NOISE = 0.2
# Radians. Above the rounding of a densified edge, far below the bend of any drawn curve.
STRAIGHT = 1e-7
# An outline with more segments than this, or a longer perimeter, is intricate: the sample nearest
# to a point may lie far along the boundary from the segment nearest to it.
PLAIN_SEGMENTS = 512
PLAIN_PERIMETER_IN_RADII = 16
# Among more points than this, a k-d tree finds the nearest sooner than a matrix product.
TREE_PLACES = 2048
# Arcs are rounded to whole multiples of 1 / TICKS. Those add up without rounding, so an outline's
# arcs do not depend on its row in the batch.
TICKS = 2.0**40

RowIndex = np.ndarray | slice
ALL = slice(None)


class Samples(NamedTuple):
    """Points evenly spaced along each boundary; arrays of (outlines, count)."""

    points: np.ndarray
    segments: np.ndarray
    arcs: np.ndarray


class Feet(NamedTuple):
    """Points projected on segments, as arrays of the points' shape.

    Attributes
    ----------
    segments
        The segment that each point was projected on.
    along
        The distance from that segment's start to the projection, which may lie beyond either end.
    way
        The vector from the point to the nearest point of the segment.
    """

    segments: np.ndarray
    along: np.ndarray
    way: np.ndarray


class Boundaries:
    """Outlines prepared for fitting, each about its own centroid and divided by its `unit`.

    Shells run counter-clockwise and holes clockwise, the longest ring first.

    Parameters
    ----------
    polygons
        Polygons or multipolygons that have an area.
    unit
        The unit of length for each. By default it is the outline's own radius.

    Attributes
    ----------
    rings
        The points of `start`, as rings.
    centroid, unit
        For each outline, in the coordinates of `polygons`.
    radius, perimeter
        For each outline, in its unit.
    first
        The index of each outline's first segment, and then the number of all segments.
    start, tangent, length, arc
        For each segment: its first point, unit direction and length, and the arc at which it
        starts.
    ring
        The ring of each segment.
    ring_arc
        The arc at which each ring starts, and then that at which the last one ends.
    """

    def __init__(self, polygons: np.ndarray, unit: np.ndarray | None = None) -> None:
        self.polygons = polygons
        self.centroid = centroids(polygons)
        rings = _canonical_rings(polygons, self.centroid)
        start, end = rings.points, rings.points.take(rings.ahead)
        self.ring = rings.line
        first_rings = np.searchsorted(rings.rows, np.arange(len(polygons) + 1))
        self.first = np.append(rings.first, len(start))[first_rings]
        side = end - start
        length = np.abs(side)
        perimeter = self.total(length)
        mean_square = np.abs(start + end) ** 2 / 4 + length**2 / 12
        radius = np.sqrt(self.total(mean_square * length) / perimeter)

        self.unit = radius if unit is None else unit
        self.radius = radius / self.unit
        self.perimeter = perimeter / self.unit
        per_unit = (1 / self.unit).repeat(self.vertex_counts)
        self.start = start * per_unit
        self.rings = replace(rings, points=self.start)
        self.tangent = side * (1 / length)
        self.length = length * per_unit

        share = _on_ticks(length / perimeter.repeat(self.vertex_counts))
        self.arc = np.cumsum(share) - share
        carried = self.arc[self.first[:-1]] - np.arange(len(polygons))
        self.arc -= carried.repeat(self.vertex_counts)
        self.ring_arc = np.append(self.arc[rings.first], len(polygons))
        self._finders: dict[int, Callable[[np.ndarray], np.ndarray]] = {}

    def __len__(self) -> int:
        return len(self.polygons)

    def total(self, per_segment: np.ndarray) -> np.ndarray:
        """The sum of these values over each outline."""
        return np.add.reduceat(per_segment, self.first[:-1])

    @property
    def vertex_counts(self) -> np.ndarray:
        """Outline `i` has the vertices `start[first[i] : first[i + 1]]`."""
        return np.diff(self.first)

    @property
    def row(self) -> np.ndarray:
        """The outline of each segment."""
        return self.rings.owner

    @cached_property
    def area(self) -> np.ndarray:
        """Each outline's area, in its unit."""
        return shapely.area(self.polygons) / self.unit**2

    @cached_property
    def side_length(self) -> np.ndarray:
        """The mean length of the segment that a point of the boundary lies on."""
        return self.total(self.length**2) / self.perimeter

    @cached_property
    def intricate(self) -> np.ndarray:
        """Which outlines have more rings or detail than `samples` can show."""
        return (
            (self.ring[self.first[:-1]] != self.ring[self.first[1:] - 1])
            | (self.vertex_counts > PLAIN_SEGMENTS)
            | (self.perimeter > PLAIN_PERIMETER_IN_RADII * self.radius)
        )

    def sample(self, count: int) -> Samples:
        """This many evenly spaced points on each outline, over all its rings."""
        arcs = np.arange(len(self))[:, None] + (np.arange(count) + 0.5) / count
        firsts = np.append(np.ceil(self.arc * count - 0.5).astype(int), arcs.size)
        segments = np.arange(len(self.arc)).repeat(np.diff(firsts)).reshape(arcs.shape)
        points = self.tangent.take(segments)
        points *= (arcs - self.arc.take(segments)) * self.perimeter[:, None]
        points += self.start.take(segments)
        return Samples(points, segments, arcs)

    @cached_property
    def samples(self) -> Samples:
        return self.sample(SAMPLES)

    @cached_property
    def normals(self) -> np.ndarray:
        """Inward unit normals at the `samples`, from the chord between each one's two neighbours.

        That is steadier than the normal of the sample's own segment, which drawing error tilts.
        """
        points, segments, _ = self.samples
        ring = self.ring.take(segments)
        ahead = (np.roll(points, -1, axis=1) - points) * (np.roll(ring, -1, axis=1) == ring)
        chord = ahead + np.roll(ahead, 1, axis=1)
        alone = chord == 0
        chord[alone] = self.tangent[segments[alone]]
        return chord * (1j / np.abs(chord))

    def locate(self, points: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The segment of the outline `rows[i]` that each of `points[i]` lies beside.

        It starts from the segment of the nearest sample, and slides along the boundary from there.
        That is far quicker than an exact search, but can miss beside a corner or across a spike.
        """
        intricate = self.intricate[rows]
        plain = ~intricate if intricate.any() else ALL  # A slice copies nothing.
        segments = np.empty(points.shape, np.intp)
        nearest = self._sites.nearest(points[plain], rows[plain])
        nearest += SAMPLES * rows[plain, None]
        segments[plain] = self.samples.segments.take(nearest)
        for index in np.flatnonzero(intricate):
            if rows[index] not in self._finders:
                self._finders[rows[index]] = self._finder(rows[index])
            segments[index] = self._finders[rows[index]](points[index])
        offset = points - self.start.take(segments)
        offset *= self.tangent.take(segments).conj()
        return self.slid(segments, offset.real)

    def project(self, points: np.ndarray, segments: np.ndarray) -> Feet:
        """Project each point on its segment."""
        tangent, way = self.tangent.take(segments), self.start.take(segments)
        way -= points
        way *= tangent.conj()
        along = -way.real
        way.real += np.minimum(np.maximum(along, 0), self.length.take(segments))
        way *= tangent
        return Feet(segments, along, way)

    def slid(self, segments: np.ndarray, along: np.ndarray) -> np.ndarray:
        """The segments reached by going the distance `along` from the start of these."""
        leaves = np.flatnonzero((along < 0) | (along >= self.length.take(segments)))
        reached, left = segments.copy(), segments.take(leaves)
        ring = self.ring.take(left)
        low, span, per_length = (each.take(ring) for each in self._ring_spans)
        way = self.arc.take(left) - low + along.take(leaves) * per_length
        way -= np.floor(way / span) * span
        reached.put(leaves, self.arc.searchsorted(low + _on_ticks(way), "right") - 1)
        return reached

    def depth(self, points: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """How far each of `points[i]` lies inside the outline `rows[i]`; negative outside."""
        segments, along, way = self.project(points, self.locate(points, rows))
        # Beyond a corner only the two segments together tell the side (Baerentzen 2005).
        ahead, behind = self.rings.ahead.take(segments), self.rings.behind.take(segments)
        other = np.where(along > self.length.take(segments), ahead, segments)
        other = np.where(along < 0, behind, other)
        tangent = self.tangent.take(segments) + self.tangent.take(other)
        return np.copysign(np.abs(way), (way.conj() * tangent).imag)

    @cached_property
    def _sites(self) -> Sites:
        return Sites(self.samples.points)

    @cached_property
    def _ring_spans(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each ring: its first arc, its span of arcs, and the arc of a unit of length."""
        # A hair short of the ring's end, where the next ring begins.
        return self.ring_arc, np.diff(self.ring_arc) - 1e-12, 1 / self.perimeter[self.rings.rows]

    def _finder(self, row: int) -> Callable[[np.ndarray], np.ndarray]:
        """For an intricate outline, a function from points to their nearest segments.

        It compares the middles of the segments, after cutting long ones into parts.
        """
        segments = np.arange(self.first[row], self.first[row + 1])
        longest = self.perimeter[row] / max(len(segments), PLAIN_SEGMENTS)
        pieces = np.ceil(self.length[segments] / longest).astype(int)
        whole, rank = ranges(pieces)
        segments = segments[whole]
        along = (rank + 0.5) / pieces[whole] * self.length[segments]
        places = self.start[segments] + along * self.tangent[segments]
        if len(places) <= TREE_PLACES:
            sites = Sites(places[None])
            return lambda points: segments[sites.nearest(points[None])[0]]
        from scipy.spatial import cKDTree

        tree = cKDTree(as_xy(places), balanced_tree=False, compact_nodes=False)
        return lambda points: segments[tree.query(as_xy(points))[1]]


@dataclass(frozen=True)
class Pairs:
    """What a method fits: each outline about its own centroid, both in radii of the source."""

    sources: Boundaries
    targets: Boundaries
    cell: np.ndarray  # of the coarser raster that they were traced from, or 0

    @classmethod
    def of(cls, sources: np.ndarray, targets: np.ndarray, cell: ArrayLike = 0) -> "Pairs":
        """Prepare planar polygons. `cell` is the size of the cells that they were traced from."""
        first = Boundaries(sources)
        return cls(first, Boundaries(targets, first.unit), cell / first.unit)

    def __len__(self) -> int:
        return len(self.sources)

    @property
    def least_noise(self) -> np.ndarray:
        """A floor for the noise of rasters, which coincide in places by rounding alone."""
        return CELL_NOISE * self.cell

    def weights(self, distances: np.ndarray, sigma: np.ndarray, rows: RowIndex = ALL) -> np.ndarray:
        """Tukey's weights for (rows, samples) `distances`, where the noise is `sigma`.

        The first cell of a distance is free, since a straight side of a raster jumps a whole cell
        at once and is no outlier for that.
        """
        reach = (residuals.TUKEY * sigma[:, None]).astype(distances.dtype)
        if (cell := self.cell[rows, None]).any():
            distances = np.maximum(distances - cell.astype(distances.dtype), 0)
        return residuals.closeness(distances, reach) ** 2

    def noise(self, distances: np.ndarray, rows: RowIndex = ALL) -> np.ndarray:
        """The standard deviation of the part of these pairs' boundaries that fits."""
        return np.maximum(residuals.noise(distances), self.least_noise[rows])

    @property
    def offset(self) -> np.ndarray:
        """From the source's centroid to the target's: "did not move" is a shift of `-offset`."""
        return (self.targets.centroid - self.sources.centroid) / self.sources.unit


def _on_ticks(shares: np.ndarray) -> np.ndarray:
    return np.floor(shares * TICKS) / TICKS


def _canonical_rings(polygons: np.ndarray, centroid: np.ndarray) -> Polylines:
    """The corners of each outline about its centroid, in an order that depends only on its shape.

    The longest ring comes first. Each starts at its corner farthest from the centroid, has the
    inside on its left, and does not repeat its first point.
    """
    stored = _longest_first(Rings.of(polygons))
    points = stored.points - np.repeat(centroid[stored.rows], stored.counts)
    rings, kept = _corners(Polylines(points, stored.counts, stored.rows))

    points, first, counts = rings.points, rings.first, rings.counts
    # The tiny second term settles ties by position, and not by the order of the vertices.
    reach = np.abs(points) + 1e-7 * (points * np.exp(1j)).real
    tops = np.flatnonzero(reach == np.repeat(np.maximum.reduceat(reach, first), counts))
    farthest = tops[tops.searchsorted(first)] - first
    direction = np.where((rings.signed_areas > 0) == stored.is_shell[kept], 1, -1)
    # From its farthest corner a ring is read to one of its ends, and then on from the other end.
    to_end = np.where(direction > 0, counts - farthest, farthest + 1)
    lengths = np.column_stack([to_end, counts - to_end]).ravel()
    starts = np.column_stack([first + farthest, np.where(direction > 0, first, rings.last)]).ravel()
    # Counting up from a negative start reads backwards, once the sign is dropped.
    place = np.abs(rows_from(direction.repeat(2) * starts, lengths))
    return replace(rings, points=points.take(place))


def _longest_first(rings: Rings) -> Rings:
    """The same rings, with those of each outline in order of falling length."""
    if np.diff(rings.rows).all():
        return rings
    order = np.lexsort((-np.add.reduceat(np.abs(rings.edge), rings.first), rings.rows))
    points = rings.points.take(rows_from(rings.first[order], rings.counts[order]))
    return Rings(points, rings.counts[order], rings.rows[order], rings.is_shell[order])


def _corners(rings: Polylines) -> tuple[Polylines, np.ndarray]:
    """The rings with only the vertices at which they bend, and the indices of the rings left.

    A ring that is a single repeated point has no such vertex, and is dropped.
    """
    rings = rings.thinned(rings.points != rings.points.take(rings.ahead))
    kept = np.flatnonzero(rings.counts)
    rings = Polylines(rings.points, rings.counts[kept], rings.rows[kept])
    side = rings.points.take(rings.ahead) - rings.points
    bend = side * side.take(rings.behind).conj()
    # A ring turns through a full circle, so each of these keeps some corners.
    return rings.thinned(np.abs(bend.imag) > STRAIGHT * bend.real), kept
