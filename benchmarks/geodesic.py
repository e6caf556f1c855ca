"""The longest geodesic distance through new ground, by a plain visibility graph.

This is the slow reference for `advance` and `retreat`, and shares no code with stgeo. Points are
complex numbers.
"""

import numpy as np
import shapely
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

# Lengths under this share of an outline's size are rounding.
ROUNDING = 1e-6
# A piece with more vertices is simplified, by this share of the root of its area.
MANY_VERTICES, SIMPLIFIED = 2000, 5e-4
# The farthest point is sought on a grid with this many points, and as many along the boundary.
SAMPLES = 200
# The search then closes in on this many of the farthest, so many times, on a grid half as wide.
RIVALS, ZOOMS = 24, 9
STENCIL = np.add.outer([-1, 0, 1], [-1j, 0, 1j]).ravel()
# Points whose lines of sight are worked out at once, which bounds the memory.
BLOCK = 256


def longest_way(old: shapely.Geometry, new: shapely.Geometry, sigma: float) -> float:
    """From `old` through `new`. Gaps under `sigma` are no obstacle, and nothing less is told."""
    origin = shapely.bounds(old)[:2]
    old, new = shapely.transform([old, new], lambda xy: xy - origin)
    rounding = ROUNDING * old.envelope.area**0.5
    gap = max(sigma, rounding)
    near = shapely.union_all(shapely.buffer(shapely.get_parts(old), gap, quad_segs=4))
    pieces, start, longest = shapely.get_parts(new - near), near.boundary, 0.0
    shapely.prepare(start)
    for piece in sorted(pieces, key=shapely.length, reverse=True):
        if piece.length / 2 > longest and shapely.dwithin(start, piece, rounding / 10):
            longest = max(longest, Geodesics(piece, start, rounding / 10).longest(longest))
    return gap + longest


class Geodesics:
    """Distances within a polygon from the edges and vertices that it has on the lines `start`."""

    def __init__(self, piece: shapely.Polygon, start: shapely.Geometry, rounding: float) -> None:
        tolerance = rounding
        if shapely.get_num_coordinates(piece) > MANY_VERTICES:
            tolerance = SIMPLIFIED * piece.area**0.5
            piece = piece.simplify(tolerance)
        self.piece, self.room = piece, piece.buffer(rounding, quad_segs=1)
        shapely.prepare([self.piece, self.room])
        rings = [_points(ring)[:-1] for ring in shapely.get_rings(piece)]
        self.vertex, behind, ahead = (
            np.concatenate([np.roll(ring, by) for ring in rings]) for by in (0, 1, -1)
        )
        self.back, self.forth = behind - self.vertex, ahead - self.vertex
        on_start = [
            shapely.dwithin(start, _shapes(self.vertex + way), tolerance)
            for way in (0, self.back / 2, self.forth / 2)
        ]
        self.is_source, self.leaves_source = on_start[0], on_start[0] & on_start[2]
        self.is_end = on_start[0] & ~(on_start[1] & on_start[2])

        # A shortest way bends only round vertices, to which both its legs are tangent.
        self.known = np.where(self.is_source, 0, np.inf)
        self.known[~self.is_source] = self.distance(self.vertex[~self.is_source])
        walls, hub = np.flatnonzero(~self.is_source), len(self.vertex)
        is_tangent = self._is_tangent(self.vertex[walls, None] - self.vertex[walls], walls)
        tail, head = walls[np.argwhere(np.triu(is_tangent & is_tangent.T, 1)).T]
        tail, head = np.stack([tail, head])[:, self._sees(self.vertex[tail], self.vertex[head])]
        first = np.flatnonzero(np.isfinite(self.known))
        lengths = np.append(np.abs(self.vertex[tail] - self.vertex[head]), self.known[first])
        ends = np.append(tail, np.full(len(first), hub)), np.append(head, first)
        self.known = dijkstra(csr_matrix((lengths, ends), (hub + 1,) * 2), False, hub)[:hub]

    def longest(self, to_beat: float) -> float:
        """The farthest point's distance, or a rough one if that is plainly under `to_beat`."""
        west, south, east, north = self.piece.bounds
        step = max(self.piece.area / SAMPLES, self.piece.envelope.area / SAMPLES**2) ** 0.5
        grid = np.add.outer(np.arange(west, east, step), 1j * np.arange(south, north, step)).ravel()
        rim = _points(self.piece.segmentize(self.piece.length / SAMPLES))
        points = np.append(rim, grid[shapely.contains_xy(self.piece, grid.real, grid.imag)])
        step = max(step, self.piece.length / SAMPLES)
        for zoom in range(1, ZOOMS + 2):
            distance = np.nan_to_num(self.distance(points), posinf=0)
            if distance.max() + 4 * step / 2**zoom < to_beat:
                break
            order = np.argsort(-distance)
            apart = np.unique(np.round(points[order] / step * 2**zoom), return_index=True)[1]
            rivals = points[order[np.sort(apart)[:RIVALS]]]
            around = _shapes((rivals[:, None] + STENCIL * step / 2**zoom).ravel())
            points = _points(shapely.shortest_line(self.piece, around))[::2]
        return distance.max()

    def distance(self, points: np.ndarray) -> np.ndarray:
        """By a last leg from a source edge, or from a vertex whose distance is known."""
        blocks = np.array_split(points, len(points) // BLOCK + 1)
        return np.concatenate([self._distance(block[:, None]) for block in blocks])

    def _distance(self, points: np.ndarray) -> np.ndarray:
        leg, rows = points - self.vertex, np.arange(len(points))
        with np.errstate(all="ignore"):  # a vertex may be repeated
            along = (leg / self.forth).real
        is_foot = self.leaves_source & (along > -ROUNDING) & (along < 1 + ROUNDING)
        is_nearest = (along <= 0) & ((leg * self.back.conj()).real <= 0)
        could = np.where(self.is_source, is_nearest, self._is_tangent(leg, slice(None)))
        feet = self.vertex + np.where(is_foot, along, 0) * self.forth
        cost = np.where(is_foot | could | self.is_end, self.known + np.abs(points - feet), np.inf)
        found, order = np.full(len(points), np.inf), np.argsort(cost, axis=1)
        # The cheapest legs are tried first, in ever larger helpings.
        for tried in np.split(order, 4 ** np.arange(8), axis=1):
            row, leg = np.nonzero(cost[rows[:, None], tried] < found[:, None])
            leg = tried[row, leg]
            sees = self._sees(feet[row, leg], points[row, 0])
            np.minimum.at(found, row[sees], cost[row, leg][sees])
        return found

    def _is_tangent(self, legs: np.ndarray, vertices: np.ndarray | slice) -> np.ndarray:
        back, forth = ((legs * way[vertices].conj()).imag for way in (self.back, self.forth))
        scale = np.abs(legs) ** 2 * np.abs(self.back * self.forth)[vertices]
        return back * forth >= -ROUNDING * scale

    def _sees(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        xy = np.column_stack([starts, ends]).view(float).reshape(-1, 2, 2)
        return shapely.contains_properly(self.room, shapely.linestrings(xy)) | (starts == ends)


def _points(shapes: shapely.Geometry | np.ndarray) -> np.ndarray:
    return shapely.get_coordinates(shapes).view(complex)[:, 0]


def _shapes(points: np.ndarray) -> np.ndarray:
    return shapely.points(points.real, points.imag)
