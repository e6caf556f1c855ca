"""Pieces of new ground, made ready for routes: where they border the old, and marks on their rims.

Points are complex numbers. A piece's rim is made of borders, which it shares with the old ground,
and of walls. A mark's foot is the nearest point of its piece's borders.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from ...arrays import Arrays, rows_from
from ...geometry.differences import GRID_BITS
from ...geometry.plane import as_complex, as_xy
from ...geometry.vertices import Vertices, gathered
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
# Python looks through all its objects once many new ones have piled up. Points and lines that
# are made and dropped this many at a time never set that off.
BLOCK = 300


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
        major, kept = (length / 2 >= part * depth for part in (MINOR_SHARE, share))
        vertices = np.bincount(move, shapely.get_num_coordinates(pieces.shape) * major)[move]
        spacing = np.maximum(depth * SPACING, np.bincount(move, length * major)[move] / MOST_MARKS)
        kept = np.flatnonzero(kept)
        borders = _borders(old, boundaries, sigma, pieces[kept])
        # Nor than half its walls, unless it ends in a pocket.
        walls = length[kept] - shapely.length(borders)
        reach = np.maximum(walls / 2, widest_pocket(pieces.shape[kept]))
        could = reach >= share * depth[kept] * (1 - TOLERANCE)
        kept, self.borders = kept[could], borders[could]
        shapely.prepare(self.borders)

        self.shape, self.move, self.share = pieces.shape[kept], move[kept], share
        self.depth, self._spacing = depth[kept], spacing[kept]
        is_dense = vertices[kept] > MANY_VERTICES
        self.slack = self.depth * np.where(is_dense, COARSE_SLACK, FINE_SLACK)
        self.shape[is_dense] = shapely.simplify(self.shape[is_dense], self.slack[is_dense] / 2)
        self._room = np.full(len(self.shape), None)

    def marks(self, points: np.ndarray, piece: np.ndarray) -> Marks:
        feet = _in_blocks(_foot_on, self.borders[piece], as_xy(points))
        return Marks(points, feet, np.abs(points - feet), piece)

    def rim(self) -> tuple[Marks, np.ndarray]:
        """Marks along the pieces' boundaries, and the pairs that are neighbours on a wall."""
        point, piece, is_tail, _ = Vertices.of(self.shape)
        xy, bordered = shapely.get_coordinates(self.borders, return_index=True)
        # Borders need no marks between their ends, and no search for their feet.
        known, after = as_complex(xy), np.roll(point, -1)
        on_border = _is_among(point, piece, known, bordered)
        is_wall = ~_is_among(point + after, piece, known + np.roll(known, -1), bordered)
        edge = after - point
        cuts = np.maximum(np.ceil(np.abs(edge) * is_wall / self._spacing[piece]), 1) * is_tail
        cuts = cuts.astype(int)
        corner = np.repeat(np.arange(len(cuts)), cuts)
        along = rows_from(np.zeros(len(cuts), int), cuts) / cuts[corner]
        points, ring = point[corner] + edge[corner] * along, np.cumsum(~is_tail)[corner]

        feet, away = points.copy(), (along > 0) | ~on_border[corner]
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
        return (
            np.clip(known * (1 + ARROW_TOLERANCE), self.share * longest, longest)
            + TOLERANCE * longest
        )

    def is_clear(self, starts: np.ndarray, ends: np.ndarray, piece: np.ndarray) -> np.ndarray:
        """Whether each line keeps to its piece, with a little room to spare."""
        new = np.flatnonzero(np.bincount(piece, minlength=len(self.shape)))
        new = new[shapely.is_missing(self._room[new])]
        self._room[new] = _widened(self.shape[new], self.slack[new])
        shapely.prepare(self._room[new])
        return _in_blocks(_holds, self._room[piece], as_xy(np.column_stack([starts, ends])))


def widest_pocket(pieces: np.ndarray) -> np.ndarray:
    """A bound on the radius of a pocket, of whose disc at least half is new ground."""
    return np.sqrt(2 / np.pi * shapely.area(pieces))


