"""The pieces of new ground that could hold a route worth finding, and how finely to search them."""

from typing import NamedTuple

import numpy as np
import shapely

from ...arrays import highest, largest
from ...geometry.differences import weld_distance
from ...geometry.overlay import cross, dot
from ...geometry.queries import hold_lines, indexed_boundaries, widened
from ...geometry.vertices import Vertices, simplified
from .ground import Pieces
from .samples import Samples

# A piece with more vertices is simplified, which then saves more time than it takes.
MANY_VERTICES = 500
# How far a route may stray from its piece, as a share of the depth: enough to pass rounding where
# the piece is as drawn, and too little to see on a map where it is simplified.
FINE_SLACK, COARSE_SLACK = 1e-5, 2e-3
# Samples stand the depth apart, but a long sliver gets no more than this beside its vertices.
MOST_SAMPLES = 100
# The longest route is found to this share of its length, which is finer than outlines are drawn.
TOLERANCE = 1e-3
# Any other route only places an arrow, and may be this share too long or short.
ARROW_TOLERANCE = 0.05
# The first guess at a change's depth looks at this many points around its largest piece.
PROBES = 12


class Wanted(NamedTuple):
    """Which routes of each change are worth finding. By default, only the longest."""

    share: float = 1  # of the longest
    least: np.ndarray | float = 0  # their length, by change
    spacing: np.ndarray | float = np.inf  # their ends are at most this far apart, by change


