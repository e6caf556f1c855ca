"""Pieces of new ground, made ready for routes: where they border the old, and marks on their rims.

Points are complex numbers. A piece's rim is made of borders, which it shares with the old ground,
and of walls. A mark's foot is the nearest point of its piece's borders.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from ...arrays import Arrays, highest, largest, rows_from
from ...geometry.plane import as_complex
from ...geometry.queries import feet_on, hold_lines, indexed_boundaries, widened
from ...geometry.vertices import Vertices
from .borders import find_borders
from .ground import Pieces

# A move's ground is simplified first if it has more vertices than this.
MANY_VERTICES = 1500
# How far a route may stray from the ground, as a share of its depth: as drawn, and simplified.
FINE_SLACK, COARSE_SLACK = 1e-5, 2e-3
# Marks stand this share of the depth apart along the rim, unless that takes too many.
SPACING, MOST_MARKS = 1 / 3, 300
# A route under this share of its move's longest is of no interest.
MINOR_SHARE = 0.1
# Nor is a better route that differs by under this share of the longest.
TOLERANCE = 1e-3
# A route that is not the longest only places an arrow, and may be this share too long or short.
ARROW_TOLERANCE = 0.05
# The first guess at the depth looks at this many points.
PROBES = 12


@dataclass(frozen=True)
class Marks(Arrays):
    point: np.ndarray
    foot: np.ndarray
    straight: np.ndarray  # the distance between the two, which no route can beat
    piece: np.ndarray


class Field:
    """The pieces that could hold a route of `share` of their move's longest. All is by piece."""

    def __init__(self, old: np.ndarray, sigma: np.ndarray, pieces: Pieces, share: float) -> None:
        boundaries, move = indexed_boundaries(old, pieces.move), pieces.move
        depth, length = _rough_depth(boundaries, pieces)[move], shapely.length(pieces.shape)
        # No route is longer than half the rim of its piece.
        major = _could_reach(length / 2, MINOR_SHARE * depth, move)
        vertices = np.bincount(move, shapely.get_num_coordinates(pieces.shape) * major)[move]
        spacing = np.maximum(depth * SPACING, np.bincount(move, length * major)[move] / MOST_MARKS)
        kept = np.flatnonzero(_could_reach(length / 2, share * depth, move))
        borders = find_borders(old, boundaries, sigma, pieces[kept])
        # Nor than half its walls, unless it ends in a pocket.
        walls = length[kept] - shapely.length(borders)
        reach = np.maximum(walls / 2, widest_pocket(pieces.shape[kept]))
        could = _could_reach(reach, share * depth[kept], move[kept])
        kept, self.borders = kept[could], borders[could]
        shapely.prepare(self.borders)

        self.shape, self.move, self.share = pieces.shape[kept], move[kept], share
        self.depth, self._spacing = depth[kept], spacing[kept]
        is_dense = vertices[kept] > MANY_VERTICES
        self.slack = self.depth * np.where(is_dense, COARSE_SLACK, FINE_SLACK)
        self.gap = np.maximum(sigma[self.move], 2 * self.slack)  # which is no obstacle
        self.shape[is_dense] = shapely.simplify(self.shape[is_dense], self.slack[is_dense] / 2)
        self._room = np.full(len(self.shape), None)

    def marks(self, points: np.ndarray, piece: np.ndarray) -> Marks:
        feet = feet_on(self.borders[piece], points)
        return Marks(points, feet, np.abs(points - feet), piece)

    def rim(self) -> tuple[Marks, np.ndarray]:
        """Marks along the pieces' boundaries, and the pairs that are neighbours on a wall."""
        point, piece, is_tail, _ = Vertices.of(self.shape)
        lines, bordered = shapely.get_parts(self.borders, return_index=True)
        xy, line = shapely.get_coordinates(lines, return_index=True)
        known, bordered, joined = as_complex(xy), bordered[line], np.flatnonzero(np.diff(line) == 0)
        # Marks on borders are their own feet, which is so cheap that there are twice as many.
        after, on_border = np.roll(point, -1), _is_among(point, piece, known, bordered)
        is_wall = ~_is_among(
            point + after, piece, known[joined] + known[joined + 1], bordered[joined]
        )
        edge = after - point
        cuts = np.maximum(np.ceil(np.abs(edge) * (2 - is_wall) / self._spacing[piece]), 1) * is_tail
        cuts = cuts.astype(int)
        corner = np.repeat(np.arange(len(cuts)), cuts)
        along = rows_from(np.zeros(len(cuts), int), cuts) / cuts[corner]
        points, ring = point[corner] + edge[corner] * along, np.cumsum(~is_tail)[corner]

        feet, away = points.copy(), np.where(along > 0, is_wall[corner], ~on_border[corner])
        feet[away] = self.marks(points[away], piece[corner[away]]).foot
        tail = np.arange(len(ring))
        head = np.where(np.diff(ring, append=-1) == 0, tail + 1, np.searchsorted(ring, ring))
        walls = np.stack([tail, head])[:, is_wall[corner]]
        return Marks(points, feet, np.abs(points - feet), piece[corner]), walls

    def longest(self, marks: Marks) -> np.ndarray:
        """What the longest route of each piece's move is known to reach."""
        own = largest(marks.straight, marks.piece, len(self.shape))
        return largest(own, self.move, self.move[-1] + 1)[self.move]

    def to_beat(self, known: np.ndarray, longest: np.ndarray) -> np.ndarray:
        """The distance beyond which a route is of interest, where one is `known` already."""
        good_enough = np.clip(known * (1 + ARROW_TOLERANCE), self.share * longest, longest)
        return good_enough + TOLERANCE * longest

    def is_clear(self, starts: np.ndarray, ends: np.ndarray, piece: np.ndarray) -> np.ndarray:
        """Whether each line keeps to its piece, with a little room to spare."""
        new = np.flatnonzero(np.bincount(piece, minlength=len(self.shape)))
        new = new[shapely.is_missing(self._room[new])]
        self._room[new] = widened(self.shape[new], self.slack[new])
        shapely.prepare(self._room[new])
        return hold_lines(self._room[piece], starts, ends)


def widest_pocket(pieces: np.ndarray) -> np.ndarray:
    """A bound on the radius of a pocket, of whose disc at least half is new ground."""
    return np.sqrt(2 / np.pi * shapely.area(pieces))


def _could_reach(bound: np.ndarray, wanted: np.ndarray, move: np.ndarray) -> np.ndarray:
    """Every move keeps a piece, since a gap under sigma adds to its depth and to no route."""
    return bound >= np.minimum(wanted, largest(bound, move, move[-1] + 1)[move]) * (1 - TOLERANCE)


def _is_among(
    points: np.ndarray, piece: np.ndarray, others: np.ndarray, their_piece: np.ndarray
) -> np.ndarray:
    """Each piece is set aside by an irrational step, which no grid of vertices has."""
    return pd.Index(points + np.pi * piece).isin(others + np.pi * their_piece)


def _rough_depth(old: np.ndarray, pieces: Pieces) -> np.ndarray:
    """By move, at most the longest route, and seldom far below it."""
    area = shapely.area(pieces.shape)
    depth = largest(area / shapely.length(pieces.shape), pieces.move, len(old))
    main = pieces[highest(area, pieces.move)]
    rims, shares = shapely.get_exterior_ring(main.shape), np.arange(PROBES) / PROBES
    probes = shapely.line_interpolate_point(rims[:, None], shares, normalized=True)
    straight = shapely.length(shapely.shortest_line(old[main.move, None], probes))
    depth[main.move] = np.maximum(depth[main.move], straight.max(axis=1))
    return depth
