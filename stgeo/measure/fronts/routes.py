"""The shortest routes from an old outline to every part of the new ground, through that ground.

Points that see their nearest old point are reached in a straight line. The rest are reached
over a Delaunay graph whose routes are then pulled taut, as in any-angle path planning.
"""

from dataclasses import dataclass

import numpy as np
import shapely

# Ground with more vertices than this is simplified first.
MANY_VERTICES = 1500
# How far a route may stray from the ground, as a share of its depth: as drawn, and simplified.
FINE_SLACK, COARSE_SLACK = 1e-5, 2e-3
# Points stand this share of the depth apart along the rim, unless that takes too many.
SPACING, MOST_POINTS = 1 / 6, 1000
# Pieces that cannot hold a route of this share of the longest are left out.
MINOR_SHARE = 0.1
# The first guess at the depth looks at about this many points.
PROBES = 100
# Each round about doubles the stretches that can be straightened.
TIGHTENING_ROUNDS = 12
# A corner costs this share of the depth, so that a straight wall is followed in one leg.
CORNER_COST = 1e-9
# A tip is sought on this grid, finer each round, to a two-hundredth of the spacing.
STENCIL = np.stack(np.meshgrid(*[np.linspace(-1, 1, 5)] * 2), axis=-1).reshape(-1, 2)
ZOOMS = 0.4 ** np.arange(6)
MOST_CLIMBS = 4


@dataclass(frozen=True)
class Routes:
    """A tree of routes. Points on the old boundary are its roots, and have a negative parent."""

    xy: np.ndarray
    parent: np.ndarray
    distance: np.ndarray
    is_tip: np.ndarray  # on the new boundary, or the place where the fronts met

    def to(self, point: int) -> np.ndarray:
        """The corners of the route from the old boundary to a point."""
        chain = [point]
        while self.parent[chain[-1]] >= 0:
            chain.append(self.parent[chain[-1]])
        return self.xy[chain[::-1]]


def find_routes(old: shapely.Geometry, pieces: np.ndarray, sigma: float) -> Routes:
    """Routes through `pieces`, polygons that adjoin `old`. Gaps under `sigma` are no obstacle."""
    origin = shapely.bounds(old)[:2]  # the slack is lost in coordinates as large as UTM's
    pieces = shapely.transform(pieces, lambda xy: xy - origin)
    # GEOS indexes the nearest points of prepared lines, but not of polygons.
    old = shapely.transform(old.boundary, lambda xy: xy - origin)
    shapely.prepare(old)
    depth = _rough_depth(old, pieces)
    # No route is longer than half the rim of its piece.
    ground = shapely.multipolygons(pieces[shapely.length(pieces) / 2 >= MINOR_SHARE * depth])
    slack = depth * FINE_SLACK
    if shapely.get_num_coordinates(ground) > MANY_VERTICES:
        slack = depth * COARSE_SLACK
        ground = shapely.simplify(ground, slack / 2)
    room = shapely.buffer(ground, slack, quad_segs=1)
    spacing = max(depth * SPACING, ground.length / MOST_POINTS)
    field = _Field(old, ground, ground.boundary, room, max(sigma, 2 * slack))
    shapely.prepare([ground, field.rim, room])

    rim, rim_edges = _rim(ground, spacing)
    middles, mesh_edges = _mesh(rim, room)
    xy = np.concatenate([rim, middles])
    feet, straight, lit = field.look_back(xy)
    summit = field.climb(_foothills(xy, straight * lit, spacing), spacing)
    xy = np.concatenate([xy, summit])
    feet, straight, lit = map(
        np.concatenate, zip((feet, straight, lit), field.look_back(summit), strict=True)
    )
    edges = np.concatenate([rim_edges, mesh_edges])
    xy, parent, distance = _spread_into_shade(field, xy, feet, lit, edges, depth * CORNER_COST)
    is_tip = np.arange(len(xy)) < len(rim)
    piece = _piece_of(xy, room)
    by_distance = np.argsort(-distance, kind="stable")
    is_tip[by_distance[np.unique(piece[by_distance], return_index=True)[1]]] = True
    return Routes(xy + origin, parent, distance, is_tip)


