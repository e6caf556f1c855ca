"""Shortest routes over the part of a visibility graph that has been explored so far.

The full graph would join every two samples that see each other inside their piece, which is far too
slow to build. So callers propose *legs*, which are straight lines from a tail node to a head node.
The graph says which could shorten a route, and which are *clear*, staying inside their piece.
"""

import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike

from ..core.arrays import highest, largest
from ..geometry.overlay import cross
from ..geometry.queries import feet_on
from .pruning import TOLERANCE
from .region import Region
from .samples import PieceSamples

# Each corner adds this share of the slack to a route's length, so that of two equally long routes
# the one with fewer corners wins.
CORNER_COST = 1e-4
# A leg is packed into one integer, so that sets of legs are quick to compare. The head takes this
# many low bits, and the tail the rest.
HEAD_BITS = 32


def legs_between(tail: np.ndarray, head: np.ndarray) -> np.ndarray:
    return tail.astype(np.int64) << HEAD_BITS | head


def ends_of(legs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return legs >> HEAD_BITS, legs & (2**HEAD_BITS - 1)


def node_of(samples: np.ndarray) -> np.ndarray:
    """The node of each sample. The next node is the old point from which its route may start."""
    return 2 * samples


class Graph:
    """Two nodes for each sample, with the best route found so far to each.

    Parameters
    ----------
    region
        All pieces.
    pieces
        A mask of those in which routes are sought.

    Attributes
    ----------
    point, piece
        Where each node is, and in which piece.
    distance
        The length of the best route so far. It is infinite if there is none, and 0 at a start.
    least
        A lower bound on the length of the true route.
    parent
        The node before it on that route, or -1.
    is_hidden
        Whether the straight line to its foot leaves the piece. Only such nodes can be improved.
    """

    def __init__(self, region: Region, pieces: np.ndarray) -> None:
        self._region, self._sources = region, region.sources(pieces)
        self._saved = np.zeros(len(region))  # by piece, the most that crossing a gap can save
        self.point, self._obstacle = np.empty((2, 0), complex)
        self.distance, self.least = np.empty((2, 0))
        self.piece, self.parent = np.empty((2, 0), int)
        self.is_hidden = np.empty(0, bool)

    def add(self, samples: PieceSamples, obstacle: np.ndarray) -> np.ndarray:
        """Add the nodes of these samples, and give each a straight route if it has one.

        `obstacle` is `PieceSamples.obstacle`. A hidden sample may still see the nearest point of
        its own piece's sources. The legs of those that do are returned.
        """
        point, piece = samples.point, samples.piece
        is_hidden = ~self._sees(samples.foot, point, piece, from_old=True)
        source, least = self._from_sources(samples, is_hidden)
        is_other = np.abs(source - samples.foot) > self._region.slack[piece]
        rows = np.flatnonzero(is_hidden & is_other)
        rows = rows[self._sees(source[rows], point[rows], piece[rows], from_old=True)]
        start, is_reached = np.where(is_hidden, source, samples.foot), ~is_hidden
        is_reached[rows] = True

        def grown(values: np.ndarray, of_samples: np.ndarray, of_starts: ArrayLike) -> np.ndarray:
            return np.append(values, np.column_stack(np.broadcast_arrays(of_samples, of_starts)))

        nodes = len(self.point) + node_of(np.arange(len(point)))
        self.point, self.piece = grown(self.point, point, start), grown(self.piece, piece, piece)
        self.distance = grown(self.distance, np.where(is_reached, np.abs(point - start), np.inf), 0)
        self.parent = grown(self.parent, np.where(is_reached, nodes + 1, -1), -1)
        self.is_hidden = grown(self.is_hidden, is_hidden, False)
        self.least, self._obstacle = grown(self.least, least, 0), grown(self._obstacle, obstacle, 0)
        return legs_between(nodes[rows] + 1, nodes[rows])

    def to_hidden(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """The legs between these nodes, either way, that could shorten a hidden one's route."""
        tail, head = np.append(one, other), np.append(other, one)
        tail, head = tail[self.is_hidden[head]], head[self.is_hidden[head]]
        at_best = self.least[tail] + np.abs(self.point[head] - self.point[tail])
        return legs_between(tail, head)[at_best < self.distance[head]]

    def clear(self, legs: np.ndarray) -> np.ndarray:
        """The legs that stay inside their piece. One test serves a leg and its reverse."""
        tail, head = ends_of(legs)
        line, lines = pd.factorize(
            np.where(self.is_hidden[tail] & (tail > head), legs_between(head, tail), legs)
        )
        tail, head = ends_of(lines)
        from_old = self.distance[tail] == 0
        sees = self._sees(self.point[tail], self.point[head], self.piece[head], from_old)
        return legs[sees[line]]

    def shorter(self, tail: np.ndarray, head: np.ndarray) -> np.ndarray:
        """Those of these legs that would shorten the route to a hidden head."""
        # The extra half of a corner's cost keeps rounding alone from making a leg seem shorter.
        is_shorter = self._way(tail, head) + 1.5 * self._corner_cost(head) < self.distance[head]
        return legs_between(tail, head)[is_shorter & self.is_hidden[head] & (tail >= 0)]

    def is_taut(self, corner: np.ndarray, head: np.ndarray) -> np.ndarray:
        """Whether a route that goes on from each corner to its head would bend round an obstacle.

        A shortest path bends only there, like a taut string. Any other bend can be cut.
        """
        arriving = self.point[corner] - self.point[self.parent[corner]]
        turn = cross(arriving, self.point[head] - self.point[corner])
        is_start = self.distance[corner] <= self._region.gap[self.piece[corner]]
        return is_start | (turn * cross(arriving, self._obstacle[corner]) > 0)

    def doubtful_nodes(self, tips: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nodes at which the routes to these tips are most likely to be improved.

        These are each route's first hidden node, which may have a better start, and the node after
        the needless bend that wastes the most length, if there is one.
        """
        chain = [tips[self.parent[tips] >= 0]]
        while chain[-1].size:
            corners = self.parent[chain[-1]]
            chain.append(corners[self.is_hidden[corners]])
        head = np.concatenate(chain)
        first = head[~self.is_hidden[self.parent[head]]]
        head = head[~self.is_taut(self.parent[head], head)]
        waste = self.distance[head] - self._way(self.parent[self.parent[head]], head)
        matters = waste > TOLERANCE * self.distance[head]
        return first, head[matters][highest(waste[matters], self.piece[head[matters]])]

    def relax(self, legs: np.ndarray) -> None:
        """Update `distance` and `parent` with the shortest routes over these clear legs."""
        from scipy.sparse import csr_matrix
        from scipy.sparse.csgraph import dijkstra

        tail, head = ends_of(np.sort(legs))
        cost = np.abs(self.point[head] - self.point[tail]) + self._corner_cost(head)
        # The search runs on the nodes of these legs alone. An extra start node leads to each one
        # that is not hidden, at the cost of its known route.
        is_used, local = np.zeros(len(self.point), bool), np.empty(len(self.point), np.int32)
        is_used[tail] = is_used[head] = True
        nodes = np.flatnonzero(is_used)
        known, start = np.flatnonzero(~self.is_hidden[nodes]), len(nodes)
        local[nodes] = np.arange(start)
        leaving = np.append(np.bincount(local[tail], minlength=start), len(known))
        so_far = self.distance[nodes[known]]
        cost = np.append(
            cost, so_far + self._corner_cost(nodes[known]) * (self.parent[nodes[known]] >= 0)
        )
        weights = csr_matrix(
            (cost, np.append(local[head], known), np.append(0, leaving.cumsum())), (start + 1,) * 2
        )
        distance, parent = dijkstra(weights, indices=start, return_predecessors=True)
        reached = np.flatnonzero(self.is_hidden[nodes] & (parent[:start] >= 0))
        self.distance[nodes[reached]] = distance[reached]
        self.parent[nodes[reached]] = nodes[parent[reached]]

    def finish(self, legs: np.ndarray) -> None:
        """Give each head the best of these clear legs, but update no route beyond it."""
        tail, head = ends_of(legs)
        way = self._way(tail, head) + self._corner_cost(head)
        best = highest(1 / way, head)
        best = best[way[best] < self.distance[head[best]]]
        self.distance[head[best]], self.parent[head[best]] = way[best], tail[best]

    def _from_sources(self, samples: PieceSamples, is_hidden: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each sample's nearest point on its own piece's sources, and a lower bound on its route.

        A route either starts on a source, or crosses a gap from other old ground. So it is no
        shorter than the line from the sources, less the most that crossing a gap saves anywhere in
        the piece.
        """
        point, piece, source = samples.point, samples.piece, samples.foot.copy()
        in_gap = (samples.depth > 0) & (samples.depth <= self._region.gap[piece])
        rows = np.flatnonzero((is_hidden | in_gap) & ~shapely.is_empty(self._sources)[piece])
        source[rows] = feet_on(self._sources[piece[rows]], point[rows])
        longer = np.abs(point - source) - samples.depth
        self._saved = np.maximum(self._saved, largest(longer * in_gap, piece, len(self._saved)))
        return source, samples.depth + np.maximum(longer - self._saved[piece], 0)

    def _way(self, tail: np.ndarray, head: np.ndarray) -> np.ndarray:
        """The length of the route to each head that goes through its tail."""
        return self.distance[tail] + np.abs(self.point[head] - self.point[tail])

    def _corner_cost(self, nodes: np.ndarray) -> np.ndarray:
        return CORNER_COST * self._region.slack[self.piece[nodes]]

    def _sees(
        self, starts: np.ndarray, ends: np.ndarray, piece: np.ndarray, from_old: np.ndarray | bool
    ) -> np.ndarray:
        """Whether each line stays inside its piece. One `from_old` may cross a gap first."""
        leap, length = self._region.gap[piece] * from_old, np.abs(ends - starts)
        sees = length <= leap
        rows = np.flatnonzero(~sees)
        starts = starts[rows] + (ends - starts)[rows] * (leap[rows] / length[rows])
        sees[rows] = self._region.is_clear(starts, ends[rows], piece[rows])
        return sees
