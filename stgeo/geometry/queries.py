"""Questions to GEOS about very many points and lines at once. Points are complex numbers."""

from collections.abc import Callable

import numpy as np
import shapely

from .plane import as_complex, as_xy

# Python looks through all its objects once many new ones have piled up. Points and lines that
# are made and dropped this many at a time never set that off.
BLOCK = 300


def nearest(shapes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The nearest points of each shape and of its other, as (2, n)."""
    ends = shapely.get_coordinates(shapely.shortest_line(shapes, others))
    return as_complex(ends).reshape(-1, 2).T


def feet_on(shapes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Each shape's nearest point to its point."""
    return in_blocks(lambda some, xy: nearest(some, shapely.points(xy))[0], shapes, as_xy(points))


def hold_lines(polygons: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Whether each polygon holds its straight line, clear of its boundary."""
    return in_blocks(
        lambda some, xy: shapely.contains_properly(some, shapely.linestrings(xy)),
        polygons,
        as_xy(np.column_stack([starts, ends])),
    )


def come_within(lines: np.ndarray, polygons: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """Whether each polygon's boundary comes within its distance of its lines."""
    return in_blocks(
        lambda some, others, far: shapely.dwithin(some, shapely.boundary(others), far),
        lines,
        polygons,
        distance,
    )


def widened(polygons: np.ndarray, slack: np.ndarray) -> np.ndarray:
    """Buffered ring by ring, as a whole buffer's time grows with the square of the holes."""
    rings, polygon = shapely.get_rings(polygons, return_index=True)
    outward = np.where(np.diff(polygon, prepend=-1), 1, -1) * slack[polygon]
    discs = shapely.buffer(shapely.polygons(rings), outward, quad_segs=1)
    parts, disc = shapely.get_parts(discs, return_index=True)
    rings, part = shapely.get_rings(parts, return_index=True)
    return shapely.polygons(rings, indices=polygon[disc[part]])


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


def in_blocks(ask: Callable[..., np.ndarray], *arrays: np.ndarray) -> np.ndarray:
    """`ask(*arrays)`, for a question that makes a new geometry for each row."""
    blocks = (slice(start, start + BLOCK) for start in range(0, max(len(arrays[0]), 1), BLOCK))
    return np.concatenate([ask(*(values[block] for values in arrays)) for block in blocks])