def indexed_boundaries(outlines: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """GEOS indexes the nearest points of prepared lines, but not of polygons."""
    lines, wanted = np.full(len(outlines), None), pd.unique(wanted)
    lines[wanted] = shapely.boundary(outlines[wanted])
    shapely.prepare(lines)
    return lines


def nearest(shapes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The nearest points of each shape and of its other, as (2, n)."""
    return (
        as_complex(shapely.get_coordinates(shapely.shortest_line(shapes, others))).reshape(-1, 2).T
    )


def largest(values: np.ndarray, group: np.ndarray, count: int) -> np.ndarray:
    found = np.zeros(count)
    np.maximum.at(found, group, values)
    return found


def highest(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """The first row with the largest value of each group."""
    top = np.flatnonzero(values == largest(values, group, group.max(initial=0) + 1)[group])
    return top[np.unique(group[top], return_index=True)[1]]


def triangles(points: np.ndarray, group: np.ndarray) -> np.ndarray:
    """The corners, as (3, n), of a Delaunay mesh of each group's points."""
    rows = np.flatnonzero(np.bincount(group)[group] >= 3)
    rows = rows[np.argsort(group[rows], kind="stable")]
    _, first, index = np.unique(group[rows], return_index=True, return_inverse=True)
    xy = as_xy(points[rows] - points[rows[first]][index])
    # GEOS hands back each point's height, which here is its row.
    sites = shapely.linestrings(np.column_stack([xy, rows]), indices=index)
    corners = shapely.get_coordinates(shapely.delaunay_triangles(sites), include_z=True)
    return corners[:, 2].astype(np.int64).reshape(-1, 4)[:, :3].T


def _in_blocks(ask: Callable[..., np.ndarray], shapes: np.ndarray, xy: np.ndarray) -> np.ndarray:
    blocks = (slice(start, start + BLOCK) for start in range(0, max(len(xy), 1), BLOCK))
    return np.concatenate([ask(shapes[block], xy[block]) for block in blocks])


def _foot_on(borders: np.ndarray, xy: np.ndarray) -> np.ndarray:
    return nearest(borders, shapely.points(xy))[0]


def _holds(room: np.ndarray, ends: np.ndarray) -> np.ndarray:
    return shapely.contains_properly(room, shapely.linestrings(ends))


def _widened(polygons: np.ndarray, slack: np.ndarray) -> np.ndarray:
    """Buffered ring by ring, as a whole buffer's time grows with the square of the holes."""
    rings, polygon = shapely.get_rings(polygons, return_index=True)
    outward = np.where(np.diff(polygon, prepend=-1), 1, -1) * slack[polygon]
    discs = shapely.buffer(shapely.polygons(rings), outward, quad_segs=1)
    parts, disc = shapely.get_parts(discs, return_index=True)
    rings, part = shapely.get_rings(parts, return_index=True)
    return shapely.polygons(rings, indices=polygon[disc[part]])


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


def _borders(
    old: np.ndarray, boundaries: np.ndarray, sigma: np.ndarray, pieces: Pieces
) -> np.ndarray:
    """Of each piece: the edges that have old ground just beyond them, and the points where a
    wall comes within `sigma` of it; or for want of both, its nearest point."""
    vertices, count = Vertices.of(pieces.shape), len(pieces)
    point, piece, is_tail, inside_left = vertices
    move, edge = pieces.move[piece], np.roll(point, -1) - point
    # Far enough to pass the vertices that the overlay took for one.
    bounds = shapely.bounds(old)
    step = ((bounds[:, 2:] - bounds[:, :2]).max(axis=1) * 2.0 ** (3 - GRID_BITS))[move]
    outward = np.where(inside_left, -1j, 1j) * np.exp(1j * np.angle(edge))
    beyond = point + edge / 2 + outward * step
    borders = is_tail & shapely.contains_xy(old[move], beyond.real, beyond.imag)

    beside = borders | np.roll(borders, 1) | np.roll(borders, -1)
    near = np.flatnonzero(is_tail & ~beside & (sigma[move] > step))
    walls = shapely.linestrings(as_xy(np.column_stack([point[near], point[near + 1]])))
    is_near = shapely.dwithin(boundaries[move[near]], walls, sigma[move[near]])
    near, walls = near[is_near], walls[is_near]
    apart = np.flatnonzero(np.bincount(np.append(piece[borders], piece[near]), None, count) == 0)
    dotted = np.append(piece[near], apart)
    dots = nearest(boundaries[pieces.move[dotted]], np.append(walls, pieces.shape[apart]))[1]
    # GEOS refuses a line of no length.
    dots = shapely.linestrings(as_xy(dots[:, None] + np.outer(np.abs(dots) + 1, [0, 1e-14])))
    lines, row = shapely.get_parts(vertices.lines(borders, count), return_index=True)
    rows = np.append(row, dotted)
    return gathered(np.append(lines, dots), rows, count, shapely.MultiLineString())