@dataclass(frozen=True)
class _Field:
    """The old boundary, the new ground, its rim, and that ground with a little room to spare."""

    old: shapely.Geometry
    ground: shapely.Geometry
    rim: shapely.Geometry
    room: shapely.Geometry
    gap: float

    def is_clear(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        return shapely.contains_properly(
            self.room, shapely.linestrings(np.stack([starts, ends], 1))
        )

    def look_back(self, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each point's nearest old point, the distance to it, and whether the way is clear."""
        feet = _nearest_on(self.old, xy)
        straight = np.hypot(*(xy - feet).T)
        lit = straight <= self.gap
        lit[~lit] = self.is_clear(feet[~lit], xy[~lit])
        return feet, straight, lit

    def climb(self, starts: np.ndarray, spacing: float) -> np.ndarray:
        """The farthest point near each start that is reached in a straight line."""
        for zoom in ZOOMS:
            tried = (starts[:, None] + STENCIL * spacing * zoom).reshape(-1, 2)
            astray = ~shapely.contains_xy(self.ground, *tried.T)
            tried[astray] = _nearest_on(self.rim, tried[astray])
            _, straight, lit = self.look_back(tried)
            best = (straight * lit).reshape(len(starts), -1).argmax(axis=1)
            starts = tried[best + len(STENCIL) * np.arange(len(starts))]
        return starts


def _foothills(xy: np.ndarray, height: np.ndarray, spacing: float) -> np.ndarray:
    """A few points, well apart, beside any of which the highest point could lie."""
    near_top = np.flatnonzero(height >= height.max() - spacing / 2)
    left = xy[near_top[np.argsort(-height[near_top])]]
    chosen: list[np.ndarray] = []
    while len(left) and len(chosen) < MOST_CLIMBS:
        chosen.append(left[0])
        left = left[np.hypot(*(left - left[0]).T) > spacing]
    return np.array(chosen)


def _nearest_on(shape: shapely.Geometry, xy: np.ndarray) -> np.ndarray:
    return shapely.get_coordinates(shapely.shortest_line(shape, shapely.points(xy)))[::2]


def _rough_depth(old: shapely.Geometry, pieces: np.ndarray) -> float:
    """At most the longest route, and seldom far below it."""
    lengths = shapely.length(pieces)
    xy = shapely.get_coordinates(shapely.segmentize(pieces, lengths.sum() / PROBES))
    xy = xy[:: max(len(xy) // PROBES, 1)]
    straight = np.hypot(*(xy - _nearest_on(old, xy)).T)
    return float(max(straight.max(), (shapely.area(pieces) / lengths).max()))


def _rim(ground: shapely.Geometry, spacing: float) -> tuple[np.ndarray, np.ndarray]:
    """Points along the ground's boundary, and the pairs of them that are neighbours."""
    rings = shapely.segmentize(shapely.get_rings(shapely.get_parts(ground)), spacing)
    xy, ring = shapely.get_coordinates(rings, return_index=True)
    points, index = np.unique(xy.view(complex)[:, 0], return_inverse=True)
    edges = np.column_stack([index[:-1], index[1:]])[np.diff(ring) == 0]
    return points.view(float).reshape(-1, 2), edges


def _mesh(rim: np.ndarray, room: shapely.Geometry) -> tuple[np.ndarray, np.ndarray]:
    """Points along the middle of the ground, and short edges among them and the rim's points."""
    lines = shapely.delaunay_triangles(shapely.multipoints(rim))
    corners = shapely.get_coordinates(lines).view(complex).reshape(-1, 4)[:, :3]
    triangles = np.searchsorted(rim.view(complex)[:, 0], corners)
    u, v = (corners[:, 1:] - corners[:, :1]).T
    with np.errstate(all="ignore"):  # a flat triangle has no circumcentre
        centres = corners[:, 0] + u * v * np.conj(u - v) / (2j * (np.conj(u) * v).imag)
    inside = shapely.contains_xy(room, centres.real, centres.imag)
    own = np.repeat(len(rim) + np.arange(inside.sum()), 3)
    spokes = np.column_stack([own, triangles[inside].ravel()])
    sides = np.column_stack([triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()])
    return centres[inside].view(float).reshape(-1, 2), np.concatenate([spokes, sides])


def _spread_into_shade(
    field: _Field,
    xy: np.ndarray,
    feet: np.ndarray,
    lit: np.ndarray,
    edges: np.ndarray,
    toll: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All points with the feet of the lit ones, and each one's parent and distance."""
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import dijkstra

    roots = len(xy) + np.arange(lit.sum(), dtype=np.int64)
    xy = np.concatenate([xy, feet[lit]])
    count, point = len(xy), xy.view(complex)[:, 0]
    # An edge is one number, tail * count + head. Only those that lead into the shade matter.
    edges = np.concatenate([edges, edges[:, ::-1]])
    fresh = tried = np.unique(edges[~lit[edges[:, 1]]] @ [count, 1])
    graph = roots * count + np.flatnonzero(lit)
    for _ in range(TIGHTENING_ROUNDS):
        graph = np.append(graph, fresh[field.is_clear(xy[fresh // count], xy[fresh % count])])
        tail, head = np.divmod(graph, count)
        cost = np.abs(point[head] - point[tail]) + toll
        weights = csr_matrix((cost, (tail, head)), (count, count))
        distance, parent, _ = dijkstra(
            weights, indices=roots, min_only=True, return_predecessors=True
        )
        # Try going straight from the corner before each edge's tail to its head.
        corner, head = parent[tail[parent[tail] >= 0]], head[parent[tail] >= 0]
        shorter = (
            distance[corner] + np.abs(point[head] - point[corner]) < distance[head] - 1.5 * toll
        )
        fresh = np.setdiff1d(corner[shorter].astype(np.int64) * count + head[shorter], tried)
        if not fresh.size:
            break
        tried = np.append(tried, fresh)
    return xy, parent, np.where(np.isfinite(distance), distance, 0)


def _piece_of(xy: np.ndarray, room: shapely.Geometry) -> np.ndarray:
    piece = np.full(len(xy), -1)
    part, point = shapely.STRtree(shapely.points(xy)).query(shapely.get_parts(room), "contains")
    piece[point] = part
    return piece
