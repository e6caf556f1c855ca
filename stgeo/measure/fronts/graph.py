"""A growing part of the visibility graph of some samples, and the shortest routes over it."""

import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike

from ...arrays import highest, largest
from ...geometry.overlay import cross
from ...geometry.queries import feet_on
from .region import Region
from .samples import Samples

# A corner costs this share of the slack, so that a straight front is followed in one leg.
CORNER_COST = 1e-4
# A leg is one number, with its tail above this many bits and its head in them.
HEAD_BITS = 32


def legs_between(tail: np.ndarray, head: np.ndarray) -> np.ndarray:
    return tail.astype(np.int64) << HEAD_BITS | head


def ends_of(legs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return legs >> HEAD_BITS, legs & (2**HEAD_BITS - 1)


class Graph:
    """Sample i is node 2i, and the old point from which a straight route may reach it is 2i + 1.

    A node that sees its foot has its shortest route. The others are hidden.
    """

    def __init__(self, region: Region, pieces: np.ndarray) -> None:
        self._region, self._sources = region, region.sources(pieces)
        self.point, self._obstacle = np.empty((2, 0), complex)
        self.distance, self.least = np.empty((2, 0))
        self.piece, self.parent = np.empty((2, 0), int)
        self.is_hidden, self._saved = np.empty(0, bool), np.zeros(len(region))

    def add(self, samples: Samples, obstacle: np.ndarray) -> np.ndarray:
        """Returns the clear legs to the hidden ones from their nearest source points."""
        point, foot, piece = samples.point, samples.foot.copy(), samples.piece
        is_seen = self._sees(foot, point, piece, from_old=True)
        is_hidden, nodes = ~is_seen, len(self.point) + 2 * np.arange(len(point))
        in_gap = (samples.depth > 0) & (samples.depth <= self._region.gap[piece])
        rows = np.flatnonzero((is_hidden | in_gap) & ~shapely.is_empty(self._sources)[piece])
        foot[rows] = feet_on(self._sources[piece[rows]], point[rows])
        # No route is shorter than the line from the sources, less what crossing a gap can save.
        longer = np.abs(point - foot) - samples.depth
        self._saved = np.maximum(self._saved, largest(longer * in_gap, piece, len(self._saved)))
        least = samples.depth + np.maximum(longer - self._saved[piece], 0)
        foot[in_gap], rows = samples.foot[in_gap], rows[is_hidden[rows]]
        rows = rows[np.abs(foot[rows] - samples.foot[rows]) > self._region.slack[piece[rows]]]
        rows = rows[self._sees(foot[rows], point[rows], piece[rows], from_old=True)]
        is_seen[rows] = True

        def grown(values: np.ndarray, of_samples: np.ndarray, of_feet: ArrayLike) -> np.ndarray:
            return np.append(values, np.column_stack(np.broadcast_arrays(of_samples, of_feet)))

        self.point, self.piece = grown(self.point, point, foot), grown(self.piece, piece, piece)
        self.distance = grown(self.distance, np.where(is_seen, np.abs(point - foot), np.inf), 0)
        self.parent = grown(self.parent, np.where(is_seen, nodes + 1, -1), -1)
        self.is_hidden, self.least = (
            grown(self.is_hidden, is_hidden, False),
            grown(self.least, least, 0),
        )
        self._obstacle = grown(self._obstacle, obstacle, 0)
        return legs_between(nodes[rows] + 1, nodes[rows])

    def to_hidden(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """The legs between these nodes, either way, that could shorten a hidden one's route."""
        tail, head = np.append(one, other), np.append(other, one)
        tail, head = tail[self.is_hidden[head]], head[self.is_hidden[head]]
        at_best = self.least[tail] + np.abs(self.point[head] - self.point[tail])
        return legs_between(tail, head)[at_best < self.distance[head]]

    def clear(self, legs: np.ndarray) -> np.ndarray:
        """Those of these legs that keep to their piece."""
        tail, head = ends_of(legs)
        from_old = self.distance[tail] == 0
        return legs[self._sees(self.point[tail], self.point[head], self.piece[head], from_old)]

    def shorter(self, tail: np.ndarray, head: np.ndarray) -> np.ndarray:
        """The legs that would shorten the route to a hidden head by more than its corner's cost."""
        way = self.distance[tail] + np.abs(self.point[head] - self.point[tail])
        is_shorter = way + 1.5 * self._toll(head) < self.distance[head]
        return legs_between(tail, head)[is_shorter & self.is_hidden[head] & (tail >= 0)]

    def is_taut(self, corner: np.ndarray, head: np.ndarray) -> np.ndarray:
        """Whether the route to each corner would turn round its obstacle to reach the head."""
        arriving = self.point[corner] - self.point[self.parent[corner]]
        turn = cross(arriving, self.point[head] - self.point[corner])
        is_start = self.distance[corner] <= self._region.gap[self.piece[corner]]
        return is_start | (turn * cross(arriving, self._obstacle[corner]) > 0)

    def relax(self, legs: np.ndarray) -> None:
        """Give the heads of these legs their shortest routes over them."""
        from scipy.sparse import csr_matrix
        from scipy.sparse.csgraph import dijkstra

        tail, head = ends_of(legs)
        cost = np.abs(self.point[head] - self.point[tail]) + self._toll(head)
        # Dijkstra's method sees only these nodes, and one more that leads to those not hidden.
        local, nodes = pd.factorize(np.append(tail, head))
        known, start = np.flatnonzero(~self.is_hidden[nodes]), len(nodes)
        tail, head = local.reshape(2, -1)
        ends = np.append(tail, np.full(len(known), start)), np.append(head, known)
        so_far = self.distance[nodes[known]]
        cost = np.append(cost, so_far + self._toll(nodes[known]) * (nodes[known] % 2 == 0))
        weights = csr_matrix((cost, ends), (start + 1,) * 2)
        distance, parent = dijkstra(weights, indices=start, return_predecessors=True)
        reached = np.flatnonzero(self.is_hidden[nodes] & (parent[:start] >= 0))
        self.distance[nodes[reached]] = distance[reached]
        self.parent[nodes[reached]] = nodes[parent[reached]]

    def finish(self, legs: np.ndarray) -> None:
        """Give each head the best of these clear legs. No route goes on from the heads."""
        tail, head = ends_of(legs)
        way = self.distance[tail] + np.abs(self.point[head] - self.point[tail]) + self._toll(head)
        best = highest(1 / way, head)
        best = best[way[best] < self.distance[head[best]]]
        self.distance[head[best]], self.parent[head[best]] = way[best], tail[best]

    def _toll(self, nodes: np.ndarray) -> np.ndarray:
        return CORNER_COST * self._region.slack[self.piece[nodes]]

    def _sees(
        self, starts: np.ndarray, ends: np.ndarray, piece: np.ndarray, from_old: np.ndarray | bool
    ) -> np.ndarray:
        """A line that starts on the old boundary may cross a gap first."""
        leap, length = self._region.gap[piece] * from_old, np.abs(ends - starts)
        sees = length <= leap
        rows = np.flatnonzero(~sees)
        starts = starts[rows] + (ends - starts)[rows] * (leap[rows] / length[rows])
        sees[rows] = self._region.is_clear(starts, ends[rows], piece[rows])
        return sees
