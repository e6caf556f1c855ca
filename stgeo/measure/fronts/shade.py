"""Routes to the marks that cannot see their feet.

For such a mark the straight line is too short, and the way along the rim too long. Where that
leaves a doubt that matters, the route is sought on a Delaunay graph and then pulled taut, as in
any-angle path planning.
"""

import numpy as np
import pandas as pd

from ...arrays import highest
from ...geometry.queries import triangles
from .field import Field, Marks

# Each round about doubles the stretches that can be straightened.
TIGHTENING_ROUNDS = 12
# A corner costs this share of the slack, so that a straight wall is followed in one leg.
CORNER_COST = 1e-4


def spread_into_shade(field: Field, marks: Marks, rim: np.ndarray) -> tuple[np.ndarray, ...]:
    """The place, parent, distance and piece of each mark, each foot and each meeting of fronts."""
    lit = marks.straight <= field.gap[marks.piece]
    lit[~lit] = field.is_clear(marks.foot[~lit], marks.point[~lit], marks.piece[~lit])
    graph = _Graph(marks, lit, CORNER_COST * field.slack[marks.piece])
    edges = tried = graph.into_shade(rim)
    graph.relax(edges)

    # Two routes along the rim may meet within an edge, beyond both its ends.
    rim = rim[:, ~lit[rim].all(axis=0)]
    most = (graph.distance[rim].sum(axis=0) + np.abs(np.subtract(*marks.point[rim]))) / 2
    least = marks.straight[rim].max(axis=0)
    enough = field.to_beat(least, field.longest(marks)[marks.piece[rim[0]]])
    doubted = np.flatnonzero(_in_piece_of(marks, rim[0, most > enough]))
    corners = doubted[triangles(marks.point[doubted], marks.piece[doubted])]
    fresh = graph.into_shade(np.stack([corners.ravel(), np.roll(corners, 1, axis=0).ravel()]))
    for _ in range(TIGHTENING_ROUNDS):
        fresh = pd.unique(fresh[~pd.Index(fresh).isin(tried)])
        if not fresh.size:
            break
        tail, head = graph.ends(fresh)
        is_clear = field.is_clear(graph.point[tail], graph.point[head], marks.piece[head])
        edges, tried = np.append(edges, fresh[is_clear]), np.append(tried, fresh)
        changed = edges[_in_piece_of(marks, head)[graph.ends(edges)[1]]]
        graph.relax(changed)
        fresh = np.append(graph.shortcuts(changed), _last_legs(field, marks, graph, doubted))

    distance = np.where(np.isfinite(graph.distance), graph.distance, 0)
    known = graph.point, graph.parent, distance, np.tile(marks.piece, 2)
    rim = rim[:, np.isin(rim[0], doubted) & (graph.parent[rim] >= 0).all(axis=0)]
    return tuple(map(np.append, known, _meetings(field, graph, marks.piece[rim[0]], rim)))


def _last_legs(field: Field, marks: Marks, graph: "_Graph", among: np.ndarray) -> np.ndarray:
    """Every edge that would shorten the route to each move's farthest mark, which is the answer."""
    tips = among[highest(graph.distance[among], field.move[marks.piece[among]])]
    tip_of = np.full(len(field.shape), -1)
    tip_of[marks.piece[tips]] = tips
    head = tip_of[marks.piece[among]]
    return graph.shorter(among[head >= 0], head[head >= 0])


def _meetings(
    field: Field, graph: "_Graph", piece: np.ndarray, rim: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Where the routes to the two ends of an edge, carried on along it, would be equally long."""
    corners, (tail, head) = graph.parent[rim], graph.point[rim]
    so_far, corner = graph.distance[corners], graph.point[corners]
    at_tail, at_head = (np.subtract(*(so_far + np.abs(end - corner))) for end in (tail, head))
    rows = np.flatnonzero((at_tail < 0) & (at_head > 0))
    point = tail[rows] + (head - tail)[rows] * at_tail[rows] / (at_tail - at_head)[rows]
    ways = so_far[:, rows] + np.abs(point - corner[:, rows])
    parent, distance = np.choose(ways.argmin(axis=0), corners[:, rows]), ways.min(axis=0)
    kept = distance > graph.distance[rim[:, rows]].max(axis=0)
    kept[kept] = field.is_clear(graph.point[parent[kept]], point[kept], piece[rows[kept]])
    return point[kept], parent[kept], distance[kept], piece[rows[kept]]


def _in_piece_of(marks: Marks, some: np.ndarray) -> np.ndarray:
    return np.isin(marks.piece, marks.piece[some], kind="table")


class _Graph:
    """The marks and then their feet. An edge is one number, tail * count + head."""

    def __init__(self, marks: Marks, lit: np.ndarray, toll: np.ndarray) -> None:
        self.point, self._count = np.append(marks.point, marks.foot), np.int64(2 * len(marks))
        self._in_shade, self._toll = np.append(~lit, np.zeros(len(lit), bool)), toll
        self.distance = np.append(np.where(lit, marks.straight, np.inf), np.zeros(len(lit)))
        self.parent = np.full(self._count, -1)
        self.parent[: len(lit)][lit] = len(lit) + np.flatnonzero(lit)

    def ends(self, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.divmod(edges, self._count)

    def into_shade(self, neighbours: np.ndarray) -> np.ndarray:
        tail, head = np.hstack([neighbours, neighbours[::-1]])
        return (tail * self._count + head)[self._in_shade[head]]

    def relax(self, edges: np.ndarray) -> None:
        """Give the heads of these edges their shortest routes over them."""
        from scipy.sparse import csr_matrix
        from scipy.sparse.csgraph import dijkstra

        tail, head = self.ends(edges)
        cost = np.abs(self.point[head] - self.point[tail]) + self._toll[head]
        # Dijkstra's method sees only these nodes, and one more from which the lit ones hang.
        local, nodes = pd.factorize(np.append(tail, head))
        gates, sun = np.flatnonzero(~self._in_shade[nodes]), len(nodes)
        tail, head = local.reshape(2, -1)
        ends = np.append(tail, np.full(len(gates), sun)), np.append(head, gates)
        toll = np.append(self._toll, np.zeros(len(self._toll)))[nodes[gates]]
        weights = csr_matrix(
            (np.append(cost, self.distance[nodes[gates]] + toll), ends), (sun + 1,) * 2
        )
        distance, parent = dijkstra(weights, indices=sun, return_predecessors=True)
        reached = np.flatnonzero(self._in_shade[nodes] & (parent[:sun] >= 0))
        self.distance[nodes[reached]] = distance[reached]
        self.parent[nodes[reached]] = nodes[parent[reached]]

    def shortcuts(self, edges: np.ndarray) -> np.ndarray:
        """Straight from the corner before each edge's tail to its head, where that is shorter."""
        tail, head = self.ends(edges)
        corner = self.parent[tail]
        return self.shorter(corner[corner >= 0], head[corner >= 0])

    def shorter(self, tail: np.ndarray, head: np.ndarray) -> np.ndarray:
        """Those of these edges that would shorten a route in the shade."""
        cost = self.distance[tail] + np.abs(self.point[head] - self.point[tail])
        is_shorter = self._in_shade[head] & (cost + 1.5 * self._toll[head] < self.distance[head])
        return (tail * self._count + head)[is_shorter]
