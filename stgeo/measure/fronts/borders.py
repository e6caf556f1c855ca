"""Where each piece of new ground borders the old, which is where its routes may begin."""

import numpy as np
import shapely

from ...arrays import largest
from ...geometry.differences import GRID_BITS
from ...geometry.plane import as_xy
from ...geometry.queries import nearest
from ...geometry.vertices import Vertices, gathered
from .ground import Pieces

# The share of an edge, next to a border, in which no gap is sought.
CLIPPED = 1 / 3
# Edges are first ruled out this many at a time.
STRETCH = 16


def find_borders(
    old: np.ndarray, boundaries: np.ndarray, sigma: np.ndarray, pieces: Pieces
) -> np.ndarray:
    """A multiline for each piece. `old`, its `boundaries` and `sigma` are by move.

    It holds the edges that have old ground just beyond them, and the points where other edges come
    within `sigma` of that ground. A piece with neither has its nearest point.
    """
    vertices, count = Vertices.of(pieces.shape), len(pieces)
    point, piece, is_tail, inside_left = vertices
    move, edge = pieces.move[piece], np.roll(point, -1) - point
    # Far enough to pass the vertices that the overlay took for one.
    bounds = shapely.bounds(old)
    step = ((bounds[:, 2:] - bounds[:, :2]).max(axis=1) * 2.0 ** (3 - GRID_BITS))[move]
    outward = np.where(inside_left, -1j, 1j) * np.exp(1j * np.angle(edge))
    beyond = point + edge / 2 + outward * step
    borders = is_tail & shapely.contains_xy(old[move], beyond.real, beyond.imag)

    near = np.flatnonzero(is_tail & ~borders)
    # A wall touches the old ground where it leaves a border, which is no gap.
    clipped = np.column_stack([borders[near - 1], borders[near + 1]]) * [CLIPPED, -CLIPPED]
    ends = point[near, None] + edge[near, None] * (np.arange(2) + clipped)
    rows = _could_be_near(boundaries, sigma, move[near], ends)
    near, walls = near[rows], shapely.linestrings(as_xy(ends[rows]))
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


def _could_be_near(
    boundaries: np.ndarray, sigma: np.ndarray, move: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """Whether a circle about each edge's stretch comes within `sigma` of the old boundary."""
    opens = (np.arange(len(move)) % STRETCH == 0) | (np.diff(move, prepend=-1) != 0)
    stretch, centre, move = np.cumsum(opens) - 1, ends[opens, 0], move[opens]
    radius = largest(np.abs(ends - centre[stretch, None]).max(axis=1), stretch, len(centre))
    return shapely.dwithin(boundaries[move], shapely.points(as_xy(centre)), radius + sigma[move])[
        stretch
    ]