class Region:
    """`old` and `sigma` are by change, and all attributes by piece."""

    def __init__(self, old: np.ndarray, sigma: np.ndarray, pieces: Pieces, wanted: Wanted) -> None:
        boundaries = indexed_boundaries(old, pieces.change)
        depth, length = _rough_depth(boundaries, pieces), shapely.length(pieces.shape)
        least = np.maximum(wanted.share * depth, wanted.least)
        # No route is longer than half its piece's boundary and the gap that it crosses first.
        reach = (length / 2 + sigma[pieces.change]) * (1 + TOLERANCE)
        kept = np.flatnonzero(reach >= least[pieces.change])
        vertices, weld = Vertices.of(pieces.shape[kept]), weld_distance(old)
        is_front = _is_front(vertices, old[pieces.change[kept]], weld[pieces.change[kept]])
        width, could_surround = _widths(vertices, is_front, len(kept))
        reach[kept] = np.minimum(reach[kept], width * (1 + TOLERANCE))
        could = reach[kept] >= least[pieces.change[kept]]
        vertices, is_front, kept = (
            vertices.within(could),
            is_front[could[vertices.polygon]],
            kept[could],
        )
        self.could_surround = could_surround[could]

        self.shape, self.change, self.share = pieces.shape[kept], pieces.change[kept], wanted.share
        self.reach, self.old, self.least = reach[kept], boundaries[self.change], least[self.change]
        self._depth, finest = depth[self.change], length[kept] / MOST_SAMPLES
        self.spacing = np.maximum(self._depth, finest)
        self._tip_spacing = np.maximum(np.minimum(depth, wanted.spacing)[self.change], finest)
        is_dense = shapely.get_num_coordinates(self.shape) > MANY_VERTICES
        self.slack = self._depth * np.where(is_dense, COARSE_SLACK, FINE_SLACK)
        weld = weld[self.change]
        self.gap = np.maximum(sigma[self.change], np.maximum(2 * self.slack, weld))  # no obstacle

        is_kept = ~is_dense[vertices.polygon]
        self.shape[is_dense], is_kept[~is_kept] = simplified(
            self.shape[is_dense], self.slack[is_dense] / 3
        )
        is_kept |= (is_front != np.roll(is_front, 1)) | ~np.roll(vertices.is_tail, 1)
        is_kept |= ~vertices.is_tail
        self._vertices = vertices.rows(is_kept)
        self._is_front, self._room = is_front[is_kept], np.full(len(kept), None)

    def __len__(self) -> int:
        return len(self.shape)

    def samples(self) -> Samples:
        """The vertices, and more along the long edges of the front."""
        corners = Samples.of(self._vertices, self._is_front, self.old)
        spacing = np.where(corners.is_front, self._tip_spacing[corners.piece], np.inf)
        return corners.divided(spacing, self.old)

    def sources(self, pieces: np.ndarray) -> np.ndarray:
        """For each piece that this mask chooses, an indexed multiline of its source edges."""
        lines = self._vertices.lines(~self._is_front & pieces[self._vertices.polygon], len(self))
        shapely.prepare(lines[pieces])
        return lines

    def longest(self, distance: np.ndarray, piece: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The greatest of these distances in each piece, and the greatest known in its change."""
        own = largest(distance, piece, len(self))
        of_change = largest(own, self.change, self.change.max(initial=0) + 1)[self.change]
        return own, np.maximum(of_change, self._depth)

    def to_beat(
        self, known: np.ndarray, longest: np.ndarray, piece: np.ndarray | slice = slice(None)
    ) -> np.ndarray:
        """The length beyond which a route is worth finding, near one that is `known` already."""
        good_enough = np.clip(known * (1 + ARROW_TOLERANCE), self.share * longest, longest)
        return np.maximum(good_enough, self.least[piece]) + TOLERANCE * longest

    def is_clear(self, starts: np.ndarray, ends: np.ndarray, piece: np.ndarray) -> np.ndarray:
        """Whether each line keeps to its piece, but for the slack."""
        new = np.flatnonzero(np.bincount(piece, minlength=len(self)))
        new = new[shapely.is_missing(self._room[new])]
        self._room[new] = widened(self.shape[new], self.slack[new])
        shapely.prepare(self._room[new])
        return hold_lines(self._room[piece], starts, ends)


def _is_front(vertices: Vertices, old: np.ndarray, weld: np.ndarray) -> np.ndarray:
    """Whether each edge has no old ground just beyond its middle."""
    point, piece, is_tail, inside_left = vertices
    edge = np.roll(point, -1) - point
    outward = np.where(inside_left, -1j, 1j) * edge / np.maximum(np.abs(edge), np.finfo(float).tiny)
    beyond = point + edge / 2 + outward * weld[piece]
    return is_tail & ~shapely.contains_xy(old[piece], beyond.real, beyond.imag)


def _widths(vertices: Vertices, is_front: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """A bound on each piece's routes, and whether its sources could surround a point.

    Most pieces have one line of sources. If that never turns back against its chord, it surrounds
    nothing. If the front never does, no route is longer than the piece is wide across the chord.
    """
    point, piece, is_tail, inside_left = vertices
    edge = (np.roll(point, -1) - point) * is_tail * np.where(inside_left, 1, -1)
    source, starts = edge * ~is_front, np.flatnonzero(np.diff(piece, prepend=-1))
    chord = np.add.reduceat(source, starts)
    junctions = np.bincount(
        piece, (is_front != np.roll(is_front, 1)) & is_tail & np.roll(is_tail, 1), count
    )
    is_one_line = (np.bincount(piece, ~is_tail, count) == 1) & (junctions > 0) & (junctions <= 2)
    onward = dot(edge, chord[piece])
    source_turns = np.bincount(piece, (onward < 0) & ~is_front, count) > 0
    front_turns = np.bincount(piece, (onward > 0) & is_front, count) > 0
    height = cross(np.exp(1j * np.angle(chord))[piece], point - point[starts][piece])
    width = np.maximum.reduceat(height, starts) - np.minimum.reduceat(height, starts)
    return np.where(is_one_line & ~front_turns, width, np.inf), source_turns | ~is_one_line


def _rough_depth(old: np.ndarray, pieces: Pieces) -> np.ndarray:
    """By change, at most the longest route, and seldom far below it."""
    area = shapely.area(pieces.shape)
    depth = largest(area / shapely.length(pieces.shape), pieces.change, len(old))
    main = pieces[highest(area, pieces.change)]
    rings, shares = shapely.get_exterior_ring(main.shape), np.arange(PROBES) / PROBES
    probes = shapely.line_interpolate_point(rings[:, None], shares, normalized=True)
    straight = shapely.length(shapely.shortest_line(old[main.change, None], probes))
    depth[main.change] = np.maximum(depth[main.change], straight.max(axis=1))
    return depth
